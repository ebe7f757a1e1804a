import { uidOf, versionOf } from '../../cache/entry.ts';
import type { KindReader } from '../../cache/kind-reader.ts';
import { inCluster } from '../../cache/cluster-deps.ts';
import { writeThrough, type Written } from '../../cache/write-through.ts';
import { hasCode } from '../../client/api-error.ts';
import type { Write } from '../../client/write.ts';
import { member, textAt } from '../../model/json.ts';
import { isSecret, kind } from '../../model/kind.ts';
import { idOf } from '../../model/object.ts';
import { Waiting } from '../../model/waiting.ts';
import { waitingForObject } from './reads.ts';
import type { CallScope } from './call-scope.ts';
import type { CallType } from '../run/run-state.ts';

const NAMESPACE = kind('v1', 'Namespace');
const TERMINATING_RETRY = 60_000;

/**
 * Sends a write. Every write of a run goes through here: it is refused if the run is aborted, its result goes into the
 * cache, and it is added to the run's WriteRecord for loop detection.
 */
export async function send(
  scope: CallScope,
  kindReader: KindReader,
  write: Write,
  callType: CallType = 'work',
): Promise<Written> {
  const { run } = scope;
  const { cluster, informer } = kindReader;
  const { namespace, name, subresource } = write.target;
  run.throwIfRefused(callType);
  if (isSecret(informer.kind)) run.noteSecret(write.body);
  const stored = (): Written['entry'] => (name === undefined ? undefined : informer.cached(idOf({ namespace, name })));
  let before: Written['entry'];
  const writeRecord = run.openWriteRecord();
  let written: Written;
  try {
    written = await kindReader.request(write.verb, write.target, () => {
      // Check again, because the run may have been aborted while the request was throttled.
      run.throwIfRefused(callType);
      before = stored();
      const sendWithSignal = (signal?: AbortSignal): Promise<Written> =>
        writeThrough(cluster, informer, { ...write, signal }, writeRecord);
      const remoteSignal = scope.otherCluster?.signal;
      // The request may still wait for a connection, and must not be sent once the lease is lost.
      return run.heldLease && !remoteSignal ? run.cancellable('leased', sendWithSignal) : sendWithSignal(remoteSignal);
    });
  } catch (error) {
    throw await waitingForNamespace(scope, namespace, error);
  }
  const after = written.ended === undefined ? (written.entry ?? stored()) : undefined;
  const changed = before ?? after;
  if (changed && isExactChange(write, before)) {
    const id = idOf(changed.object.metadata);
    run.observations.addOwnChange({ informer, id, before: write.verb === 'create' ? undefined : before, after });
  }
  // If the cache was stale, the difference between before and after includes other writers' changes. Leave out those
  // that this write cannot have made.
  const separate = informer.kind.subresources.status !== undefined;
  const isOurs = (path: string): boolean => !separate || /^status\b/.test(path) === (subresource === 'status');
  const manager = String(write.query?.fieldManager ?? scope.identity.controller);
  if (after && uidOf(after) !== uidOf(before)) before = undefined;
  writeRecord.record({ cluster: cluster.deps.remote, before, after, manager, isOurs }, run.causes);
  return written;
}

/** Whether the difference between the cached object and the reply is certainly due to this write alone. */
function isExactChange({ verb, target, body }: Write, before: Written['entry']): boolean {
  if (verb === 'create') return target.subresource === undefined;
  if (verb === 'delete') return true;
  return before !== undefined && textAt(member(body, 'metadata'), 'resourceVersion') === versionOf(before);
}

/** Turns the error for a missing or terminating namespace into a wait. Returns any other error unchanged. */
async function waitingForNamespace(scope: CallScope, namespace: string, error: unknown): Promise<unknown> {
  if (hasCode(error, 403) && error.causes.some(({ reason }) => reason === 'NamespaceTerminating')) {
    scope.run.wakeAt = Math.min(scope.run.wakeAt, scope.deps.clock.now() + TERMINATING_RETRY);
    return new Waiting(
      `namespace ${namespace} is terminating${inCluster(scope.cluster.deps.remote)}, so nothing can be created in it`,
      'object',
    );
  }
  if (!hasCode(error, 404) || error.subject?.kind !== 'namespaces' || error.subject.name !== namespace) return error;
  const name = { namespace: '', name: namespace };
  try {
    const kindReader = await scope.open(NAMESPACE);
    return (await scope.run.interruptible(kindReader.get(name, { metadataOnly: true })))
      ? error
      : waitingForObject(kindReader, name);
  } catch {
    return error;
  }
}
