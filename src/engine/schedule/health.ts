import { retryAfterOf } from '../../client/api-error.ts';
import { type Cancel, doubling, jittered } from '../../model/clock.ts';
import { messageOf, traceOf } from '../../model/errors.ts';
import type { Diagnosis, FindingType } from '../../model/finding.ts';
import type { WaitCause } from '../../model/waiting.ts';
import { causeOf } from '../report/cause.ts';
import { type Subject, titleOf } from '../report/findings.ts';
import type { Outcome } from '../run/outcome.ts';
import type { Run } from '../run/run.ts';
import type { Services } from '../services.ts';
import { Timeouts } from './timeouts.ts';

const FIRST_RETRY = 50;
const LONGEST_RETRY = 60_000;
/** Failures in a row, about 3 s of them, before they are a finding. */
const FAILING_AFTER = 7;
const FREE_STALE_RUNS = 3;
const STALL_AFTER = 300_000;

/** The findings that each run's outcome confirms or clears. */
const OF_OUTCOME: readonly FindingType[] = ['failing', 'forbidden', 'unknown-kind', 'invalid'];

/** How one key has been faring: it decides how long the next run must wait, and keeps the key's findings true. */
export class Health {
  /** What the key waits for, if it is parked. */
  parked: string | undefined;
  parkedOn: WaitCause | undefined;
  readonly #services: Services;
  readonly #subject: Subject;
  #failures = 0;
  #staleRuns = 0;
  #timeouts: Timeouts | undefined;
  #stall: { readonly of: 'resync' } | { readonly of: 'deletion'; readonly timer: Cancel; overdue: boolean } | undefined;

  constructor(services: Services, subject: Subject) {
    this.#services = services;
    this.#subject = subject;
  }

  /** Whether a run calls for any of this. Most keys never do, or only once, and then keep no record. */
  static isNeeded(run: Run, outcome: Outcome): boolean {
    return outcome.is !== 'finished' || (run.trail !== undefined && run.causes.resync);
  }

  /** Takes in a run that has ended, and gives how long the next must wait. */
  assess(run: Run, outcome: Outcome): number {
    if (outcome.is === 'interrupted') return 0;
    this.parked =
      outcome.is === 'parked'
        ? run.scrub(
            outcome.waits
              .slice(0, 3)
              .map(({ message }) => message)
              .join('; '),
          )
        : undefined;
    this.parkedOn = outcome.is === 'parked' ? outcome.waits[0]?.on : undefined;
    this.#staleRuns = outcome.is === 'stale' ? this.#staleRuns + 1 : 0;
    if (outcome.is !== 'stale') this.#failures = outcome.is === 'failed' ? this.#failures + 1 : 0;
    const retries = outcome.is === 'stale' ? this.#staleRuns - FREE_STALE_RUNS : this.#failures;
    if (outcome.is === 'failed') this.#logFailure(run, outcome.error);
    this.#timeouts = run.aborted?.by === 'deadline' ? (this.#timeouts ?? new Timeouts()) : undefined;
    const overrun = this.#timeouts?.assess(run, retries >= FAILING_AFTER);
    const diagnoses = overrun ? [overrun] : diagnose(run, outcome, retries);
    if (outcome.is !== 'stale' || diagnoses.length > 0)
      this.#services.findings.settle(this.#subject, OF_OUTCOME, diagnoses);
    this.#watchForStall(run);
    const { random } = this.#services;
    const backOff = retries > 0 ? jittered(doubling(retries, FIRST_RETRY, LONGEST_RETRY), random) : 0;
    const asked = outcome.is === 'failed' ? retryAfterOf(outcome.error) : 0;
    return Math.max(backOff, Math.min(asked, LONGEST_RETRY));
  }

  /** The user has asked for something new, which deserves a new start. */
  forgiveFailures(): void {
    this.#failures = 0;
  }

  close(): void {
    this.#endStall();
    this.#services.findings.settle(this.#subject, OF_OUTCOME);
  }

  #logFailure(run: Run, error: unknown): void {
    const { log, random } = this.#services;
    const { identity } = this.#subject;
    const message = run.scrub(messageOf(error));
    const fields = {
      ...identity,
      reconcileID: run.id(random),
      failures: this.#failures,
      at: traceOf(error),
    };
    log.write(
      { level: 'error', message: `${titleOf(identity)}: ${message}`, fields },
      `${identity.controller} ${causeOf(message, identity)}`,
    );
  }

  #watchForStall({ subject, causes, trail }: Run): void {
    const { findings, clock } = this.#services;
    if (subject?.mode === 'finalize' && this.parked !== undefined) {
      if (this.#stall?.of !== 'deletion') {
        this.#endStall();
        this.#stall = {
          of: 'deletion',
          overdue: false,
          timer: clock.after(STALL_AFTER, () => this.#reportParkedDeletion()),
        };
      } else if (this.#stall.overdue) this.#reportParkedDeletion();
    } else if (this.#stall?.of === 'deletion') {
      if (this.parked === undefined && this.#staleRuns === 0) this.#endStall();
    } else if (causes.resync && trail?.wrote[0] !== undefined) {
      this.#stall = { of: 'resync' };
      findings.raise(this.#subject, {
        finding: 'stall',
        message: `nothing woke it, and yet the periodic resync had to write ${trail.wrote[0]}`,
        remedy:
          'it depends on something that is not tracked; read that through ctx, or use ctx.track, ctx.passed or ctx.wakeAfter',
      });
    } else if (causes.resync) this.#endStall();
  }

  #reportParkedDeletion(): void {
    if (this.#stall?.of === 'deletion') this.#stall.overdue = true;
    this.#services.findings.raise(this.#subject, {
      finding: 'stall',
      message: `its deletion has been parked for over 5 minutes, waiting: ${this.parked ?? 'for its next run'}`,
      remedy: 'end what it waits for; removing the finalizer by hand skips the clean-up',
    });
  }

  #endStall(): void {
    if (this.#stall?.of === 'deletion') this.#stall.timer();
    this.#stall = undefined;
    this.#services.findings.clear(this.#subject, 'stall');
  }
}

function diagnose(run: Run, outcome: Outcome, retries: number): Diagnosis[] {
  if (outcome.is === 'parked') return outcome.waits.flatMap(({ diagnosis }) => diagnosis ?? []);
  if (outcome.is === 'invalid') {
    const message = `it does not fit its schema, so it is not reconciled: ${outcome.problems.slice(0, 5).join('; ')}`;
    return [{ finding: 'invalid', message, remedy: 'correct those fields' }];
  }
  if (outcome.is === 'terminal') {
    return [
      {
        finding: 'failing',
        message: run.scrub(messageOf(outcome.error)),
        remedy: 'mend that; it is not retried until something that it read changes',
      },
    ];
  }
  if (!('error' in outcome) || retries < FAILING_AFTER) return [];
  return [
    {
      finding: 'failing',
      message: `it keeps failing: ${run.scrub(messageOf(outcome.error))}`,
      remedy: 'mend that; it is retried at least once a minute',
    },
  ];
}
