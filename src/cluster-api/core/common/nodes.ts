import { isDeepStrictEqual } from 'node:util';
import { type ClusterHandle, type Context, defineIndex, type Frozen, type KubeObject } from 'evenkeel';
import { Node, type Taint } from 'evenkeel/kinds';
import { annotate } from '../../api/annotate.ts';
import type { MachineSpec } from '../../api/machine.ts';
import { ANNOTATION, OWN_ANNOTATION, TAINT } from '../../api/names.ts';
import { timestamp } from '../../api/schema.ts';
import { NODE_DELETION_SECONDS } from '../webhooks/defaults.ts';
import { conditionFalse, type ConditionState, conditionTrue, conditionUnknown, merge } from './conditions.ts';
import { messageOf } from './error-message.ts';

/** A Node's conditions by type, without their heartbeats. */
export type NodeStates = Record<string, { status: string; message: string; since: number | undefined } | undefined>;

export const byProviderID = defineIndex(Node, ({ spec }) => (spec?.providerID ? [spec.providerID] : []));

const PRESSURES = ['MemoryPressure', 'DiskPressure', 'PIDPressure'];
/** Deleting a Node is retried for at least this long, even if its timeout has passed already. */
const MIN_RETRY_TIME = 10_000;

export function statesOf({ status }: Frozen<Node>): NodeStates {
  const states: NodeStates = {};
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

/** The labels, annotations and taints of a Node. */
export type NodeMetadata = ReturnType<typeof nodeMetadataOf>;

export function nodeMetadataOf({ metadata, spec }: Frozen<Node>) {
  return { labels: metadata.labels ?? {}, annotations: metadata.annotations ?? {}, taints: spec?.taints ?? [] };
}

export function isTaint(taint: Frozen<Taint>, like: Frozen<Taint>): boolean {
  return taint.key === like.key && taint.effect === like.effect;
}

/** Adds the annotations that name the Node's Cluster and owner, and removes the `uninitialized` taint. */
export function withOwnerAnnotations(
  { labels, annotations, taints }: NodeMetadata,
  cluster: { readonly name: string; readonly namespace?: string | undefined },
  owner: { readonly kind: string; readonly name: string } | undefined,
): NodeMetadata {
  return {
    labels,
    annotations: {
      ...annotations,
      [ANNOTATION.clusterName]: cluster.name,
      [ANNOTATION.clusterNamespace]: cluster.namespace ?? '',
      ...(owner && { [ANNOTATION.ownerKind]: owner.kind, [ANNOTATION.ownerName]: owner.name }),
    },
    taints: taints.filter((taint) => !isTaint(taint, TAINT.uninitialized)),
  };
}

/**
 * Updates a Node's labels, annotations and taints. The whole Node is read only if something must change, so that its
 * heartbeats do not wake the key.
 */
export async function updateNodeMetadata(
  workload: ClusterHandle,
  { name, metadata }: { readonly name: string; readonly metadata: NodeMetadata },
  change: (metadata: NodeMetadata) => NodeMetadata,
): Promise<void> {
  if (isDeepStrictEqual(change(metadata), metadata)) return;
  const node = await workload.get(Node, name);
  if (!node) return;
  const { labels, annotations, taints } = change(nodeMetadataOf(node));
  await workload.update(Node, node, (draft) => {
    Object.assign(draft.metadata, { labels, annotations });
    (draft.spec ??= {}).taints = taints.length > 0 ? [...taints] : undefined;
  });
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
    const { annotations, deletionTimestamp = '' } = object.metadata;
    const firstFailure = Date.parse(annotations?.[OWN_ANNOTATION.nodeDeletionFailing] ?? '') || ctx.now();
    if (ctx.passed(Math.max(Date.parse(deletionTimestamp) + seconds * 1000, firstFailure + MIN_RETRY_TIME)))
      return ctx.event({ type: 'Warning', reason: 'FailedDeleteNode', message: `gave up: ${messageOf(error)}` });
    await annotate(ctx, object, { [OWN_ANNOTATION.nodeDeletionFailing]: timestamp(firstFailure) });
    throw error;
  }
}
