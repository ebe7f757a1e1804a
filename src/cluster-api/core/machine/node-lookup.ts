import { type ClusterHandle, type Context, type Frozen, Waiting } from 'evenkeel';
import { Node } from 'evenkeel/kinds';
import type { Machine } from '../../api/machine.ts';
import { type ClusterFacts, workloadOf } from '../common/cluster-facts.ts';
import {
  conditionFalse,
  conditionOf,
  type ConditionState,
  type ConditionStates,
  conditionStatesOf,
  conditionUnknown,
  summarizeNames,
} from '../common/conditions.ts';
import { isDeleting } from '../common/metadata.ts';
import { byProviderID, nodeConditions, nodeMetadataOf, statesOf } from '../common/nodes.ts';

/** How long the conditions of a Node that cannot be seen are kept. */
const GRACE = 300_000;

/** A Node, less what changes with every heartbeat. */
export function nodeFacts(node: Frozen<Node>) {
  const { metadata, spec, status } = node;
  return {
    name: metadata.name,
    providerID: spec?.providerID,
    states: statesOf(node),
    info: status?.nodeInfo,
    cordoned: spec?.unschedulable === true,
    volumes: status?.volumesAttached?.map(({ name }) => name) ?? [],
    metadata: nodeMetadataOf(node),
  };
}
export type NodeFacts = ReturnType<typeof nodeFacts>;

/** What is known of a Machine's Node. */
export type NodeLookup =
  | { readonly is: 'found'; readonly node: NodeFacts }
  | { readonly is: 'absent'; readonly node?: undefined; readonly condition: ConditionState }
  /** It is unknown whether the Node exists. If `condition` is undefined, the Machine keeps its stored conditions. */
  | {
      readonly is: 'unseen';
      readonly node?: undefined;
      readonly waiting: Waiting;
      readonly condition?: ConditionState;
    };

export async function lookForNode(ctx: Context, machine: Machine, cluster?: ClusterFacts): Promise<NodeLookup> {
  const { providerID } = machine.spec;
  const hadNode = machine.status?.nodeRef !== undefined;
  const absent = (message: string): NodeLookup => ({ is: 'absent', condition: absenceOf(machine, message) });
  if (!providerID) return absent('waiting for a providerID');
  if (!cluster || (cluster.deleting && isDeleting(machine))) return unseen(new Waiting('the Cluster is being deleted'));

  const workload = workloadOf(ctx, cluster.name);
  const health = await workload.health();
  if (health.state === 'down') {
    if (cluster.initializedAt === undefined && !hadNode) return absent('waiting for the control plane');
    const isLost = ctx.passed(Math.max(health.since, cluster.initializedAt ?? 0) + GRACE);
    const waiting = new Waiting(health.message, 'cluster');
    if (isLost) return unseen(waiting, conditionUnknown('ConnectionDown', health.message));
    // Replace an old InspectionFailed message, since what it names may have arrived by now.
    const wasWaiting = conditionOf(machine, 'NodeReady')?.reason === 'InspectionFailed';
    return unseen(waiting, wasWaiting ? conditionUnknown('InspectionFailed', health.message) : undefined);
  }
  try {
    const nodes = await nodesOf(ctx, workload, machine, providerID);
    if (nodes.length < 2)
      return nodes[0] ? { is: 'found', node: nodes[0] } : absent('waiting for a Node with its providerID');
    const message = `the Nodes ${summarizeNames(nodes.map(({ name }) => name))} all have its providerID`;
    return unseen(new Waiting(message, 'object'), conditionUnknown('InternalError', message));
  } catch (error) {
    if (!(error instanceof Waiting)) throw error;
    return unseen(error, error.on === 'permission' ? conditionUnknown('InternalError', error.message) : undefined);
  }
}

/** The condition of a Machine without a Node. `awaited` says what a Machine that never had one is waiting for. */
function absenceOf(machine: Machine, awaited: string): ConditionState {
  const { nodeRef } = machine.status ?? {};
  if (nodeRef) return conditionFalse('NodeDeleted', `Node ${nodeRef.name} has been deleted`);
  return isDeleting(machine) ? conditionUnknown('NodeDoesNotExist') : conditionUnknown('InspectionFailed', awaited);
}

function unseen(waiting: Waiting, condition?: ConditionState): NodeLookup {
  return { is: 'unseen', waiting, condition };
}

async function nodesOf(ctx: Context, workload: ClusterHandle, machine: Machine, providerID: string) {
  const name = machine.status?.nodeRef?.name;
  const findByProviderID = () => workload.list(Node, { index: byProviderID, value: providerID, select: nodeFacts });
  const found =
    name === undefined
      ? await findByProviderID()
      : [(await workload.get(Node, name, { select: nodeFacts })) ?? []].flat();
  // A deleting Machine whose Node is missing from the cache would skip its drain.
  if (found.length === 0 && isDeleting(machine)) await ctx.confirm({ kinds: [Node] });
  return name === undefined || found[0]?.providerID === providerID ? found : findByProviderID();
}

/** The conditions `NodeReady` and `NodeHealthy`. */
export function nodeLookupConditions(machine: Machine, nodeLookup: NodeLookup): ConditionStates {
  if (nodeLookup.is === 'found') return nodeConditions(nodeLookup.node.states);
  const kept = nodeLookup.condition ? {} : conditionStatesOf(machine, ['NodeReady', 'NodeHealthy']);
  const condition = nodeLookup.condition ?? conditionUnknown('ConnectionDown', 'the cluster cannot be reached');
  return { NodeReady: condition, NodeHealthy: condition, ...kept };
}
