import type { Cancel, Clock } from '../../model/clock.ts';
import { formatDuration } from '../../model/duration.ts';
import { type Outcome, outcomeOfAbort } from './outcome.ts';
import type { Run } from './run.ts';
import { type AbortCause, RunAborted } from './run-state.ts';

/** The grace period: how long an aborted run may still write status before it counts as hung. */
export const ABORT_GRACE = 10_000;

export interface RunCallbacks {
  /** Releases the run's worker slot. */
  free(): void;
  /** Called if the reconciler has not returned when the grace period ends. */
  onHang(): void;
  /**
   * Called when the key may run again: the run has ended or hangs, and each of its writes was answered or timed out.
   */
  onRetire(outcome: Outcome): void;
  /** Called when a hung run ends. */
  onLateEnd(): void;
}

/** Enforces one run's timeout and grace period, and tells the key when the run is retired. */
export class RunSupervisor {
  readonly run: Run;
  readonly #clock: Clock;
  readonly #timeout: number;
  readonly #callbacks: RunCallbacks;
  #timer: Cancel;

  constructor(run: Run, execution: Promise<Outcome>, clock: Clock, timeout: number, callbacks: RunCallbacks) {
    this.run = run;
    this.#clock = clock;
    this.#timeout = timeout;
    this.#callbacks = callbacks;
    run.heldLease?.enter(this);
    this.#timer = clock.after(timeout, () => this.abort('deadline'));
    void execution.then((outcome) => {
      this.#timer();
      callbacks.free();
      this.#retire(outcome);
      if (run.state.is === 'retired' && run.state.hasHung) callbacks.onLateEnd();
    });
  }

  /** Aborts the run. `cause` is the exception, if one of the run's callbacks threw. */
  abort(by: AbortCause, cause?: unknown): void {
    if (this.run.state.is === 'retired') return;
    const why = {
      deadline: `it took longer than ${formatDuration(this.#timeout)}`,
      deletion: 'its object is being deleted',
      departure: 'the Secret of its cluster has gone, or no longer matches',
      exception: 'one of its callbacks has thrown',
      handover: 'its shard goes to another replica',
      lease: 'the lease was lost',
      shutdown: 'the operator is stopping',
    };
    const reason = new RunAborted(by, `the run was aborted, because ${why[by]}`, by === 'exception' ? { cause } : {});
    if (!this.run.aborted) this.#beginGrace(reason);
    if (by === 'deletion' || by === 'departure' || by === 'lease') this.run.abandon(reason);
  }

  #beginGrace(reason: RunAborted): void {
    this.#timer();
    this.#timer = this.#clock.after(ABORT_GRACE, () => void this.#endGrace(reason));
    this.#callbacks.free();
    this.run.abort(reason);
  }

  async #endGrace(reason: RunAborted): Promise<void> {
    const { run } = this;
    run.dispatch({ is: 'grace-period-ended' });
    if (run.state.is !== 'hung') return;
    this.#callbacks.onHang();
    await run.drain();
    await run.flush?.().catch(() => undefined);
    this.#retire(outcomeOfAbort(reason));
  }

  #retire(outcome: Outcome): void {
    if (this.run.state.is === 'retired') return;
    this.run.dispatch({ is: 'retired' });
    this.#callbacks.onRetire(outcome);
    this.run.heldLease?.leave(this);
  }
}
