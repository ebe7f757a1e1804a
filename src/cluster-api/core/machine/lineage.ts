import type { Context } from 'evenkeel';
import { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import type { Machine } from '../../api/machine.ts';
import { controllerNamed } from '../common/owners.ts';
import { deploymentStanding, outdatedBy, setStanding } from '../common/revisions.ts';

/** How a Machine stands to the MachineDeployment or MachinePool that it belongs to. */
export interface Lineage {
  /** Why it is to be replaced. */
  readonly outdatedBy: readonly string[];
  /** A later revision has begun. */
  readonly superseded: boolean;
  /** What its kubelet should run. */
  readonly version: string | undefined;
}

export async function lineageOf(ctx: Context, machine: Machine): Promise<Lineage | undefined> {
  const poolName = controllerNamed(machine, 'MachinePool');
  if (poolName) {
    const select = ({ spec }: MachinePool): Lineage => ({
      outdatedBy: [],
      superseded: false,
      version: spec.template.spec.version,
    });
    return ctx.get(MachinePool, poolName, { select });
  }
  const setName = controllerNamed(machine, 'MachineSet');
  if (!setName) return undefined;
  const set = await ctx.get(MachineSet, setName, {
    select: (it) => ({ ...setStanding(it), deployment: controllerNamed(it, 'MachineDeployment') }),
  });
  const deployment =
    set?.deployment && (await ctx.get(MachineDeployment, set.deployment, { select: deploymentStanding }));
  if (!set || !deployment) return undefined;
  return {
    outdatedBy: outdatedBy(ctx, set, deployment),
    superseded: set.revision < deployment.revision,
    version: machine.spec.version,
  };
}
