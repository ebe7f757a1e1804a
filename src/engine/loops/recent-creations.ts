import type { WriteRecord } from '../run/write-record.ts';

/** The creation of an object. */
export interface CreationRecord {
  readonly at: number;
  /** The history of the key that made it, if this operator did. */
  readonly creator?: object;
  /**
   * Set if the object replaced one that the same chain deleted, or if the key never read the previous object that it
   * created.
   */
  readonly isRepeat: boolean;
  /** Set if an earlier run of the same key recently created another object of this kind. */
  readonly isOfSeries: boolean;
  /**
   * The run that began to delete the object. Later changes, such as the removal of finalizers, belong to that run's
   * chain.
   */
  deletedBy?: WriteRecord;
}

/**
 * The recently created objects. Writing to them or deleting them does not count as `progress`. All keys share this
 * record.
 */
export class RecentCreations {
  readonly byUid = new Map<string, CreationRecord>();
  /** When an object of each name was last deleted by the chain that had made it. */
  readonly deletedNames = new Map<string, number>();

  get isEmpty(): boolean {
    return this.byUid.size + this.deletedNames.size === 0;
  }

  /** Returns the object's creation record, if it was created at or after the tick. */
  since(tick: number, uid: string | undefined): CreationRecord | undefined {
    const creationRecord = uid === undefined ? undefined : this.byUid.get(uid);
    return creationRecord && creationRecord.at >= tick ? creationRecord : undefined;
  }

  forgetBefore(tick: number): void {
    for (const [uid, { at }] of this.byUid) if (at < tick) this.byUid.delete(uid);
    for (const [name, at] of this.deletedNames) if (at < tick) this.deletedNames.delete(name);
  }
}
