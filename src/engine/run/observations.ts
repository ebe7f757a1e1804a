import type { Entry } from '../../cache/entry.ts';
import type { Informer } from '../../cache/informer.ts';
import type { Query, View } from '../../cache/query.ts';
import type { KindReader } from '../../cache/kind-reader.ts';
import { groupKind } from '../../model/kind.ts';
import { identityOf, idOf, type ObjectName } from '../../model/object.ts';

/** The answer that a run got to one get or list, or as the result of one write. */
export interface Observation {
  readonly kindReader: KindReader;
  readonly subject: ObjectName | Query;
  readonly view: View;
  /** Empty if the object does not exist, or nothing matches. */
  readonly entries: readonly Entry[];
  /** Its index among the run's observations. */
  readonly position: number;
}

/** A write of the run that had `before` as its precondition, so the whole difference from `after` is the run's own. */
export interface OwnChange {
  readonly informer: Informer;
  readonly id: string;
  readonly before: Entry | undefined;
  readonly after: Entry | undefined;
  /** How many observations the run had made by then. */
  readonly position: number;
}

/** Records the results of a run's reads, so that `ctx.confirm` can check them against the server. */
export class Observations {
  readonly all: Observation[] = [];
  ownChanges: OwnChange[] | undefined;
  /**
   * Checks for answers that are not about objects, such as "this cluster has no other kinds". Each asks the server,
   * and gives whether the answer still holds.
   */
  absenceChecks: Map<object, () => Promise<boolean>> | undefined;
  /** The UID under each name, for the first `#indexed` observations. It is built on demand, since few runs delete. */
  #uids: Map<string, string> | undefined;
  #indexed = 0;
  /** The UIDs in the first `#collected` observations. It is built on demand too. */
  #seen: Set<string | undefined> | undefined;
  #collected = 0;

  add(kindReader: KindReader, subject: Observation['subject'], view: View, entries: readonly Entry[]): void {
    this.all.push({ kindReader, subject, view, entries, position: this.all.length });
  }

  addOwnChange(change: Omit<OwnChange, 'position'>): void {
    (this.ownChanges ??= []).push({ ...change, position: this.all.length });
  }

  /** Keeps only the first check for each cluster or connection, which is what `about` identifies. */
  addAbsenceCheck(about: object, stillHolds: () => Promise<boolean>): void {
    if (!this.absenceChecks?.has(about)) (this.absenceChecks ??= new Map()).set(about, stillHolds);
  }

  /** The UID that the run last saw under a name. */
  uidOf(kindReader: KindReader, name: ObjectName): string | undefined {
    const uids = (this.#uids ??= new Map<string, string>());
    const keyOf = ({ cluster, informer }: KindReader, id: string): string =>
      `${cluster.deps.remote} ${groupKind(informer.kind)} ${id}`;
    for (const seen of this.all.slice(this.#indexed))
      for (const { object } of seen.entries)
        uids.set(keyOf(seen.kindReader, idOf(object.metadata)), object.metadata.uid);
    this.#indexed = this.all.length;
    return uids.get(keyOf(kindReader, idOf(name)));
  }

  /** Whether the run was given the object with this UID, by a read or as the result of a write. */
  has(uid: string | undefined): boolean {
    const seen = (this.#seen ??= new Set());
    for (const { entries } of this.all.slice(this.#collected))
      for (const entry of entries) seen.add(identityOf(entry.object));
    this.#collected = this.all.length;
    return seen.has(uid);
  }
}
