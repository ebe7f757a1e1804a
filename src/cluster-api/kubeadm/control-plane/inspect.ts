// Inspects a control plane: its Machines, their Nodes and static Pods, and etcd.

import type { ClusterHandle, ClusterHealth, Context } from 'evenkeel';
import { ConfigMap, Node, Pod } from 'evenkeel/kinds';
import { isStacked } from '../../api/control-plane.ts';
import type { Machine } from '../../api/machine.ts';
import { OWN_ANNOTATION } from '../../api/names.ts';
import { workloadOf } from '../../core/common/cluster-facts.ts';
import {
  conditionFalse,
  type ConditionState,
  type ConditionStates,
  conditionStatesOf,
  conditionUnknown,
} from '../../core/common/conditions.ts';
import { upToDate } from '../../core/common/machines.ts';
import { createdAt, isDeleting } from '../../core/common/metadata.ts';
import { awaitsRemediation } from '../../core/common/replicas.ts';
import { readMachineSources } from './adoption.ts';
import { formOf } from './configs.ts';
import type { EtcdConnection, OpenEtcd, Route } from './etcd-access.ts';
import { hasRoleTaint, healthConditions, type Inspection, nodeFacts, podCondition, ROLE, uniformly } from './health.ts';
import { inspectEtcd } from './inspect-etcd.ts';
import { type MachineWithSources, outdatedBy } from './outdated.ts';
import type { NodeSummary } from './overall-health.ts';
import type { ControlPlaneScope } from './scope.ts';
import { COMPONENTS, type ControlPlaneState, type Etcd, gateTypes, type MachineState, podTypes } from './state.ts';

export const KUBE_SYSTEM = { namespace: 'kube-system' } as const;
export const KUBEADM_CONFIG = 'kubeadm-config';
/** How long conditions are kept while the workload cluster cannot be seen. */
const GRACE = 300_000;
/** How long a new Node, or a new cluster, has to get its etcd going. */
export const STARTING = 120_000;

/** Why the workload cluster cannot be inspected. */
interface Obstacle {
  readonly message: string;
  /** The value of the health conditions meanwhile. If it is undefined, they keep their stored values. */
  readonly condition: ConditionState | undefined;
}

export interface InspectionResult {
  readonly state: ControlPlaneState;
  readonly machines: readonly Machine[];
  readonly isInitialized: boolean;
  readonly nodeSummary: NodeSummary;
  /** The health conditions while the cluster cannot be inspected. If undefined, they keep their stored values. */
  readonly conditionWhileUninspected: ConditionState | undefined;
  readonly routes: readonly Route[];
}

export function wasInitialized({ controlPlane, cluster }: ControlPlaneScope): boolean {
  return controlPlane.status?.initialization?.controlPlaneInitialized === true || cluster.initializedAt !== undefined;
}

/** Whether `kubeadm init` has got far enough, on a Machine that is not about to be replaced. */
async function hasComeUp(workload: ClusterHandle, machines: readonly Machine[]): Promise<boolean> {
  const [first, second] = machines;
  if (first && !second && (isDeleting(first) || awaitsRemediation(conditionStatesOf(first)))) return false;
  return workload.exists(ConfigMap, KUBEADM_CONFIG, KUBE_SYSTEM);
}

async function inspectMachine(workload: ClusterHandle, { machine, config }: MachineWithSources, stacked: boolean) {
  const nodeName = machine.status?.nodeRef?.name;
  if (nodeName === undefined || isDeleting(machine)) return undefined;
  const readPod = (name: string) => workload.get(Pod, name, { ...KUBE_SYSTEM, select: podCondition });
  const [node, pods] = await Promise.all([
    workload.get(Node, nodeName, { select: nodeFacts }),
    Promise.all(podTypes(stacked).map(async (it) => [it, await readPod(`${COMPONENTS[it]}-${nodeName}`)] as const)),
  ]);
  const taints =
    config?.[formOf(config) === 'join' ? 'joinConfiguration' : 'initConfiguration']?.nodeRegistration?.taints;
  const wantsTaint = !taints || hasRoleTaint(taints) || hasRoleTaint(machine.spec.taints);
  return { nodeName, node, pods: Object.fromEntries(pods), wantsTaint };
}

function routesOf(sources: readonly MachineWithSources[]): Route[] {
  return sources.flatMap(({ machine: { status }, host }) =>
    status?.nodeRef ? { node: status.nodeRef.name, endpoint: host?.[OWN_ANNOTATION.etcdEndpoint] } : [],
  );
}

