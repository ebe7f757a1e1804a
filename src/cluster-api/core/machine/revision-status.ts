import type { Context } from 'evenkeel';
import { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import type { Machine } from '../../api/machine.ts';
import { controllerNamed } from '../common/owners.ts';
import { deploymentRevisionInfo, outdatedBy, setRevisionInfo } from '../common/revisions.ts';

/** How a Machine compares with the template of its MachineDeployment or MachinePool. */
export interface RevisionStatus {
  /** Why it is to be replaced. */
  readonly outdatedBy: readonly string[];
  /** A later revision has begun. */
  readonly superseded: boolean;
  /** What its kubelet should run. */
  readonly version: string | undefined;
}

export async function revisionStatusOf(ctx: Context, machine: Machine): Promise<RevisionStatus | undefined> {
  const poolName = controllerNamed(machine, 'MachinePool');
  if (poolName) {
    const select = ({ spec }: MachinePool): RevisionStatus => ({
      outdatedBy: [],
      superseded: false,
      version: spec.template.spec.version,
    });
    return ctx.get(MachinePool, poolName, { select });
  }
  const setName = controllerNamed(machine, 'MachineSet');
  if (!setName) return undefined;
  const set = await ctx.get(MachineSet, setName, {
    select: (it) => ({ ...setRevisionInfo(it), deployment: controllerNamed(it, 'MachineDeployment') }),
  });
  const deployment =
    set?.deployment && (await ctx.get(MachineDeployment, set.deployment, { select: deploymentRevisionInfo }));
  if (!set || !deployment) return undefined;
  return {
    outdatedBy: outdatedBy(ctx, set, deployment),
    superseded: set.revision < deployment.revision,
    version: machine.spec.version,
  };
}
