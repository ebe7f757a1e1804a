import { amountOf } from '../../api/amount.ts';
import type { MachineHealthCheck } from '../../api/health-check.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, LABEL } from '../../api/names.ts';
import type { ClusterFacts } from '../common/cluster-facts.ts';
import { conditionOf, type ConditionStates, trueSince } from '../common/conditions.ts';
import { createdAt, hasAnnotation, isDeleting } from '../common/metadata.ts';
import { nodeConditions, type NodeStates } from '../common/nodes.ts';
import { NODE_STARTUP_SECONDS } from '../webhooks/defaults.ts';

type Spec = MachineHealthCheck['spec'];

export interface Target {
  readonly machine: Machine;
  /** Its Node's conditions; or `'unseen'` if the cluster cannot be asked yet. */
  readonly node: NodeStates | 'absent' | 'unseen';
}

export type Health =
  | { readonly is: 'healthy' }
  | { readonly is: 'failed'; readonly reason: string; readonly message: string }
  /** The Machine is neither healthy nor failed yet. If nothing changes, it fails at `due`. */
  | { readonly is: 'pending'; readonly due: number };

/** A test that the Machine fails at `due`, unless something changes. */
interface Countdown {
  readonly due: number;
  readonly reason: string;
  readonly message: string;
}

type ClusterTimes = Pick<ClusterFacts, 'infrastructureReadyAt' | 'initializedAt' | 'reachableAt'>;

function machineCountdowns({ machine, node }: Target, checks: Spec['checks']): Countdown[] {
  const fromNode: ConditionStates = typeof node === 'object' ? nodeConditions(node) : {};
  return (checks?.unhealthyMachineConditions ?? []).flatMap(({ type, status, timeoutSeconds }) => {
    const condition = conditionOf(machine, type);
    // A Machine's copy of a Node condition may date from an outage, so it counts only if the Node agrees.
    if (condition?.status !== status || condition.reason === 'ConnectionDown') return [];
    if ((fromNode[type]?.status ?? status) !== status) return [];
    const due = Date.parse(condition.lastTransitionTime) + timeoutSeconds * 1000;
    return {
      due,
      reason: 'UnhealthyMachine',
      message: `its condition ${type} has been ${status} for ${timeoutSeconds} s`,
    };
  });
}

function nodeCountdowns({ machine, node }: Target, checks: Spec['checks'], cluster: ClusterTimes): Countdown[] {
  if (typeof node === 'object') {
    return (checks?.unhealthyNodeConditions ?? []).flatMap(({ type, status, timeoutSeconds }) => {
      const state = node[type];
      if (state?.status !== status) return [];
      const message = `its Node's condition ${type} has been ${status} for ${timeoutSeconds} s`;
      return { due: (state.since ?? createdAt(machine)) + timeoutSeconds * 1000, reason: 'UnhealthyNode', message };
    });
  }
  const name = machine.status?.nodeRef?.name;
  if (name && node === 'unseen') return [];
  if (name) return [{ due: -Infinity, reason: 'NodeDeleted', message: `Node ${name} has been deleted` }];
  const seconds = checks?.nodeStartupTimeoutSeconds ?? NODE_STARTUP_SECONDS;
  if (seconds === 0) return [];
  const began = Math.max(
    createdAt(machine),
    cluster.initializedAt ?? 0,
    cluster.infrastructureReadyAt ?? 0,
    trueSince(machine, 'InfrastructureReady') ?? 0,
    // No Node could join a cluster that was down.
    node === 'absent' ? (cluster.reachableAt ?? Infinity) : 0,
  );
  return [
    { due: began + seconds * 1000, reason: 'NodeStartupTimeout', message: `it has had no Node for ${seconds} s` },
  ];
}

export function checkHealth(target: Target, checks: Spec['checks'], cluster: ClusterTimes, now: number): Health {
  const { machine, node } = target;
  if (isDeleting(machine)) return { is: 'pending', due: Infinity };
  const request = ANNOTATION.remediateMachine;
  if (hasAnnotation(machine, request))
    return { is: 'failed', reason: 'HasRemediateAnnotation', message: `it has the annotation ${request}` };
  const isWorker = machine.metadata.labels?.[LABEL.controlPlane] === undefined;
  const canWork = cluster.infrastructureReadyAt !== undefined && (!isWorker || cluster.initializedAt !== undefined);
  const countdowns = canWork ? [...machineCountdowns(target, checks), ...nodeCountdowns(target, checks, cluster)] : [];
  const over = countdowns.find(({ due }) => due <= now);
  if (over) return { is: 'failed', reason: over.reason, message: over.message };
  if (countdowns.length === 0 && typeof node === 'object') return { is: 'healthy' };
  return { is: 'pending', due: Math.min(...countdowns.map(({ due }) => due)) };
}

/** The range of unhealthy Machines within which remediation is allowed. */
export function toleranceOf(remediation: Spec['remediation'], expected: number): { least: number; most: number } {
  const { unhealthyInRange, unhealthyLessThanOrEqualTo = '100%' } = remediation?.triggerIf ?? {};
  const [least, most] = unhealthyInRange?.match(/\d+/g)?.map(Number) ?? [];
  return { least: least ?? 0, most: most ?? amountOf(unhealthyLessThanOrEqualTo, expected, 'down') };
}
