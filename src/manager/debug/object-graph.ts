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

/** The names that kinds of several groups have. */
function namesakesAmong(informers: readonly Informer[]): Set<string> {
  const groups = new Map(informers.map(({ kind: { kind, group } }) => [kind, group]));
  return new Set(informers.filter(({ kind }) => groups.get(kind.kind) !== kind.group).map(({ kind }) => kind.kind));
}

/** Whether the object exists, or undefined if its namespace is not watched. */
export function existsIn(informer: Informer, id: string): boolean | undefined {
  if (informer.cached(id)) return true;
  return informer.reflectors.find(nameFromId(id).namespace ?? '')?.hasSynced ? false : undefined;
}

/** A create subscribes to this name, which no object can have, until the server has given the real one. */
function isPlaceholder({ subject }: Subscription): boolean {
  return typeof subject === 'string' && subject.endsWith('%');
}

export function readsOf(key: Key): KeyRead[] {
  return key.reads.flatMap((subscription) =>
    subscription instanceof Subscription && subscription.home instanceof Informer && !isPlaceholder(subscription)
      ? { subject: subscription.subject, informer: subscription.home, subscription }
      : [],
  );
}

export class ObjectGraph {
  /** Every key, with its object. */
  readonly keys: readonly (readonly [Key, ObjectNode])[];
  /** The objects that some controller reconciles. */
  readonly reconciled: readonly ObjectNode[];
  /** Those, and the objects that are being deleted. */
  readonly tracked: readonly ObjectNode[];
  readonly #manager: Manager;
  readonly #namesakes: ReadonlySet<string>;
  readonly #graph = new Map<string, ObjectNode>();
  readonly #byUid = new Map<string, ObjectNode>();
  readonly #byOwner = new MultiMap<ObjectNode>();

  constructor(manager: Manager) {
    this.#manager = manager;
    const clusters = [undefined, ...manager.clusters().map(({ name }) => name)];
    const informers = clusters.flatMap((cluster) => this.cachesIn(cluster));
    this.#namesakes = namesakesAmong(informers);
    this.keys = manager
      .liveKeys()
      .flatMap((key) => (key.informer ? [[key, this.at(key.informer, key.id)] as const] : []));
    for (const [key, node] of this.keys) node.keys.push(key);
    this.reconciled = [...this.#graph.values()];
    // An object that only waits for its finalizers has no key, and may still hold its owner up.
    for (const informer of informers)
      for (const [id, { object }] of informer.allCached()) if (isDeleting(object)) this.at(informer, id);
    this.tracked = [...this.#graph.values()];
    for (const node of this.tracked) {
      if (!node.object) continue;
      const { uid, ownerReferences = [] } = node.object.metadata;
      this.#byUid.set(uid, node);
      for (const owner of ownerReferences) this.#byOwner.add(owner.uid, node);
    }
  }

  cachesIn(cluster: string | undefined): readonly Informer[] {
    return this.#manager.cluster(cluster)?.informers ?? [];
  }

  /** Adds the group to a title that begins with a kind, if another group has a kind of that name. */
  qualify(title: string, group: string | undefined): string {
    if (!group || this.#namesakes.size === 0) return title;
    return title.replace(/^\S+/, (kind) => (this.#namesakes.has(kind) ? `${kind}.${group}` : kind));
  }

  refOf({ group, kind }: Pick<ServedKind, 'group' | 'kind'>, id: string, cluster: string | undefined): ObjectRef {
    const { namespace, name } = nameFromId(id);
    const place = { kind, namespace: namespace || undefined, name, cluster };
    return { group, ...place, title: this.qualify(titleOf(place), group) };
  }

  informerOf({ group, kind, cluster }: Pick<ObjectRef, 'group' | 'kind' | 'cluster'>): Informer | undefined {
    return this.cachesIn(cluster).find((each) => each.kind.kind === kind && each.kind.group === group);
  }

  at(informer: Informer, id: string): ObjectNode {
    const { kind, cluster } = informer;
    const address = `${cluster ?? ''}\n${kind.group}\n${kind.kind}\n${id}`;
    let node = this.#graph.get(address);
    node ??= { ref: this.refOf(kind, id, cluster), object: informer.cached(id)?.object, keys: [] };
    this.#graph.set(address, node);
    return node;
  }

  /** Its dependents that have keys, or are being deleted. */
  childrenOf({ object }: ObjectNode): ObjectNode[] {
    return object ? [...this.#byOwner.get(object.metadata.uid)] : [];
  }

  /** The objects themselves, their owners, the owners of those, and so on. */
  ownersOf(nodes: readonly ObjectNode[]): Set<ObjectNode> {
    const owners = new Set(nodes);
    for (const { object } of owners) {
      for (const { uid } of object?.metadata.ownerReferences ?? []) {
        const owner = this.#byUid.get(uid);
        if (owner && owners.size <= MAX_GENERATIONS * nodes.length) owners.add(owner);
      }
    }
    return owners;
  }
}
