import type { ConditionInput } from '../../model/condition.ts';
import { type Duration, milliseconds } from '../../model/duration.ts';
import { UsageError } from '../../model/errors.ts';
import type { Kind } from '../../model/kind.ts';
import type { Logger } from '../../model/log.ts';
import type { StoredObject } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { Waiting } from '../../model/waiting.ts';
import { KeyedTrigger, type Trigger } from '../trigger.ts';
import { patch, update } from './changing.ts';
import type { Context } from './context.ts';
import { remove } from './deleting.ts';
import { apply, create } from './making.ts';
import type { EventInput } from './options.ts';
import type { OwnObject } from './own-object.ts';
import { get, kinds, list } from './reads.ts';
import type { Scope } from './scope.ts';

type AnyKind = Kind<unknown>;

/** `Context` with its types erased. Its methods are arrows, so that a reconciler may take them off it. */
class RunContext implements Record<keyof Context, unknown> {
  readonly #scope: Scope;
  readonly #own: OwnObject;

  constructor(scope: Scope, own: OwnObject) {
    this.#scope = scope;
    this.#own = own;
  }

  get signal(): AbortSignal {
    return this.#scope.run.signal;
  }

  get log(): Logger {
    return this.#scope.log;
  }

  readonly get = (kind: AnyKind, name: string, options?: object) =>
    this.#work((scope) => get(scope, 'get', kind, name, options));
  readonly need = (kind: AnyKind, name: string, options?: object) =>
    this.#work((scope) => get(scope, 'need', kind, name, options));
  readonly list = (kind: AnyKind, options?: object) => this.#work((scope) => list(scope, kind, options));
  readonly kinds = () => this.#work(kinds);

  readonly apply = (kind: AnyKind, object: unknown, options?: object) =>
    this.#work((scope) => apply(scope, kind, object, options));
  readonly create = (kind: AnyKind, object: unknown, options?: object) =>
    this.#work((scope) => create(scope, kind, object, options));
  readonly update = (kind: AnyKind, object: StoredObject, change: (draft: never) => void, options?: object) =>
    this.#work((scope) => update(scope, kind, object, change, options));
  readonly patch = (kind: AnyKind, name: string, body: unknown, options?: object) =>
    this.#work((scope) => patch(scope, kind, name, body, options));
  readonly delete = (kind: AnyKind, name: string, options?: object) =>
    this.#work((scope) => remove(scope, kind, name, options));

  readonly status = (body: unknown) => this.#scope.run.call('record', () => this.#own.status(body));

  readonly condition = (condition: ConditionInput): void => {
    this.#scope.run.admit('record');
    this.#own.condition(condition);
  };

  readonly event = (event: EventInput): void => {
    const { run, services, object, identity } = this.#scope;
    run.admit('work');
    checkOptions('ctx.event', event ?? null, ['type', 'reason', 'message']);
    if (!['Normal', 'Warning'].includes(event.type ?? 'Normal') || !event.reason || typeof event.message !== 'string') {
      throw new UsageError(`ctx.event takes a reason, a message, and as its type 'Normal' or 'Warning'`);
    }
    services.events.record(object, identity.controller, { ...event, message: run.scrub(event.message) });
  };

  readonly now = (): number => this.#scope.services.cluster.around.clock.now();

  readonly passed = (time: number | string | Date): boolean => {
    const at = typeof time === 'number' ? time : time instanceof Date ? time.getTime() : Date.parse(time);
    if (Number.isNaN(at))
      throw new UsageError('ctx.passed takes a Date, an RFC 3339 string, or milliseconds since the epoch');
    if (at <= this.now()) return true;
    this.#wakeAt(at);
    return false;
  };

  readonly wakeAfter = (duration: Duration): void => this.#wakeAt(this.now() + milliseconds(duration));

  readonly track = (trigger: Trigger, key: string): void => {
    const { run } = this.#scope;
    run.admit('work');
    if (!(trigger instanceof KeyedTrigger) || typeof key !== 'string')
      throw new UsageError('ctx.track takes a trigger from createTrigger, and a string');
    run.track(trigger.follow(key, run.listener));
  };

  readonly wait = (reason: string, options: { readonly retry?: Duration } = {}): never => {
    checkOptions('ctx.wait', options, ['retry']);
    this.wakeAfter(options.retry ?? '1m');
    throw new Waiting(String(reason));
  };

  #wakeAt(time: number): void {
    const { run } = this.#scope;
    run.admit('work');
    run.wakeAt = Math.min(run.wakeAt, time);
  }

  #work<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    return this.#scope.run.call('work', () => work(this.#scope));
  }
}

export function createContext(scope: Scope, own: OwnObject): Context {
  return new RunContext(scope, own) as Context;
}
