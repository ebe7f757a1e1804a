import { uidOf } from '../../cache/entry.ts';
import type { Change } from '../../cache/tracking.ts';
import type { Cancel, Clock } from '../../model/clock.ts';
import type { StoredObject } from '../../model/object.ts';
import type { Findings } from '../report/findings.ts';
import { Trail } from '../run/trail.ts';
import { Births } from './births.ts';
import { LONGEST_ROUND } from './echo.ts';
import { Echoes } from './echoes.ts';
import { type Guarded, LoopGuard } from './loop-guard.ts';

const SWEEP_INTERVAL = 120_000;
/** While a chain goes on, what it wrote is remembered for this many sweeps, which is an hour. */
const LONGEST_MEMORY = 30;

/** The guards of the keys that have written lately, and what they share. All controllers of a process have the same. */
export class Loops {
  readonly clock: Clock;
  readonly findings: Findings;
  readonly births = new Births();
  readonly echoes: Echoes;
  readonly #guards = new Map<Guarded, LoopGuard>();
  #ticks = 0;
  /** The tick at each of the latest sweeps. */
  readonly #sweeps: number[] = [];
  /** When the oldest chain began that has written since the last sweep. */
  #oldestChain = Infinity;
  #timer: Cancel | undefined;
  #thinnedAt = -Infinity;
  #isClosed = false;

  constructor(clock: Clock, findings: Findings) {
    this.clock = clock;
    this.findings = findings;
    this.echoes = new Echoes(clock, this.births);
  }

  tick(): number {
    return ++this.#ticks;
  }

  find(key: Guarded): LoopGuard | undefined {
    return this.#guards.get(key);
  }

  open(key: Guarded): LoopGuard {
    const guard = this.#guards.get(key) ?? new LoopGuard(this, key);
    if (this.#isClosed || this.#guards.has(key)) return guard;
    if (this.clock.now() - this.#thinnedAt > LONGEST_ROUND) this.#thin();
    this.#guards.set(key, guard);
    this.#timer ??= this.clock.after(SWEEP_INTERVAL, () => this.#sweep());
    return guard;
  }

  drop(key: Guarded): void {
    this.#guards.get(key)?.close();
    this.#guards.delete(key);
  }

  /** The run of this operator that made a change, or that began the deletion which the change carries on. */
  trailBehind({ origin, before }: Change): Trail | undefined {
    return origin instanceof Trail ? origin : this.births.byUid.get(uidOf(before) ?? '')?.deletedBy;
  }

  /** Somebody else has created an object, perhaps in answer to a write of ours. */
  noteOutsideBirth({ metadata }: StoredObject): void {
    this.births.byUid.set(metadata.uid, { at: this.#ticks - 1, isRepeat: false, isOfSeries: false });
  }

  noteChain(began: number): void {
    this.#oldestChain = Math.min(this.#oldestChain, began);
  }

  close(): void {
    this.#isClosed = true;
    this.#timer?.();
    for (const key of this.#guards.keys()) this.drop(key);
    this.echoes.close();
  }

  /** Most keys write once and come to rest. Their guards go soon, so that a large start takes no more memory. */
  #thin(): void {
    const now = (this.#thinnedAt = this.clock.now());
    for (const [key, { isLasting, lastAt }] of this.#guards)
      if (!isLasting && key.atRest && now - lastAt > LONGEST_ROUND) this.drop(key);
    this.echoes.forgetIdle();
  }

  /** Forgets what was written before the last sweep, unless a chain that is still going may come back to it. */
  #sweep(): void {
    const sweeps = this.#sweeps;
    const isFull = sweeps.length === LONGEST_MEMORY;
    const horizon = Math.max(Math.min((sweeps.at(-1) ?? 0) + 1, this.#oldestChain), isFull ? (sweeps.shift() ?? 0) : 0);
    sweeps.push(this.#ticks);
    this.#oldestChain = Infinity;
    this.#thin();
    for (const [key, guard] of this.#guards) {
      if (guard.lastTick < horizon && key.atRest && !guard.hasFinding) this.drop(key);
      else guard.forgetBefore(horizon);
    }
    this.births.forgetBefore(horizon);
    const isEmpty = this.#guards.size === 0 && this.births.isEmpty && this.echoes.isEmpty;
    this.#timer = isEmpty ? undefined : this.clock.after(SWEEP_INTERVAL, () => this.#sweep());
  }
}
