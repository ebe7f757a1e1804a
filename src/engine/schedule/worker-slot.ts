import type { HeldWorkerSlot } from '../run/run.ts';

/** Where slots come from. */
export interface WorkerPool {
  /** Takes a slot back. */
  release(): void;
  /** Calls back with a slot, before any job that has yet to begin gets one. */
  reclaim(grant: () => void): void;
}

/**
 * One run's worker slot. The run releases it while it waits for another cluster, so that a slow cluster cannot occupy
 * every worker.
 */
export class WorkerSlot implements HeldWorkerSlot {
  readonly #workers: WorkerPool;
  #state: 'held' | 'lent' | 'reclaiming' | 'freed' = 'held';
  #waits = 0;
  #returning: (() => void)[] | undefined;

  constructor(workers: WorkerPool) {
    this.#workers = workers;
  }

  async withoutWorker<T>(wait: Promise<T>): Promise<T> {
    this.#waits++;
    if (this.#state === 'held') this.#giveUp('lent');
    try {
      return await wait;
    } finally {
      // Take a slot again only after the last of several concurrent waits has ended.
      if (--this.#waits === 0 && this.#state !== 'freed') await this.#reclaim();
    }
  }

  /** Gives the slot up for good. Calling it again does nothing. */
  readonly free = (): void => {
    if (this.#state === 'held') this.#giveUp('freed');
    this.#state = 'freed';
    this.#resume();
  };

  #giveUp(state: 'lent' | 'freed'): void {
    this.#state = state;
    this.#workers.release();
  }

  #reclaim(): Promise<void> {
    return new Promise((resolve) => {
      (this.#returning ??= []).push(resolve);
      if (this.#state === 'reclaiming') return;
      this.#state = 'reclaiming';
      this.#workers.reclaim(() => {
        if (this.#state === 'freed') this.#workers.release();
        else if (this.#waits > 0) this.#giveUp('lent');
        else this.#state = 'held';
        this.#resume();
      });
    });
  }

  #resume(): void {
    for (const resolve of this.#returning?.splice(0) ?? []) resolve();
  }
}
