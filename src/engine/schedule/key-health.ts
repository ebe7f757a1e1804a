import { retryAfterOf } from '../../client/api-error.ts';
import { type Cancel, doubling, jittered } from '../../model/clock.ts';
import { messageOf, traceOf } from '../../model/errors.ts';
import type { Diagnosis, FindingType } from '../../model/finding.ts';
import { type WaitCause, type MissingObject, type Waiting, WaitingForObject } from '../../model/waiting.ts';
import { causeOf } from '../report/cause.ts';
import { type Subject, titleOf } from '../report/findings.ts';
import type { Outcome } from '../run/outcome.ts';
import type { Run } from '../run/run.ts';
import type { Services } from '../services.ts';
import { ConsecutiveTimeouts } from './consecutive-timeouts.ts';
import { fieldName } from '../run/fields.ts';

const BASE_BACKOFF = 50;
const MAX_BACKOFF = 60_000;
/** This many consecutive failures, which take about 3 s, raise a `failing` finding. */
const FAILING_AFTER = 7;
const STALE_RUNS_WITHOUT_BACKOFF = 3;
const STALL_AFTER = 300_000;
/** How many of a parked run's waits are reported. */
const MAX_WAITS = 3;

/** The findings that each run's outcome confirms or clears. */
const OUTCOME_FINDINGS: readonly FindingType[] = ['failing', 'forbidden', 'unknown-kind', 'invalid'];

/** What a parked key waits for. */
export interface Parking {
  readonly message: string;
  readonly on: WaitCause | undefined;
  /** The absent objects among that, each with the part of `message` that names it. */
  readonly missing: readonly (readonly [string, MissingObject])[];
}

/**
 * Computes one key's retry backoff, like client-go's per-item exponential RateLimiter. It also raises and clears the
 * findings that follow from the outcomes of the key's runs.
 */
export class KeyHealth {
  /** What the key waits for, if it is parked. It keeps no `Waiting`, whose stack would keep the run in memory. */
  parking: Parking | undefined;
  readonly #deps: Services;
  readonly #subject: Subject;
  #failures = 0;
  #staleRuns = 0;
  #timeouts: ConsecutiveTimeouts | undefined;
  #stall: { readonly of: 'resync' } | { readonly of: 'deletion'; readonly timer: Cancel; overdue: boolean } | undefined;

  constructor(deps: Services, subject: Subject) {
    this.#deps = deps;
    this.#subject = subject;
  }

  /** Whether a key needs a KeyHealth after this run. Most keys never do, which saves memory. */
  static isNeeded(run: Run, outcome: Outcome): boolean {
    return outcome.is !== 'finished' || (run.writeRecord !== undefined && run.causes.resync);
  }

  /** Records a run that has ended, and returns how long the next run must wait. */
  recordRun(run: Run, outcome: Outcome): number {
    if (outcome.is === 'interrupted') return 0;
    this.parking = outcome.is === 'parked' ? parkingOf(run, outcome.waits.slice(0, MAX_WAITS)) : undefined;
    this.#staleRuns = outcome.is === 'stale' ? this.#staleRuns + 1 : 0;
    if (outcome.is !== 'stale') this.#failures = outcome.is === 'failed' ? this.#failures + 1 : 0;
    const retries = outcome.is === 'stale' ? this.#staleRuns - STALE_RUNS_WITHOUT_BACKOFF : this.#failures;
    if (outcome.is === 'failed') this.#logFailure(run, outcome.error);
    this.#timeouts = run.aborted?.by === 'deadline' ? (this.#timeouts ?? new ConsecutiveTimeouts()) : undefined;
    const overrun = this.#timeouts?.recordRun(run, retries >= FAILING_AFTER);
    const diagnoses = overrun ? [overrun] : diagnose(run, outcome, retries);
    if (outcome.is !== 'stale' || diagnoses.length > 0)
      this.#deps.findings.replace(this.#subject, OUTCOME_FINDINGS, diagnoses);
    this.#watchForStall(run, outcome);
    const { random } = this.#deps;
    const backoff = retries > 0 ? jittered(doubling(retries, BASE_BACKOFF, MAX_BACKOFF), random) : 0;
    const retryAfter = outcome.is === 'failed' ? retryAfterOf(outcome.error) : 0;
    return Math.max(backoff, Math.min(retryAfter, MAX_BACKOFF));
  }

  /** Called when the spec has changed, so that earlier failures do not delay the new attempt. */
  resetBackoff(): void {
    this.#failures = 0;
  }

  close(): void {
    this.#endStall();
    this.#deps.findings.replace(this.#subject, OUTCOME_FINDINGS);
  }

  #logFailure(run: Run, error: unknown): void {
    const { log, random } = this.#deps;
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

  #watchForStall({ subject, causes, writeRecord }: Run, outcome: Outcome): void {
    const { findings, clock } = this.#deps;
    if (subject?.mode === 'finalize' && this.parking) {
      if (this.#stall?.of !== 'deletion') {
        this.#endStall();
        this.#stall = {
          of: 'deletion',
          overdue: false,
          timer: clock.after(STALL_AFTER, () => this.#reportParkedDeletion()),
        };
      } else if (this.#stall.overdue) this.#reportParkedDeletion();
    } else if (this.#stall?.of === 'deletion') {
      if (!this.parking && this.#staleRuns === 0) this.#endStall();
    } else if (outcome.is === 'failed') {
      // A resync that fails may write that failure to a condition, which does not show a missed wake-up.
      return;
    } else if (causes.resync && writeRecord?.wrote[0] !== undefined) {
      this.#stall = { of: 'resync' };
      findings.raise(this.#subject, {
        finding: 'stall',
        message: `nothing woke it, and yet the periodic resync had to write ${fieldName(writeRecord.wrote[0])}`,
        remedy:
          'it depends on something that is not tracked; read that through ctx, or use ctx.track, ctx.passed or ctx.wakeAfter',
      });
    } else if (causes.resync) this.#endStall();
  }

  #reportParkedDeletion(): void {
    if (this.#stall?.of === 'deletion') this.#stall.overdue = true;
    this.#deps.findings.raise(this.#subject, {
      finding: 'stall',
      message: `its deletion has been parked for over 5 minutes, waiting: ${this.parking?.message ?? 'for its next run'}`,
      remedy: 'end what it waits for; removing the finalizer by hand skips the clean-up',
    });
  }

  #endStall(): void {
    if (this.#stall?.of === 'deletion') this.#stall.timer();
    this.#stall = undefined;
    this.#deps.findings.clear(this.#subject, 'stall');
  }
}

function parkingOf(run: Run, waits: readonly Waiting[]): Parking {
  return {
    message: run.scrub(waits.map(({ message }) => message).join('; ')),
    on: waits[0]?.on,
    missing: waits.filter((wait) => wait instanceof WaitingForObject).map(({ message, missing }) => [message, missing]),
  };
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
        remedy: 'fix the cause; it is not retried until something that it read changes',
      },
    ];
  }
  if (!('error' in outcome) || retries < FAILING_AFTER) return [];
  return [
    {
      finding: 'failing',
      message: `it keeps failing: ${run.scrub(messageOf(outcome.error))}`,
      remedy: 'fix the cause; it is retried at least once a minute',
    },
  ];
}
