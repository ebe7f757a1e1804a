import type { Context, Kind } from 'evenkeel';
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

/** An annotation outlasts a move, as the status does not. */
export async function annotate(
  ctx: Context,
  object: Subject,
  annotations: Record<string, string | null>,
): Promise<void> {
  const { name, uid } = object.metadata;
  await ctx.patch(object, name, { metadata: { annotations } }, { preconditions: { uid } });
}

/** Fills in fields of the spec. It is an update, so that the run's conditions speak of the generation that results. */
export async function complete<T extends Subject>(ctx: Context, object: T, fields: Partial<T['spec']>): Promise<void> {
  const kind: Kind<Subject> = object;
  const latest = await ctx.need(kind, object.metadata.name);
  if (latest.metadata.uid === object.metadata.uid)
    await ctx.update(kind, latest, ({ spec }) => void Object.assign(spec, fields));
}
