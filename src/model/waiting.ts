import type { Diagnosis } from './finding.ts';

/** What sort of thing is waited for. `reconciler` is a reason of its own, given to `ctx.wait`. */
export type WaitCause = 'object' | 'kind' | 'permission' | 'cluster' | 'list' | 'reconciler';

/**
 * Thrown by a read that has to wait. If it leaves the reconciler, the key parks until the cause ends. A reconciler may
 * catch it and carry on; the read stays tracked. To park for a reason of your own, call `ctx.wait`.
 */
export class Waiting extends Error {
  override readonly name = 'Waiting';
  /** Set when somebody has to act, as for a missing permission. */
  readonly diagnosis: Diagnosis | undefined;
  readonly on: WaitCause;

  constructor(reason: string | Diagnosis, on: WaitCause = 'reconciler') {
    super(typeof reason === 'string' ? reason : reason.message);
    this.on = on;
    this.diagnosis = typeof reason === 'string' ? undefined : reason;
  }
}

/** The waits in a thrown value, if it holds nothing else. */
export function waitsIn(thrown: unknown): Waiting[] | undefined {
  if (thrown instanceof Waiting) return [thrown];
  if (!(thrown instanceof AggregateError) || thrown.errors.length === 0) return undefined;
  const parts = (thrown.errors as unknown[]).map(waitsIn);
  return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
}
