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

export interface Planning {
  readonly ctx: Context;
  readonly extensions: Extensions;
  /** Gives one of Cluster API's objects at v1beta2, and any other as it is. */
  readonly atCurrentVersion: <T extends object>(object: T) => T;
}

const isOf =
  (type: { readonly apiVersion: string; readonly kind: string }) => (object: Pick<KubeObject, 'apiVersion' | 'kind'>) =>
    object.kind === type.kind && groupOf(object) === groupOf(type);

/** Each object as `kubectl apply --server-side --force-conflicts` would leave it. */
export async function proposalOf(
  planning: Planning,
  objects: readonly ManifestObject[],
  fieldManager: string,
): Promise<Proposed> {
  const { ctx, extensions, atCurrentVersion } = planning;
  const proposed: Frozen<KubeObject>[] = [];
  const changesClass = objects.some(isOf(ClusterClass));
  for (const object of objects) {
    const stored = await ctx
      .apply(kind(object.apiVersion, object.kind), object, { owner: false, fieldManager, dryRun: true })
      .catch(async (error: unknown) => {
        if (!(error instanceof ApiError) || ![400, 403, 422].includes(error.code)) throw error;
        // The webhook has checked the Cluster against the class as it is now. Its variables are checked again later.
        const { name, namespace } = object.metadata;
        const existing = changesClass && isOf(Cluster)(object) && (await ctx.get(Cluster, name, { namespace }));
        const { topology } = (atCurrentVersion(object) as Partial<Cluster>).spec ?? {};
        if (!existing || !topology) throw new TerminalError(error.message);
        return { ...existing, spec: { ...existing.spec, topology } };
      });
    if (isOf(Cluster)(stored)) proposed.push(atCurrentVersion(stored));
    else if (!isOf(ClusterClass)(stored)) proposed.push(stored);
    else {
      const clusterClass = atCurrentVersion(stored) as ClusterClass;
      const variables = await variablesOf(ctx, extensions, clusterClass);
      const conflicts = conflictsOf(variables);
      if (conflicts) throw new TerminalError(`${titleOf(clusterClass)}: ${conflicts}`);
      const withVariables: ClusterClass = { ...clusterClass, status: { variables } };
      proposed.push(withVariables);
    }
  }
  return proposed;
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
