import { type Component, COMPONENTS } from '../names.ts';

/** The latest start of a component. */
export interface ProcessStart {
  readonly startedAt: number;
  /** When it was first seen to have ended. */
  readonly endedAt?: number;
  readonly restarts: number;
  /** How many of its earlier starts in a row ended within a minute. */
  readonly crashes: number;
}
export type Lives = Readonly<Partial<Record<Component, ProcessStart>>>;

export type Decision =
  | { readonly is: 'dead' }
  /**
   * `start` lists the components to start now, and `lives` already includes those starts. The next restart is at `due`.
   */
  | { readonly is: 'alive'; readonly lives: Lives; readonly start: readonly Component[]; readonly due: number };

const SHORT_LIFE = 60_000;
const MAX_DELAY = 60_000;

/**
 * Decides which processes to restart. As under a kubelet, one that has exited restarts after a doubling delay. But if
 * all four have run before and none runs now, the host counts as switched off.
 */
export function decide(
  before: Lives,
  running: readonly Component[],
  wanted: readonly Component[],
  now: number,
): Decision {
  if (running.length === 0 && COMPONENTS.every((name) => before[name])) return { is: 'dead' };
  const [lives, start] = [{ ...before }, [] as Component[]];
  let due = Infinity;
  for (const name of COMPONENTS) {
    const life = before[name];
    if (running.includes(name)) {
      const { startedAt = now, restarts = 0, crashes = 0 } = life ?? {};
      lives[name] = { startedAt, restarts, crashes };
    } else if (life) {
      const { endedAt = now } = life;
      const crashes = endedAt - life.startedAt < SHORT_LIFE ? life.crashes : 0;
      const next = endedAt + Math.min(1000 * 2 ** crashes, MAX_DELAY);
      lives[name] =
        next > now ? { ...life, endedAt } : { startedAt: now, restarts: life.restarts + 1, crashes: crashes + 1 };
      if (next > now) due = Math.min(due, next);
      else start.push(name);
    } else if (wanted.includes(name)) {
      lives[name] = { startedAt: now, restarts: 0, crashes: 0 };
      start.push(name);
    }
  }
  return { is: 'alive', lives, start, due };
}
