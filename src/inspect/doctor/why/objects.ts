import { hasCode } from '../../../client/api-error.ts';
import type { Discovery } from '../../../client/discovery.ts';
import type { WireObject } from '../../../client/wire-object.ts';
import { matchesKind } from '../../../manager/debug/find-object.ts';
import { inParallel } from '../../../model/in-parallel.ts';
import { groupKind, isSecret, type ServedKind } from '../../../model/kind.ts';
import { MultiMap } from '../../../model/multi-map.ts';
import { groupBy } from '../checks/check.ts';
import { MAX_GETS } from '../checks/evidence.ts';
import { reasonOf } from '../checks/gaps.ts';
import { EVENT, isExaminable, preferredKinds, resourceOf } from '../observe/kinds.ts';
import type { Reader } from '../observe/reader.ts';
import { type ObjectRecord, Recorder } from '../observe/record.ts';
import type { Unexamined } from '../report.ts';

/** An object that was read whole. */
export interface Found {
  readonly record: ObjectRecord;
  readonly object: WireObject;
}

export type Address = Pick<ObjectRecord, 'kind' | 'namespace' | 'name'>;

const LISTS_AT_ONCE = 4;

/** The objects of a cluster, as one answer of `why` reads them. What it cannot read is noted, and is not absent. */
export class Objects {
  readonly reader: Reader;
  readonly discovery: Discovery;
  readonly kinds: ReadonlyMap<string, ServedKind>;
  readonly unexamined = new Map<string, Unexamined>();
  readonly #recorder = new Recorder();
  /** For each namespace that has been listed, its records by the UIDs of their owners. `''` gives those being deleted. */
  readonly #indexes = new Map<string, MultiMap<ObjectRecord>>();

  constructor(reader: Reader, discovery: Discovery) {
    this.reader = reader;
    this.discovery = discovery;
    this.kinds = preferredKinds(discovery.kinds);
  }

  /** The kinds that a user's word, such as `deploy`, may mean. */
  kindsNamed(word: string): ServedKind[] {
    const names = new Set(this.discovery.kinds.filter((kind) => matchesKind(kind, word)).map(groupKind));
    return [...names].flatMap((name) => this.kinds.get(name) ?? []);
  }

  /** `present` is all that is learnt of a Secret. */
  async get(address: Address): Promise<Found | 'present' | 'absent'> {
    if (isSecret(address.kind)) return (await this.reader.hasSecret(address)) ? 'present' : 'absent';
    const object = await this.reader.get(address);
    return object ? this.#found(address.kind, object) : 'absent';
  }

  /** Gives `undefined` if the read fails. */
  async attempt<T>(kind: ServedKind, read: () => Promise<T>, what = resourceOf(kind)): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      if (hasCode(error, 401)) throw error;
      this.unexamined.set(what, { what, reason: reasonOf(error) });
      return undefined;
    }
  }

  /** What an object owns. A cluster-scoped one may own objects anywhere. */
  async dependentsOf({ namespace, uid }: ObjectRecord): Promise<ObjectRecord[]> {
    return [...(await this.#index(namespace)).get(uid)];
  }

  async deletingIn(namespace: string): Promise<ObjectRecord[]> {
    return [...(await this.#index(namespace)).get('')];
  }

  /** Reads objects whole, and keeps at most `limit` of each kind that are wanted. */
  async whole(records: readonly ObjectRecord[], limit: number, isWanted: (found: Found) => boolean) {
    const [kept, more] = [[] as Found[], new Map<string, number>()];
    for (const [name, group] of groupBy(records, ({ kind, namespace }) => `${groupKind(kind)} ${namespace}`)) {
      const [{ kind, namespace }] = group;
      const [uids, start] = [new Set(group.map(({ uid }) => uid)), kept.length];
      const onItem = (item: WireObject | undefined): void => {
        const found = item && uids.delete(item.metadata.uid) && this.#found(kind, item);
        if (!found || !isWanted(found)) return;
        if (kept.length - start < limit) kept.push(found);
        else more.set(name, (more.get(name) ?? 0) + 1);
      };
      await this.attempt(kind, async () => {
        if (group.length > MAX_GETS) await this.reader.list({ kind, namespace }, { metadataOnly: false, onItem });
        else for (const record of group) onItem(await this.reader.get(record));
      });
    }
    return { kept, skipped: [...more.values()].reduce((sum, count) => sum + count, 0) };
  }

  /** The records of the objects with these labels. */
  async labelled(kind: ServedKind, namespace: string, labelSelector: string): Promise<ObjectRecord[]> {
    const records: ObjectRecord[] = [];
    const onItem = (item: WireObject): void => void records.push(this.#recorder.record(kind, item));
    await this.attempt(kind, () =>
      this.reader.list({ kind, namespace }, { metadataOnly: true, query: { labelSelector }, onItem }),
    );
    return records;
  }

  /** The items of a list lack their type. */
  #found(kind: ServedKind, item: WireObject): Found {
    return {
      record: this.#recorder.record(kind, item),
      object: { ...item, apiVersion: kind.apiVersion, kind: kind.kind },
    };
  }

  async #index(namespace: string): Promise<MultiMap<ObjectRecord>> {
    const known = this.#indexes.get(namespace);
    if (known) return known;
    const index = new MultiMap<ObjectRecord>();
    const kinds = [...this.kinds].filter(
      ([name, kind]) => isExaminable(kind) && name !== EVENT && (kind.namespaced || !namespace),
    );
    await inParallel(kinds, LISTS_AT_ONCE, ([, kind]) => {
      const onItem = (item: WireObject): void => {
        if (!item.metadata.ownerReferences && !item.metadata.deletionTimestamp) return;
        const record = this.#recorder.record(kind, item);
        for (const { uid } of record.owners) index.add(uid, record);
        if (record.deletedAt !== undefined) index.add('', record);
      };
      return this.attempt(kind, () => this.reader.list({ kind, namespace }, { metadataOnly: true, onItem }));
    });
    this.#indexes.set(namespace, index);
    return index;
  }
}
