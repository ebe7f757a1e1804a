import type { Context } from 'evenkeel';
import type { OpenStackCluster } from '../api/cluster.ts';
import type { OpenStackMachine } from '../api/machine.ts';
import { PROJECT } from '../api/names.ts';

export type Subject = OpenStackCluster | OpenStackMachine;

/** Status fields that show that provisioning has begun. At least one is set before or with the first cloud resource. */
const PROVISIONING_FIELDS = ['ready', 'externalNetwork', 'network', 'bastion', 'resolved', 'resources', 'instanceID'];

/**
 * Whether the object's annotations, spec or status show that this operator or upstream's may have created cloud
 * resources for it.
 */
export function hasReachedCloud({ metadata, spec, status = {} }: Subject): boolean {
  const isSet = (field: string) => Boolean((status as Record<string, unknown>)[field]);
  const address = 'image' in spec ? spec.providerID : spec.controlPlaneEndpoint?.host;
  return Boolean(metadata.annotations?.[PROJECT] || address) || PROVISIONING_FIELDS.some(isSet);
}

/** Sets annotations on the reconciled object. They survive a `clusterctl move`, and the status does not. */
export async function annotate(
  ctx: Context,
  object: Subject,
  annotations: Record<string, string | null>,
): Promise<void> {
  const { name, uid } = object.metadata;
  await ctx.patch(object, name, { metadata: { annotations } }, { preconditions: { uid } });
}
