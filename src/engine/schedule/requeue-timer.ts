import type { Cancel, Clock } from '../../model/clock.ts';
import type { Outcome } from '../run/outcome.ts';
import { MIN_REQUEUE_DELAY, type Run } from '../run/run.ts';
import type { WriteRecord } from '../run/write-record.ts';

/** If a run creates an object and asks for a timer no longer than this, the next run continues the same chain. */
const LONGEST_CHAINED_DELAY = 10_000;

/** The timer that a key's last run asked for with `ctx.wakeAfter`, `ctx.passed` or `ctx.wait`. */
export class RequeueTimer {
  at = Infinity;
  /** The writes of the run that set the timer, if the next run continues their chain. */
  chained: WriteRecord | undefined;
  /** Whether the run asked for no delay at all. Such a timer does not shorten the pause of a loop. */
  isImmediate = false;
  readonly #clock: Clock;
  readonly #onFire: (timer: RequeueTimer) => void;
  #cancel: Cancel | undefined;

  constructor(clock: Clock, onFire: (timer: RequeueTimer) => void) {
    this.#clock = clock;
    this.#onFire = onFire;
  }

  /** A run that finished replaces the timer. Any other run may have ended before it could ask for the same time again. */
  recordRun({ writeRecord, wakeAt, wakesAtOnce }: Run, outcome: Outcome): void {
    const now = this.#clock.now();
    this.chained =
      writeRecord?.creates && !writeRecord.deletes && wakeAt - now <= LONGEST_CHAINED_DELAY ? writeRecord : undefined;
    this.isImmediate = wakesAtOnce;
    const at = outcome.is === 'finished' ? wakeAt : Math.min(wakeAt, this.at);
    if (at === this.at) return;
    this.cancel();
    this.at = at;
    if (at !== Infinity)
      this.#cancel = this.#clock.after(Math.max(MIN_REQUEUE_DELAY, at - now), () => this.#onFire(this));
  }

  cancel(): void {
    this.#cancel?.();
  }
}
