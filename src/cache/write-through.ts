import { ApiError, hasCode, isAbsence, leavesOutcomeUnknown } from '../client/api-error.ts';
import { parseJson, parseObject } from '../client/http.ts';
import { sendWrite, type Write } from '../client/write.ts';
import { wireObject } from '../client/wire-object.ts';
import { listAt, member, textAt } from '../model/json.ts';
import { idOf, isDeleting, nameOf, type ObjectName, type StoredObject } from '../model/object.ts';
import type { Cluster } from './cluster.ts';
import { type Entry, uidOf, versionOf } from './entry.ts';
import { generatedId } from './pending-requests.ts';
import type { Informer } from './informer.ts';
import type { Change } from './tracking.ts';

/** What a write came to. */
export interface Written {
  /** The object as the reply gave it. There is none if the reply was a Status, or a subresource of another kind. */
  readonly entry: Entry | undefined;
  /** The UID of the object, if the write ended its life. */
  readonly ended: string | undefined;
  readonly reply: unknown;
}

/**
 * Sends a write, and brings the cache up to date with it before returning or throwing: that is how a later read sees it,
 * however far the watch lags. The change is told with `origin`.
 */
export async function writeThrough(
  cluster: Cluster,
  informer: Informer,
  write: Write,
  origin: object,
): Promise<Written> {
  const { store } = informer;
  const { namespace, subresource } = write.target;
  const metadata = member(write.body, 'metadata');
  const given = write.target.name ?? textAt(metadata, 'name');
  let name: ObjectName | undefined = given ? { namespace, name: given } : undefined;
  const id = name ? idOf(name) : generatedId(namespace, textAt(metadata, 'generateName'));
  const pending = store.pendingRequests.begin(id, origin);
  const siblings = new Map(
    cluster.siblingsOf(informer).map((sibling) => [sibling, sibling.store.pendingRequests.begin(id, origin)]),
  );
  const refresh = async (stale: Informer): Promise<void> => {
    if (name && stale.reflectors.find(namespace)) await stale.fetch(name).catch(() => stale.doubt(namespace));
  };
  const held = uidOf(store.get(pending.id));
  let entry: Entry | undefined;
  let ended: string | undefined;
  let isOurs = false;
  const doubt = (): void => {
    for (const unsure of [informer, ...cluster.siblingsOf(informer)]) unsure.doubt(namespace);
  };
  // Whoever gives the write up does not wait for the cache to learn what came of it.
  write.signal?.addEventListener('abort', doubt);
  try {
    const showsObject =
      subresource === undefined || informer.kind.subresources[subresource]?.kind === informer.kind.kind;
    const reply = await cluster.writeTimeouts.limit(informer.kind, (timeout) =>
      sendWrite(cluster.deps.http, { timeout, ...write }, showsObject ? parseObject : parseJson),
    );
    if (!showsObject) {
      // Whatever has just happened to the object is taken for this write.
      isOurs = true;
      await refresh(informer);
    } else if (write.verb === 'delete' && textAt(reply, 'kind') === 'Status') {
      ended = textAt(member(reply, 'details'), 'uid');
    } else {
      const arrival = store.arrival(wireObject(reply), true);
      ({ entry } = arrival);
      name = nameOf(entry.object);
      if (isGone(entry.object, write.verb)) ended = uidOf(entry);
      else store.found(arrival, pending);
    }
    if (ended !== undefined && name && !store.gone(idOf(name), ended, origin)) {
      // Either the watch has told of the end already, or it has yet to tell of the object at all.
      if (!pending.overtakings.some(({ change }) => uidOf(change.before) === ended)) informer.doubt(namespace);
    }
    for (const sibling of cluster.siblingsOf(informer)) await refresh(sibling);
    return { entry, ended, reply };
  } catch (error) {
    if (leavesOutcomeUnknown(error)) doubt();
    else if (name && isAbsence(error, name.name)) store.gone(pending.id, held);
    else if (ApiError.isStale(error) || hasCode(error, 409)) {
      // The server has just shown that it knows better than the cache.
      store.pendingRequests.end(pending);
      await refresh(informer);
    }
    throw error;
  } finally {
    write.signal?.removeEventListener('abort', doubt);
    const isItsChange = ({ before, after }: Change): boolean => {
      if (isOurs || (ended !== undefined && uidOf(before) === ended)) return true;
      return entry !== undefined && after !== undefined && versionOf(after) === versionOf(entry);
    };
    store.pendingRequests.end(pending, isItsChange);
    for (const [sibling, its] of siblings) sibling.store.pendingRequests.end(its, isItsChange);
  }
}

/** Whether the object in a reply is its last state: the server removes it once nothing holds it. */
function isGone(object: StoredObject, verb: Write['verb']): boolean {
  if (!isDeleting(object)) return verb === 'delete';
  const { finalizers = [], deletionGracePeriodSeconds = 0 } = object.metadata;
  const isHeldNamespace = object.kind === 'Namespace' && listAt(member(object, 'spec'), 'finalizers').length > 0;
  return finalizers.length === 0 && deletionGracePeriodSeconds === 0 && !isHeldNamespace;
}
