import type { Trail } from '../run/trail.ts';

/** The creation of an object. */
export interface CreationRecord {
  readonly at: number;
  /** The history of the key that made it, if this operator did. */
  readonly creator?: object;
  /** It was made only to replace its like, or to be ignored. */
  readonly isRepeat: boolean;
  /** An earlier run of the same key has lately made another of its kind. */
  readonly isOfSeries: boolean;
  /** The run that has begun to delete it. What others then do to finish that belongs to the run's chain. */
  deletedBy?: Trail;
}

/** The objects that have been created lately, so that a chain cannot count them as progress. All keys share it. */
export class RecentCreations {
  readonly byUid = new Map<string, CreationRecord>();
  /** When an object of each name was last deleted by the chain that had made it. */
  readonly deletedNames = new Map<string, number>();

  get isEmpty(): boolean {
    return this.byUid.size + this.deletedNames.size === 0;
  }

  /** The object's birth, if that was no earlier than the tick. */
  since(tick: number, uid: string | undefined): CreationRecord | undefined {
    const creationRecord = uid === undefined ? undefined : this.byUid.get(uid);
    return creationRecord && creationRecord.at >= tick ? creationRecord : undefined;
  }

  forgetBefore(tick: number): void {
    for (const [uid, { at }] of this.byUid) if (at < tick) this.byUid.delete(uid);
    for (const [name, at] of this.deletedNames) if (at < tick) this.deletedNames.delete(name);
  }
}
