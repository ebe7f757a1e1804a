import type { WireObject } from '../client/wire-object.ts';
import { deepEqual } from '../model/json.ts';
import type { ServedKind } from '../model/kind.ts';
import { compareVersions, idOf, nameFromId } from '../model/object.ts';
import { AppliedFieldsPool } from './applied-fields.ts';
import { type Entry, entryOf, uidOf, versionOf, withoutBody } from './entry.ts';
import { PendingRequests, type PendingRequest } from './pending-requests.ts';
import type { Change } from './tracking.ts';

export interface StoreHooks extends Pick<Change, 'cluster'> {
  /** The version up to which a watch has told everything about a namespace, or the empty string. */
  position(namespace: string): string;
  /** The store can no longer vouch for a namespace, until it has been listed again. */
  doubt(namespace: string): void;
  /** An entry was replaced, if only by more or less of the same version. */
  onReplace(id: string, before: Entry | undefined, after: Entry | undefined): void;
  onChange(change: Change): void;
}

/** An object that a reply showed to be gone, and whose last events the watch has yet to bring. */
interface Tombstone {
  readonly uid: string;
  readonly version: string;
}

/** A full list in progress. */
export interface Listing {
  add(wire: WireObject, whole: boolean): void;
  /** The object was deleted before the list was complete. */
  remove(wire: WireObject): void;
  /** The list is complete at this version, so whatever it lacks is gone. */
  finish(version: string): void;
  close(): void;
}

/** An object that the server sent, and who owns its fields. */
export interface Arrival extends Pick<Change, 'id' | 'managers'> {
  readonly entry: Entry;
}

/**
 * The objects of one kind. Watches and lists feed it, and so do the replies to reads and writes, which may be ahead of
 * the watch. Its one promise is that no object ever goes back to an earlier state, unless the server itself did.
 */
export class Store {
  readonly pendingRequests: PendingRequests;
  /** Counts the events of watches and the replies to writes, so that a read can tell whether any came meanwhile. */
  updates = 0;
  readonly #entries = new Map<string, Entry>();
  readonly #kind: ServedKind;
  readonly #hooks: StoreHooks;
  readonly #pool = new AppliedFieldsPool();
  readonly #tombstones = new Map<string, Tombstone>();
  /** For each list in progress, the objects that replies have touched since it began. */
  readonly #listings = new Set<Set<string>>();

  constructor(kind: ServedKind, hooks: StoreHooks) {
    this.#kind = kind;
    this.#hooks = hooks;
    this.pendingRequests = new PendingRequests((change) => hooks.onChange(change));
  }

  get(id: string): Entry | undefined {
    return this.#entries.get(id);
  }

  all(): Iterable<[string, Entry]> {
    return this.#entries.entries();
  }

  get size(): number {
    return this.#entries.size;
  }

