import type { Context } from 'evenkeel';
import type { OpenStackCluster } from '../api/cluster.ts';
import type { OpenStackMachine } from '../api/machine.ts';
import { PROJECT } from '../api/names.ts';

export type Subject = OpenStackCluster | OpenStackMachine;

/** The fields of a status, of which one is set before or with the first thing that is made. */
const TRACES = ['ready', 'externalNetwork', 'network', 'bastion', 'resolved', 'resources', 'instanceID'];

/** Whether anything shows that an operator, this one or upstream's, has worked on it in the cloud. */
export function hasReachedCloud({ metadata, spec, status = {} }: Subject): boolean {
  const isSet = (field: string) => Boolean((status as Record<string, unknown>)[field]);
  const address = 'image' in spec ? spec.providerID : spec.controlPlaneEndpoint?.host;
  return Boolean(metadata.annotations?.[PROJECT] || address) || TRACES.some(isSet);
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
