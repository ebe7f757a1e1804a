// The conditions that a control plane keeps on each of its Machines.

import type { Frozen } from 'evenkeel';
import type { Node, Pod } from 'evenkeel/kinds';
import {
  conditionFalse,
  type ConditionState,
  type ConditionStates,
  conditionTrue,
  conditionUnknown,
} from '../../core/common/conditions.ts';
import { type Component, COMPONENTS, type Etcd, gateTypes, memberOf, podTypes } from './state.ts';

/** Both the label and the taint of a control-plane Node. */
export const ROLE = 'node-role.kubernetes.io/control-plane';

type Taints = readonly { readonly key: string; readonly effect: string }[];

export function hasRoleTaint(taints: Taints | undefined): boolean {
  return taints?.some(({ key, effect }) => key === ROLE && effect === 'NoSchedule') ?? false;
}

export function nodeFacts({ metadata, spec, status }: Frozen<Node>) {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready')?.status;
  return {
    created: Date.parse(metadata.creationTimestamp),
    hasLabel: metadata.labels?.[ROLE] !== undefined,
    hasTaint: hasRoleTaint(spec?.taints),
    /** Its kubelet reports nothing, so the status of its Pods is out of date. */
    isSilent: ready === 'Unknown' || (spec?.taints ?? []).some(({ key }) => key === 'node.kubernetes.io/unreachable'),
  };
}
export type NodeFacts = ReturnType<typeof nodeFacts>;

export function podCondition({ metadata, status = {} }: Frozen<Pod>): ConditionState {
  const { phase = 'Pending', conditions = [], containerStatuses = [] } = status;
  const title = `Pod ${metadata.name}`;
  if (phase === 'Running' && conditions.some(({ type, status: is }) => type === 'Ready' && is === 'True'))
    return conditionTrue('Running');
  if (phase === 'Unknown') return conditionUnknown('InspectionFailed', `the state of ${title} is unknown`);
  const hasDied = containerStatuses.some(
    ({ state, lastState }) =>
      state?.terminated ?? (state?.waiting && (lastState?.terminated ?? state.waiting.reason === 'CrashLoopBackOff')),
  );
  return hasDied || phase === 'Failed' || phase === 'Succeeded'
    ? conditionFalse('Failed', `${title} has stopped, or keeps crashing`)
    : conditionFalse('Provisioning', `${title} is not ready`);
}

/** What was found of one Machine in the workload cluster. */
export interface Inspection {
  readonly nodeName: string;
  readonly node: NodeFacts | undefined;
  readonly pods: Readonly<Partial<Record<Component, ConditionState>>>;
  /** False if the Machine's config turns off the control-plane taint. */
  readonly wantsTaint: boolean;
}

/** Gives every health condition the same value. */
export function uniformly(condition: ConditionState, isStacked: boolean): ConditionStates {
  return Object.fromEntries(gateTypes(isStacked).map((type) => [type, condition]));
}

function memberCondition(node: string, etcd: Etcd): ConditionState {
  if (etcd.is === 'unseen') return conditionUnknown('InspectionFailed', etcd.why);
  const member = memberOf({ node }, etcd);
  if (!member) return conditionFalse('NotHealthy', `etcd has no member ${node}`);
  const fault = member.isLearner ? 'it is a learner' : member.fault;
  return fault === undefined ? conditionTrue('Healthy') : conditionFalse('NotHealthy', fault);
}

function nodeMetadataCondition({ hasLabel, hasTaint }: NodeFacts, wantsTaint: boolean): ConditionState {
  const lacking = [...(hasLabel ? [] : ['label']), ...(wantsTaint && !hasTaint ? ['NoSchedule taint'] : [])];
  return lacking.length === 0
    ? conditionTrue('Set')
    : conditionFalse('NotSet', `its Node lacks the ${lacking.join(' and the ')} ${ROLE}`);
}

export function healthConditions({ nodeName, node, pods, wantsTaint }: Inspection, etcd: Etcd): ConditionStates {
  const unseen = conditionUnknown('InspectionFailed', `Node ${nodeName} ${node ? 'is unreachable' : 'does not exist'}`);
  const conditions: Record<string, ConditionState> = {};
  if (etcd.is !== 'external') conditions.EtcdMemberHealthy = memberCondition(nodeName, etcd);
  for (const type of podTypes(etcd.is !== 'external')) {
    const found = pods[type] ?? conditionFalse('DoesNotExist', `Pod ${COMPONENTS[type]}-${nodeName} does not exist`);
    conditions[type] = node && !node.isSilent ? found : unseen;
  }
  conditions.NodeKubeadmLabelsAndTaintsSet = node ? nodeMetadataCondition(node, wantsTaint) : unseen;
  return conditions;
}
