import { type Entry, uidOf } from '../../cache/entry.ts';
import { needsWhole, type Query } from '../../cache/query.ts';
import type { Reading } from '../../cache/reading.ts';
import { staleError } from '../../client/api-error.ts';
import { groupKind, type Kind } from '../../model/kind.ts';
import { idOf, type ObjectName, type StoredObject } from '../../model/object.ts';

interface Sighting {
  readonly reading: Reading;
  readonly subject: ObjectName | Query;
  readonly entries: readonly Entry[];
}

/** What a run was told exists, and does not. */
export class Sightings {
  readonly #all: Sighting[] = [];
  /** Filled from the sightings only when it is asked, since most runs delete nothing. */
  #uids: Map<string, string> | undefined;
  #indexed = 0;
  /** Set once the run has read which kinds there are: it asks the server whether those are still all. */
  confirmKinds: (() => Promise<boolean>) | undefined;

  add(reading: Reading, subject: Sighting['subject'], entries: readonly Entry[]): void {
    this.#all.push({ reading, subject, entries });
  }

  /** The UID that the run last saw under a name. */
  uidOf(kind: Kind<unknown>, name: ObjectName): string | undefined {
    const uids = (this.#uids ??= new Map<string, string>());
    const keyOf = (object: StoredObject): string => `${groupKind(object)} ${idOf(object.metadata)}`;
    for (const { entries } of this.#all.slice(this.#indexed))
      for (const { object } of entries) uids.set(keyOf(object), object.metadata.uid);
    this.#indexed = this.#all.length;
    return uids.get(`${groupKind(kind)} ${idOf(name)}`);
  }

  /**
   * Asks the server whether everything that the run took to be absent really is, before a finalizer goes on that ground.
   * If not, it throws as for a stale write; the cache then knows better, and so will the next run.
   */
  async confirmAbsences(): Promise<void> {
    if ((await this.confirmKinds?.()) === false) throw staleError('remove a finalizer before a new kind is dealt with');
    const everSeen = new Set(this.#all.flatMap(({ entries }) => entries.map(uidOf)));
    const confirm = async ({ reading, subject, entries }: Sighting): Promise<void> => {
      let found: (Entry | undefined)[] = [];
      if (!('name' in subject)) {
        await reading.refresh(subject, needsWhole(subject));
        found = reading.cache.select(subject);
      } else if (entries.length === 0) found = [await reading.peek(subject, false, true)];
      if (found.some((entry) => entry && !everSeen.has(uidOf(entry)))) {
        throw staleError(
          `remove a finalizer before a ${reading.cache.kind.kind} that the run did not see is dealt with`,
        );
      }
    };
    await Promise.all(this.#all.map(confirm));
  }
}
