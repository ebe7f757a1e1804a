// Looking at a control plane: its Machines, their Nodes and Pods, and etcd.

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
import { type Board, COMPONENTS, type Etcd, gateTypes, podTypes, type Seat } from './board.ts';
import { formOf } from './configs.ts';
import type { Dial, Route } from './etcd-access.ts';
import { surveyEtcd } from './etcd-survey.ts';
import { hasRoleTaint, healthVerdicts, type Inspection, nodeFacts, podVerdict, ROLE, uniformly } from './health.ts';
import { outdatedBy, upToDate } from './outdated.ts';
import type { Surroundings } from './overall-health.ts';
import { enrol, type Enrolled } from './roster.ts';
import type { Site } from './site.ts';

export const KUBE_SYSTEM = { namespace: 'kube-system' } as const;
export const KUBEADM_CONFIG = 'kubeadm-config';
/** How long conditions are kept while the workload cluster cannot be seen. */
const GRACE = 300_000;
/** How long a new Node, or a new cluster, has to get its etcd going. */
export const STARTING = 120_000;

/** What was found in the workload cluster. */
type Sight =
  | {
      readonly blindness?: undefined;
      readonly etcd: Etcd;
      readonly nodes: string[];
      readonly inspections: (Inspection | undefined)[];
    }
  /** Without a verdict, the conditions stay as they are. */
  | { readonly blindness: string; readonly verdict: ConditionState | undefined };

export interface Survey {
  readonly board: Board;
  readonly machines: readonly Machine[];
  readonly isInitialized: boolean;
  readonly surroundings: Surroundings;
  /** What the conditions of health say while the board is blind, unless they are to stay as they are. */
  readonly blindVerdict: ConditionState | undefined;
  readonly routes: readonly Route[];
}

export interface Means {
  /** The way to etcd, or why there is none. */
  readonly dial: () => Promise<Dial | string>;
}

export function wasInitialized({ plane, cluster }: Site): boolean {
  return plane.status?.initialization?.controlPlaneInitialized === true || cluster.initializedAt !== undefined;
}

/** Whether `kubeadm init` has got far enough, on a Machine that is not about to be replaced. */
async function hasComeUp(workload: ClusterHandle, machines: readonly Machine[]): Promise<boolean> {
  const [first, second] = machines;
  if (first && !second && (isDeleting(first) || awaitsRemediation(conditionStatesOf(first)))) return false;
  return workload.exists(ConfigMap, KUBEADM_CONFIG, KUBE_SYSTEM);
}

async function inspect(workload: ClusterHandle, { machine, config }: Enrolled, stacked: boolean) {
  const nodeName = machine.status?.nodeRef?.name;
  if (nodeName === undefined || isDeleting(machine)) return undefined;
  const readPod = async (type: keyof typeof COMPONENTS) =>
    [type, await workload.get(Pod, `${COMPONENTS[type]}-${nodeName}`, { ...KUBE_SYSTEM, select: podVerdict })] as const;
  const [node, pods] = await Promise.all([
    workload.get(Node, nodeName, { select: nodeFacts }),
    Promise.all(podTypes(stacked).map(readPod)),
  ]);
  const taints =
    config?.[formOf(config) === 'join' ? 'joinConfiguration' : 'initConfiguration']?.nodeRegistration?.taints;
  return { nodeName, node, pods: Object.fromEntries(pods), wantsTaint: !taints || hasRoleTaint(taints) };
}

function routesOf(roster: readonly Enrolled[]): Route[] {
  return roster.flatMap(({ machine: { status }, host }) =>
    status?.nodeRef ? { node: status.nodeRef.name, endpoint: host?.[OWN_ANNOTATION.etcdEndpoint] } : [],
  );
}

