// Reads a Cluster's class, and the templates that its topology uses.

import { type Context, type Frozen, kind, type Kind, type KubeObject, TerminalError } from 'evenkeel';
import { ClusterClass, type DeploymentClass, type PoolClass } from '../api/cluster-class.ts';
import type { Cluster } from '../api/cluster.ts';
import type { TemplateReference } from '../api/parts.ts';
import type { DeploymentEntry, PoolEntry, Topology } from '../api/topology.ts';
import { conditionOf } from '../core/common/conditions.ts';
import { groupOf } from '../core/common/metadata.ts';
import { type Contract, resolveKind } from '../core/contract/resolve.ts';
import { NOT_PASSED_ON, type Template, without } from './objects.ts';

/** Objects that stand in for the stored ones of the same name. `evenkeel cluster plan` has some. */
export type Proposed = readonly Frozen<KubeObject>[];

/** An entry of `spec.topology.workers`, with its class and that class's templates. */
export type Worker = { readonly bootstrap: Template; readonly infrastructure: Template } & (
  | { readonly kind: 'MachineDeployment'; readonly entry: DeploymentEntry; readonly class: DeploymentClass }
  | { readonly kind: 'MachinePool'; readonly entry: PoolEntry; readonly class: PoolClass }
);

export interface Blueprint {
  readonly cluster: Cluster;
  readonly topology: Topology;
  readonly class: ClusterClass;
  readonly infrastructure: Template;
  readonly controlPlane: Template;
  /** That of the control plane, at the version of its template. */
  readonly contract: Contract;
  readonly controlPlaneMachine: Template | undefined;
  readonly workers: readonly Worker[];
}

export function classNameOf({ metadata }: Cluster, { classRef }: Topology): { namespace: string; name: string } {
  return { namespace: classRef.namespace ?? metadata.namespace ?? '', name: classRef.name };
}

export function findProposed<T>(
  proposed: Proposed,
  type: Kind<T>,
  namespace: string,
  name: string,
): Frozen<T> | undefined {
  return proposed.find(
    (each) =>
      each.kind === type.kind &&
      groupOf(each) === groupOf(type) &&
      each.metadata.namespace === namespace &&
      each.metadata.name === name,
  ) as Frozen<T> | undefined;
}

/** Returns the class once its status lists its variables. It parks the key until then. */
export async function needClass(
  ctx: Context,
  cluster: Cluster,
  topology: Topology,
  proposed: Proposed,
): Promise<ClusterClass> {
  const { namespace, name } = classNameOf(cluster, topology);
  const given = findProposed(proposed, ClusterClass, namespace, name);
  if (given) return given;
  const found = await ctx.need(ClusterClass, name, { namespace });
  const ready = conditionOf(found, 'VariablesReady');
  if (found.status?.observedGeneration !== found.metadata.generation || !ready)
    return ctx.wait(`ClusterClass ${name} to be reconciled`, { retry: false, reason: CLASS_IS_BEHIND });
  if (ready.status !== 'True')
    return ctx.wait(`the variables of ClusterClass ${name}: ${ready.message}`, { retry: false });
  return found;
}

/** The reason of a wait that follows every edit of a class, and is over in a moment. */
export const CLASS_IS_BEHIND = 'ClusterClassNotReconciled';

/** Every template that a class names. */
export function templateReferencesOf({ spec }: Pick<ClusterClass, 'spec'>): TemplateReference[] {
  const workers = [...(spec.workers?.machineDeployments ?? []), ...(spec.workers?.machinePools ?? [])];
  const holders = [
    spec.infrastructure,
    spec.controlPlane,
    spec.controlPlane.machineInfrastructure,
    ...workers.flatMap((each) => [each.bootstrap, each.infrastructure]),
  ];
  return holders.flatMap((holder) => holder?.templateRef ?? []);
}

function asTemplate({ apiVersion, kind, metadata, spec }: Frozen<KubeObject & Pick<Template, 'spec'>>): Template {
  const { name, namespace, labels, annotations } = metadata;
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, labels, annotations: without(annotations, NOT_PASSED_ON) },
    spec,
  };
}

/** A template is a tracked read, so an edit reaches the Cluster at once. */
export async function readBlueprint(
  ctx: Context,
  cluster: Cluster,
  topology: Topology,
  clusterClass: ClusterClass,
  proposed: Proposed,
): Promise<Blueprint> {
  const {
    metadata: { namespace = '', name: className },
    spec,
  } = clusterClass;
  const read = async ({ templateRef: ref }: { readonly templateRef: TemplateReference }): Promise<Template> => {
    const type = kind<Pick<Template, 'spec'>>(ref.apiVersion, ref.kind);
    const given = findProposed(proposed, type, namespace, ref.name);
    return given ? asTemplate(given) : ctx.need(type, ref.name, { namespace, select: asTemplate });
  };
  const withClass = async <Entry extends DeploymentEntry | PoolEntry, Class extends DeploymentClass | PoolClass>(
    entry: Entry,
    classes: readonly Class[] = [],
  ) => {
    const found = classes.find((each) => each.class === entry.class);
    if (!found)
      throw new TerminalError(
        `ClusterClass ${className} has no worker class ${entry.class}, which ${entry.name} names`,
      );
    return {
      entry,
      class: found,
      bootstrap: await read(found.bootstrap),
      infrastructure: await read(found.infrastructure),
    };
  };

  const workers: Worker[] = [];
  for (const entry of topology.workers?.machineDeployments ?? [])
    workers.push({ kind: 'MachineDeployment', ...(await withClass(entry, spec.workers?.machineDeployments)) });
  for (const entry of topology.workers?.machinePools ?? [])
    workers.push({ kind: 'MachinePool', ...(await withClass(entry, spec.workers?.machinePools)) });
  const controlPlane = await read(spec.controlPlane);
  const made = { apiGroup: groupOf(controlPlane), kind: controlPlane.kind.replace(/Template$/, '') };
  const { contract } = await resolveKind(ctx, made, controlPlane.apiVersion.split('/')[1]);
  return {
    cluster,
    topology,
    class: clusterClass,
    infrastructure: await read(spec.infrastructure),
    controlPlane,
    contract,
    controlPlaneMachine:
      spec.controlPlane.machineInfrastructure && (await read(spec.controlPlane.machineInfrastructure)),
    workers,
  };
}
