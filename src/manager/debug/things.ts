// The objects that keys stand for and read, at one moment, and how they are related.

import { Informer } from '../../cache/informer.ts';
import { Subscription } from '../../cache/subscription.ts';
import { titleOf } from '../../engine/report/findings.ts';
import type { Key } from '../../engine/schedule/key.ts';
import type { ServedKind } from '../../model/kind.ts';
import { MultiMap } from '../../model/multi-map.ts';
import { isDeleting, nameFromId, type StoredObject } from '../../model/object.ts';
import type { Manager } from '../manager.ts';
import type { ObjectRef } from './reports.ts';

/** One object, present or not, with the keys that it has. There is one for each name, so they compare by identity. */
export interface Thing {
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

export class Things {
  /** Every key, with its object. */
  readonly keys: readonly (readonly [Key, Thing])[];
  /** Those that have keys. */
  readonly reconciled: readonly Thing[];
  readonly #manager: Manager;
  readonly #things = new Map<string, Thing>();
  readonly #byUid = new Map<string, Thing>();
  readonly #byOwner = new MultiMap<Thing>();

  constructor(manager: Manager) {
    this.#manager = manager;
    this.keys = manager
      .liveKeys()
      .flatMap((key) => (key.informer ? [[key, this.at(key.informer, key.id)] as const] : []));
    for (const [key, thing] of this.keys) thing.keys.push(key);
    this.reconciled = [...this.#things.values()];
    // An object that only waits for its finalizers has no key, and may still hold its owner up.
    const clusters = [undefined, ...manager.clusters().map(({ name }) => name)];
    for (const informer of clusters.flatMap((cluster) => this.cachesIn(cluster)))
      for (const [id, { object }] of informer.allCached()) if (isDeleting(object)) this.at(informer, id);
    for (const thing of this.#things.values()) {
      if (!thing.object) continue;
      const { uid, ownerReferences = [] } = thing.object.metadata;
      this.#byUid.set(uid, thing);
      for (const owner of ownerReferences) this.#byOwner.add(owner.uid, thing);
    }
  }

  cachesIn(cluster: string | undefined): readonly Informer[] {
    return this.#manager.cluster(cluster)?.informers ?? [];
  }

  at(informer: Informer, id: string): Thing {
    const { kind, cluster } = informer;
    const address = `${cluster ?? ''}\n${kind.group}\n${kind.kind}\n${id}`;
    let thing = this.#things.get(address);
    thing ??= { ref: refOf(kind, id, cluster), object: informer.cached(id)?.object, keys: [] };
    this.#things.set(address, thing);
    return thing;
  }

  /** Its dependents that have keys, or are being deleted. */
  childrenOf({ object }: Thing): Thing[] {
    return object ? [...this.#byOwner.get(object.metadata.uid)] : [];
  }

  /** Itself, and all above it. */
  ownersOf(thing: Thing): Set<Thing> {
    const owners = new Set([thing]);
    for (const { object } of owners) {
      for (const { uid } of object?.metadata.ownerReferences ?? []) {
        const owner = this.#byUid.get(uid);
        if (owner && owners.size <= MAX_GENERATIONS) owners.add(owner);
      }
    }
    return owners;
  }
}
