import type { Context } from 'evenkeel';
import { Cluster, Machine, CLUSTER_NAME_LABEL, ownerName, CONTROL_PLANE_LABEL } from 'evenkeel/cluster-api/provider';
import { OpenStackCluster } from '../api/cluster.ts';
import type { OpenStackMachine } from '../api/machine.ts';
import { recordedLocationOf } from '../common/cloud-access.ts';

export type Infrastructure = NonNullable<Awaited<ReturnType<typeof infrastructureOf>>>;
export type Owner = NonNullable<Awaited<ReturnType<typeof ownerOf>>>;

/** Reads only the fields of an OpenStackCluster that machines need, since each wake-up costs calls to the cloud. */
export async function infrastructureOf(cluster: string, ctx: Context) {
  const select = (object: OpenStackCluster) => {
    const { metadata, spec, status = {} } = object;
    const { bastion, managedSecurityGroups, ...rest } = spec;
    const { ready, network, controlPlaneSecurityGroup, workerSecurityGroup, apiServerLoadBalancer } = status;
    return {
      isDeleting: metadata.deletionTimestamp !== undefined,
      home: recordedLocationOf(object),
      spec: rest,
      status: { ready, network, controlPlaneSecurityGroup, workerSecurityGroup },
      balancer: apiServerLoadBalancer?.id,
    };
  };
  const name = await ctx.get(Cluster, cluster, { select: ({ spec }) => spec.infrastructureRef?.name });
  if (name) return ctx.get(OpenStackCluster, name, { select });
  // The Cluster may have been removed by force. Its OpenStackCluster still exists then, because it waits for its
  // machines.
  return (await ctx.list(OpenStackCluster, { labels: { [CLUSTER_NAME_LABEL]: cluster }, select }))[0];
}

export async function ownerOf(machine: OpenStackMachine, ctx: Context) {
  const name = ownerName(machine, 'Machine');
  if (!name) return undefined;
  return ctx.get(Machine, name, {
    select: ({ metadata, spec }) => ({
      name,
      isControlPlane: metadata.labels?.[CONTROL_PLANE_LABEL] !== undefined,
      dataSecretName: spec.bootstrap.dataSecretName,
      failureDomain: spec.failureDomain,
    }),
  });
}
