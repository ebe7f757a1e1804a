import type { Context, Frozen, KubeObject } from 'evenkeel';
import { SHOW_HOST_ERRORS } from './host-error.ts';
import type { Dependencies } from './dependencies.ts';
import { waitWhilePaused } from 'evenkeel/cluster-api/provider';

/** Ends an object's processes and removes its folder, unless it is paused. */
export async function finalize(object: Frozen<KubeObject>, ctx: Context, { folders }: Dependencies): Promise<'done'> {
  await waitWhilePaused(object, ctx);
  await ctx.step(SHOW_HOST_ERRORS, () => folders.removeOf(object));
  return 'done';
}
