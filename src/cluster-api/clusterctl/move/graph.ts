// Decides which objects move, and in what order. It does no I/O.

import { z } from 'zod';
import { CLUSTERCTL } from '../../api/names.ts';
import { isClass, isCluster, isRootKind, type Item, kindId } from './kinds.ts';

/** An object that is copied. */
export interface Node extends Item {
  /** It is a Cluster, or belongs to one. */
  readonly isOfCluster: boolean;
  /** Others in the source may use it, so the original stays. */
  readonly isShared: boolean;
}

/** The Secrets that a user may supply for a Cluster, which then have no owner. */
const CLUSTER_SECRET = /^(.+?)-(?:kubeconfig|ca|etcd|sa|proxy|apiserver-etcd-client)$/;

const Links = z.object({
  clusterName: z.string().optional(),
  topology: z.object({ classRef: z.object({ name: z.string(), namespace: z.string().optional() }) }).optional(),
});

const keyOf = (kind: string, namespace: string | undefined, name: string) => `${kind} ${namespace}/${name}`;
const keyOfItem = ({ kind, object: { metadata } }: Item) => keyOf(kindId(kind), metadata.namespace, metadata.name);

/** The ClusterClass that a Cluster uses. */
export function classOf({ object }: Item): { readonly namespace: string; readonly name: string } | undefined {
  const ref = Links.safeParse(object.spec).data?.topology?.classRef;
  return ref && { namespace: ref.namespace ?? object.metadata.namespace ?? '', name: ref.name };
}

/** Returns a function that gives an item's owners among these items. A Cluster's class counts as one. */
function ownerFinder<T extends Item>(items: readonly T[]): (item: T) => T[] {
  const byUid = new Map(items.map((item) => [item.object.metadata.uid, item]));
  const byKey = new Map(items.map((item) => [keyOfItem(item), item]));
  return (item) => {
    const { namespace, name, ownerReferences = [] } = item.object.metadata;
    const used = isCluster(item) ? classOf(item) : undefined;
    const cluster =
      kindId(item.kind) === 'Secret.'
        ? CLUSTER_SECRET.exec(name)?.[1]
        : item.kind.apiVersion.includes('cluster.x-k8s.io/') && Links.safeParse(item.object.spec).data?.clusterName;
    return [
      ...ownerReferences.map(({ uid }) => byUid.get(uid)),
      used && byKey.get(keyOf('ClusterClass.cluster.x-k8s.io', used.namespace, used.name)),
      cluster ? byKey.get(keyOf('Cluster.cluster.x-k8s.io', namespace, cluster)) : undefined,
    ].filter((owner) => owner !== undefined);
  };
}

/** The starting items, and all that `next` leads to. */
function closure(start: readonly Item[], next: (item: Item) => readonly Item[]): Set<Item> {
  const found = new Set(start);
  for (const item of found) for (const each of next(item)) found.add(each);
  return found;
}

/**
 * The objects that a move of a namespace copies, owners first. `items` holds the namespace's objects, the cluster-scoped
 * ones, the Clusters of all namespaces, and whatever else may belong to one of those.
 */
export function objectsToMove(items: readonly Item[], namespace: string): Node[] {
  const ownersOf = ownerFinder(items);
  const isHere = ({ object }: Item) => object.metadata.namespace === namespace;
  const children = new Map(items.map((item): [Item, Item[]] => [item, []]));
  for (const item of items.filter((each) => !isCluster(each)))
    for (const owner of ownersOf(item)) children.get(owner)?.push(item);
  const below = (roots: readonly Item[]) => closure(roots, (item) => children.get(item) ?? []);
  const labelled = (label: string) =>
    items.filter(
      (item) =>
        (isHere(item) || !item.kind.namespaced) &&
        (label in item.kind.labels || label in (item.object.metadata.labels ?? {})),
    );
  const classesOf = (clusters: readonly Item[]) => clusters.flatMap(ownersOf).filter(isClass);

  const clusters = items.filter((item) => isCluster(item) && isHere(item));
  const roots = [...items.filter((item) => isRootKind(item) && isHere(item)), ...labelled(CLUSTERCTL.moveHierarchy)];
  const copied = new Set([...below([...roots, ...classesOf(clusters)]), ...labelled(CLUSTERCTL.move)]);
  const ofCluster = below(clusters);
  const usedElsewhere = classesOf(items.filter((item) => isCluster(item) && !isHere(item)));
  const shared = below([...[...copied].filter((item) => !isHere(item)), ...usedElsewhere]);

  return ownersFirst([...copied]).map((item) => ({
    ...item,
    isOfCluster: ofCluster.has(item),
    isShared: !isHere(item) || (shared.has(item) && !ofCluster.has(item)),
  }));
}

/** Sorts items so that each comes after its owners, as far as these form no cycle. */
export function ownersFirst<T extends Item>(items: readonly T[]): T[] {
  const ownersOf = ownerFinder(items);
  const sorted: T[] = [];
  const seen = new Set<T>();
  const visit = (item: T): void => {
    if (seen.has(item)) return;
    seen.add(item);
    ownersOf(item).forEach(visit);
    sorted.push(item);
  };
  items.forEach(visit);
  return sorted;
}
