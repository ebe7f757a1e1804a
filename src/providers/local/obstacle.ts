import type { Context } from 'evenkeel';
import { notReady } from '../../cluster-api/provider/contract.ts';

/** Something that keeps a host from being made, and that a person may have to fix. The message names the remedy. */
export class Obstacle extends Error {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

export function invalidData(message: string): Obstacle {
  return new Obstacle('InvalidBootstrapData', message);
}

/** Shows an Obstacle as the Ready condition. What is wrong on this machine is not tracked, so it looks again soon. */
export async function reportingObstacles<T>(ctx: Context, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Obstacle)) throw error;
    ctx.condition(notReady(error.reason, error.message));
    return ctx.wait(error.message, { retry: '5s' });
  }
}
