import { isDeepStrictEqual } from 'node:util';
import type { ClusterHandle, Frozen } from 'evenkeel';
import { Node, type Taint } from 'evenkeel/kinds';
import { ANNOTATION, TAINT } from '../../api/names.ts';

/** What core writes on a Node. */
export interface Marks {
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  readonly taints: readonly Frozen<Taint>[];
}

export function marksOf({ metadata, spec }: Frozen<Node>): Marks {
  return { labels: metadata.labels ?? {}, annotations: metadata.annotations ?? {}, taints: spec?.taints ?? [] };
}

export function isTaint(taint: Frozen<Taint>, like: Frozen<Taint>): boolean {
  return taint.key === like.key && taint.effect === like.effect;
}

/** Points a Node back at its Cluster and its group, and lets Pods onto it. */
export function claimed(
  { labels, annotations, taints }: Marks,
  cluster: { readonly name: string; readonly namespace?: string | undefined },
  owner: { readonly kind: string; readonly name: string } | undefined,
): Marks {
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

/** Changes a Node's marks. It is read whole only when it has to be written, so its heartbeats wake nobody. */
export async function mark(
  workload: ClusterHandle,
  { name, marks }: { readonly name: string; readonly marks: Marks },
  change: (marks: Marks) => Marks,
): Promise<void> {
  if (isDeepStrictEqual(change(marks), marks)) return;
  const node = await workload.get(Node, name);
  if (!node) return;
  const { labels, annotations, taints } = change(marksOf(node));
  await workload.update(Node, node, (draft) => {
    Object.assign(draft.metadata, { labels, annotations });
    (draft.spec ??= {}).taints = taints.length > 0 ? [...taints] : undefined;
  });
}
