import { kind, type Condition, type Context, type Frozen, type KubeObject } from 'evenkeel';
import { Cluster } from '../api/cluster.ts';
import { MachineDeployment, MachinePool } from '../api/machine-groups.ts';
import { Machine } from '../api/machine.ts';
import { LABEL, labelValueOf } from '../api/names.ts';

interface Contract {
  spec?: { replicas?: number; version?: string; machineTemplate?: object };
  status?: {
    conditions?: Condition[];
    initialization?: { provisioned?: boolean };
    /** The older contract's form of that. */
    ready?: boolean;
    standIn?: boolean;
  };
}

/** An object of any provider, as far as it is shown. */
export type Provided = Frozen<KubeObject & Contract>;

/** A Cluster, with all that belongs to it. */
export interface View {
  readonly cluster: Cluster;
  readonly infrastructure: Provided | undefined;
  readonly controlPlane: Provided | undefined;
  readonly deployments: readonly MachineDeployment[];
  readonly pools: readonly MachinePool[];
  readonly machines: readonly { readonly machine: Machine; readonly host: Provided | undefined }[];
}

/** Whether the control plane is up, and every host that is asked for has joined. The Nodes need not be ready. */
export function hasAllNodes({ cluster, controlPlane, deployments, pools, machines }: View): boolean {
  const joined = (label: string, value?: string) =>
    machines.filter(({ machine: { metadata, status } }) => {
      const given = metadata.labels?.[label];
      return status?.nodeRef && given !== undefined && given === (value ?? given);
    }).length;
  // A hosted control plane has no Machines.
  const members = controlPlane?.spec?.machineTemplate ? (controlPlane.spec.replicas ?? 1) : 0;
  return (
    cluster.status?.initialization?.controlPlaneInitialized === true &&
    joined(LABEL.controlPlane) >= members &&
    deployments.every(
      ({ metadata, spec }) => joined(LABEL.deploymentName, labelValueOf(metadata.name)) >= (spec.replicas ?? 1),
    ) &&
    pools.every(({ spec, status }) => (status?.nodeRefs?.length ?? 0) >= (spec.replicas ?? 1))
  );
}

/** Reads a Cluster and its objects. Returns undefined if there is no such Cluster. */
export async function viewOf(ctx: Context, namespace: string, name: string): Promise<View | undefined> {
  const cluster = await ctx.get(Cluster, name, { namespace });
  if (!cluster) return undefined;
  const kinds = await ctx.kinds();
  const find = async (ref: Cluster['spec']['controlPlaneRef']): Promise<Provided | undefined> => {
    const served = kinds.find((each) => each.kind === ref?.kind && each.group === ref.apiGroup);
    return ref && served && ctx.get(kind<Contract>(served.apiVersion, served.kind), ref.name, { namespace });
  };
  const own = { namespace, labels: { [LABEL.clusterName]: name } };
  // Without webhooks, a new group has no label until its controller has run.
  const groups = { namespace, fields: { 'spec.clusterName': name } };
  const machines = (await ctx.list(Machine, own)).toSorted((a, b) =>
    (a.metadata.creationTimestamp ?? '').localeCompare(b.metadata.creationTimestamp ?? ''),
  );
  return {
    cluster,
    infrastructure: await find(cluster.spec.infrastructureRef),
    controlPlane: await find(cluster.spec.controlPlaneRef),
    deployments: await ctx.list(MachineDeployment, groups),
    pools: kinds.some((each) => each.kind === 'MachinePool') ? await ctx.list(MachinePool, groups) : [],
    machines: await Promise.all(
      machines.map(async (machine) => ({ machine, host: await find(machine.spec.infrastructureRef) })),
    ),
  };
}
