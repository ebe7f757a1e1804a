import { messageOf, traceOf } from '../../model/errors.ts';
import { Redactor } from '../../model/redaction.ts';
import type { BoundedLog } from '../report/bounded-log.ts';
import { causeOf } from '../report/cause.ts';
import { type Subject, titleOf } from '../report/findings.ts';
import type { CallbackErrorHandler } from './callbacks.ts';
import type { RunSupervisor } from './run-supervisor.ts';
import { RunAborted } from './run-state.ts';

/**
 * Handles uncaught exceptions from callbacks that one run has set. The first one fails the run if it is still in
 * progress; the others are logged. A long-lived socket may keep this object alive, so it drops its reference to the run
 * when the run ends.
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
    if (supervisor?.run.state.is === 'running' && supervisor.run.state.reconciler !== 'returned')
      return supervisor.abort('exception', error);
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
