import type { Stage } from '../time/stage.ts';
import { OPERATOR, type Problem, some } from '../../verdict.ts';
import type { Simulation } from './simulation.ts';

/** The longest fault lasts 5 min and the longest back-off 1 min, so what goes on after this goes on for ever. */
const PATIENCE = 15 * 60_000;
const MAX_RUNS_OF_KEY = 500;
const MAX_RUNS = 20_000;
/** Timers are followed one by one until this many in a row have led to no write; then the strides double. */
const IDLE_ROUNDS = 6;
/** An operator that writes at every timer, as for a heartbeat, is not followed further than this. */
const EXACT_ROUNDS = 40;

/** Thrown to end a trial at what it has found. */
export class Halt extends Error {
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    super(
      problems.map(({ finding, object, message, remedy }) => `${finding}: ${object}: ${message}; ${remedy}`).join('\n'),
    );
    this.problems = problems;
  }
}

/** Moves a simulation through time. */
export class Driver {
  readonly #simulation: Simulation;
  readonly #stage: Stage;
  readonly #poll: (() => void) | undefined;
  /** When a fault last began, which is when patience starts. */
  lastFault = 0;

  /** `poll` is called between any two timers. */
  constructor(simulation: Simulation, stage: Stage, poll?: () => void) {
    this.#simulation = simulation;
    this.#stage = stage;
    this.#poll = poll;
    stage.ambient = simulation;
  }

  /** Goes on until the world is at rest, or until `limit`. It throws a `Halt` if the world never will be. */
  async settle(limit = Infinity): Promise<void> {
    const simulation = this.#simulation;
    const { timeline, runs } = simulation;
    const began = timeline.now;
    runs.clearCounts();
    for (let counted = 0; ; simulation.step()) {
      await this.#stage.drained();
      this.#poll?.();
      if (simulation.problems.length > 0) throw new Halt(simulation.problems.splice(0));
      if (simulation.failure) throw simulation.failure.error;
      const { next } = timeline;
      if (next > limit || (next > timeline.now && simulation.atRest)) break;
      if (limit === Infinity && next > Math.max(began, this.lastFault) + PATIENCE) throw new Halt(this.#whyRestless());
      if (runs.total < counted + MAX_RUNS_OF_KEY / 10) continue;
      counted = runs.total;
      if (counted > MAX_RUNS || Math.max(...runs.counts.values()) > MAX_RUNS_OF_KEY)
        throw new Halt(this.#whyRestless());
    }
    timeline.running = simulation.world;
  }

  /** Moves time on by exactly this much, with every timer that was asked for at its time. */
  async advance(duration: number): Promise<void> {
    const { timeline } = this.#simulation;
    const end = timeline.now + duration;
    for (await this.settle(end); timeline.now < end; await this.settle(end)) {
      timeline.leapTo(Math.min(end, Math.max(this.#simulation.appointment, timeline.now + 1)));
    }
  }

  /**
   * Follows the timers that were asked for within this long, and gives the end of that time. An operator that only
   * polls is followed in growing strides. It stops early once `isDone`.
   */
  async follow(duration: number, isDone: () => boolean = () => false): Promise<number> {
    const simulation = this.#simulation;
    const { timeline } = simulation;
    await this.settle();
    const end = timeline.now + duration;
    for (let round = 0, idle = 0, stride = 1; timeline.now < end && !isDone(); round++) {
      const { appointment, writes } = simulation;
      if (appointment > end) break;
      const wait = Math.max(1, appointment - timeline.now);
      stride = idle < IDLE_ROUNDS && round < EXACT_ROUNDS ? wait : Math.max(wait, 2 * stride);
      timeline.leapTo(Math.min(end, timeline.now + stride));
      await this.settle();
      idle = simulation.writes === writes ? idle + 1 : 0;
    }
    return end;
  }

  /** Lets this long go by. */
  async wait(duration: number): Promise<void> {
    this.#simulation.timeline.leapTo(await this.follow(duration));
    await this.settle();
  }

  #whyRestless(): Problem[] {
    const { findings, runs, manager } = this.#simulation;
    if (findings.length > 0) return findings;
    if (!manager) {
      const message = 'its function never returns';
      return [{ finding: 'hang', object: OPERATOR, message, remedy: 'await only what it is given, such as its fetch' }];
    }
    const [key = OPERATOR, count = 0] = [...runs.counts].toSorted(([, a], [, b]) => b - a)[0] ?? [];
    const fields = runs.writings.slice(-3).flatMap((writing) => writing.fields);
    return [
      {
        finding: 'spin',
        object: key,
        message: `the operator never comes to rest: after ${runs.total} runs, ${count} of them for this object, it still ${fields.length > 0 ? `writes ${some(fields)}` : 'has work to do'}`,
        remedy: 'look for what it made before making it again, and wait through ctx for what is not there yet',
      },
    ];
  }
}
