import { type ClusterHandle, defineIndex, type Frozen } from 'evenkeel';
import { Node } from 'evenkeel/kinds';
import type { MachinePool } from '../../api/machine-groups.ts';
import { ANNOTATION } from '../../api/names.ts';
import { byProviderID, nodeMetadataOf, statesOf } from '../common/nodes.ts';

/** Indexes Nodes by the pool annotations that we put on them, so a pool finds its Nodes even if its status is lost. */
const byPool = defineIndex(Node, ({ metadata: { annotations = {} } }) => {
  const keys = [ANNOTATION.clusterNamespace, ANNOTATION.clusterName, ANNOTATION.ownerName];
  return annotations[ANNOTATION.ownerKind] === 'MachinePool' ? [keys.map((key) => annotations[key]).join('/')] : [];
});

function poolNode(node: Frozen<Node>) {
  const { Ready } = statesOf(node);
  return {
    name: node.metadata.name,
    uid: node.metadata.uid,
    providerID: node.spec?.providerID,
    readySince: Ready?.status === 'True' ? (Ready.since ?? 0) : undefined,
    version: node.status?.nodeInfo?.kubeletVersion,
    metadata: nodeMetadataOf(node),
  };
}
export type PoolNode = ReturnType<typeof poolNode>;

/** The Nodes that have these provider IDs. */
export async function nodesWith(workload: ClusterHandle, providerIDs: readonly string[]): Promise<PoolNode[]> {
  const lists = [...new Set(providerIDs)].map((value) =>
    workload.list(Node, { index: byProviderID, value, select: poolNode }),
  );
  return (await Promise.all(lists)).flat();
}

/** Deletes the pool's Nodes, except those with these provider IDs. */
export async function deleteRetiredNodes(
  workload: ClusterHandle,
  { metadata, spec }: MachinePool,
  kept: readonly (string | undefined)[],
): Promise<void> {
  const value = `${metadata.namespace}/${spec.clusterName}/${metadata.name}`;
  const nodes = await workload.list(Node, { index: byPool, value, select: poolNode });
  const retired = nodes.filter(({ providerID }) => !providerID || !kept.includes(providerID));
  await Promise.all(retired.map(({ name }) => workload.delete(Node, name)));
}
