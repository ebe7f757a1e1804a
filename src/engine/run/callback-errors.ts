import { messageOf, traceOf } from '../../model/errors.ts';
import { Redactor } from '../../model/redaction.ts';
import type { BoundedLog } from '../report/bounded-log.ts';
import { causeOf } from '../report/cause.ts';
import { type Subject, titleOf } from '../report/findings.ts';
import type { CallbackErrorHandler } from './callbacks.ts';
import { RunAborted } from './run.ts';
import type { RunSupervisor } from './run-supervisor.ts';

/**
 * Deals with the exceptions of one run's callbacks. The first fails the run, if that is still going; the others are
 * logged. A socket or a cached promise may hold this for good, so it lets go of the run when that ends.
 */
export class CallbackErrors {
  readonly #log: BoundedLog;
  readonly #subject: Subject;
  #supervisor: RunSupervisor | undefined;
  #secrets: unknown[] = [];

  constructor(log: BoundedLog, subject: Subject) {
    this.#log = log;
    this.#subject = subject;
  }

  runBegan(supervisor: RunSupervisor): void {
    this.#supervisor = supervisor;
  }

  runEnded(): void {
    this.#secrets = [...(this.#supervisor?.run.redactor.secrets ?? [])];
    this.#supervisor = undefined;
  }

  readonly onCallbackError: CallbackErrorHandler = (error) => {
    const supervisor = this.#supervisor;
    if (error instanceof RunAborted) return;
    if (supervisor && !supervisor.run.aborted && !supervisor.run.returned) return supervisor.abort('exception', error);
    const redactor = supervisor?.run.redactor ?? new Redactor();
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
