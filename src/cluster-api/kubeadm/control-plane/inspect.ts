// Inspects a control plane: its Machines, their Nodes and static Pods, and etcd.

import type { ClusterHandle } from 'evenkeel';
import { ConfigMap, Node, Pod } from 'evenkeel/kinds';
import { isStacked } from '../../api/control-plane.ts';
import type { Machine } from '../../api/machine.ts';
import { OWN_ANNOTATION } from '../../api/names.ts';
import { workloadOf } from '../../core/common/cluster-facts.ts';
import {
  createdAt,
  isDeleting,
  conditionFalse,
  conditionUnknown,
  type ConditionState,
  type ConditionStates,
  conditionStatesOf,
} from '../../core/common/conditions.ts';
import { awaitsRemediation } from '../../core/common/replicas.ts';
import { type ControlPlaneState, COMPONENTS, type Etcd, gateTypes, podTypes, type MachineState } from './state.ts';
import { formOf } from './configs.ts';
import type { Dial, Route } from './etcd-access.ts';
import { inspectEtcd } from './inspect-etcd.ts';
import { hasRoleTaint, healthConditions, type Inspection, nodeFacts, podCondition, ROLE, uniformly } from './health.ts';
import { outdatedBy, upToDate } from './outdated.ts';
import type { NodeSummary } from './overall-health.ts';
import { readMachineSources, type MachineWithHistory } from './adoption.ts';
import type { ControlPlaneScope } from './scope.ts';

export const KUBE_SYSTEM = { namespace: 'kube-system' } as const;
export const KUBEADM_CONFIG = 'kubeadm-config';
/** How long conditions are kept while the workload cluster cannot be seen. */
const GRACE = 300_000;
/** How long a new Node, or a new cluster, has to get its etcd going. */
export const STARTING = 120_000;

/** What was found in the workload cluster. */
type WorkloadInspection =
  | {
      readonly inspectionError?: undefined;
      readonly etcd: Etcd;
      readonly nodes: string[];
      readonly inspections: (Inspection | undefined)[];
    }
  /** If `condition` is undefined, the Machines keep their stored conditions. */
  | { readonly inspectionError: string; readonly condition: ConditionState | undefined };

export interface InspectionResult {
  readonly state: ControlPlaneState;
  readonly machines: readonly Machine[];
  readonly isInitialized: boolean;
  readonly nodeSummary: NodeSummary;
  /**
   * The value of the health conditions while the cluster cannot be inspected. If undefined, they keep their stored
   * values.
   */
  readonly conditionWhileUninspected: ConditionState | undefined;
  readonly routes: readonly Route[];
}

