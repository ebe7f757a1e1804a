import type { Change } from '../../cache/tracking.ts';
import type { Chain } from '../loops/chain.ts';
import type { Author, Trail } from './trail.ts';

/** How far a cause may cut a key's pause short: not at all, to under a second, or to nothing. */
export type Urgency = 'none' | 'soon' | 'now';

const MAX_WRITES = 16;
const MAX_CHANGES = 32;

/** Why a key is to run: everything that has woken it since its last run began. */
export class Causes {
  /** Something other than this operator's writes is among them, apart from updates of the key's new children. */
  outside = false;
  /** Somebody else has updated an object that the key has lately created. */
  childUpdated = false;
  /** An outside change came while the run was under way, so the run may have acted on that. */
  changedDuringRun = false;
  /** The resync, and nothing else. */
  resync = false;
  /** Something has really changed, so the key goes before the backlog. */
  fresh = false;
  urgency: Urgency = 'none';
  /** The first changes that were not the key's own. */
  changes: Change[] | undefined;
  /** A trigger is among them. */
  triggered = false;
  /** The run has been held back for them once, which is enough. */
  wasHeld = false;
  /** The key's own latest run, if one of its writes is among them. */
  own: Trail | undefined;
  /** The latest writes of other keys that are among them, each with the UID of its object. */
  #writes: { readonly trail: Trail; readonly uid: string | undefined }[] | undefined;

  /** Whether they begin a new chain. While a key creates in every run, the answers to its creations do not. */
  get beginChain(): boolean {
    return this.outside || (this.childUpdated && !this.own?.creates);
  }

  /** The runs of this operator whose writes are among them. */
  get writeRecords(): Trail[] {
    return [...new Set(this.#writes?.map(({ trail }) => trail)), ...(this.own ? [this.own] : [])];
  }

  get chains(): Chain[] {
    return [
      ...(this.#writes?.map(({ trail, uid }) => trail.chain(uid)) ?? []),
      ...(this.own ? [this.own.chain()] : []),
    ];
  }

  addWrite(key: Author, trail: Trail, uid?: string): void {
    if (trail.author === key) {
      if (trail.tick > (this.own?.tick ?? 0)) this.own = trail;
      return;
    }
    const writes = (this.#writes ??= []);
    if (writes.some((write) => write.trail === trail && write.uid === uid)) return;
    if (writes.push({ trail, uid }) > MAX_WRITES) writes.shift();
  }

  addChange(change: Change): void {
    if ((this.changes ??= []).length < MAX_CHANGES) this.changes.push(change);
  }

  raiseUrgency(urgency: Urgency): void {
    if (urgency === 'now' || this.urgency === 'none') this.urgency = urgency;
  }

  /** Takes on the causes of a run that came to nothing, and is to be repeated. */
  inherit(earlier: Causes): void {
    this.outside ||= earlier.outside;
    this.childUpdated ||= earlier.childUpdated;
    this.fresh ||= earlier.fresh;
    this.triggered ||= earlier.triggered;
    this.own ??= earlier.own;
    this.#writes = [...(earlier.#writes ?? []), ...(this.#writes ?? [])].slice(-MAX_WRITES);
    this.changes = [...(earlier.changes ?? []), ...(this.changes ?? [])].slice(0, MAX_CHANGES);
  }
}
