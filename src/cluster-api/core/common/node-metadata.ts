import { isDeepStrictEqual } from 'node:util';
import type { ClusterHandle, Frozen } from 'evenkeel';
import { Node, type Taint } from 'evenkeel/kinds';
import { ANNOTATION, TAINT } from '../../api/names.ts';

/** The labels, annotations and taints of a Node. */
export interface NodeMetadata {
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  readonly taints: readonly Frozen<Taint>[];
}

export function nodeMetadataOf({ metadata, spec }: Frozen<Node>): NodeMetadata {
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
  { name, marks }: { readonly name: string; readonly marks: NodeMetadata },
  change: (marks: NodeMetadata) => NodeMetadata,
): Promise<void> {
  if (isDeepStrictEqual(change(marks), marks)) return;
  const node = await workload.get(Node, name);
  if (!node) return;
  const { labels, annotations, taints } = change(nodeMetadataOf(node));
  await workload.update(Node, node, (draft) => {
    Object.assign(draft.metadata, { labels, annotations });
    (draft.spec ??= {}).taints = taints.length > 0 ? [...taints] : undefined;
  });
}
