import type { Entry } from '../../cache/entry.ts';
import type { Dependency, Listener, Reader } from '../../cache/tracking.ts';
import type { Random } from '../../model/clock.ts';
import { UsageError } from '../../model/errors.ts';
import { IntegerSources } from '../../model/large-integers.ts';
import type { StoredObject } from '../../model/object.ts';
import { Redactor } from '../../model/redaction.ts';
import type { HeldLease } from '../leadership.ts';
import { type CallbackErrorHandler, withErrorHandler } from './callbacks.ts';
import type { Causes } from './causes.ts';
import { Observations } from './observations.ts';
import { type Author, Trail } from './trail.ts';

/** Even `wakeAfter(0)` must not make a hot loop. */
export const MIN_REQUEUE_DELAY = 50;

export type AbortCause = 'deadline' | 'deletion' | 'departure' | 'exception' | 'handover' | 'lease' | 'shutdown';

/** The reason of an aborted run's signal. */
export class RunAborted extends Error {
  override readonly name = 'AbortError';
  readonly by: AbortCause;

  constructor(by: AbortCause, message: string, options?: ErrorOptions) {
    super(message, options);
    this.by = by;
  }
}

/**
 * How late in a run something may be done: `work` until the abort, a `record` of what was made until the grace after the
 * abort is over, and the runtime's own `closing` until the key has moved on.
 */
export type CallType = 'work' | 'record' | 'closing';

/** A run's hold on a worker. */
export interface Seat {
  /** Waits without the worker, and then for a worker again. */
  away<T>(wait: Promise<T>): Promise<T>;
}

/** One call of `reconcile` or `finalize`: what it has read, what it may still do, and what it has under way. */
export class Run implements Reader {
  readonly listener: Listener & Author & { notify(): void };
  readonly causes: Causes;
  /** The lease that it runs under, if there are several replicas. */
  readonly heldLease: HeldLease | undefined;
  /** Takes the exceptions of the callbacks that the reconciler sets. */
  readonly onCallbackError: CallbackErrorHandler;
  readonly reads: Dependency[] = [];
  readonly observations = new Observations();
  /** What it was given with integers beyond 2^53, which its writes send back exactly. */
  readonly integers = new IntegerSources();
  /** Knows the Secrets and the names that it was given. */
  readonly redactor = new Redactor();
  /** What it runs for, once that is known. */
  subject: { readonly object: StoredObject; readonly mode: 'reconcile' | 'finalize' } | undefined;
  /** When it wants to run again. */
  wakeAt = Infinity;
  /** It has asked for a timer that is shorter than any can be. */
  wakesAtOnce = false;
  aborted: RunAborted | undefined;
  /** Set once the run is known to rest on stale reads. It may then start no more work, and is repeated. */
  outdated: Error | undefined;
  /** What the steps with `continueOnError` threw. */
  stepErrors: unknown[] | undefined;
  /** The reconciler's function has been called. */
  invoked = false;
  /** It has returned or thrown. */
  returned = false;
  graceOver = false;
  /** The key has taken over its reads, and moved on. */
  retired = false;
  /** Writes what the run has stated but not yet written. */
  flush: (() => Promise<void>) | undefined;
  onRequest: Reader['onRequest'];
  /** There is none until it writes. */
  trail: Trail | undefined;
  readonly #seat: Seat;
  #id: string | undefined;
  #cancellable: Map<AbortController, 'remote' | 'leased'> | undefined;
  #controller: AbortController | undefined;
  #interrupts: Set<(reason: Error) => void> | undefined;
  #calls: Set<Promise<unknown>> | undefined;

  constructor(
    key: Run['listener'],
    causes: Causes,
    seat: Seat,
    onCallbackError: CallbackErrorHandler,
    heldLease?: HeldLease,
  ) {
    this.onCallbackError = onCallbackError;
    this.heldLease = heldLease;
    this.listener = key;
    this.causes = causes;
    this.#seat = seat;
  }

  get party(): string {
    return this.listener.controllerName;
  }

