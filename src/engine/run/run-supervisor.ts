import type { Cancel, Clock } from '../../model/clock.ts';
import { formatDuration } from '../../model/duration.ts';
import { type Outcome, outcomeOfAbort } from './outcome.ts';
import { type AbortCause, type Run, RunAborted } from './run.ts';

/** How long an aborted run has to record what it made, and end. */
export const ABORT_GRACE = 10_000;

export interface Supervisor {
  /** The run needs its worker slot no longer. */
  free(): void;
  /** It is still going, though its grace is over. */
  onHang(): void;
  /** The key may move on: the run has ended or hangs, and each of its writes has been answered or has timed out. */
  onRetire(outcome: Outcome): void;
  /** A run that hung has ended after all. */
  onLateEnd(): void;
}

/** Sees one run through, from its deadline to its abort, its grace and its end, whenever that may be. */
export class RunSupervisor {
  readonly run: Run;
  readonly #clock: Clock;
  readonly #timeout: number;
  readonly #supervisor: Supervisor;
  #timer: Cancel;
  #hangs = false;

  constructor(run: Run, turn: Promise<Outcome>, clock: Clock, timeout: number, supervisor: Supervisor) {
    this.run = run;
    this.#clock = clock;
    this.#timeout = timeout;
    this.#supervisor = supervisor;
    run.heldLease?.enter(this);
    this.#timer = clock.after(timeout, () => this.abort('deadline'));
    void turn.then((outcome) => {
      this.#timer();
      supervisor.free();
      this.#retire(outcome);
      if (this.#hangs) supervisor.onLateEnd();
    });
  }

  /** `cause` is what a callback has thrown. */
  abort(by: AbortCause, cause?: unknown): void {
    if (this.run.retired) return;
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
    this.#supervisor.free();
    this.run.abort(reason);
  }

  async #endGrace(reason: RunAborted): Promise<void> {
    const { run } = this;
    run.graceOver = true;
    // Only the runtime's own last writes remain, and those have deadlines.
    if (run.returned || !run.invoked) return;
    this.#hangs = true;
    this.#supervisor.onHang();
    await run.drain();
    await run.flush?.().catch(() => undefined);
    this.#retire(outcomeOfAbort(reason));
  }

  #retire(outcome: Outcome): void {
    if (this.run.retired) return;
    this.run.retired = true;
    this.#supervisor.onRetire(outcome);
    this.run.heldLease?.leave(this);
  }
}
