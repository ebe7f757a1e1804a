import type { Context, Frozen, KubeObject } from 'evenkeel';
import { Cluster } from '../api/cluster.ts';
import { ANNOTATION } from '../api/names.ts';
import { clusterNameOf } from './metadata.ts';

/** Whether the object has the annotation `cluster.x-k8s.io/paused`, or its Cluster has `spec.paused`. Sets no condition. */
export async function isPaused(object: Frozen<KubeObject>, ctx: Context): Promise<boolean> {
  if (object.metadata.annotations?.[ANNOTATION.paused] !== undefined) return true;
  const name = clusterNameOf(object);
  return !!name && (await ctx.get(Cluster, name, { select: ({ spec }) => spec.paused })) === true;
}

/** Sets the object's Paused condition, and returns whether the object is paused. */
export async function ensurePausedCondition(object: Frozen<KubeObject>, ctx: Context): Promise<boolean> {
  const paused = await isPaused(object, ctx);
  ctx.condition({ type: 'Paused', status: paused, reason: paused ? 'Paused' : 'NotPaused' });
  return paused;
}

/** Sets the Paused condition, and parks the key while the object is paused. Call it in `finalize`, before deleting anything. */
export async function waitWhilePaused(object: Frozen<KubeObject>, ctx: Context): Promise<void> {
  if (await ensurePausedCondition(object, ctx)) ctx.wait('the pause to end', { retry: false });
}
