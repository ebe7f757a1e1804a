import { messageOf, traceOf } from '../../model/errors.ts';
import { Redactor } from '../../model/redaction.ts';
import type { BoundedLog } from '../report/bounded-log.ts';
import { causeOf } from '../report/cause.ts';
import { type Subject, titleOf } from '../report/findings.ts';
import type { Culprit } from '../run/callbacks.ts';
import { RunAborted } from '../run/run.ts';
import type { Supervision } from './supervision.ts';

/**
 * Deals with the exceptions of one run's callbacks. The first fails the run, if that is still going; the others are
 * logged. A socket or a cached promise may hold this for good, so it lets go of the run when that ends.
 */
export class CallbackErrors {
  readonly #log: BoundedLog;
  readonly #subject: Subject;
  #supervision: Supervision | undefined;
  #secrets: unknown[] = [];

  constructor(log: BoundedLog, subject: Subject) {
    this.#log = log;
    this.#subject = subject;
  }

  runBegan(supervision: Supervision): void {
    this.#supervision = supervision;
  }

  runEnded(): void {
    this.#secrets = [...(this.#supervision?.run.redactor.secrets ?? [])];
    this.#supervision = undefined;
  }

  readonly culprit: Culprit = (error) => {
    const supervision = this.#supervision;
    if (error instanceof RunAborted) return;
    if (supervision && !supervision.run.aborted && !supervision.run.returned)
      return supervision.abort('exception', error);
    const redactor = supervision?.run.redactor ?? new Redactor();
    for (const secret of this.#secrets) redactor.noteSecret(secret);
    const { identity } = this.#subject;
    const cause = redactor.scrub(messageOf(error));
    const message = `${titleOf(identity)}: a callback that outlived its run has thrown: ${cause}`;
    this.#log.write(
      { level: 'error', message, fields: { ...identity, at: traceOf(error) } },
      `${identity.controller} callback ${causeOf(cause, identity)}`,
    );
  };
}
