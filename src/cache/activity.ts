import type { Cancel, Clock } from '../model/clock.ts';

/** Tracks which keys, reflectors and requests still have work to do. When none has, the operator is settled. */
export class Activity {
  readonly #clock: Clock;
  readonly #busy = new Set<object>();
  #waiters: (() => void)[] = [];
  #check: Cancel | undefined;
  #closed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** How many keys, reflectors and requests have work to do. */
  get busy(): number {
    return this.#busy.size;
  }

  set(who: object, busy: boolean): void {
    if (busy) this.#busy.add(who);
    else if (this.#busy.delete(who)) this.#checkSoon();
  }

  /** Counts the operator as busy until the promise settles. */
  async during<T>(work: Promise<T>): Promise<T> {
    this.set(work, true);
    try {
      return await work;
    } finally {
      this.set(work, false);
    }
  }

  /** Resolves every pending and future call of `idle`, because the operator is stopping. */
  close(): void {
    this.#closed = true;
    this.#check?.();
    for (const resolve of this.#waiters.splice(0)) resolve();
  }

  /** Resolves once nobody is busy. */
  idle(): Promise<void> {
    if (this.#closed) return Promise.resolve();
    return new Promise((resolve) => {
      this.#waiters.push(resolve);
      this.#checkSoon();
    });
  }

  /** One task often starts the next within the same tick, so the check waits for the end of the tick. */
  #checkSoon(): void {
    if (this.#busy.size > 0 || this.#waiters.length === 0) return;
    this.#check ??= this.#clock.after(0, () => {
      this.#check = undefined;
      if (this.#busy.size === 0) for (const resolve of this.#waiters.splice(0)) resolve();
    });
  }
}
