// Creates objects in the target, and deletes objects without touching what they stand for.

import { ANNOTATION, CLUSTERCTL } from '../../api/names.ts';
import { type ApiClient, NAMESPACE, type Stored } from '../api-client.ts';
import { contentOf } from './checks.ts';
import { type Node, ownersFirst } from './graph.ts';
import { type Item, listItems, movableKinds } from './kinds.ts';
import { COPY_LABEL } from './marks.ts';

/** The target's objects that the move with this ID has made and not yet released, dependents first. */
export async function findCopies(target: ApiClient, id: string): Promise<Item[]> {
  const copies = await listItems(target, await movableKinds(target), { labels: `${COPY_LABEL}=${id}` });
  return ownersFirst(copies).toReversed();
}

/** Creates the objects, which are sorted owners first, but for those that are `reused`. */
export async function createCopies(
  target: ApiClient,
  nodes: readonly Node[],
  id: string,
  reused: ReadonlyMap<string, string>,
): Promise<void> {
  for (const name of new Set(nodes.flatMap(({ object }) => object.metadata.namespace ?? [])))
    if (!(await target.get(NAMESPACE, { name }))) await target.create(NAMESPACE, { metadata: { name } });

  const uids = new Map(reused);
  for (const { kind, object } of nodes) {
    const { uid, namespace, name, generateName, labels, annotations, finalizers } = object.metadata;
    if (reused.has(uid)) continue;
    const ownerReferences = object.metadata.ownerReferences?.flatMap((owner) =>
      uids.has(owner.uid) ? { ...owner, uid: uids.get(owner.uid) } : [],
    );
    const metadata = { namespace, name, generateName, annotations, finalizers, ownerReferences };
    const copy = { ...contentOf(object), metadata: { ...metadata, labels: { ...labels, [COPY_LABEL]: id } } };
    const created = await target.create(kind, copy);
    uids.set(uid, created.metadata.uid);
    // The create has made us the manager of every field. The earlier managers could then remove none of theirs.
    await target.patch(kind, copy.metadata, { metadata: { managedFields: managersOf(object, uids) } });
  }
}

/** An object's `managedFields`, with the new UIDs of its owners. A list of one empty entry clears them. */
function managersOf({ metadata }: Stored, uids: ReadonlyMap<string, string>): unknown {
  const entries = metadata.managedFields?.filter(({ subresource }) => subresource !== 'status') ?? [];
  let text = JSON.stringify(entries.length > 0 ? entries : [{}]);
  for (const { uid } of metadata.ownerReferences ?? []) text = text.replaceAll(uid, uids.get(uid) ?? uid);
  return JSON.parse(text);
}

/**
 * Deletes objects in this order, and takes their finalizers off. Each is first marked as paused itself, so a controller
 * that sees the deletion also sees that it must leave the host alone, even if its cache of Clusters is behind.
 */
export async function discard(client: ApiClient, items: readonly Item[]): Promise<void> {
  const annotations = { [CLUSTERCTL.deleteForMove]: '', [ANNOTATION.paused]: '' };
  for (const { kind, object } of items) {
    const { metadata } = object;
    await client.patch(kind, metadata, { metadata: { uid: metadata.uid, annotations } });
    await client.delete(kind, metadata);
    // This comes last, since a controller would put its finalizer back on an object that is not being deleted.
    await client.patch(kind, metadata, { metadata: { uid: metadata.uid, finalizers: null } });
  }
}
