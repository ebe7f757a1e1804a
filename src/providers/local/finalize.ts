import type { Context, Frozen, KubeObject } from 'evenkeel';
import { isPaused } from '../../cluster-api/provider/contract.ts';
import { reportingObstacles } from './obstacle.ts';
import type { Surroundings } from './surroundings.ts';

/** Ends an object's processes and removes its folder, unless it is paused. */
export async function finalize(object: Frozen<KubeObject>, ctx: Context, { folders }: Surroundings): Promise<'done'> {
  if (await isPaused(object, ctx)) ctx.wait('the pause to end');
  await reportingObstacles(ctx, () => folders.removeOf(object));
  return 'done';
}