function obstacleOf(ctx: Context, isInitialized: boolean, health?: ClusterHealth): Obstacle | undefined {
  const message = 'waiting for the control plane to be initialized';
  if (!isInitialized || !health) return { message, condition: conditionUnknown('InspectionFailed', message) };
  if (health.state === 'up') return undefined;
  const condition = ctx.passed(health.since + GRACE) ? conditionUnknown('ConnectionDown', health.message) : undefined;
  return { message: `the workload cluster cannot be reached (${health.cause})`, condition };
}

function machineStateOf({ ctx, controlPlane }: ControlPlaneScope, made: MachineWithSources, health: ConditionStates) {
  const { machine } = made;
  const { name, annotations = {}, deletionTimestamp } = machine.metadata;
  const reasons = outdatedBy(made, controlPlane.spec, (time) => ctx.passed(time));
  const versions = { kubelet: machine.status?.nodeInfo?.kubeletVersion, wanted: machine.spec.version };
  return {
    name,
    annotations,
    created: createdAt(machine),
    deletingSince: deletionTimestamp === undefined ? undefined : Date.parse(deletionTimestamp),
    failureDomain: machine.spec.failureDomain,
    node: machine.status?.nodeRef?.name,
    conditions: { ...conditionStatesOf(machine), ...health, UpToDate: upToDate(reasons.join('; '), versions) },
    outdatedBy: reasons,
  };
}

export async function inspectControlPlane(
  scope: ControlPlaneScope,
  machines: readonly Machine[],
  { openEtcd, isTooEarly }: { readonly openEtcd: OpenEtcd; readonly isTooEarly: boolean },
): Promise<InspectionResult> {
  const { ctx, controlPlane, cluster } = scope;
  const [workload, stacked] = [workloadOf(ctx, cluster.name), isStacked(controlPlane)];
  const sources = await Promise.all(machines.map((machine) => readMachineSources(scope, machine)));
  const routes = routesOf(sources);
  const health = isTooEarly ? undefined : await workload.health();
  const isInitialized = wasInitialized(scope) || (health?.state === 'up' && (await hasComeUp(workload, machines)));
  const obstacle = obstacleOf(ctx, isInitialized, health);

  const [nodes = [], inspections = []] = obstacle
    ? []
    : await Promise.all([
        workload.list(Node, { labels: ROLE, select: ({ metadata }) => metadata.name }),
        Promise.all(sources.map((each) => inspectMachine(workload, each, stacked))),
      ]);
  let etcd: Etcd = { is: 'external' };
  if (stacked) {
    const connection: EtcdConnection = obstacle ? { is: 'unseen', why: obstacle.message } : await openEtcd();
    etcd = connection.is === 'open' ? await inspectEtcd(connection.dial, routes, ctx.signal) : connection;
  }

  const healthOf = (machine: Machine, inspection: Inspection | undefined): ConditionStates => {
    if (isDeleting(machine)) return uniformly(conditionFalse('Deleting', 'it is being deleted'), stacked);
    if (inspection) return healthConditions(inspection, etcd);
    if (!obstacle) return uniformly(conditionUnknown('InspectionFailed', 'waiting for its Node'), stacked);
    const kept = obstacle.condition ? {} : conditionStatesOf(machine, gateTypes(stacked));
    return {
      ...uniformly(obstacle.condition ?? conditionUnknown('ConnectionDown', obstacle.message), stacked),
      ...kept,
    };
  };
  const machineStates: readonly MachineState[] = sources.map((each, index) =>
    machineStateOf(scope, each, healthOf(each.machine, inspections[index])),
  );
  const mayHaveRun = isInitialized || sources.length > 1 || sources.some(({ hasServed }) => hasServed);
  const isNew = (machineState: MachineState): boolean => {
    const node = inspections[machineStates.indexOf(machineState)]?.node;
    return node !== undefined && !ctx.passed(node.created + STARTING);
  };
  const hostless = machines.filter(({ spec }) => !spec.providerID).map(({ metadata }) => metadata.name);
  return {
    state: { machineStates, etcd, inspectionError: obstacle?.message, mayHaveRun },
    machines,
    isInitialized,
    nodeSummary: { nodes, hostless, isNew },
    conditionWhileUninspected: obstacle?.condition,
    routes,
  };
}
