import { isStale } from '../../client/api-error.ts';
import { TerminalError } from '../../model/errors.ts';
import { type Waiting, waitsIn } from '../../model/waiting.ts';
import type { RunAborted } from './run.ts';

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
    if (isStale(error)) return { is: 'stale', error };
    return { is: error instanceof TerminalError ? 'terminal' : 'failed', error };
  } catch {
    // Even looking at a value can throw, as with a revoked proxy.
    return { is: 'failed', error: new Error('the reconciler threw a value that cannot be examined') };
  }
}

/** An aborted run may have been refused anything, so it has not finished, whatever it says. */
export function outcomeOfAbort(aborted: RunAborted): Outcome {
  if (aborted.by === 'exception') return outcomeOfThrow(aborted.cause);
  return aborted.by === 'deadline' ? { is: 'failed', error: aborted } : { is: 'interrupted' };
}