  get hurried(): boolean {
    return this.causes.fresh;
  }

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      if (this.aborted) this.#controller.abort(this.aborted);
    }
    return this.#controller.signal;
  }

  /** What ties its log lines together. */
  id(random: Random): string {
    return (this.#id ??= Math.floor(random() * 2 ** 48)
      .toString(16)
      .padStart(12, '0'));
  }

  track(dependency: Dependency): void {
    if (this.retired) dependency.cancel();
    else this.reads.push(dependency);
  }

  away<T>(wait: Promise<T>): Promise<T> {
    return this.#seat.away(wait);
  }

  openWriteRecord(): Trail {
    return (this.trail ??= new Trail(this));
  }

  abort(reason: RunAborted): void {
    this.aborted = reason;
    for (const interrupt of this.#interrupts ?? []) interrupt(reason);
    withErrorHandler(this.onCallbackError, () => {
      this.#controller?.abort(reason);
    });
  }

  /** Gives the error that every later call on `ctx` is refused with. */
  markOutdated(error: Error): Error {
    return (this.outdated ??= error);
  }

  keepStepError(error: unknown): void {
    (this.stepErrors ??= []).push(error);
  }

  /** Gives up the calls to other clusters, writes too; and once the lease is lost, every write. */
  abandon(reason: RunAborted): void {
    for (const [call, why] of this.#cancellable ?? [])
      if (why === 'remote' || reason.by === 'lease') call.abort(reason);
  }

  /** Does something in another cluster or under a lease, and waits for it until it is abandoned, which the signal tells. */
  async cancellable<T>(why: 'remote' | 'leased', work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const call = new AbortController();
    const calls = (this.#cancellable ??= new Map());
    calls.set(call, why);
    try {
      return await new Promise((resolve, reject) => {
        call.signal.addEventListener('abort', () => reject(call.signal.reason));
        work(call.signal).then(resolve, reject);
      });
    } finally {
      calls.delete(call);
    }
  }

  /** Throws unless something with this licence may still be sent. */
  throwIfRefused(callType: CallType): void {
    const lateness = this.#lateness(callType);
    if (lateness) throw lateness;
  }

  /** Why the reconciler may no longer begin something with this licence, if it may not. */
  refusal(callType: CallType): Error | undefined {
    return this.#lateness(callType) ?? (this.returned ? ended() : undefined);
  }

  /** One call on `ctx`. The run does not end before the call does, even if the reconciler has not waited for it. */
  async call<T>(callType: CallType, work: () => Promise<T>): Promise<T> {
    const refusal = this.refusal(callType);
    if (refusal) throw refusal;
    return this.waitFor(withErrorHandler(undefined, work));
  }

  /** Keeps the run from ending before the promise has settled. */
  async waitFor<T>(pending: Promise<T>): Promise<T> {
    const calls = (this.#calls ??= new Set());
    calls.add(pending);
    try {
      return await pending;
    } finally {
      calls.delete(pending);
    }
  }

  /** Resolves when no call is under way. */
  async drain(): Promise<void> {
    while (this.#calls?.size) await Promise.allSettled(this.#calls);
  }

  /** Waits for a read, but not past the abort. A write that was sent is always waited for. */
  interruptible<T>(read: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const interrupts = (this.#interrupts ??= new Set());
      if (this.aborted) reject(this.aborted);
      interrupts.add(reject);
      read.then((value) => {
        interrupts.delete(reject);
        resolve(value);
      }, reject);
    });
  }

  /** Notes what the run has been given: its large integers, and its Secrets, whose data is kept out of what it says. */
  noteSecrets(entries: readonly Entry[]): void {
    for (const { object } of entries) this.integers.add(object);
    this.redactor.note(entries);
  }

  noteSecret(secret: unknown): void {
    this.redactor.noteSecret(secret);
  }

  readonly scrub = (text: string): string => this.redactor.scrub(text);

  #lateness(callType: CallType): Error | undefined {
    const isLate = this.retired || (callType === 'record' && this.graceOver) || this.heldLease?.holds() === false;
    if (isLate) return this.aborted ?? ended();
    return callType === 'work' ? (this.aborted ?? this.outdated) : undefined;
  }
}

function ended(): UsageError {
  return new UsageError('ctx was used after its run had ended; await everything that uses it before you return');
}
