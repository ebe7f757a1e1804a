// Reads from the source what is to move, and what would stay behind.

import { type ApiClient, type ApiKind, SECRET, type Stored, titleOf } from '../api-client.ts';
import { classOf, type Node, objectsToMove } from './graph.ts';
import { isCluster, type Item, kindId, listItems, type MovableKind } from './kinds.ts';
import { STATE_NAME } from './marks.ts';

/** The source of a move. */
export interface Source {
  readonly client: ApiClient;
  readonly namespace: string;
  readonly kinds: readonly MovableKind[];
}

/** An object that stays in the source. */
export interface Leftover {
  readonly kind: ApiKind;
  readonly object: Stored;
  /** Its owners that move, by UID. */
  readonly movingOwners: readonly string[];
}

/** What every namespace has, and what a move itself makes. */
const UNREMARKABLE = ['kube-root-ca.crt', STATE_NAME];

/** The objects to copy, owners first. */
export async function readObjects({ client, namespace, kinds }: Source): Promise<Node[]> {
  const byUid = new Map<string, Item>();
  const add = (items: readonly Item[]) => items.forEach((item) => byUid.set(item.object.metadata.uid, item));
  const nodes = () => objectsToMove([...byUid.values()], namespace);
  const clusterKinds = kinds.filter((kind) => kindId(kind) === 'Cluster.cluster.x-k8s.io');
  add(await listItems(client, clusterKinds, {}));
  add(await listItems(client, kinds, { namespace }));

  const clusters = [...byUid.values()].filter(
    (item) => isCluster(item) && item.object.metadata.namespace === namespace,
  );
  for (const other of new Set(clusters.map((cluster) => classOf(cluster)?.namespace ?? namespace)))
    if (other !== namespace) add(await listItems(client, kinds, { namespace: other }));

  // A cluster-scoped identity owns its Secret, which is in the provider's namespace.
  const identities = new Set(nodes().flatMap(({ kind, object }) => (kind.namespaced ? [] : object.metadata.uid)));
  for (const { metadata } of identities.size > 0 ? await client.list(SECRET, { metadataOnly: true }) : []) {
    const object =
      metadata.ownerReferences?.some(({ uid }) => identities.has(uid)) && (await client.get(SECRET, metadata));
    if (object) add([{ kind: { ...SECRET, labels: {} }, object }]);
  }
  return nodes();
}

/**
 * The objects that stay though they may matter to the clusters: those of a movable kind, and those of any other kind
 * that a moving object owns.
 */
export async function readLeftovers({ client, namespace, kinds }: Source, nodes: readonly Node[]): Promise<Leftover[]> {
  const copied = new Set(nodes.map(({ object }) => object.metadata.uid));
  const moving = new Set(nodes.flatMap(({ object, isShared }) => (isShared ? [] : object.metadata.uid)));
  const movable = new Set(kinds.map(kindId));
  const others = (await client.kinds()).filter((kind) => kind.namespaced && kind.kind !== 'Event');
  // Discovery gives the preferred version first, and a map keeps the last entry.
  const onceEach = new Map([...others.toReversed(), ...kinds].map((kind) => [kindId(kind), kind]));
  const found: Leftover[] = [];
  for (const kind of onceEach.values()) {
    for (const object of await client.list(kind, { namespace, metadataOnly: true })) {
      const { uid, name, ownerReferences = [] } = object.metadata;
      const movingOwners = ownerReferences.map((owner) => owner.uid).filter((owner) => moving.has(owner));
      const mayMatter = movingOwners.length > 0 || (movable.has(kindId(kind)) && !UNREMARKABLE.includes(name));
      if (mayMatter && !copied.has(uid)) found.push({ kind, object, movingOwners });
    }
  }
  return found.toSorted((a, b) => titleOf(a.object).localeCompare(titleOf(b.object)));
}
