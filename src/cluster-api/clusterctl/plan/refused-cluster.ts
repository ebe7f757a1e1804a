// The server checks a Cluster against the stored class, so it may refuse one that fits the class in the same change.

import { isDeepStrictEqual } from 'node:util';
import { ApiError, type Context, type Draft, type ManifestObject, TerminalError } from 'evenkeel';
import { ClusterClass } from '../../api/cluster-class.ts';
import { Cluster } from '../../api/cluster.ts';
import type { Topology } from '../../api/topology.ts';
import { titleOf } from '../../core/common/metadata.ts';
import { classNameOf, findProposed, type Proposed } from '../../topology/blueprint.ts';
import { withDefaults } from '../../topology/cluster-variables.ts';
import { defaultTopology, type Request, topologyProblems } from '../../topology/webhooks/cluster.ts';

/** What the Cluster's webhook would see if the proposed classes were stored. */
function requestFor(ctx: Context, namespace: string, old: Cluster | undefined, proposed: Proposed): Request {
  const get = async (type: typeof ClusterClass, name: string, options: { namespace: string }) =>
    findProposed(proposed, type, options.namespace, name) ?? ctx.get(type, name, options);
  const list = (type: typeof Cluster, options: object) => ctx.list(type, { namespace, ...options });
  return { old, namespace, warn: () => undefined, get: get as Request['get'], list: list as Request['list'] };
}

/** An apply keeps the variables that it does not name and that were filled in. They are known by their default value. */
async function withStoredDefaults(ctx: Context, topology: Topology, old: Cluster | undefined): Promise<Topology> {
  const stored = old?.spec.topology;
  if (!stored) return topology;
  const { name, namespace } = classNameOf(old, stored);
  const storedClass = await ctx.get(ClusterClass, name, { namespace });
  const { variables: defaults = [] } = storedClass ? withDefaults({ ...stored, variables: [] }, storedClass) : {};
  const kept = (stored.variables ?? []).filter(
    (variable) =>
      defaults.some((each) => isDeepStrictEqual(each, variable)) &&
      !topology.variables?.some((each) => each.name === variable.name),
  );
  return kept.length > 0 ? { ...topology, variables: [...(topology.variables ?? []), ...kept] } : topology;
}

/**
 * Returns a refused Cluster as it would be stored after its proposed class. The webhook's own code checks the topology,
 * and the server all else. It throws the refusal unless the stored class explains that.
 */
export async function underProposedClass(
  ctx: Context,
  object: ManifestObject,
  refusal: unknown,
  proposed: Proposed,
  dryRun: (object: ManifestObject) => Promise<unknown>,
): Promise<Cluster> {
  if (!(refusal instanceof ApiError) || refusal.isStale || Cluster.problems(object).length > 0) throw refusal;
  const given = object as unknown as Cluster;
  const { topology } = given.spec;
  const used = topology && classNameOf(given, topology);
  if (!used || !findProposed(proposed, ClusterClass, used.namespace, used.name)) throw refusal;

  const { name, namespace = '' } = given.metadata;
  const old = await ctx.get(Cluster, name, { namespace });
  // The webhook does not check a topology that stays as it is, nor a new one whose class is missing.
  const unchecked = old ? old.spec.topology : { ...topology, classRef: { name: 'not-stored-yet', namespace } };
  const stored = (await dryRun({ ...object, spec: { ...given.spec, topology: unchecked } })) as Cluster;
  const wanted = { ...stored, spec: { ...stored.spec, topology: await withStoredDefaults(ctx, topology, old) } };
  async function checked(classes: Proposed) {
    const request = requestFor(ctx, namespace, old, classes);
    const cluster = JSON.parse(JSON.stringify(wanted)) as Draft<Cluster>;
    await defaultTopology(cluster, request);
    return { cluster, problems: await topologyProblems(cluster, request) };
  }
  if ((await checked([])).problems.length === 0) throw refusal;
  const { cluster, problems } = await checked(proposed);
  if (problems.length > 0) throw new TerminalError(`${titleOf(cluster)} is refused: ${problems.join('; ')}`);
  return cluster;
}
