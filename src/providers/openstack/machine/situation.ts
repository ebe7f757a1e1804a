import type { Context } from 'evenkeel';
import { Cluster, Machine } from 'evenkeel/cluster-api/provider';
import { CLUSTER_NAME, ownerName } from '../../../cluster-api/provider/contract.ts';
import { OpenStackCluster } from '../api/cluster.ts';
import type { OpenStackMachine } from '../api/machine.ts';
import { homeOf } from '../common/access.ts';

const CONTROL_PLANE = 'cluster.x-k8s.io/control-plane';

export type Infrastructure = NonNullable<Awaited<ReturnType<typeof infrastructureOf>>>;
export type Owner = NonNullable<Awaited<ReturnType<typeof ownerOf>>>;

/** What machines need of their OpenStackCluster. Each run costs calls to the cloud, so nothing else wakes them. */
export async function infrastructureOf(cluster: string, ctx: Context) {
  const select = (object: OpenStackCluster) => {
    const { metadata, spec, status = {} } = object;
    const { bastion, managedSecurityGroups, ...rest } = spec;
    const { ready, network, controlPlaneSecurityGroup, workerSecurityGroup, apiServerLoadBalancer } = status;
    return {
      isDeleting: metadata.deletionTimestamp !== undefined,
      home: homeOf(object),
      spec: rest,
      status: { ready, network, controlPlaneSecurityGroup, workerSecurityGroup },
      balancer: apiServerLoadBalancer?.id,
    };
  };
  const name = await ctx.get(Cluster, cluster, { select: ({ spec }) => spec.infrastructureRef?.name });
  if (name) return ctx.get(OpenStackCluster, name, { select });
  // It outlasts a Cluster that was removed by force, for it waits for its machines.
  return (await ctx.list(OpenStackCluster, { labels: { [CLUSTER_NAME]: cluster }, select }))[0];
}

export async function ownerOf(machine: OpenStackMachine, ctx: Context) {
  const name = ownerName(machine, 'Machine');
  if (!name) return undefined;
  return ctx.get(Machine, name, {
    select: ({ metadata, spec }) => ({
      name,
      isControlPlane: metadata.labels?.[CONTROL_PLANE] !== undefined,
      dataSecretName: spec.bootstrap.dataSecretName,
      failureDomain: spec.failureDomain,
    }),
  });
}
