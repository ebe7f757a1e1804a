// What a provider writes to its own object for Cluster API to read.

import type { ConditionInput, Context, Frozen, Kind, KubeObject } from 'evenkeel';
import type { Machine } from '../api/machine.ts';
import type { ActiveCluster } from './active.ts';

/** Returns a Ready condition that is False, for `ctx.condition`. Cluster API mirrors Ready on the object's owner. */
export function notReady(reason: string, message?: string): ConditionInput {
  return { type: 'Ready', status: false, reason, message };
}

/**
 * Returns the Ready condition to set while provisioning must not begin, or `undefined` once it may. Provisioning waits
 * for the Cluster's infrastructure and, if a Machine's spec is given, for the name of that Machine's bootstrap data.
 */
export function missingPrerequisite(cluster: ActiveCluster, machineSpec?: Machine['spec']): ConditionInput | undefined {
  if (!cluster.infrastructureProvisioned) return notReady('WaitingForClusterInfrastructure');
  // An empty name is not missing. It means that the Machine needs no bootstrap data.
  if (machineSpec && machineSpec.bootstrap.dataSecretName === undefined) return notReady('WaitingForBootstrapData');
  return undefined;
}

/**
 * Sets fields in the spec of the reconciled object, as the contract asks for `providerID` and `controlPlaneEndpoint`.
 * Unlike after `ctx.patch`, the run's conditions then carry the new generation. Does nothing if the object has been
 * replaced by another of the same name.
 */
export async function updateSpec<T extends Frozen<KubeObject> & { readonly spec: object }>(
  object: T,
  ctx: Context,
  fields: Partial<T['spec']>,
): Promise<void> {
  const kind: Kind<KubeObject & { spec: object }> = object;
  // The run may have written to the object since it began, and an update needs the latest resourceVersion.
  const latest = await ctx.need(kind, object.metadata.name);
  if (latest.metadata.uid === object.metadata.uid)
    await ctx.update(kind, latest, ({ spec }) => void Object.assign(spec, fields));
}
