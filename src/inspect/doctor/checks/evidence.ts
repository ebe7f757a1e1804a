import { isTimeout } from '../../../client/api-error.ts';
import type { WireObject } from '../../../client/wire-object.ts';

import type { ServedKind } from '../../../model/kind.ts';
import { resourceOf } from '../observe/kinds.ts';
import type { Reader } from '../observe/reader.ts';
import type { ObjectRecord } from '../observe/record.ts';
import { groupBy } from './check.ts';

/** For more suspects than this, one list of their kind is cheaper than a request for each. */
export const MAX_GETS = 10;
/** While that many keep changing, what was last read of each serves for this long. */
const LIST_INTERVAL = 20_000;
/** What no round has asked for in this time is forgotten. */
const UNUSED = 120_000;

interface Known {
  readonly value: unknown;
  /** The resource version, if the value is of one object. */
  readonly version: string | undefined;
  readonly at: number;
  usedAt: number;
}

/** What the checks have learnt beyond metadata. It is kept from round to round, so that nothing is read twice. */
export class Evidence {
  /** The reads that failed in this round, by what they were for. */
  readonly failures = new Map<string, unknown>();
  readonly #reader: Reader;
  readonly #namespace: string;
  readonly #known = new Map<string, Known>();
  #firstSeen = new Map<string, number>();
  #seenBefore = new Map<string, number>();

  constructor(reader: Reader, namespace: string) {
    this.#reader = reader;
    this.#namespace = namespace;
  }

  beginRound(): void {
    this.failures.clear();
    [this.#seenBefore, this.#firstSeen] = [this.#firstSeen, new Map<string, number>()];
    for (const [key, { usedAt }] of this.#known) if (usedAt < this.#reader.now() - UNUSED) this.#known.delete(key);
  }

  /** When this was first asked, of the rounds that have asked it with no break. */
  seenSince(key: string, now: number): number {
    const since = this.#seenBefore.get(key) ?? now;
    this.#firstSeen.set(key, since);
    return since;
  }

  /** The result of `read`, or an earlier one that is younger than `maxAge`. A failure is noted, and gives nothing. */
  async read<T>(what: string, key: string, maxAge: number, read: () => Promise<T>): Promise<T | undefined> {
    const known = this.#recall(key, maxAge);
    if (known) return known.value as T;
    return this.#attempt(what, async () => this.#remember(key, await read()));
  }

  async #attempt<T>(what: string, read: () => Promise<T>): Promise<T | undefined> {
    // Once a kind has failed, its other objects are not asked for in this round.
    if (this.failures.has(what)) return undefined;
    // Nor is anything else after a timeout, since each request would wait as long.
    const timeout = [...this.failures.values()].find(isTimeout);
    try {
      return await (timeout ? Promise.reject(timeout) : read());
    } catch (error) {
      this.failures.set(what, error);
      return undefined;
    }
  }

  /** What `project` makes of one whole object. It is read again only once it has changed. */
  async one<T>(topic: string, record: ObjectRecord, project: (object: WireObject) => T): Promise<T | undefined> {
    const known = this.#current(topic, record);
    if (known) return known.value as T;
    return this.#attempt(resourceOf(record.kind), async () => {
      const object = await this.#reader.get(record);
      return this.#remember(keyOf(topic, record), object && project(object), record.version);
    });
  }

  /** Like `one`, with requests that grow with the kinds and the pages, and not with the objects. */
  async many<T>(
    topic: string,
    records: readonly ObjectRecord[],
    project: (object: WireObject) => T,
  ): Promise<Map<ObjectRecord, T>> {
    const unread = records.filter((record) => !this.#current(topic, record));
    const earlier = new Map<ObjectRecord, Known | undefined>();
    for (const group of groupBy(unread, ({ kind }) => resourceOf(kind)).values()) {
      if (group.length > MAX_GETS)
        for (const record of group) earlier.set(record, this.#recall(keyOf(topic, record), LIST_INTERVAL));
      const due = group.filter((record) => !earlier.get(record));
      if (due.length > MAX_GETS) await this.#list(topic, group[0].kind, group, project);
      else for (const record of due) await this.one(topic, record, project);
    }
    const values = records.map(
      (record) => [record, (this.#current(topic, record) ?? earlier.get(record))?.value] as const,
    );
    return new Map(values.filter((entry): entry is [ObjectRecord, T] => entry[1] !== undefined));
  }

  async #list(
    topic: string,
    kind: ServedKind,
    records: readonly ObjectRecord[],
    project: (object: WireObject) => unknown,
  ): Promise<void> {
    const wanted = new Map(records.map((record) => [record.uid, record]));
    const [only = '', another] = new Set(records.map(({ namespace }) => namespace));
    const namespace = another === undefined ? only : this.#namespace;
    const onItem = (item: WireObject): void => {
      const record = wanted.get(item.metadata.uid);
      if (record) this.#remember(keyOf(topic, record), project(item), record.version);
    };
    await this.#attempt(resourceOf(kind), () =>
      this.#reader.list({ kind, namespace }, { metadataOnly: false, onItem }),
    );
  }

  #current(topic: string, record: ObjectRecord): Known | undefined {
    const known = this.#recall(keyOf(topic, record), Infinity);
    return known?.version === record.version ? known : undefined;
  }

  #recall(key: string, maxAge: number): Known | undefined {
    const [known, now] = [this.#known.get(key), this.#reader.now()];
    if (!known || now - known.at >= maxAge) return undefined;
    known.usedAt = now;
    return known;
  }

  #remember<T>(key: string, value: T, version?: string): T {
    const now = this.#reader.now();
    this.#known.set(key, { value, version, at: now, usedAt: now });
    return value;
  }
}

function keyOf(topic: string, { uid }: ObjectRecord): string {
  return `${topic} ${uid}`;
}
