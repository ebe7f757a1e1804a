import type { Context, Frozen, KubeObject } from 'evenkeel';
import { ClusterClass } from '../../api/cluster-class.ts';
import type { Cluster } from '../../api/cluster.ts';
import { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { LABEL } from '../../api/names.ts';
import { conditionStatesOf } from '../common/conditions.ts';
import { isDeleting, titleOf } from '../common/metadata.ts';
import { replicaOf } from '../common/replicas.ts';
import { getExternal, isMissingKindOrPermission } from '../contract/external.ts';
import { controlPlane, infraCluster } from '../contract/roles.ts';

export type Observed = Readonly<Awaited<ReturnType<typeof observe>>>;

/** Reads the inputs of a Cluster's status. A provider's object is undefined if the spec does not refer to one. */
export async function observe(ctx: Context, cluster: Cluster) {
  const { infrastructureRef, controlPlaneRef } = cluster.spec;
  return {
    cluster,
    infrastructure: infrastructureRef && (await getExternal(ctx, infrastructureRef, infraCluster)),
    controlPlane: controlPlaneRef && (await getExternal(ctx, controlPlaneRef, controlPlane)),
    members: await membersOf(ctx, cluster),
    gates: await gatesOf(ctx, cluster),
  };
}

/** A Cluster's availability gates, or else its class's. A missing class must not hold the Cluster up. */
async function gatesOf(ctx: Context, { spec: { availabilityGates, topology } }: Cluster) {
  if (availabilityGates || !topology) return availabilityGates;
  const { name, namespace } = topology.classRef;
  const select = ({ spec }: ClusterClass) => spec.availabilityGates;
  return ctx.get(ClusterClass, name, { namespace, select }).catch((error: unknown) => {
    if (isMissingKindOrPermission(error)) return undefined;
    throw error;
  });
}

/** Lists the objects that have a Cluster's label, with only the fields that the Cluster's status and deletion need. */
async function membersOf(ctx: Context, cluster: Cluster) {
  const labels = { [LABEL.clusterName]: cluster.metadata.name };
  const member = (object: Frozen<KubeObject>) => {
    const { name, ownerReferences = [] } = object.metadata;
    return {
      kind: { apiVersion: object.apiVersion, kind: object.kind },
      name,
      title: titleOf(object),
      deleting: isDeleting(object),
      /** True if the Cluster must delete the object itself, because the Cluster is its owner or it has no owner. */
      isDirect: ownerReferences.length === 0 || ownerReferences.some(({ uid }) => uid === cluster.metadata.uid),
    };
  };
  const group = (object: MachineDeployment | MachineSet | MachinePool) => {
    const { replicas, readyReplicas, availableReplicas, upToDateReplicas, versions } = object.status ?? {};
    const desiredReplicas = object.spec.replicas;
    return {
      ...member(object),
      counts: { desiredReplicas, replicas, readyReplicas, availableReplicas, upToDateReplicas, versions },
      conditions: conditionStatesOf(object, ['Available', 'RollingOut', 'ScalingUp', 'ScalingDown']),
    };
  };
  const machine = (object: Machine) => ({
    ...member(object),
    ...replicaOf(object),
    role: roleOf(object),
    hasNode: object.status?.nodeRef !== undefined,
  });
  const [deployments, sets, pools, machines] = await Promise.all([
    ctx.list(MachineDeployment, { labels, select: group }),
    ctx.list(MachineSet, { labels, select: group }),
    ctx.list(MachinePool, { labels, select: group }),
    ctx.list(Machine, { labels, select: machine }),
  ]);
  return { deployments, sets, pools, machines };
}

function roleOf({ metadata: { labels = {} } }: Machine): 'control-plane' | 'pool' | 'worker' {
  if (LABEL.controlPlane in labels) return 'control-plane';
  return LABEL.poolName in labels ? 'pool' : 'worker';
}
