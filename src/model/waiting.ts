import { type Duration, milliseconds } from './duration.ts';
import type { Diagnosis } from './finding.ts';

/** What sort of thing is waited for. `reconciler` is a reason of its own, given to `ctx.wait`. `pause` is the annotation `evenkeel/paused`. */
export type WaitCause = 'object' | 'kind' | 'permission' | 'cluster' | 'list' | 'reconciler' | 'pause';

/** The options of `ctx.wait` and of `new Waiting`. */
export interface WaitOptions {
  /** When to run again though nothing has changed; with `false`, never. The default is 1 min for `ctx.wait`, and `false` for `new Waiting`. */
  readonly retry?: Duration | false;
  /** One word in CamelCase, which an enclosing `ctx.step` gives its condition. The default is the step's reason. */
  readonly reason?: string;
}

/**
 * Thrown by a read that has to wait. If it leaves the reconciler, the key parks until the cause ends. A reconciler may
 * catch it and carry on; the read stays tracked. To park for a reason of your own, call `ctx.wait`, or
 * throw this where there is no `ctx`.
 */
export class Waiting extends Error {
  override readonly name = 'Waiting';
  /** Set when somebody has to act, as for a missing permission. */
  readonly diagnosis: Diagnosis | undefined;
  readonly on: WaitCause;
  /** The reason for the condition of an enclosing `ctx.step`. */
  readonly reason: string | undefined;
  /** If it parks the key, the key runs again after this many milliseconds. */
  readonly retry: number | undefined;

  constructor(message: string | Diagnosis, options: WaitCause | WaitOptions = {}) {
    super(typeof message === 'string' ? message : message.message);
    const { reason, retry = false }: WaitOptions = typeof options === 'string' ? {} : options;
    this.on = typeof options === 'string' ? options : 'reconciler';
    this.diagnosis = typeof message === 'string' ? undefined : message;
    this.reason = reason;
    this.retry = retry === false ? undefined : milliseconds(retry);
  }
}

/** An object that a run needs, and that does not exist. */
export interface MissingObject {
  readonly group: string;
  readonly kind: string;
  /** `namespace/name`, or the name alone. */
  readonly id: string;
  /** Absent for the operator's own cluster. */
  readonly cluster?: string | undefined;
}

/** A wait for an object to be created. `evenkeel why` follows it to that object. */
export class WaitingForObject extends Waiting {
  readonly missing: MissingObject;

  constructor(message: string, missing: MissingObject) {
    super(message, 'object');
    this.missing = missing;
  }
}

/** The waits in a thrown value, if it holds nothing else. */
export function waitsIn(thrown: unknown): Waiting[] | undefined {
  if (thrown instanceof Waiting) return [thrown];
  if (!(thrown instanceof AggregateError) || thrown.errors.length === 0) return undefined;
  const parts = (thrown.errors as unknown[]).map(waitsIn);
  return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
}
