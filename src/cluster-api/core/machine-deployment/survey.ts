import type { Context } from 'evenkeel';
import { type MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { LABEL } from '../../api/names.ts';
import { isControlledBy } from '../common/claiming.ts';
import { conditionOf, createdAt, isDeleting } from '../common/conditions.ts';
import { controllerOf } from '../common/owners.ts';
import { type Replica, replicaOf } from '../common/replicas.ts';
import { deploymentStanding, outdatedBy, setStanding } from '../common/revisions.ts';
import type { SetState } from './strategies.ts';

/** A set with its Machines. They are counted here, since a set's own status is always a step behind. */
export interface Surveyed extends SetState {
  readonly set: MachineSet;
  readonly members: readonly Replica[];
}

export interface Survey {
  readonly current: Surveyed | undefined;
  /** The oldest first, with those that are being deleted. */
  readonly old: readonly Surveyed[];
  readonly all: readonly Surveyed[];
  /** Some set has yet to act on its last size, or the state of some Machine is not known. */
  readonly isUnsure: boolean;
}

function memberOf(machine: Machine) {
  const health = conditionOf(machine, 'NodeHealthy');
  return {
    ...replicaOf(machine),
    set: controllerOf(machine)?.uid,
    isUnseen: !isDeleting(machine) && (health === undefined || health.reason === 'ConnectionDown'),
  };
}

/** Every run of a set states `Paused`, so that shows which generation it has acted on. */
function hasCaughtUp(set: MachineSet): boolean {
  return conditionOf(set, 'Paused')?.observedGeneration === set.metadata.generation;
}

export async function survey(ctx: Context, deployment: MachineDeployment, live = false): Promise<Survey> {
  const labels = { [LABEL.clusterName]: deployment.spec.clusterName };
  const [owned, machines] = await Promise.all([
    ctx.list(MachineSet, { owned: true, labels, live }),
    ctx.list(Machine, { labels, select: memberOf, live }),
  ]);
  const sets = owned
    .filter((set) => isControlledBy(set, deployment))
    .sort((a, b) => createdAt(a) - createdAt(b) || setStanding(a).revision - setStanding(b).revision);
  const all = sets.map((set) => {
    const members = machines.filter((machine) => machine.set === set.metadata.uid);
    const available = members.filter(({ deleting, verdicts }) => !deleting && verdicts.Available?.status === 'True');
    const replicas = isDeleting(set) ? 0 : (set.spec.replicas ?? members.length);
    return { set, members, replicas, machines: members.length, available: isDeleting(set) ? 0 : available.length };
  });
  const standing = deploymentStanding(deployment);
  const [current] = all
    .filter(({ set }) => !isDeleting(set) && outdatedBy(ctx, setStanding(set), standing).length === 0)
    .sort((a, b) => b.replicas - a.replicas);
  const old = all.filter((each) => each !== current);
  const isUnsure =
    !sets.every(hasCaughtUp) ||
    old.some(({ set }) => machines.some((machine) => machine.set === set.metadata.uid && machine.isUnseen));
  return { current, old, all, isUnsure };
}
