import type { Context, Duration } from 'evenkeel';
import { CloudError, isFault } from '../cloud/index.ts';

/** A step cannot go on for now. Nothing tells us when the cloud changes, so it is tried again after `retry`. */
export class Hold extends Error {
  /** The default is the step's own. */
  readonly reason: string | undefined;
  readonly retry: Duration;

  constructor(message: string, reason?: string, retry: Duration = '30s') {
    super(message);
    this.reason = reason;
    this.retry = retry;
  }
}

/** The cloud is at work, and nothing is wrong. */
export function underWay(reason: string, message: string): Hold {
  return new Hold(message, reason, '5s');
}

/** States the same of several conditions. Upstream's schemas refuse an empty message, and one of over 10 KiB. */
export function state(
  ctx: Context,
  types: readonly string[],
  status: boolean | 'Unknown',
  reason: string,
  message: string,
): void {
  for (const type of types) ctx.condition({ type, status, reason, message: message.slice(0, 2000) });
}

function retryOf({ fault, retryAfter = 0 }: CloudError): Duration {
  if (fault === 'rate-limit') return Math.max(retryAfter, 5000);
  return fault === 'conflict' ? '10s' : '30s';
}

/**
 * Does a piece of work, and shows what keeps it from ending in the conditions `types`. A refusal parks the key until
 * it is worth asking again. A cloud that does not answer is a failure, which the runtime paces.
 */
export async function step<T>(
  ctx: Context,
  types: readonly string[],
  reason: string,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const hold = error instanceof CloudError ? new Hold(error.message, reason, retryOf(error)) : error;
    if (!(hold instanceof Hold)) throw error;
    const isUnanswered = isFault(error, 'unavailable', 'unknown-outcome');
    state(ctx, types, isUnanswered ? 'Unknown' : false, hold.reason ?? reason, hold.message);
    if (isUnanswered) throw error;
    return ctx.wait(hold.message, { retry: hold.retry });
  }
}

/** Holds everything up while a spec has fields that are not supported, or is wrong. */
export function checkSpec(unsupported: readonly string[], problems: readonly string[], reason: string): void {
  if (unsupported.length > 0) throw new Hold(unsupported.join('. '), 'UnsupportedField', '1h');
  if (problems.length > 0) throw new Hold(problems.join('. '), reason, '1h');
}
