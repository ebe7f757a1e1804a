import type { Change } from '../../cache/tracking.ts';
import { type Cancel, type Clock, doubling } from '../../model/clock.ts';
import { dropOldest } from '../../model/drop-oldest.ts';
import type { Diagnosis } from '../../model/finding.ts';
import type { Causes } from '../run/causes.ts';
import { type Author, fieldsOf, objectTitle, type PutBack, Trail } from '../run/trail.ts';

/** How many runs in a row make a loop. */
const TOLERATED = 10;
const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 30_000;
const SPIN_CHECK_INTERVAL = 1000;
/** Fields put back further apart than this are mended drift, and no fight. */
const FIGHT_MEMORY = 60_000;
const CEASEFIRE = 5000;
const MAX_CONTESTS = 64;

/** How one field has been put back. */
interface Contest {
  readonly count: number;
  readonly rival: string;
  readonly at: number;
  readonly gap: number;
}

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
  #spin: { readonly fields: readonly string[]; readonly self: Author; readonly authors: Set<Author> } | undefined;
  /** Whether the key has run since the spin was last checked. */
  #stirred = false;
  #spinCheck: Cancel | undefined;
  readonly #contests = new Map<string, Contest>();
  #ceasefire: Cancel | undefined;

  constructor(clock: Clock, reporter: LoopReporter) {
    this.#clock = clock;
    this.#reporter = reporter;
  }

  /** Takes in a run that has ended, and gives how long the next must wait. */
  judge(causes: Causes, trail: Trail | undefined): number {
    this.#stirred = true;
    const putBacks = Math.max(0, ...(trail?.putBacks.map((putBack) => this.#countPutBack(putBack)) ?? []));
    if (putBacks >= TOLERATED) this.#reportFight();
    // Two controllers of one operator that undo each other's work are fighting, whoever caused the run.
    if (putBacks > 1) return pauseAfter(putBacks);
    if (trail && !causes.outside && !trail.progress && trail.repeated.length > 0) return this.#countIdleRun(trail);
    if (this.#spin && trail?.wrote.some((field) => this.#spin?.fields.includes(field)) && causes.outside) {
      trail.continueSpin(this.#idleRuns);
      return pauseAfter(this.#idleRuns);
    }
    if (trail?.progress || (causes.outside && !this.#spin)) this.#endSpin();
    return 0;
  }

  /** Whether a change is only the next round of a loop that is being paced, and so must not hurry the key. */
  isPartOf(change: Change): boolean {
    if (this.#spin && change.origin instanceof Trail && change.origin.authors.has(this.#spin.self)) return true;
    const fought = this.#fought().map(([field]) => field);
    if (fought.length === 0) return false;
    // Which part of a Secret's data has changed does not show.
    const { after, cluster } = change;
    if (after?.whole === false && fought.some((field) => field.endsWith(` ${objectTitle(after.object, cluster)}`)))
      return true;
    return fieldsOf(change).some((field) => fought.includes(field));
  }

  /** The key is neither running nor due to, which ends a spin that passes through no other. */
  cameToRest(): void {
    if (this.#spin?.authors.size === 1) this.#endSpin();
  }

  close(): void {
    this.#spinCheck?.();
    this.#ceasefire?.();
  }

  #countIdleRun(trail: Trail): number {
    // A key that is woken by many others, each of which soon comes to rest, is not going round in circles.
    const idleRuns = Math.min(this.#idleRuns + 1, trail.idleDepth);
    if (idleRuns < TOLERATED) this.#endSpin();
    this.#idleRuns = idleRuns;
    if (idleRuns < TOLERATED) return 0;
    this.#spin = { fields: trail.repeated, self: trail.author, authors: trail.authors };
    this.#reporter.raise({
      finding: 'spin',
      message: `its own writes keep waking it, and it only rewrites ${some(trail.repeated)}`,
      remedy:
        'write the same value when nothing has changed: leave out times and random values, and sort what you list',
    });
    this.#keepCheckingSpin();
    return pauseAfter(this.#idleRuns);
  }

  /** A spin through several keys is over once they are all at rest, and no key that it made has come back to this one. */
  #keepCheckingSpin(): void {
    this.#spinCheck ??= this.#clock.after(SPIN_CHECK_INTERVAL, () => {
      this.#spinCheck = undefined;
      const goesOn = this.#stirred || [...(this.#spin?.authors ?? [])].some(({ atRest }) => !atRest);
      this.#stirred = false;
      if (goesOn) this.#keepCheckingSpin();
      else this.#endSpin();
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

  /** Gives how often in a row that field has been put back. */
  #countPutBack({ field, rival }: PutBack): number {
    const now = this.#clock.now();
    const earlier = this.#contests.get(field);
    const gap = now - (earlier?.at ?? -Infinity);
    const count = earlier && (earlier.count >= TOLERATED || gap < FIGHT_MEMORY) ? earlier.count + 1 : 1;
    this.#contests.delete(field);
    this.#contests.set(field, { count, rival, at: now, gap });
    dropOldest(this.#contests, MAX_CONTESTS);
    return count;
  }

  #fought(): [string, Contest][] {
    return [...this.#contests].filter(([, { count }]) => count >= TOLERATED);
  }

  #reportFight(): void {
    const fought = this.#fought();
    this.#reporter.raise({
      finding: 'fight',
      message: `it keeps putting back ${some(fought.map(([field]) => field).toSorted())}, against ${some(fought.map(([, { rival }]) => rival))}`,
      remedy: 'let one writer own the field, and leave it out of what the other writes',
    });
    const round = Math.max(...fought.map(([, { gap, count }]) => Math.max(gap, pauseAfter(count))));
    this.#ceasefire?.();
    this.#ceasefire = this.#clock.after(2 * round + CEASEFIRE, () => {
      this.#contests.clear();
      this.#reporter.clear('fight');
    });
  }
}
