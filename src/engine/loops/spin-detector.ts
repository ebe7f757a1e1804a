import type { Cancel, Clock } from '../../model/clock.ts';
import type { Diagnosis } from '../../model/finding.ts';
import type { Causes } from '../run/causes.ts';
import { summarizeNames, fieldName } from '../run/fields.ts';
import type { Author, WriteRecord } from '../run/write-record.ts';
import type { Chain } from './chain.ts';
import { MAX_ADVANCES, pauseAfter, MAX_REPEATS } from './limits.ts';

type LimitedRank = 'repeat' | 'step' | 'create';

/** A spin that has been found. */
interface Spin {
  readonly rank: LimitedRank;
  /** The tick at which it was found. */
  readonly since: number;
  /** How many rounds it has had since. */
  readonly round: number;
  /** When the loop may have its next round, on the clock. */
  readonly nextRound: number;
  /** Set if the loop creates objects. Its key may then be idle between rounds, while it waits for a child. */
  readonly waits: boolean;
}

const MAX_WAKERS = 16;
const CHECK_INTERVAL = 1000;
/** The pause has reached its longest after this many rounds. */
const COUNTED_ROUNDS = 12;

/** A group of keys that keep waking each other. Their spin ends when all of them are idle. */
class Cycle {
  readonly members = new Set<SpinDetector>();
  /** Until this time the spin continues even if all keys are idle. */
  busyUntil = 0;
  readonly #clock: Clock;
  #timer: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  keepChecking(): void {
    this.#timer ??= this.#clock.after(CHECK_INTERVAL, () => {
      this.#timer = undefined;
      const members = [...this.members];
      if (this.#clock.now() <= this.busyUntil || members.some(({ author }) => !author.isIdle)) this.keepChecking();
      else for (const member of members) member.end();
    });
  }

  leave(member: SpinDetector): void {
    this.members.delete(member);
    if (this.members.size === 0) this.#timer?.();
  }
}

/**
 * Detects a hot reconcile loop (a spin) through one key, reports it, and delays the key's next runs. chain.ts defines
 * chain, rank and tick.
 */
export class SpinDetector {
  readonly author: Author;
  readonly #clock: Clock;
  readonly #report: (diagnosis: Diagnosis | undefined) => void;
  /** For each rank, the ticks of the key's latest runs that no outside change caused. */
  readonly #rounds: Record<LimitedRank, number[]> = { repeat: [], step: [], create: [] };
  /** The other keys whose writes have lately made this one write. */
  #wakers = new Set<SpinDetector>();
  #isClosed = false;
  /** How many consecutive runs were triggered by this key's own write, and wrote again. */
  #ownRounds = 0;
  #cycle: Cycle | undefined;
  #spin: Spin | undefined;
  #restingSince: number | undefined;
  /** The longest that the key has rested since its last round. */
  #longestRest = 0;

  constructor(author: Author, clock: Clock, report: (diagnosis: Diagnosis | undefined) => void) {
    this.author = author;
    this.#clock = clock;
    this.#report = report;
  }

  get isSpinning(): boolean {
    return this.#spin !== undefined;
  }

  /** Whether the key is being slowed down because its loop creates objects. */
  get keepsCreating(): boolean {
    return this.#spin?.waits ?? false;
  }

