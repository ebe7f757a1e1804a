import type { Context } from 'evenkeel';
import { type MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { LABEL } from '../../api/names.ts';
import { conditionOf } from '../common/conditions.ts';
import { controllerOf, createdAt, isControlledBy, isDeleting } from '../common/metadata.ts';
import { deploymentRevisionInfo, outdatedBy, revisionOf, setRevisionInfo } from '../common/revisions.ts';
import type { SetState } from './strategies.ts';

/** A set with the counts of its Machines. They are counted here, because a set's own status lags behind them. */
interface SetWithCounts extends SetState {
  readonly set: MachineSet;
}

export interface SetsState {
  readonly current: SetWithCounts | undefined;
  /** The oldest first, with those that are being deleted. */
  readonly old: readonly SetWithCounts[];
  readonly all: readonly MachineSet[];
  /** Some set has yet to act on its last size, or the state of some Machine is not known. */
  readonly areCountsUncertain: boolean;
}

/** Leaves out the status and the resourceVersion, which change with every Machine and decide nothing in a rollout. */
function rolloutView(set: MachineSet): { set: MachineSet; hasCaughtUp: boolean } {
  const { status: _, ...rest } = set;
  // Whether the set's controller has acted on its current generation. Every run sets `Paused`, even a run that fails.
  const hasCaughtUp = conditionOf(set, 'Paused')?.observedGeneration === set.metadata.generation;
  return { set: { ...rest, metadata: { ...set.metadata, resourceVersion: '' } }, hasCaughtUp };
}

/** Lists the Machines of these sets, as `select` projects them. */
export async function machinesOfSets<R>(
  ctx: Context,
  { spec }: MachineDeployment,
  sets: readonly MachineSet[],
  select: (machine: Machine) => R,
): Promise<R[]> {
  const machines = await ctx.list(Machine, {
    labels: { [LABEL.clusterName]: spec.clusterName },
    select: (machine) => (sets.some((set) => isControlledBy(machine, set)) ? [select(machine)] : []),
  });
  return machines.flat() as R[];
}

/** Reads only what the sizes of the sets depend on, so that `ctx.confirm` passes while other fields keep changing. */
export async function readSets(ctx: Context, deployment: MachineDeployment): Promise<SetsState> {
  const labels = { [LABEL.clusterName]: deployment.spec.clusterName };
  const owned = await ctx.list(MachineSet, { owned: true, labels, select: rolloutView });
  const controlled = owned.filter(({ set }) => isControlledBy(set, deployment));
  const sets = controlled
    .map(({ set }) => set)
    .sort((a, b) => createdAt(a) - createdAt(b) || revisionOf(a) - revisionOf(b));
  const machines = await machinesOfSets(ctx, deployment, sets, (machine) => {
    const health = conditionOf(machine, 'NodeHealthy');
    return {
      set: controllerOf(machine)?.uid,
      isAvailable: !isDeleting(machine) && conditionOf(machine, 'Available')?.status === 'True',
      isUnseen: !isDeleting(machine) && (health === undefined || health.reason === 'ConnectionDown'),
    };
  });

  const counted = sets.map((set) => {
    const members = machines.filter((machine) => machine.set === set.metadata.uid);
    const available = isDeleting(set) ? 0 : members.filter(({ isAvailable }) => isAvailable).length;
    const replicas = isDeleting(set) ? 0 : (set.spec.replicas ?? members.length);
    return { set, replicas, machines: members.length, available };
  });
  const revisionInfo = deploymentRevisionInfo(deployment);
  const [current] = counted
    .filter(({ set }) => !isDeleting(set) && outdatedBy(ctx, setRevisionInfo(set), revisionInfo).length === 0)
    .sort((a, b) => b.replicas - a.replicas);
  const old = counted.filter((each) => each !== current);
  const areCountsUncertain =
    controlled.some((view) => !view.hasCaughtUp) ||
    old.some(({ set }) => machines.some((machine) => machine.set === set.metadata.uid && machine.isUnseen));
  return { current, old, all: sets, areCountsUncertain };
}
