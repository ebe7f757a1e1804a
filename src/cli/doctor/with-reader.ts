import { isNamespace } from '../../client/kubeconfig/choose.ts';
import { connect } from '../../client/node/connect.ts';
import { systemClock } from '../../client/node/system-clock.ts';
import { Reader } from '../../inspect/doctor/observe/reader.ts';
import { escapeControlCharacters } from '../../manager/log-sink.ts';
import { UsageError } from '../../model/errors.ts';
import { note } from '../generate/output.ts';

export interface ClusterFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
}

/** Calls `work` with a reader of the cluster, the server's URL and the context's namespace, and closes it afterwards. */
export async function withReader<T>(
  { kubeconfig, context, namespace }: ClusterFlags,
  work: (reader: Reader, cluster: { readonly server: string; readonly namespace: string }) => Promise<T>,
): Promise<T> {
  if (namespace !== undefined && !isNamespace(namespace))
    throw new UsageError(
      `-n ${namespace}: that is not a namespace's name; it has lower-case letters, digits and dashes`,
    );
  const { transport, ...cluster } = await connect({ kubeconfig, context, clock: systemClock, warn: note });
  const reader = new Reader(transport, systemClock);
  try {
    return await work(reader, cluster);
  } finally {
    reader.close();
  }
}

/** `escapeControlCharacters` produces valid JSON escapes, so JSON still parses to the same text. */
export function print(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.map(escapeControlCharacters).join('\n')}\n`);
}
