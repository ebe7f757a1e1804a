// What a change to a class, a template or a Cluster would do. It makes only dry runs.

import { isDeepStrictEqual } from 'node:util';
import { type ManifestObject, TerminalError, Waiting } from 'evenkeel';
import type { Cluster } from '../../api/cluster.ts';
import { OWN_ANNOTATION } from '../../api/names.ts';
import type { Topology } from '../../api/topology.ts';
import { isDeleting } from '../../core/common/metadata.ts';
import { CLASS_IS_BEHIND, needClass, type Proposed, readBlueprint } from '../../topology/blueprint.ts';
import { changesOf } from '../../topology/changes.ts';
import { variableProblems, withDefaults } from '../../topology/cluster-variables.ts';
import { readCurrent } from '../../topology/current.ts';
import { CALLING } from '../../topology/extensions/calls.ts';
import { type Existing, isFields, without } from '../../topology/objects.ts';
import { unusedAfter } from '../../topology/unused.ts';
import type { UpgradePlan } from '../../topology/upgrade/plan.ts';
import { finalVersions } from '../../topology/upgrade/versions.ts';
import { fatesOf, isOnHold, type MachineFate } from './machines.ts';
import { affectedClusters, isRefusal, type Planning, proposalOf } from './proposal.ts';

export interface ObjectChange {
  readonly action: 'create' | 'update' | 'delete';
  readonly kind: string;
  readonly name: string;
  /** The paths that an update changes. No value is given, since templates hold credentials. */
  readonly fields: readonly string[];
}

export interface ClusterPlan {
  readonly namespace: string;
  readonly name: string;
  readonly objects: readonly ObjectChange[];
  readonly machines: readonly MachineFate[];
  readonly upgrade: UpgradePlan;
  /** The entries to which nothing is written, since they wait for a version. */
  readonly waiting: readonly string[];
  /** Why the controller would not act on it. Nothing of it would change then. */
  readonly skipped?: 'paused' | 'deleting';
  /** Why its topology would fail. Nothing of it would change then. */
  readonly problem?: unknown;
}

function changedPaths(before: unknown, after: unknown, path: string): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  const [was, is] = [before ?? {}, after ?? {}];
  if (!isFields(was) || !isFields(is)) return [path];
  return Object.keys({ ...was, ...is }).flatMap((key) =>
    changedPaths(was[key], is[key], path ? `${path}.${key}` : key),
  );
}

function contentOf({ spec, metadata: { labels, annotations } }: Existing): object {
  return { metadata: { labels, annotations: without(annotations, [OWN_ANNOTATION.templateHash]) }, spec };
}

async function planCluster(planning: Planning, cluster: Cluster, stored: Topology, proposed: Proposed) {
  const { ctx, extensions } = planning;
  const clusterClass = await needClass(ctx, cluster, stored, proposed);
  const topology = withDefaults(stored, clusterClass);
  const problems = await variableProblems(topology, clusterClass);
  if (problems.length > 0) throw new TerminalError(problems.join('; '));
  const blueprint = await readBlueprint(ctx, cluster, topology, clusterClass, proposed);
  const current = await readCurrent(ctx, cluster);
  const versions = await finalVersions(ctx, extensions, blueprint, current);
  const changes = await changesOf(ctx, extensions, blueprint, current, versions);
  const written = changes.writes.flatMap(
    ({
      desired: {
        kind,
        metadata: { name },
      },
      existing,
      result,
    }): ObjectChange[] => {
      const fields = existing ? changedPaths(contentOf(existing), contentOf(result), '') : [];
      return existing && fields.length === 0 ? [] : [{ action: existing ? 'update' : 'create', kind, name, fields }];
    },
  );
  const deleted = [...changes.removals, ...(await unusedAfter(ctx, cluster, current, changes))];
  return {
    objects: [...written, ...deleted.map(({ kind, name }) => ({ action: 'delete', kind, name, fields: [] }) as const)],
    machines: await fatesOf(planning, cluster, changes),
    upgrade: versions.plan,
    waiting: blueprint.workers.filter((worker) => versions.ofWorker(worker).isWaiting).map(({ entry }) => entry.name),
  };
}

/** One plan for each Cluster that the objects bear on. */
export async function planChange(
  planning: Planning,
  objects: readonly ManifestObject[],
  fieldManager: string,
): Promise<ClusterPlan[]> {
  const proposed = await proposalOf(planning, objects, fieldManager);
  const plans: ClusterPlan[] = [];
  for (const cluster of await affectedClusters(planning.ctx, proposed)) {
    const skipped = isDeleting(cluster) ? 'deleting' : isOnHold(cluster) && 'paused';
    plans.push(
      ...(skipped ? [{ ...noChange(cluster), skipped } as const] : await plansOf(planning, [cluster], proposed)),
    );
  }
  return plans;
}

function noChange({ metadata: { namespace = '', name } }: Cluster): ClusterPlan {
  return { namespace, name, objects: [], machines: [], upgrade: { controlPlane: [], workers: [] }, waiting: [] };
}

/** One plan for each of these Clusters that has a topology. For one that is paused, it says what follows the pause. */
export async function plansOf(
  planning: Planning,
  clusters: readonly Cluster[],
  proposed: Proposed,
): Promise<ClusterPlan[]> {
  const plans: ClusterPlan[] = [];
  for (const cluster of clusters) {
    const { topology } = cluster.spec;
    if (!topology) continue;
    const outcome = await planCluster(planning, cluster, topology, proposed).catch((problem: unknown) => {
      if (!isLasting(problem)) throw problem;
      return { problem };
    });
    plans.push({ ...noChange(cluster), ...outcome });
  }
  return plans;
}

/** Whether the controller would meet this too, and stop there. */
function isLasting(error: unknown): boolean {
  if (error instanceof Waiting)
    return (
      ['object', 'kind', 'reconciler'].includes(error.on) && ![CALLING, CLASS_IS_BEHIND].includes(error.reason ?? '')
    );
  return error instanceof TerminalError || isRefusal(error);
}
