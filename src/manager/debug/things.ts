// The objects that keys stand for and read, at one moment, and how they are related.

import { KindCache } from '../../cache/kind-cache.ts';
import { Subscription } from '../../cache/subscription.ts';
import { titleOf } from '../../engine/report/findings.ts';
import type { Key } from '../../engine/schedule/key.ts';
import type { ServedKind } from '../../model/kind.ts';
import { MultiMap } from '../../model/multi-map.ts';
import { idOf, nameFromId, type StoredObject } from '../../model/object.ts';
import type { ObjectRef } from './reports.ts';

/** One object, present or not, with the keys that it has. There is one for each name, so they compare by identity. */
export interface Thing {
  readonly ref: ObjectRef;
  readonly object: StoredObject | undefined;
  readonly keys: Key[];
}

/** One read that a key still depends on. */
export type KeyRead = Pick<Subscription, 'subject'> & {
  readonly cache: KindCache;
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
    subscription instanceof Subscription && subscription.home instanceof KindCache
      ? { subject: subscription.subject, cache: subscription.home, subscription }
      : [],
  );
}

export class Things {
  readonly #things = new Map<string, Thing>();
  readonly #byUid = new Map<string, Thing>();
  readonly #byOwner = new MultiMap<Thing>();

  constructor(keys: readonly Key[]) {
    for (const key of keys) if (key.cache) this.at(key.cache, key.id).keys.push(key);
    for (const thing of this.#things.values()) {
      if (!thing.object) continue;
      const { uid, ownerReferences = [] } = thing.object.metadata;
      this.#byUid.set(uid, thing);
      for (const owner of ownerReferences) this.#byOwner.add(owner.uid, thing);
    }
  }

  /** Those that have keys. */
  get reconciled(): Thing[] {
    return [...this.#things.values()].filter(({ keys }) => keys.length > 0);
  }

  at({ kind, cluster, store }: KindCache, id: string): Thing {
    const address = `${cluster ?? ''}\n${kind.group}\n${kind.kind}\n${id}`;
    let thing = this.#things.get(address);
    thing ??= { ref: refOf(kind, id, cluster), object: store.entries.get(id)?.object, keys: [] };
    this.#things.set(address, thing);
    return thing;
  }

  /** Its dependents that have keys. */
  childrenOf({ object }: Thing): Thing[] {
    return object ? [...this.#byOwner.get(object.metadata.uid)] : [];
  }

  /**
   * The objects that a parked key waits for: those among its reads that its reason names. Where it names none, they are
   * the parked or troubled ones that it read by name, other than its owners, which every object reads.
   */
  awaitedBy(key: Key, self: Thing, isTroubled: (thing: Thing) => boolean): Thing[] {
    if (key.parkedOn !== 'object' && key.parkedOn !== 'reconciler') return [];
    const words = new Set(key.parked?.match(/[\w][-\w.:]*\w|\w/g));
    const reads = readsOf(key);
    const byName = reads.flatMap(({ cache, subject }) => (typeof subject === 'string' ? this.at(cache, subject) : []));
    const listed = reads.flatMap(({ cache, subject, subscription }) => {
      if (typeof subject === 'string') return [];
      const namespace = cache.kind.namespaced ? subject.namespace || (self.ref.namespace ?? '') : '';
      const ids = [...words].map((name) => idOf({ namespace, name }));
      return ids.filter((id) => subscription.covers(cache.store.entries.get(id))).map((id) => this.at(cache, id));
    });
    const named = [...new Set([...byName, ...listed])].filter((it) => it !== self && words.has(it.ref.name));
    const exactly = named.filter(({ ref: { kind } }) => words.has(kind) || words.has(`${kind}s`));
    if (exactly.length > 0) return exactly;
    const owners = this.#ownersOf(self);
    const isOther = (it: Thing): boolean => it !== self && !owners.has(it);
    return named.some(isOther) ? named.filter(isOther) : [...new Set(byName)].filter(isOther).filter(isTroubled);
  }

  #ownersOf(thing: Thing): Set<Thing> {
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
