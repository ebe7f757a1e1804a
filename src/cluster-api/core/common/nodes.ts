import { type Context, defineIndex, type Frozen, type Kind, type KubeObject } from 'evenkeel';
import { Node } from 'evenkeel/kinds';
import { NODE_DELETION_SECONDS } from '../webhooks/defaults.ts';
import type { MachineSpec } from '../../api/machine.ts';
import { OWN_ANNOTATION } from '../../api/names.ts';
import { conditionFalse, timestamp, conditionUnknown, type ConditionState, conditionTrue } from './conditions.ts';
import { merge } from './merge-conditions.ts';
import { messageOf } from './error-message.ts';

/** One of a Node's conditions, without its heartbeat. */
export interface NodeState {
  readonly status: string;
  readonly message: string;
  readonly since: number | undefined;
}

export type NodeStates = Readonly<Record<string, NodeState | undefined>>;

export const byProviderID = defineIndex(Node, ({ spec }) => (spec?.providerID ? [spec.providerID] : []));

const PRESSURES = ['MemoryPressure', 'DiskPressure', 'PIDPressure'];
/** Deleting a Node is retried for at least this long, even if its timeout has passed already. */
const MIN_RETRY_TIME = 10_000;

export function statesOf({ status }: Frozen<Node>): NodeStates {
  const states: Record<string, NodeState> = {};
  for (const { type, status: value, message = '', lastTransitionTime } of status?.conditions ?? []) {
    states[type] = { status: value, message, since: lastTransitionTime ? Date.parse(lastTransitionTime) : undefined };
  }
  return states;
}

/** Derives a Machine's NodeReady and NodeHealthy conditions from its Node's conditions. */
export function nodeConditions(states: NodeStates): Record<'NodeReady' | 'NodeHealthy', ConditionState> {
  const stateOfType = (type: string): ConditionState | undefined => {
    const { status, message } = states[type] ?? {};
    const say = status === 'True' ? conditionTrue : status === 'False' ? conditionFalse : conditionUnknown;
    return status === undefined ? undefined : say(status, message);
  };
  const ready = { name: 'Node.Ready', condition: stateOfType('Ready') };
  const pressures = PRESSURES.map((type) => ({ name: `Node.${type}`, condition: stateOfType(type), negative: true }));
  const ofNode = (condition: ConditionState): ConditionState => ({ ...condition, reason: `Node${condition.reason}` });
  return { NodeReady: ofNode(merge('Ready', [ready])), NodeHealthy: ofNode(merge('Healthy', [ready, ...pressures])) };
}

/** Deletes the Nodes of an object that is being deleted. If that keeps failing beyond the limit, they are left. */
export async function deleteNodesOrGiveUp(
  ctx: Context,
  object: Frozen<KubeObject>,
  { deletion }: MachineSpec,
  deleteNodes: () => Promise<unknown>,
): Promise<void> {
  try {
    await deleteNodes();
  } catch (error) {
    const seconds = deletion?.nodeDeletionTimeoutSeconds ?? NODE_DELETION_SECONDS;
    if (seconds === 0 || ctx.signal.aborted) throw error;
    const { name, uid, annotations, deletionTimestamp = '' } = object.metadata;
    const firstFailure = Date.parse(annotations?.[OWN_ANNOTATION.nodeDeletionFailing] ?? '') || ctx.now();
    if (ctx.passed(Math.max(Date.parse(deletionTimestamp) + seconds * 1000, firstFailure + MIN_RETRY_TIME)))
      return ctx.event({ type: 'Warning', reason: 'FailedDeleteNode', message: `gave up: ${messageOf(error)}` });
    const metadata = { annotations: { [OWN_ANNOTATION.nodeDeletionFailing]: timestamp(firstFailure) } };
    await ctx.patch(object as Kind, name, { metadata }, { preconditions: { uid } });
    throw error;
  }
}
