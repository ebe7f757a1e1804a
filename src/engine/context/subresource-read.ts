import { isAbsence } from '../../client/api-error.ts';
import { pathOf, purposeOf } from '../../client/target.ts';
import { UsageError } from '../../model/errors.ts';
import { deepFreeze, isRecord } from '../../model/json.ts';
import type { Kind } from '../../model/kind.ts';
import { checkOptions } from '../../model/options.ts';
import { subresourceOf } from './create.ts';
import type { CallScope } from './call-scope.ts';
import type { SubresourceOptions } from './options.ts';
import { waitingForObject } from './reads.ts';

const STREAMS = ['log', 'exec', 'attach', 'portforward', 'proxy'];
const METADATA = { metadataOnly: true };

/** Reads a subresource from the server. It cannot be watched, so any change of its object wakes the key. */
export async function getSubresource(
  scope: CallScope,
  verb: 'get' | 'need',
  kind: Kind<unknown>,
  given: string,
  options: SubresourceOptions,
): Promise<unknown> {
  checkOptions(`ctx.${verb} of a subresource`, options, ['subresource', 'namespace']);
  const { subresource } = options;
  if (STREAMS.includes(subresource))
    throw new UsageError(`"${subresource}" is a stream and no object; see ctx.logs, ctx.exec and ctx.portForward`);
  const kindReader = await scope.open(kind);
  subresourceOf(kindReader, subresource);
  const name = scope.nameFor(kindReader, given, options.namespace);
  const entry = await scope.run.interruptible(kindReader.get(name, METADATA));
  scope.run.observations.add(kindReader, name, METADATA, entry ? [entry] : []);
  const target = { kind: kindReader.informer.kind, ...name, subresource };
  const headers = { accept: 'application/json' };
  const request = () =>
    scope.cluster.deps.http.json({ method: 'GET', path: pathOf(target), headers, purpose: purposeOf('get', target) });
  try {
    const reply = entry && (await scope.run.interruptible(kindReader.request('get', target, request)));
    if (isRecord(reply) && isRecord(reply.metadata)) delete reply.metadata.managedFields;
    if (reply) return deepFreeze(reply);
  } catch (error) {
    if (!isAbsence(error, name.name)) throw error;
  }
  if (verb === 'need') throw waitingForObject(kindReader, name);
  return undefined;
}
