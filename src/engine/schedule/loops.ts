import type { Change } from '../../cache/tracking.ts';
import { type Cancel, type Clock, doubling } from '../../model/clock.ts';
import type { Diagnosis } from '../../model/finding.ts';
import type { Causes } from '../run/causes.ts';
import { type Author, fieldsOf, Trail } from '../run/trail.ts';

/** How many runs in a row make a loop. */
const TOLERATED = 10;
const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 30_000;
const SPIN_CHECK_INTERVAL = 1000;
/** Fields put back further apart than this are mended drift, and no fight. */
const FIGHT_MEMORY = 60_000;
const CEASEFIRE = 5000;

export interface LoopReporter {
  raise(diagnosis: Diagnosis): void;
  clear(type: 'spin' | 'fight'): void;
}

function pauseAfter(streak: number): number {
  return streak < TOLERATED ? 0 : doubling(streak - TOLERATED + 1, FIRST_PAUSE, LONGEST_PAUSE);
}

function some(fields: Iterable<string>): string {
  const all = [...new Set(fields)];
  return all.slice(0, 3).join(', ') + (all.length > 3 ? ` and ${all.length - 3} more` : '');
}

/** Notices when one key goes round in circles: by itself or with other keys (a spin), or against a rival (a fight). */
export class Loops {
  readonly #clock: Clock;
  readonly #reporter: LoopReporter;
  #idleRuns = 0;
  #spin: { readonly fields: readonly string[]; readonly authors: Set<Author> } | undefined;
  #spinCheck: Cancel | undefined;
  #putBacks = 0;
  #contested: readonly string[] = [];
  #lastPutBack = 0;
  #ceasefire: Cancel | undefined;

  constructor(clock: Clock, reporter: LoopReporter) {
    this.#clock = clock;
    this.#reporter = reporter;
  }

  /** Takes in a run that has ended, and gives how long the next must wait. */
  judge(causes: Causes, trail: Trail | undefined): number {
    if (trail && trail.putBacks.length > 0) {
      const pause = this.#countPutBack(trail);
      // Two controllers of one operator that undo each other's work are fighting, whoever caused the run.
      if (this.#putBacks > 1) return pause;
    }
    const othersAdvanced = causes.trails?.some(({ author, progress }) => progress && author !== trail?.author) ?? false;
    const isOwnDoing = !causes.outside && causes.trails !== undefined && !othersAdvanced;
    if (trail && isOwnDoing && !trail.progress && trail.repeated.length > 0) return this.#countIdleRun(trail);
    const goesOn = this.#spin && (!trail?.progress || trail.wrote.some((field) => this.#spin?.fields.includes(field)));
    if (goesOn) return trail?.wrote.length ? pauseAfter(this.#idleRuns) : 0;
    if (causes.outside || trail?.progress || (trail && othersAdvanced)) this.#endSpin();
    return 0;
  }

  /** Whether a change is only the next round of a loop that is being paced, and so must not hurry the key. */
  isPartOf(change: Change): boolean {
    if (this.#spin && change.origin instanceof Trail && this.#spin.authors.has(change.origin.author)) return true;
    if (this.#putBacks < TOLERATED) return false;
    const fields = fieldsOf(change);
    const isOpaque =
      change.after?.whole === false &&
      this.#contested.some((field) => field.endsWith(` ${change.after?.object.kind} ${change.id}`));
    return isOpaque || fields.some((field) => this.#contested.includes(field));
  }

  /** A spin is over once everybody in it has come to rest. */
  checkSpin(): void {
    if (this.#spin && [...this.#spin.authors].every(({ atRest }) => atRest)) this.#endSpin();
  }

  close(): void {
    this.#spinCheck?.();
    this.#ceasefire?.();
  }

  #countIdleRun(trail: Trail): number {
    if (++this.#idleRuns < TOLERATED) return 0;
    this.#spin = { fields: trail.repeated, authors: trail.authors };
    this.#reporter.raise({
      finding: 'spin',
      message: `its own writes keep waking it, and it only rewrites ${some(trail.repeated)}`,
      remedy:
        'write the same value when nothing has changed: leave out times and random values, and sort what you list',
    });
    this.#keepCheckingSpin();
    return pauseAfter(this.#idleRuns);
  }

  #keepCheckingSpin(): void {
    this.#spinCheck ??= this.#clock.after(SPIN_CHECK_INTERVAL, () => {
      this.#spinCheck = undefined;
      this.checkSpin();
      if (this.#spin) this.#keepCheckingSpin();
    });
  }

  #endSpin(): void {
    this.#idleRuns = 0;
    if (!this.#spin) return;
    this.#spin = undefined;
    this.#spinCheck?.();
    this.#spinCheck = undefined;
    this.#reporter.clear('spin');
  }

  #countPutBack({ putBacks }: Trail): number {
    const now = this.#clock.now();
    const gap = now - this.#lastPutBack;
    const again = putBacks.filter(({ field }) => this.#contested.includes(field));
    const isFighting = this.#putBacks >= TOLERATED;
    if (again.length === 0 && isFighting) return 0;
    this.#putBacks = again.length > 0 && (isFighting || gap < FIGHT_MEMORY) ? this.#putBacks + 1 : 1;
    this.#contested = putBacks.map(({ field }) => field);
    this.#lastPutBack = now;
    const pause = pauseAfter(this.#putBacks);
    if (pause === 0) return 0;
    this.#reporter.raise({
      finding: 'fight',
      message: `it keeps putting back ${some(again.map(({ field }) => field))}, against ${some(again.map(({ rival }) => rival))}`,
      remedy: 'let one writer own the field, and leave it out of what the other writes',
    });
    this.#ceasefire?.();
    this.#ceasefire = this.#clock.after(2 * Math.max(gap, pause) + CEASEFIRE, () => {
      this.#putBacks = 0;
      this.#reporter.clear('fight');
    });
    return pause;
  }
}
