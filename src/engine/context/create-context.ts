import { clusterName } from '../../fleet/address.ts';
import type { ConditionInput } from '../../model/condition.ts';
import { type Duration, milliseconds } from '../../model/duration.ts';
import { UsageError } from '../../model/errors.ts';

import type { Logger } from '../../model/log.ts';

import { checkOptions } from '../../model/options.ts';
import { Waiting, type WaitOptions } from '../../model/waiting.ts';
import { assignErrorHandler, withErrorHandler } from '../run/callbacks.ts';
import { MIN_REQUEUE_DELAY } from '../run/run.ts';
import { KeyedTrigger, type Trigger } from '../trigger.ts';
import { ClusterClient, callRunnerFor } from './cluster-client.ts';
import { confirm } from './confirm.ts';
import type { ClusterHandle, Context } from './context.ts';
import type { ClusterRef, ConfirmOptions, EventInput, StepOptions } from './options.ts';
import type { ReconciledObject } from './reconciled-object.ts';
import { CallScope } from './call-scope.ts';
import { step } from './step.ts';
import { addressOf, createHandle } from './cluster-handle.ts';
import type { CallType } from '../run/run-state.ts';

/**
 * Implements `Context`, without generic types. The methods are arrow functions, so that a reconciler can destructure
 * them.
 */
class RunContext extends ClusterClient implements Record<keyof Context, unknown> {
  readonly #scope: CallScope;
  readonly #own: ReconciledObject;
  #source: ClusterClient | undefined;
  #handles: Map<string, ClusterHandle> | undefined;

  constructor(scope: CallScope, own: ReconciledObject) {
    super(callRunnerFor(scope));
    this.#scope = scope;
    this.#own = own;
  }

  get signal(): AbortSignal {
    return this.#scope.run.signal;
  }

  get log(): Logger {
    return this.#scope.log;
  }

  get clusterRef(): Context['clusterRef'] {
    return this.#scope.targetCluster.address;
  }

  get home(): ClusterClient {
    const { targetCluster, deps } = this.#scope;
    if (!targetCluster.address) return this;
    const { namespace } = targetCluster.address;
    return (this.#source ??= new ClusterClient(callRunnerFor(new CallScope(this.#scope, deps.home, { namespace }))));
  }

  readonly cluster = (ref: ClusterRef): ClusterHandle =>
    this.#withErrorsAssigned(() => {
      const address = addressOf(ref, this.#scope);
      const handles = (this.#handles ??= new Map<string, ClusterHandle>());
      const handle = handles.get(clusterName(address)) ?? createHandle(this.#scope, address);
      handles.set(clusterName(address), handle);
      return handle;
    });

  readonly status = (body: unknown) => this.#scope.run.call('record', () => this.#own.status(body));

  readonly condition = (condition: ConditionInput): void =>
    this.#unlessLate('condition', 'record', () => this.#own.condition(condition));

  readonly report = (patch: unknown): void => this.#unlessLate('report', 'record', () => this.#own.report(patch));

  readonly event = (event: EventInput): void =>
    this.#unlessLate('event', 'work', () => {
      const { run, deps, cluster, object, identity } = this.#scope;
      checkOptions('ctx.event', event ?? null, ['type', 'reason', 'message']);
      if (!['Normal', 'Warning'].includes(event.type ?? 'Normal') || !event.reason || typeof event.message !== 'string')
        throw new UsageError(`ctx.event takes a reason, a message, and as its type 'Normal' or 'Warning'`);
      deps.events.record(
        { cluster, object, controller: identity.controller, heldLease: run.heldLease },
        { ...event, message: run.scrub(event.message) },
      );
    });

  readonly now = (): number => this.#scope.deps.clock.now();

  readonly passed = (time: number | string | Date): boolean =>
    this.#withErrorsAssigned(() => {
      const at = typeof time === 'number' ? time : time instanceof Date ? time.getTime() : Date.parse(time);
      if (Number.isNaN(at))
        throw new UsageError('ctx.passed takes a Date, an RFC 3339 string, or milliseconds since the epoch');
      if (at <= this.now()) return true;
      this.#unlessLate('passed', 'work', () => this.#wakeAt(at));
      return false;
    });

  readonly wakeAfter = (duration: Duration): void =>
    this.#unlessLate('wakeAfter', 'work', () => {
      const delay = milliseconds(duration);
      this.#scope.run.wakesAtOnce ||= delay < MIN_REQUEUE_DELAY;
      this.#wakeAt(this.now() + delay);
    });

  readonly track = (trigger: Trigger, key: string): void =>
    this.#unlessLate('track', 'work', () => {
      const { run } = this.#scope;
      if (!(trigger instanceof KeyedTrigger) || typeof key !== 'string')
        throw new UsageError('ctx.track takes a trigger from createTrigger, and a string');
      run.track(trigger.follow(key, { wake: run.listener.notify.bind(run.listener) }));
    });

  readonly wait = (message: string, options: WaitOptions = {}): never =>
    this.#withErrorsAssigned(() => {
      checkOptions('ctx.wait', options, ['retry', 'reason']);
      if (options.retry !== false) this.wakeAfter(options.retry ?? '1m');
      throw new Waiting(String(message), { reason: options.reason });
    });

  readonly confirm = (options?: ConfirmOptions): Promise<void> =>
    this.#scope.run.call('work', () => confirm(this.#scope, options));

  readonly step = (options: string | StepOptions, work: () => unknown): Promise<unknown> =>
    this.#scope.run.waitFor(step(this.#scope, this.#own, options, work));

  readonly throwIfStepFailed = (): void => {
    const { stepErrors } = this.#scope.run;
    // The run keeps the other errors too, and ends with the most serious one.
    if (stepErrors) throw assignErrorHandler(stepErrors[0], this.#scope.run.onCallbackError);
  };

  #wakeAt(time: number): void {
    const { run } = this.#scope;
    run.wakeAt = Math.min(run.wakeAt, time);
  }

  /**
   * Runs a synchronous call on `ctx`, or ignores it if the run is over. It must not throw then, because it may come
   * from a timer where nothing would catch the error.
   */
  #unlessLate(method: string, callType: CallType, work: () => void): void {
    const { run } = this.#scope;
    const refusal = run.refusal(callType);
    if (!refusal) this.#withErrorsAssigned(() => withErrorHandler(undefined, work));
    else if (refusal !== run.aborted && refusal !== run.state.outdated)
      this.log.warn(`ctx.${method} did nothing: ${refusal.message}`);
  }

  #withErrorsAssigned<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw assignErrorHandler(error, this.#scope.run.onCallbackError);
    }
  }
}

export function createContext(scope: CallScope, own: ReconciledObject): Context {
  return new RunContext(scope, own) as Context;
}
