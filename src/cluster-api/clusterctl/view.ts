import { kind, type Condition, type Context, type Frozen, type KubeObject } from 'evenkeel';
import { Cluster } from '../api/cluster.ts';
import { MachineDeployment } from '../api/machine-groups.ts';
import { Machine } from '../api/machine.ts';
import { LABEL } from '../api/names.ts';

interface Contract {
  spec?: { replicas?: number; version?: string };
  status?: { conditions?: Condition[]; availableReplicas?: number; standIn?: boolean };
}

/** An object of any provider, as far as it is shown. */
export type Provided = Frozen<KubeObject & Contract>;

/** A Cluster, with all that belongs to it. */
export interface View {
  readonly cluster: Cluster;
  readonly infrastructure: Provided | undefined;
  readonly controlPlane: Provided | undefined;
  readonly deployments: readonly MachineDeployment[];
  readonly machines: readonly { readonly machine: Machine; readonly host: Provided | undefined }[];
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
  const machines = (await ctx.list(Machine, own)).toSorted((a, b) =>
    (a.metadata.creationTimestamp ?? '').localeCompare(b.metadata.creationTimestamp ?? ''),
  );
  return {
    cluster,
    infrastructure: await find(cluster.spec.infrastructureRef),
    controlPlane: await find(cluster.spec.controlPlaneRef),
    deployments: await ctx.list(MachineDeployment, own),
    machines: await Promise.all(
      machines.map(async (machine) => ({ machine, host: await find(machine.spec.infrastructureRef) })),
    ),
  };
}
