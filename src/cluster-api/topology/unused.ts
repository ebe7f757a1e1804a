// Deletes the copies of templates, and the objects of pools, that nothing refers to any more.

import type { Context, Frozen, KubeObject } from 'evenkeel';
import type { Cluster } from '../api/cluster.ts';
import { MachineDeployment, MachinePool, MachineSet } from '../api/machine-groups.ts';
import { ANNOTATION, LABEL, OWN_ANNOTATION } from '../api/names.ts';
import type { Reference } from '../api/parts.ts';
import { isDeleting } from '../core/common/metadata.ts';
import { isMissingKindOrPermission } from '../core/contract/external.ts';
import { resolveKind } from '../core/contract/resolve.ts';
import type { Blueprint } from './blueprint.ts';
import type { Changes, Removal } from './changes.ts';
import { type Current, ownedLabels, readControlPlane } from './current.ts';
import { referenceFor } from './objects.ts';

/** Upstream holds a MachineDeployment or MachineSet by these until it has deleted their templates. */
const UPSTREAM_FINALIZER = /^machine(?:deployment|set)\.topology\.cluster\.x-k8s\.io$/;

const kindId = ({ kind, apiGroup }: Omit<Reference, 'name'>): string => `${kind}.${apiGroup}`;
const idOf = (ref: Reference): string => `${kindId(ref)}/${ref.name}`;

/**
 * The kinds to look through, for the Cluster's annotation. One stays there when the class stops using it, since an old
 * MachineSet may keep its copy for long.
 */
export function templateKindsOf(
  { cluster, controlPlaneMachine, workers }: Blueprint,
  current: Current,
): string | undefined {
  const wanted = workers.flatMap(({ kind, bootstrap, infrastructure }) =>
    [bootstrap, infrastructure].map((each) =>
      kind === 'MachinePool' ? { ...each, kind: each.kind.replace(/Template$/, '') } : each,
    ),
  );
  const refs = [
    ...[...wanted, controlPlaneMachine].map((each) => each && referenceFor(each, '')),
    ...current.workers.flatMap(({ bootstrap, infrastructure }) => [bootstrap, infrastructure]),
  ];
  const known = cluster.metadata.annotations?.[OWN_ANNOTATION.templateKinds]?.split(',') ?? [];
  return [...new Set([...known, ...refs.flatMap((ref) => (ref ? kindId(ref) : []))])].toSorted().join(',') || undefined;
}

/** A Machine's own objects can be of the same kinds and have the same labels, but they have other owners. */
function isDeletable({ metadata }: Frozen<KubeObject>, cluster: Cluster): boolean {
  const isOurs = metadata.ownerReferences?.every(({ uid }) => uid === cluster.metadata.uid) === true;
  return isOurs && !!metadata.annotations?.[ANNOTATION.clonedFromName] && !metadata.deletionTimestamp;
}

/** What is in use now, and is deleted once these changes have been rolled out. */
export async function unusedAfter(
  ctx: Context,
  cluster: Cluster,
  { controlPlane, workers }: Current,
  { controlPlaneRef, writes, removals }: Changes,
): Promise<Reference[]> {
  const written = writes.map(({ desired }) => referenceFor(desired, desired.metadata.name));
  const holders = [
    { ...controlPlaneRef, refs: [controlPlane?.machineTemplate] },
    ...workers.map((worker) => ({ ...worker, refs: [worker.bootstrap, worker.infrastructure] })),
  ];
  const isChanged = (holder: Removal) =>
    [...written, ...removals].some(({ kind, name }) => kind === holder.kind && name === holder.name);
  const refsOf = (some: typeof holders) => some.flatMap(({ refs }) => refs.flatMap((ref) => ref ?? []));
  const used = new Set([...written, ...refsOf(holders.filter((holder) => !isChanged(holder)))].map(idOf));
  const { namespace } = cluster.metadata;
  const unused: Reference[] = [];
  for (const holder of holders) {
    // A pool owns its objects, and takes them along.
    const select = (object: Frozen<KubeObject>) => holder.kind === 'MachinePool' || isDeletable(object, cluster);
    for (const ref of refsOf([holder]).filter((each) => !used.has(idOf(each))))
      if (await ctx.get((await resolveKind(ctx, ref)).kind, ref.name, { namespace, select })) unused.push(ref);
  }
  return unused;
}

/** It comes after the run's other writes, whether they have failed or not. */
export async function deleteUnused(ctx: Context, cluster: Cluster): Promise<void> {
  const plane = await readControlPlane(ctx, cluster);
  // One that is being restored may still need its copy.
  if (!plane?.view) return;
  const select = (object: Frozen<KubeObject>) => (isDeletable(object, cluster) ? [object.metadata.name] : []);
  const refsOf = ({ spec: { template } }: MachineSet | MachineDeployment | MachinePool) => [
    template.spec.infrastructureRef,
    template.spec.bootstrap.configRef,
  ];
  const holders = { labels: { [LABEL.clusterName]: cluster.metadata.name }, select: refsOf };
  const refs = [
    [plane.view.machineTemplate, cluster.spec?.infrastructureRef, cluster.spec?.controlPlaneRef],
    ...(await ctx.list(MachineDeployment, holders)),
    ...(await ctx.list(MachineSet, holders)),
    ...(await ctx.list(MachinePool, holders)),
  ];
  const used = new Set(refs.flat().flatMap((ref) => (ref ? idOf(ref) : [])));

  for (const id of cluster.metadata.annotations?.[OWN_ANNOTATION.templateKinds]?.split(',') ?? []) {
    const [kind = '', ...group] = id.split('.');
    const ref = { kind, apiGroup: group.join('.') };
    const served = await resolveKind(ctx, ref).catch((error: unknown) => {
      // Its provider has been removed, and its objects with it.
      if (!isMissingKindOrPermission(error)) throw error;
    });
    if (!served) continue;
    const names = (await ctx.list(served.kind, { labels: ownedLabels(cluster), select })).flat();
    for (const name of names.filter((each) => !used.has(idOf({ ...ref, name: each })))) {
      await ctx.confirm({ kinds: [MachineDeployment, MachineSet, MachinePool, plane.kind], self: false });
      await ctx.delete(served.kind, name);
      ctx.event({ reason: 'TopologyDelete', message: `Deleted ${kind} ${name}` });
    }
  }
}

/** Takes upstream's finalizers off the objects that are being deleted. `deleteUnused` does their work. */
export async function releaseUpstreamFinalizers(ctx: Context, cluster: Cluster): Promise<void> {
  const select = (object: Frozen<KubeObject>) =>
    isDeleting(object) && object.metadata.finalizers?.some((name) => UPSTREAM_FINALIZER.test(name)) ? [object] : [];
  for (const kind of [MachineDeployment, MachineSet])
    for (const object of (
      await ctx.list<KubeObject, Frozen<KubeObject>[]>(kind, { labels: ownedLabels(cluster), select })
    ).flat())
      await ctx.update<KubeObject>(object, object, ({ metadata }) => {
        metadata.finalizers = metadata.finalizers?.filter((name) => !UPSTREAM_FINALIZER.test(name));
      });
}