async function look({ ctx, plane, cluster }: Site, roster: readonly Enrolled[], { dial }: Means): Promise<Sight> {
  const workload = workloadOf(ctx, cluster.name);
  const [nodes, inspections] = await Promise.all([
    workload.list(Node, { labels: ROLE, select: ({ metadata }) => metadata.name }),
    Promise.all(roster.map((each) => inspect(workload, each, isStacked(plane)))),
  ]);
  if (!isStacked(plane)) return { nodes, inspections, etcd: { is: 'external' } };
  const way = await dial();
  const etcd: Etcd =
    typeof way === 'string' ? { is: 'unseen', why: way } : await surveyEtcd(way, routesOf(roster), ctx.signal);
  return { nodes, inspections, etcd };
}

function healthOf(machine: Machine, sight: Sight, index: number, stacked: boolean): ConditionStates {
  if (isDeleting(machine)) return uniformly(conditionFalse('Deleting', 'it is being deleted'), stacked);
  if (sight.blindness !== undefined) {
    const kept = sight.verdict ? {} : conditionStatesOf(machine, gateTypes(stacked));
    return { ...uniformly(sight.verdict ?? conditionUnknown('ConnectionDown', sight.blindness), stacked), ...kept };
  }
  const inspection = sight.inspections[index];
  return inspection
    ? healthVerdicts(inspection, sight.etcd)
    : uniformly(conditionUnknown('InspectionFailed', 'waiting for its Node'), stacked);
}

function seatFor({ ctx, plane }: Site, made: Enrolled, health: ConditionStates): Seat {
  const { machine } = made;
  const { name, annotations = {}, deletionTimestamp } = machine.metadata;
  const reasons = outdatedBy(made, plane.spec, (time) => ctx.passed(time));
  return {
    name,
    annotations,
    created: createdAt(machine),
    deletingSince: deletionTimestamp === undefined ? undefined : Date.parse(deletionTimestamp),
    failureDomain: machine.spec.failureDomain,
    node: machine.status?.nodeRef?.name,
    verdicts: { ...conditionStatesOf(machine), ...health, UpToDate: upToDate(machine, reasons) },
    outdatedBy: reasons,
  };
}

export async function survey(site: Site, machines: readonly Machine[], means: Means): Promise<Survey> {
  const { ctx, plane, cluster } = site;
  const [workload, stacked] = [workloadOf(ctx, cluster.name), isStacked(plane)];
  const roster = await Promise.all(machines.map((machine) => enrol(site, machine)));
  const health = await workload.health();
  const isInitialized = wasInitialized(site) || (health.state === 'up' && (await hasComeUp(workload, machines)));

  let sight: Sight;
  if (!isInitialized) {
    const blindness = 'waiting for the control plane to be initialized';
    sight = { blindness, verdict: conditionUnknown('InspectionFailed', blindness) };
  } else if (health.state === 'down') {
    const blindness = `the workload cluster cannot be reached (${health.cause})`;
    sight = {
      blindness,
      verdict: ctx.passed(health.since + GRACE) ? conditionUnknown('ConnectionDown', health.message) : undefined,
    };
  } else sight = await look(site, roster, means);

  const seats = roster.map((made, index) => seatFor(site, made, healthOf(made.machine, sight, index, stacked)));
  const seen = sight.blindness === undefined ? sight : undefined;
  const etcd: Etcd = seen?.etcd ?? (stacked ? { is: 'unseen', why: sight.blindness ?? '' } : { is: 'external' });
  const mayHaveRun = isInitialized || roster.length > 1 || roster.some(({ hasServed }) => hasServed);
  const isNew = (seat: Seat): boolean => {
    const node = seen?.inspections[seats.indexOf(seat)]?.node;
    return node !== undefined && !ctx.passed(node.created + STARTING);
  };
  const hostless = machines.filter(({ spec }) => !spec.providerID).map(({ metadata }) => metadata.name);
  return {
    board: { seats, etcd, blindness: sight.blindness, mayHaveRun },
    machines,
    isInitialized,
    surroundings: { nodes: seen?.nodes ?? [], hostless, isNew },
    blindVerdict: sight.blindness === undefined ? undefined : sight.verdict,
    routes: routesOf(roster),
  };
}
