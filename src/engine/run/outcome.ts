import { ApiError } from '../../client/api-error.ts';
import { messageOf, TerminalError } from '../../model/errors.ts';
import { type Waiting, waitsIn } from '../../model/waiting.ts';
import { RunAborted } from './run-state.ts';

/** How a run ended. */
export type Outcome =
  | { readonly is: 'finished' }
  | { readonly is: 'parked'; readonly waits: readonly Waiting[] }
  | { readonly is: 'invalid'; readonly problems: readonly string[] }
  /** It was aborted for a reason that is no fault of its own. */
  | { readonly is: 'interrupted' }
  /** A write rested on a read that was out of date. */
  | { readonly is: 'stale'; readonly error: unknown }
  | { readonly is: 'terminal'; readonly error: unknown }
  | { readonly is: 'failed'; readonly error: unknown };

export const FINISHED: Outcome = { is: 'finished' };

export function outcomeOfThrow(error: unknown): Outcome {
  try {
    const waits = waitsIn(error);
    if (waits) return { is: 'parked', waits };
    if (ApiError.isStale(error)) return { is: 'stale', error };
    return { is: error instanceof TerminalError ? 'terminal' : 'failed', error };
  } catch {
    // Even looking at a value can throw, as with a revoked proxy.
    return { is: 'failed', error: new Error('the reconciler threw a value that cannot be examined') };
  }
}

/** What a thrown value waits for, if it parks the key. */
export function waitsOf(error: unknown): readonly Waiting[] {
  const outcome = outcomeOfThrow(error);
  return outcome.is === 'parked' ? outcome.waits : [];
}

/**
 * The one error that ends a run whose steps threw several. A failure goes before a terminal error, that before a stale
 * write, and that before a wait. Several failures or waits are joined, so that each of them is reported.
 */
export function combineErrors(thrown: readonly unknown[]): unknown {
  const errors = [...new Set(thrown)];
  if (errors.length === 1) return errors[0];
  const having = (...outcomes: Outcome['is'][]): unknown[] =>
    errors.filter((error) => outcomes.includes(outcomeOfThrow(error).is));
  const failures = having('failed', 'terminal');
  if (failures.length === 0) return having('stale')[0] ?? new AggregateError(errors);
  const distinct = [...new Map(failures.map((error) => [messageOf(error), error])).values()];
  if (distinct.length === 1) return having('failed')[0] ?? distinct[0];
  const joined = new AggregateError(distinct, `${distinct.length} steps failed`);
  return having('failed').length > 0 ? joined : new TerminalError(messageOf(joined));
}

/**
 * An aborted run never counts as finished, even if the reconciler returned normally, because its calls may have been
 * refused.
 */
export function outcomeOfAbort(aborted: RunAborted): Outcome {
  if (aborted.by === 'exception') return outcomeOfThrow(aborted.cause);
  return aborted.by === 'deadline' ? { is: 'failed', error: aborted } : { is: 'interrupted' };
}
