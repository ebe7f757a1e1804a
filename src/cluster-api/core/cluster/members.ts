import type { Context, Frozen, Kind, KubeObject } from 'evenkeel';
import type { Cluster } from '../../api/cluster.ts';
import { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { LABEL } from '../../api/names.ts';
import { isDeleting, type ConditionStates, conditionStatesOf } from '../common/conditions.ts';
import { type Replica, replicaOf, type VersionCount } from '../common/replicas.ts';

/** An object that has the Cluster's label. */
export interface Member {
  readonly kind: Kind;
  readonly name: string;
  readonly title: string;
  readonly deleting: boolean;
  /** True if the Cluster must delete the object itself, because the Cluster is its owner or it has no owner. */
  readonly isDirect: boolean;
}

export interface Counts {
  readonly desiredReplicas?: number | undefined;
  readonly replicas?: number | undefined;
  readonly readyReplicas?: number | undefined;
  readonly availableReplicas?: number | undefined;
  readonly upToDateReplicas?: number | undefined;
  readonly versions?: readonly VersionCount[] | null | undefined;
}

export interface Group extends Member {
  readonly counts: Counts;
  readonly conditions: ConditionStates;
}

export interface MemberMachine extends Member, Replica {
  readonly role: 'control-plane' | 'pool' | 'worker';
  readonly hasNode: boolean;
}

export interface Members {
  readonly deployments: readonly Group[];
  readonly sets: readonly Group[];
  readonly pools: readonly Group[];
  readonly machines: readonly MemberMachine[];
}

/** Lists the objects of a Cluster, with only the fields that the Cluster's status and deletion need. */
export async function membersOf(ctx: Context, cluster: Cluster): Promise<Members> {
  const labels = { [LABEL.clusterName]: cluster.metadata.name };
  const member = (object: Frozen<KubeObject>): Member => {
    const { name, ownerReferences = [] } = object.metadata;
    return {
      kind: { apiVersion: object.apiVersion, kind: object.kind },
      name,
      title: `${object.kind} ${name}`,
      deleting: isDeleting(object),
      isDirect: ownerReferences.length === 0 || ownerReferences.some(({ uid }) => uid === cluster.metadata.uid),
    };
  };
  const group = (object: MachineDeployment | MachineSet | MachinePool): Group => {
    const { replicas, readyReplicas, availableReplicas, upToDateReplicas, versions } = object.status ?? {};
    return {
      ...member(object),
      counts: {
        desiredReplicas: object.spec.replicas,
        replicas,
        readyReplicas,
        availableReplicas,
        upToDateReplicas,
        versions,
      },
      conditions: conditionStatesOf(object, ['Available', 'RollingOut', 'ScalingUp', 'ScalingDown']),
    };
  };
  const machine = (object: Machine): MemberMachine => ({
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

function roleOf({ metadata: { labels = {} } }: Machine): MemberMachine['role'] {
  if (LABEL.controlPlane in labels) return 'control-plane';
  return LABEL.poolName in labels ? 'pool' : 'worker';
}
