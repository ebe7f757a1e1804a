// Finds out how the server would store the objects of `evenkeel cluster plan`, and which Clusters they bear on.

import {
  ApiError,
  type Context,
  type Frozen,
  kind,
  type KubeObject,
  type ManifestObject,
  TerminalError,
} from 'evenkeel';
import { ClusterClass } from '../../api/cluster-class.ts';
import { Cluster } from '../../api/cluster.ts';
import { groupOf, titleOf } from '../../core/common/metadata.ts';
import { classNameOf, findProposed, type Proposed, templateReferencesOf } from '../../topology/blueprint.ts';
import { conflictsOf, variablesOf } from '../../topology/class/variables.ts';
import type { Extensions } from '../../topology/extensions/extensions.ts';
import { underProposedClass } from './refused-cluster.ts';

export interface Planning {
  readonly ctx: Context;
  readonly extensions: Extensions;
  /** Gives one of Cluster API's objects at v1beta2, and any other as it is. */
  readonly atCurrentVersion: <T extends object>(object: T) => T;
}

const isOf =
  (type: { readonly apiVersion: string; readonly kind: string }) => (object: Pick<KubeObject, 'apiVersion' | 'kind'>) =>
    object.kind === type.kind && groupOf(object) === groupOf(type);

/** Whether the server would refuse the same object again. To an apply that does not fit the schema, it answers 500. */
export function isRefusal(error: unknown): error is ApiError {
  if (!(error instanceof ApiError) || error.isStale) return false;
  return [400, 403, 422].includes(error.code) || error.serverMessage.includes('typed patch object');
}

/** Each object as `kubectl apply --server-side --force-conflicts` would leave it. */
export async function proposalOf(
  { ctx, extensions, atCurrentVersion }: Planning,
  objects: readonly ManifestObject[],
  fieldManager: string,
): Promise<Proposed> {
  const dryRun = (object: ManifestObject) =>
    ctx.apply(kind(object.apiVersion, object.kind), object, { owner: false, fieldManager, dryRun: true });
  const proposed: Frozen<KubeObject>[] = [];
  try {
    for (const object of objects.filter((each) => !isOf(Cluster)(each))) {
      const stored = await dryRun(object);
      const isClass = isOf(ClusterClass)(stored);
      proposed.push(isClass ? await withStatus(ctx, extensions, atCurrentVersion(stored) as ClusterClass) : stored);
    }
    for (const object of objects.filter(isOf(Cluster)))
      proposed.push(
        await dryRun(object).then(atCurrentVersion, (refusal: unknown) =>
          underProposedClass(ctx, atCurrentVersion(object), refusal, proposed, dryRun),
        ),
      );
  } catch (error) {
    throw isRefusal(error) ? new TerminalError(error.message) : error;
  }
  return proposed;
}

/** The class as its controller would leave it. */
async function withStatus(ctx: Context, extensions: Extensions, clusterClass: ClusterClass): Promise<ClusterClass> {
  const variables = await variablesOf(ctx, extensions, clusterClass);
  const conflicts = conflictsOf(variables);
  if (conflicts) throw new TerminalError(`${titleOf(clusterClass)}: ${conflicts}`);
  const lastTransitionTime = new Date(ctx.now()).toISOString();
  const ready = {
    type: 'VariablesReady',
    status: 'True',
    reason: 'VariablesReady',
    message: '',
    lastTransitionTime,
  } as const;
  const observedGeneration = clusterClass.metadata.generation;
  return { ...clusterClass, status: { variables, observedGeneration, conditions: [ready] } };
}

/** The Clusters that are proposed, or whose class or one of its templates is, as they would be. */
export async function affectedClusters(ctx: Context, proposed: Proposed): Promise<Cluster[]> {
  const given = proposed.filter(isOf(Cluster)) as Cluster[];
  const affected = given.filter(({ spec }) => spec.topology);
  const stored = await ctx.list(Cluster, { allNamespaces: true });
  for (const cluster of given.length === proposed.length ? [] : stored) {
    const {
      metadata,
      spec: { topology },
    } = cluster;
    if (!topology || findProposed(proposed, Cluster, metadata.namespace ?? '', metadata.name)) continue;
    const { namespace, name } = classNameOf(cluster, topology);
    const clusterClass = await ctx.get(ClusterClass, name, { namespace });
    const templates = clusterClass ? templateReferencesOf(clusterClass) : [];
    const isProposed = (ref: { apiVersion: string; kind: string; name: string }) =>
      findProposed(proposed, kind(ref.apiVersion, ref.kind), namespace, ref.name);
    if ([{ ...ClusterClass, name }, ...templates].some(isProposed)) affected.push(cluster);
  }
  return affected;
}
