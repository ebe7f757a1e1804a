import { type Entry, uidOf } from '../../cache/entry.ts';
import type { Query } from '../../cache/query.ts';
import type { Reading } from '../../cache/reading.ts';
import { staleError } from '../../client/api-error.ts';
import { groupKind } from '../../model/kind.ts';
import { idOf, type ObjectName } from '../../model/object.ts';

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
  /** The UIDs of all sightings up to `#collected`, filled in the same way. */
  #seen: Set<string | undefined> | undefined;
  #collected = 0;
  /** Absences that are not those of objects, by whom they are about. Each rejects if the server knows better. */
  #confirmations: Map<object, () => Promise<void>> | undefined;

  add(reading: Reading, subject: Sighting['subject'], entries: readonly Entry[]): void {
    this.#all.push({ reading, subject, entries });
  }

  /** Notes how to confirm some other absence, such as that of further kinds in a cluster. Only the first for each counts. */
  addAbsence(about: object, confirm: () => Promise<void>): void {
    if (!this.#confirmations?.has(about)) (this.#confirmations ??= new Map()).set(about, confirm);
  }

  /** The UID that the run last saw under a name. */
  uidOf(reading: Reading, name: ObjectName): string | undefined {
    const uids = (this.#uids ??= new Map<string, string>());
    const keyOf = ({ cluster, cache }: Reading, id: string): string =>
      `${cluster.around.remote} ${groupKind(cache.kind)} ${id}`;
    for (const seen of this.#all.slice(this.#indexed))
      for (const { object } of seen.entries) uids.set(keyOf(seen.reading, idOf(object.metadata)), object.metadata.uid);
    this.#indexed = this.#all.length;
    return uids.get(keyOf(reading, idOf(name)));
  }

  /** Whether the run was given the object with this UID, by a read or as the result of a write. */
  has(uid: string | undefined): boolean {
    const seen = (this.#seen ??= new Set());
    for (const { entries } of this.#all.slice(this.#collected)) for (const entry of entries) seen.add(uidOf(entry));
    this.#collected = this.#all.length;
    return seen.has(uid);
  }

  /**
   * Asks the server whether everything that the run took to be absent really is, before a finalizer goes on that ground.
   * If not, it throws as for a stale write; the cache then knows better, and so will the next run.
   */
  async confirmAbsences(): Promise<void> {
    for (const confirm of this.#confirmations?.values() ?? []) await confirm();
    const confirm = async ({ reading, subject, entries }: Sighting): Promise<void> => {
      let found: (Entry | undefined)[] = [];
      if (!('name' in subject)) found = await reading.confirm(subject);
      else if (entries.length === 0) found = [await reading.peek(subject, false, true)];
      if (found.some((entry) => entry && !this.has(uidOf(entry)))) {
        throw staleError(
          `remove a finalizer before a ${reading.cache.kind.kind} that the run did not see is dealt with`,
        );
      }
    };
    await Promise.all(this.#all.map(confirm));
  }
}