  /** The other keys of its loop. */
  get others(): Author[] {
    return [...(this.#cycle?.members ?? [])].filter((member) => member !== this).map(({ author }) => author);
  }

  /** Records a run that wrote something, and returns how long the next run must wait. */
  recordRun(writeRecord: WriteRecord, causes: Causes, allowance: Record<'step' | 'create', number>): number {
    const { rank, incoming, tick } = writeRecord;
    this.#noteWakers(causes);
    if (rank === 'progress' && writeRecord.advancedAlone) this.end();
    if (rank === 'progress' || rank === 'setup') return 0;
    const chain = writeRecord.chain();
    const rounds = this.#rounds[rank];
    // A chain that began after the last round is new work, even if an older chain woke the key too.
    const isNewWork = incoming.lastBegan !== incoming.began && incoming.lastBegan > (rounds.at(-1) ?? Infinity);
    if (incoming.isOutside || (rank !== 'repeat' && isNewWork))
      return this.#continuesSpin(chain, rank) ? this.#pause : 0;

    const limit = rank === 'repeat' ? MAX_REPEATS : MAX_ADVANCES + allowance[rank];
    if (rounds.push(tick) > limit + COUNTED_ROUNDS) rounds.shift();
    const start = windowStart(rank, chain);
    const count = rounds.length - 1 - rounds.findLastIndex((at) => at <= start);
    const counted = (rank === 'repeat' ? Math.min(count, chain.depth) : count) - limit + 1;
    const excess = Math.max(counted, this.#spin && this.#continuesSpin(chain, rank) ? this.#spin.round + 1 : 0);
    const rest = this.#longestRest;
    this.#longestRest = 0;
    if (excess < 1) return 0;
    const cycle = (this.#cycle ??= this.#findCycle());
    if (!cycle) return 0;

    // A loop that creates may wait in each round for a child, or for a deletion to finish.
    const waits = writeRecord.creates !== undefined;
    cycle.busyUntil = Math.max(
      cycle.busyUntil,
      this.#clock.now() + CHECK_INTERVAL + (waits ? pauseAfter(excess) + 2 * rest : 0),
    );
    cycle.keepChecking();
    this.#spin = {
      rank,
      since: this.#spin?.since ?? tick,
      round: excess,
      nextRound: this.#clock.now() + pauseAfter(excess),
      waits,
    };
    this.#report(diagnose(writeRecord, rank, limit));
    return this.#pause;
  }

  /** Whether a write is only the next round of the loop, and so must not cut the key's pause short. */
  isPartOf(chain: Chain): boolean {
    return this.#spin !== undefined && this.#continuesSpin(chain, this.#spin.rank);
  }

  noteRest(): void {
    this.#restingSince ??= this.#clock.now();
    if (this.#spin?.waits === false && this.#cycle?.members.size === 1) this.end();
  }

  noteRun(): void {
    this.#longestRest = Math.max(this.#longestRest, this.#clock.now() - (this.#restingSince ?? Infinity));
    this.#restingSince = undefined;
  }

  end(): void {
    this.#cycle?.leave(this);
    this.#cycle = undefined;
    if (this.#spin) this.#report(undefined);
    this.#spin = undefined;
  }

  /**
   * Keeps the links to the keys that woke this one. A loop can pass through a deleted key, as when a child is
   * recreated.
   */
  close(): void {
    this.end();
    this.#isClosed = true;
    const wakers = [...this.#wakers].flatMap((waker) => (waker.#isClosed ? [...waker.#wakers] : waker));
    this.#wakers = new Set(wakers.filter((waker) => !waker.#isClosed).slice(-MAX_WAKERS));
  }

  /**
   * The time left until the loop's next round. Runs for outside changes do not extend it, because that round shows
   * whether the key still spins.
   */
  get #pause(): number {
    return Math.max(0, (this.#spin?.nextRound ?? 0) - this.#clock.now());
  }

  #continuesSpin(chain: Chain, rank: LimitedRank): boolean {
    if (this.#spin?.rank !== rank) return false;
    return rank === 'repeat' ? chain.depth >= MAX_REPEATS : windowStart(rank, chain) < this.#spin.since;
  }

  #noteWakers(causes: Causes): void {
    this.#ownRounds = causes.own ? this.#ownRounds + 1 : 0;
    for (const { guard } of causes.writeRecords) {
      if (guard.spin === this) continue;
      this.#wakers.delete(guard.spin);
      this.#wakers.add(guard.spin);
    }
    for (const waker of this.#wakers) if (this.#wakers.size > MAX_WAKERS) this.#wakers.delete(waker);
  }

  /**
   * Returns undefined if the key is woken by a loop but is not part of it. Such a key gets no finding, and slows down
   * with the loop.
   */
  #findCycle(): Cycle | undefined {
    const path = this.#pathBackToItself() ?? (this.#ownRounds >= MAX_REPEATS ? [this] : undefined);
    if (!path) return undefined;
    const cycle = path.map((member) => member.#cycle).find(Boolean) ?? new Cycle(this.#clock);
    for (const member of path) {
      if (member.#cycle || member.#isClosed) continue;
      member.#cycle = cycle;
      cycle.members.add(member);
    }
    return cycle;
  }

  #pathBackToItself(): SpinDetector[] | undefined {
    const woke = new Map<SpinDetector, SpinDetector | undefined>([[this, undefined]]);
    for (const key of woke.keys()) {
      if (key.#wakers.has(this)) {
        const path: SpinDetector[] = [];
        for (let at: SpinDetector | undefined = key; at; at = woke.get(at)) path.push(at);
        return path;
      }
      for (const waker of key.#wakers) if (!woke.has(waker)) woke.set(waker, key);
    }
    return undefined;
  }
}

/** The tick after which a chain has done nothing of a higher rank. */
function windowStart(rank: LimitedRank, chain: Chain): number {
  if (rank === 'repeat') return chain.repeatsSince;
  return Math.max(chain.began, chain.progressedAt, rank === 'step' ? chain.createdAt : 0);
}

function diagnose({ decisive, creates }: WriteRecord, rank: LimitedRank, limit: number): Diagnosis {
  const deepest = Math.max(...decisive.slice(0, 1000).map(({ depth }) => depth));
  const fields = decisive.filter(({ depth }) => depth === deepest).map(({ field }) => field);
  const created = decisive.map(({ field }) => field).filter(({ path }) => path === '');
  const objects = summarizeNames((creates && created[0] ? created : fields).map(({ object }) => object));
  const spin = (what: string, remedy: string): Diagnosis => ({
    finding: 'spin',
    message: `its own writes keep waking it, and it ${what}`,
    remedy,
  });
  if (rank === 'create') {
    return spin(
      `has created ${objects} in over ${limit} runs`,
      'stop when there are enough; to make this many, create several in each run, or give their number in the spec',
    );
  }
  if (rank === 'step') {
    return spin(
      `has added to ${objects} in over ${limit} runs`,
      'do not write a new field or value in each run; where there is that much to do, do more of it in one run',
    );
  }
  if (creates === 'ignored') {
    return spin(
      `keeps creating ${objects} that no later run looks at`,
      'list or get what it has made before it makes another, or give the object a fixed name and use ctx.apply',
    );
  }
  return spin(
    `only rewrites ${summarizeNames(fields.map(fieldName))}`,
    creates
      ? 'delete a child only when it differs from what would be made in its place; the server fills in defaults'
      : 'write the same value when nothing has changed: leave out times and random values, and sort what you list',
  );
}
