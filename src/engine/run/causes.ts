import type { Change } from '../../cache/tracking.ts';
import type { Chain } from '../loops/chain.ts';
import type { Author, WriteRecord } from './write-record.ts';

/** How much a cause may shorten a key's pause: not at all, to under a second, or to zero. */
export type Urgency = 'none' | 'soon' | 'now';

const MAX_WRITES = 16;
const MAX_CHANGES = 32;

/** Why a key is to run: everything that has woken it since its last run began. */
export class Causes {
  /**
   * Set if any cause is not a write of this operator. Updates of objects that the key recently created set
   * `childUpdated` instead.
   */
  outside = false;
  /** Somebody else has updated an object that the key has lately created. */
  childUpdated = false;
  /** An outside change came while the run was under way, so the run may have acted on that. */
  changedDuringRun = false;
  /** Set if the periodic resync is the only cause. */
  resync = false;
  /** Set if something changed. The key then has priority over resyncs and the initial list. */
  fresh = false;
  urgency: Urgency = 'none';
  /** The first changes that were not the key's own. */
  changes: Change[] | undefined;
  /** How many such changes there were in all. */
  changeCount = 0;
  /** Set if a trigger was notified. */
  triggered = false;
  /** Set once the loop guard has delayed this run. A run is delayed only once. */
  wasHeld = false;
  /** The record of the key's latest run whose write woke the key itself. */
  own: WriteRecord | undefined;
  /** The latest writes of other keys that woke this key, each with the UID of the written object. */
  #writes: { readonly writeRecord: WriteRecord; readonly uid: string | undefined }[] | undefined;

  /**
   * Whether these causes begin a new chain. If a key creates an object in every run, others' updates of those objects
   * do not begin one.
   */
  get beginChain(): boolean {
    return this.outside || (this.childUpdated && !this.own?.creates);
  }

  /** The records of this operator's runs whose writes woke the key. */
  get writeRecords(): WriteRecord[] {
    return [...new Set(this.#writes?.map(({ writeRecord }) => writeRecord)), ...(this.own ? [this.own] : [])];
  }

  get chains(): Chain[] {
    return [
      ...(this.#writes?.map(({ writeRecord, uid }) => writeRecord.chain(uid)) ?? []),
      ...(this.own ? [this.own.chain()] : []),
    ];
  }

  addWrite(key: Author, writeRecord: WriteRecord, uid?: string): void {
    if (writeRecord.author === key) {
      if (writeRecord.tick > (this.own?.tick ?? 0)) this.own = writeRecord;
      return;
    }
    const writes = (this.#writes ??= []);
    if (writes.some((write) => write.writeRecord === writeRecord && write.uid === uid)) return;
    if (writes.push({ writeRecord, uid }) > MAX_WRITES) writes.shift();
  }

  addChange(change: Change): void {
    this.changeCount++;
    if ((this.changes ??= []).length < MAX_CHANGES) this.changes.push(change);
  }

  raiseUrgency(urgency: Urgency): void {
    if (urgency === 'now' || this.urgency === 'none') this.urgency = urgency;
  }

  /** Adds the causes of a run that ended on stale data and is being repeated. */
  inherit(earlier: Causes): void {
    this.outside ||= earlier.outside;
    this.childUpdated ||= earlier.childUpdated;
    this.fresh ||= earlier.fresh;
    this.triggered ||= earlier.triggered;
    this.own ??= earlier.own;
    this.#writes = [...(earlier.#writes ?? []), ...(this.#writes ?? [])].slice(-MAX_WRITES);
    this.changeCount += earlier.changeCount;
    this.changes = [...(earlier.changes ?? []), ...(this.changes ?? [])].slice(0, MAX_CHANGES);
  }
}
