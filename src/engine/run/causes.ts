import type { Change } from '../../cache/tracking.ts';
import type { Trail } from './trail.ts';

/** How far a cause may cut a key's pause short: not at all, to under a second, or to nothing. */
export type Urgency = 'none' | 'soon' | 'now';

const MAX_TRAILS = 16;
const MAX_CHANGES = 32;

/** Why a key is to run: everything that has woken it since its last run began. */
export class Causes {
  /** Something other than this operator's writes is among them. */
  outside = false;
  /** The resync, and nothing else. */
  resync = false;
  /** Something has really changed, so the key goes before the backlog. */
  fresh = false;
  urgency: Urgency = 'none';
  /** The latest runs of this operator whose writes are among them. */
  trails: Trail[] | undefined;
  /** The first changes that were not the key's own. */
  changes: Change[] | undefined;

  addTrail(trail: Trail): void {
    const trails = (this.trails ??= []);
    if (!trails.includes(trail) && trails.push(trail) > MAX_TRAILS) trails.shift();
  }

  addChange(change: Change): void {
    if ((this.changes ??= []).length < MAX_CHANGES) this.changes.push(change);
  }

  hurry(urgency: Urgency): void {
    if (urgency === 'now' || this.urgency === 'none') this.urgency = urgency;
  }

  /** Takes on the causes of a run that came to nothing, and is to be repeated. */
  inherit(earlier: Causes): void {
    this.outside ||= earlier.outside;
    this.fresh ||= earlier.fresh;
    for (const trail of earlier.trails ?? []) this.addTrail(trail);
    this.changes = [...(earlier.changes ?? []), ...(this.changes ?? [])].slice(0, MAX_CHANGES);
  }
}