export interface EtcdDialer {
  /** Returns the function that connects to etcd, or a message if there are no usable credentials. */
  readonly dial: () => Promise<Dial | string>;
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

async function inspectMachine(workload: ClusterHandle, { machine, config }: MachineWithHistory, stacked: boolean) {
  const nodeName = machine.status?.nodeRef?.name;
  if (nodeName === undefined || isDeleting(machine)) return undefined;
  const readPod = async (type: keyof typeof COMPONENTS) =>
    [
      type,
      await workload.get(Pod, `${COMPONENTS[type]}-${nodeName}`, { ...KUBE_SYSTEM, select: podCondition }),
    ] as const;
  const [node, pods] = await Promise.all([
    workload.get(Node, nodeName, { select: nodeFacts }),
    Promise.all(podTypes(stacked).map(readPod)),
  ]);
  const taints =
    config?.[formOf(config) === 'join' ? 'joinConfiguration' : 'initConfiguration']?.nodeRegistration?.taints;
  return { nodeName, node, pods: Object.fromEntries(pods), wantsTaint: !taints || hasRoleTaint(taints) };
}

function routesOf(machinesWithSources: readonly MachineWithHistory[]): Route[] {
  return machinesWithSources.flatMap(({ machine: { status }, host }) =>
    status?.nodeRef ? { node: status.nodeRef.name, endpoint: host?.[OWN_ANNOTATION.etcdEndpoint] } : [],
  );
}

async function inspectWorkloadCluster(
  { ctx, controlPlane, cluster }: ControlPlaneScope,
  machinesWithSources: readonly MachineWithHistory[],
  { dial }: EtcdDialer,
): Promise<WorkloadInspection> {
  const workload = workloadOf(ctx, cluster.name);
  const [nodes, inspections] = await Promise.all([
    workload.list(Node, { labels: ROLE, select: ({ metadata }) => metadata.name }),
    Promise.all(machinesWithSources.map((each) => inspectMachine(workload, each, isStacked(controlPlane)))),
  ]);
  if (!isStacked(controlPlane)) return { nodes, inspections, etcd: { is: 'external' } };
  const way = await dial();
  const etcd: Etcd =
    typeof way === 'string'
      ? { is: 'unseen', why: way }
      : await inspectEtcd(way, routesOf(machinesWithSources), ctx.signal);
  return { nodes, inspections, etcd };
}

function healthOf(
  machine: Machine,
  workloadInspection: WorkloadInspection,
  index: number,
  stacked: boolean,
): ConditionStates {
  if (isDeleting(machine)) return uniformly(conditionFalse('Deleting', 'it is being deleted'), stacked);
  if (workloadInspection.inspectionError !== undefined) {
    const kept = workloadInspection.condition ? {} : conditionStatesOf(machine, gateTypes(stacked));
    return {
      ...uniformly(
        workloadInspection.condition ?? conditionUnknown('ConnectionDown', workloadInspection.inspectionError),
        stacked,
      ),
      ...kept,
    };
  }
  const inspection = workloadInspection.inspections[index];
  return inspection
    ? healthConditions(inspection, workloadInspection.etcd)
    : uniformly(conditionUnknown('InspectionFailed', 'waiting for its Node'), stacked);
}

function machineStateOf(
  { ctx, controlPlane }: ControlPlaneScope,
  made: MachineWithHistory,
  health: ConditionStates,
): MachineState {
  const { machine } = made;
  const { name, annotations = {}, deletionTimestamp } = machine.metadata;
  const reasons = outdatedBy(made, controlPlane.spec, (time) => ctx.passed(time));
  return {
    name,
    annotations,
    created: createdAt(machine),
    deletingSince: deletionTimestamp === undefined ? undefined : Date.parse(deletionTimestamp),
    failureDomain: machine.spec.failureDomain,
    node: machine.status?.nodeRef?.name,
    conditions: { ...conditionStatesOf(machine), ...health, UpToDate: upToDate(machine, reasons) },
    outdatedBy: reasons,
  };
}

export async function inspectControlPlane(
  scope: ControlPlaneScope,
  machines: readonly Machine[],
  means: EtcdDialer,
): Promise<InspectionResult> {
  const { ctx, controlPlane, cluster } = scope;
  const [workload, stacked] = [workloadOf(ctx, cluster.name), isStacked(controlPlane)];
  const machinesWithSources = await Promise.all(machines.map((machine) => readMachineSources(scope, machine)));
  const health = await workload.health();
  const isInitialized = wasInitialized(scope) || (health.state === 'up' && (await hasComeUp(workload, machines)));

  let workloadInspection: WorkloadInspection;
  if (!isInitialized) {
    const inspectionError = 'waiting for the control plane to be initialized';
    workloadInspection = { inspectionError, condition: conditionUnknown('InspectionFailed', inspectionError) };
  } else if (health.state === 'down') {
    const inspectionError = `the workload cluster cannot be reached (${health.cause})`;
    workloadInspection = {
      inspectionError,
      condition: ctx.passed(health.since + GRACE) ? conditionUnknown('ConnectionDown', health.message) : undefined,
    };
  } else workloadInspection = await inspectWorkloadCluster(scope, machinesWithSources, means);

  const machineStates = machinesWithSources.map((made, index) =>
    machineStateOf(scope, made, healthOf(made.machine, workloadInspection, index, stacked)),
  );
  const seen = workloadInspection.inspectionError === undefined ? workloadInspection : undefined;
  const etcd: Etcd =
    seen?.etcd ?? (stacked ? { is: 'unseen', why: workloadInspection.inspectionError ?? '' } : { is: 'external' });
  const mayHaveRun =
    isInitialized || machinesWithSources.length > 1 || machinesWithSources.some(({ hasServed }) => hasServed);
  const isNew = (machineState: MachineState): boolean => {
    const node = seen?.inspections[machineStates.indexOf(machineState)]?.node;
    return node !== undefined && !ctx.passed(node.created + STARTING);
  };
  const hostless = machines.filter(({ spec }) => !spec.providerID).map(({ metadata }) => metadata.name);
  return {
    state: { machineStates, etcd, inspectionError: workloadInspection.inspectionError, mayHaveRun },
    machines,
    isInitialized,
    nodeSummary: { nodes: seen?.nodes ?? [], hostless, isNew },
    conditionWhileUninspected:
      workloadInspection.inspectionError === undefined ? undefined : workloadInspection.condition,
    routes: routesOf(machinesWithSources),
  };
}
