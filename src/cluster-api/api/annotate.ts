import type { Context, Frozen, KubeObject } from 'evenkeel';

/**
 * Sets annotations of an object, and removes those that are null. It fails if another object has taken the name.
 * Annotations survive a `clusterctl move`, and the status does not.
 */
export async function annotate(ctx: Context, object: Frozen<KubeObject>, annotations: Record<string, string | null>) {
  const { name, uid } = object.metadata;
  await ctx.patch(object, name, { metadata: { annotations } }, { preconditions: { uid } });
}
