import { explainFromCluster, unsettledFromCluster } from '../../inspect/doctor/why/explain.ts';
import { formatClusterExplanation } from '../../inspect/doctor/why/text.ts';
import { formatUnsettled } from '../../inspect/why-text.ts';
import { UsageError } from '../../model/errors.ts';
import { type ClusterFlags, withReader } from './with-reader.ts';

/** `evenkeel why` with no address: the answer, and a function that puts it into words. */
export function whyFromCluster(
  wanted: { readonly kind: string; readonly name: string } | undefined,
  flags: ClusterFlags,
): Promise<{ answer: object; tell: () => string[] }> {
  return withReader(flags, async (reader, { namespace }) => {
    if (wanted) {
      const answer = await explainFromCluster(reader, { ...wanted, namespace: flags.namespace ?? namespace });
      return { answer, tell: () => formatClusterExplanation(answer) };
    }
    const answer = await unsettledFromCluster(reader, namespace, flags.namespace);
    const { operators, notices } = answer;
    if (operators.length === 0) {
      const problem = notices.join('; ') || 'no evenkeel operator with keys serves a page in this cluster';
      throw new UsageError(
        `${problem}; name an object, give --address, or run "evenkeel doctor" for the whole cluster`,
      );
    }
    const tell = (): string[] => [
      ...operators.flatMap((it) => [`The operator in ${it.pod}:`, ...formatUnsettled(it.answer), '']).slice(0, -1),
      ...notices.map((notice) => `Note: ${notice}`),
    ];
    return { answer, tell };
  });
}
