import type { Notifier } from '../cache/notifier.ts';
import type { Clock } from '../model/clock.ts';

/** Which keys this process may run, where several replicas share the work. Objects are shared out by namespace. */
export interface Leadership {
  /** Under what a key of this namespace may begin a run now. The empty string stands for cluster-scoped objects. */
  heldLeaseFor(namespace: string): HeldLease | undefined;
  /** Whether a namespace is worth watching: one that we run, or stand by for. */
  concerns(namespace: string): boolean;
  /** Fires when either answer may have changed. */
  readonly changed: Notifier;
}

interface Abortable {
  abort(by: 'handover' | 'lease'): void;
}

/** One unbroken time for which this process holds a lease, and the runs that go on under it. */
export class HeldLease {
  /** The time from which the lease may no longer be relied on. Each renewal moves it. */
  until: number;
  /** Resolves once it has been drained or has ended, and its last run has ended or hangs. */
  readonly vacated: Promise<void>;
  readonly #clock: Clock;
  readonly #runs = new Set<Abortable>();
  #state: 'open' | 'draining' | 'over' = 'open';
  #onVacated: (() => void) | undefined;

  constructor(clock: Clock, until: number) {
    this.#clock = clock;
    this.until = until;
    this.vacated = new Promise((resolve) => (this.#onVacated = resolve));
  }

  /** Whether a run may write. This reads the clock, for a process that was frozen resumes before its timers fire. */
  holds(): boolean {
    if (this.#clock.now() >= this.until) this.end();
    return this.#state !== 'over';
  }

  /** Whether a run may begin. */
  admits(): boolean {
    return this.holds() && this.#state === 'open';
  }

  enter(run: Abortable): void {
    this.#runs.add(run);
  }

  leave(run: Abortable): void {
    this.#runs.delete(run);
    this.#checkVacated();
  }

  /** Aborts the runs, which may still record what they made. */
  drain(): void {
    if (this.#state === 'open') this.#close('draining', 'handover');
  }

  /** Aborts the runs, which may write nothing more. */
  end(): void {
    if (this.#state !== 'over') this.#close('over', 'lease');
  }

  #close(state: 'draining' | 'over', by: 'handover' | 'lease'): void {
    this.#state = state;
    for (const run of this.#runs) run.abort(by);
    this.#checkVacated();
  }

  #checkVacated(): void {
    if (this.#state !== 'open' && this.#runs.size === 0) this.#onVacated?.();
  }
}
