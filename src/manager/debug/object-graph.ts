// The graph of the objects that keys reconcile and read, at one instant.

import { Informer } from '../../cache/informer.ts';
import { Subscription } from '../../cache/subscription.ts';
import { titleOf } from '../../engine/report/findings.ts';
import type { Key } from '../../engine/schedule/key.ts';
import type { ServedKind } from '../../model/kind.ts';
import { MultiMap } from '../../model/multi-map.ts';
import { isDeleting, nameFromId, type StoredObject } from '../../model/object.ts';
import type { Manager } from '../manager.ts';
import type { ObjectRef } from './reports.ts';

/**
 * An object, which need not exist, with the keys that reconcile it. There is one node for each name, so nodes compare
 * with `===`.
 */
export interface ObjectNode {
  readonly ref: ObjectRef;
  readonly object: StoredObject | undefined;
  readonly keys: Key[];
}

/** One read that a key still depends on. */
export type KeyRead = Pick<Subscription, 'subject'> & {
  readonly informer: Informer;
  readonly subscription: Subscription;
};

const MAX_GENERATIONS = 16;

export function refOf({ group, kind }: ServedKind, id: string, cluster: string | undefined): ObjectRef {
  const { namespace, name } = nameFromId(id);
  const place = { kind, namespace: namespace || undefined, name, cluster };
  return { group, ...place, title: titleOf(place) };
}

export function readsOf(key: Key): KeyRead[] {
  return key.reads.flatMap((subscription) =>
    subscription instanceof Subscription && subscription.home instanceof Informer
      ? { subject: subscription.subject, informer: subscription.home, subscription }
      : [],
  );
}

export class ObjectGraph {
  /** Every key, with its object. */
  readonly keys: readonly (readonly [Key, ObjectNode])[];
  /** The objects that some controller reconciles. */
  readonly reconciled: readonly ObjectNode[];
  readonly #manager: Manager;
  readonly #graph = new Map<string, ObjectNode>();
  readonly #byUid = new Map<string, ObjectNode>();
  readonly #byOwner = new MultiMap<ObjectNode>();

  constructor(manager: Manager) {
    this.#manager = manager;
    this.keys = manager
      .liveKeys()
      .flatMap((key) => (key.informer ? [[key, this.at(key.informer, key.id)] as const] : []));
    for (const [key, node] of this.keys) node.keys.push(key);
    this.reconciled = [...this.#graph.values()];
    // An object that only waits for its finalizers has no key, and may still hold its owner up.
    const clusters = [undefined, ...manager.clusters().map(({ name }) => name)];
    for (const informer of clusters.flatMap((cluster) => this.cachesIn(cluster)))
      for (const [id, { object }] of informer.allCached()) if (isDeleting(object)) this.at(informer, id);
    for (const node of this.#graph.values()) {
      if (!node.object) continue;
      const { uid, ownerReferences = [] } = node.object.metadata;
      this.#byUid.set(uid, node);
      for (const owner of ownerReferences) this.#byOwner.add(owner.uid, node);
    }
  }

  cachesIn(cluster: string | undefined): readonly Informer[] {
    return this.#manager.cluster(cluster)?.informers ?? [];
  }

  at(informer: Informer, id: string): ObjectNode {
    const { kind, cluster } = informer;
    const address = `${cluster ?? ''}\n${kind.group}\n${kind.kind}\n${id}`;
    let node = this.#graph.get(address);
    node ??= { ref: refOf(kind, id, cluster), object: informer.cached(id)?.object, keys: [] };
    this.#graph.set(address, node);
    return node;
  }

  /** Its dependents that have keys, or are being deleted. */
  childrenOf({ object }: ObjectNode): ObjectNode[] {
    return object ? [...this.#byOwner.get(object.metadata.uid)] : [];
  }

  /** The object itself, its owners, their owners, and so on. */
  ownersOf(node: ObjectNode): Set<ObjectNode> {
    const owners = new Set([node]);
    for (const { object } of owners) {
      for (const { uid } of object?.metadata.ownerReferences ?? []) {
        const owner = this.#byUid.get(uid);
        if (owner && owners.size <= MAX_GENERATIONS) owners.add(owner);
      }
    }
    return owners;
  }
}
