import { type Cancel, jittered } from '../model/clock.ts';
import { inParallel } from '../model/in-parallel.ts';
import type { ClusterDeps } from './cluster-deps.ts';

export interface PollerOwner {
  /** Whether polling is still needed. */
  isNeeded(): boolean;
  /** The ids of the objects to fetch in this round. */
  ids(): string[];
  poll(id: string): Promise<void>;
}

/** How many GETs of single objects one reader, or one round of polls, has in flight. */
export const FETCHED_AT_ONCE = 8;

/**
 * Polls the objects that are read by name but cannot be watched. Each is fetched once in a round, however many keys
 * read it.
 */
export class Poller {
  readonly #deps: ClusterDeps;
  readonly #interval: number;
  readonly #owner: PollerOwner;
  #timer: Cancel | undefined;
  #stopped = false;

  constructor(deps: ClusterDeps, interval: number, owner: PollerOwner) {
    this.#deps = deps;
    this.#interval = interval;
    this.#owner = owner;
  }

  /** Starts polling. It stops by itself when it is no longer needed. */
  start(): void {
    const { clock, random } = this.#deps;
    if (!this.#stopped) this.#timer ??= clock.after(jittered(this.#interval, random), () => void this.#round());
  }

  stop(): void {
    this.#stopped = true;
    this.#timer?.();
  }

  async #round(): Promise<void> {
    // Errors are ignored here. A run that reads the object meets the same error, and reports it.
    await inParallel(this.#owner.ids(), FETCHED_AT_ONCE, async (id) => {
      if (!this.#stopped) await this.#owner.poll(id).catch(() => undefined);
    });
    this.#timer = undefined;
    if (this.#owner.isNeeded()) this.start();
  }
}