  arrival(wire: WireObject, whole: boolean): Arrival {
    const managers = wire.metadata.managedFields;
    return { id: idOf(wire.metadata), managers, entry: entryOf(this.#kind, wire, whole, this.#pool) };
  }

  /** Takes an event of a watch. */
  event(type: 'ADDED' | 'MODIFIED' | 'DELETED', wire: WireObject, whole: boolean): void {
    const id = idOf(wire.metadata);
    const held = this.#entries.get(id);
    const { uid, resourceVersion } = wire.metadata;
    const stone = this.#tombstones.get(id);
    this.updates++;
    const behind = held !== undefined && compareVersions(resourceVersion, versionOf(held)) <= 0;
    if (type !== 'DELETED') {
      if (!behind && !this.#isBuried(id, wire.metadata)) this.#put(this.arrival(wire, whole));
    } else if (stone && stone.uid === uid) this.#tombstones.delete(id);
    else if (held && (uidOf(held) === uid || !behind)) this.#commit(id, undefined, undefined);
  }

  /**
   * Takes an object from the reply to a get or a list, which was sent when `updates` was `since`. An aggregated API may
   * give no versions, or other content under the same one. Then the reply is the latest word.
   */
  read(arrival: Arrival, since: number, pending?: PendingRequest): void {
    const { id, entry } = arrival;
    const held = this.#entries.get(id);
    const order = compareVersions(versionOf(entry), held ? versionOf(held) : '0');
    const isRepeat = held !== undefined && order === 0 && uidOf(held) === uidOf(entry);
    if (!isRepeat && !Number.isNaN(order)) return this.found(arrival, pending);
    if (!isRepeat && since !== this.updates) this.#hooks.doubt(entry.object.metadata.namespace ?? '');
    this.#put(arrival);
    this.#touch(id);
  }

  /** Takes an object from a reply. With the inquiry that asked for it, it can also tell that the server went back in time. */
  found(arrival: Arrival, pending?: PendingRequest): void {
    const { id, entry } = arrival;
    const { metadata } = entry.object;
    const held = this.#entries.get(id);
    const namespace = metadata.namespace ?? '';
    if (pending?.origin) this.updates++;
    const same = held !== undefined && versionOf(held) === metadata.resourceVersion && uidOf(held) === metadata.uid;
    const order = compareVersions(metadata.resourceVersion, held ? versionOf(held) : '0');
    const known =
      order <= 0 ||
      compareVersions(metadata.resourceVersion, this.#hooks.position(namespace)) <= 0 ||
      this.#isBuried(id, metadata);
    if (same && metadata.resourceVersion) {
      if (entry.whole && !held.whole) this.#replace(id, entry);
    } else if (known && pending?.undisturbed !== true) {
      return;
    } else {
      // Nothing overtook this reply and yet it is old, as after a restore; or versions cannot be compared at all.
      if (known || Number.isNaN(order)) this.#hooks.doubt(namespace);
      this.#put(arrival, pending?.origin);
    }
    this.#touch(id);
  }

  /** Takes a reply's word that the object with this UID is gone. False if the store never knew that object. */
  gone(id: string, uid: string | undefined, origin?: object): boolean {
    const held = this.#entries.get(id);
    if (!held || uidOf(held) !== uid) return false;
    if (origin) this.updates++;
    this.#commit(id, undefined, undefined, origin);
    // The objects of an aggregated API may have no UID.
    if (uid !== undefined) this.#tombstones.set(id, { uid, version: versionOf(held) });
    this.#touch(id);
    return true;
  }

  /** Begins to take a consistent list of the namespaces that it covers. It overrules whatever was known before it began. */
  beginListing(covers: (namespace: string) => boolean): Listing {
    const touched = new Set<string>();
    const listed = new Set<string>();
    this.#listings.add(touched);
    const isOverruled = (id: string, version: string, listVersion: string): boolean =>
      !listed.has(id) &&
      covers(nameFromId(id).namespace) &&
      !(touched.has(id) && compareVersions(version, listVersion) > 0);
    return {
      add: (wire, whole) => {
        if (!covers(wire.metadata.namespace ?? '')) return;
        const id = idOf(wire.metadata);
        listed.add(id);
        const held = this.#entries.get(id);
        const behind = held !== undefined && compareVersions(wire.metadata.resourceVersion, versionOf(held)) < 0;
        if (touched.has(id) && (behind || this.#isBuried(id, wire.metadata))) return;
        this.#put(this.arrival(wire, whole));
      },
      remove: (wire) => void listed.delete(idOf(wire.metadata)),
      finish: (version) => {
        for (const [id, held] of this.#entries)
          if (isOverruled(id, versionOf(held), version)) this.#commit(id, undefined, undefined);
        for (const [id, stone] of this.#tombstones)
          if (isOverruled(id, stone.version, version)) this.#tombstones.delete(id);
        listed.clear();
      },
      close: () => void this.#listings.delete(touched),
    };
  }

  /**
   * Whether the first object of a list, or the lack of one, fits what is held. No UID outlives its cluster, so this
   * fails for a cluster that was built anew, whatever its versions are.
   */
  recognizes(namespace: string, first: WireObject | undefined): boolean {
    if (first) return uidOf(this.#entries.get(idOf(first.metadata))) === first.metadata.uid;
    for (const id of this.#entries.keys()) if (inNamespace(id, namespace)) return false;
    return true;
  }

  /** Keeps only the metadata of an object. */
  trim(id: string): void {
    const held = this.#entries.get(id);
    if (held?.whole) this.#replace(id, withoutBody(held));
  }

  /** Forgets objects, without telling anyone: no watch keeps them current, and nobody reads them. */
  forget(isUnwanted: (id: string) => boolean): void {
    for (const id of this.#entries.keys()) if (isUnwanted(id)) this.#replace(id, undefined);
    for (const id of this.#tombstones.keys()) if (isUnwanted(id)) this.#tombstones.delete(id);
  }

  #isBuried(id: string, { uid, resourceVersion }: { uid: string; resourceVersion: string }): boolean {
    const stone = this.#tombstones.get(id);
    return stone !== undefined && (stone.uid === uid || compareVersions(resourceVersion, stone.version) <= 0);
  }

  #touch(id: string): void {
    for (const touched of this.#listings) touched.add(id);
  }

  #put({ id, entry, managers }: Arrival, origin?: object): void {
    const held = this.#entries.get(id);
    this.#tombstones.delete(id);
    if (!held || !isSameState(held, entry)) this.#commit(id, entry, managers, origin);
    else if (entry.whole && !held.whole) this.#replace(id, entry);
  }

  #commit(id: string, after: Entry | undefined, managers: Change['managers'], origin?: object): void {
    const before = this.#entries.get(id);
    this.#replace(id, after);
    this.pendingRequests.tell({ cluster: this.#hooks.cluster, id, before, after, origin, managers });
  }

  #replace(id: string, after: Entry | undefined): void {
    const before = this.#entries.get(id);
    if (!after) this.#entries.delete(id);
    else {
      if (uidOf(before) === uidOf(after)) after.rewritten ??= before?.rewritten;
      this.#entries.set(id, after);
    }
    this.#hooks.onReplace(id, before, after);
  }
}

export function inNamespace(id: string, namespace: string): boolean {
  return namespace === '' || (id.startsWith(namespace) && id[namespace.length] === '/');
}

/** A restored server hands out the same versions again, so equal versions alone prove nothing. */
function isSameState(a: Entry, b: Entry): boolean {
  if (versionOf(a) !== versionOf(b)) return false;
  return a.whole && b.whole ? deepEqual(a.object, b.object) : deepEqual(withoutBody(a).object, withoutBody(b).object);
}
