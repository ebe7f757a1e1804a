import type { Frozen, KubeObject } from 'evenkeel';
import type { Machine, MachineDeployment, MachineSet } from 'evenkeel/cluster-api';
import { conditionOf, holds, type View } from './look.ts';

/** One object of the tree. */
export interface Branch {
  readonly name: string;
  readonly state: string;
  readonly mood: 'good' | 'busy' | 'bad';
  readonly branches: readonly Branch[];
}

function branch(object: Frozen<KubeObject>, state: string, isGood: boolean, branches: Branch[] = []): Branch {
  return { name: `${object.kind} ${object.metadata.name}`, state, mood: isGood ? 'good' : 'busy', branches };
}

function isOwnedBy(owner: Frozen<KubeObject>): (object: Frozen<KubeObject>) => boolean {
  return ({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
}

function ofMachine(machine: Machine): Branch {
  if (machine.metadata.deletionTimestamp) return branch(machine, 'Deleting', false);
  const phase = machine.status?.phase ?? 'Pending';
  const isLost = phase === 'Running' && conditionOf(machine, 'NodeReady')?.reason === 'NodeReadyUnknown';
  if (isLost) return { ...branch(machine, 'Node unreachable', false), mood: 'bad' };
  return branch(machine, phase, holds(machine, 'Available'));
}

function ofGroup(group: MachineDeployment | MachineSet, branches: Branch[]): Branch {
  if (group.metadata.deletionTimestamp) return branch(group, 'Deleting', false, branches);
  const { replicas, template } = group.spec;
  const available = group.status?.availableReplicas ?? 0;
  const isWhole = available === replicas && branches.every(({ mood }) => mood === 'good');
  return branch(group, `${available} available of ${replicas}, ${template.spec.version}`, isWhole, branches);
}

/** The Cluster, with all that belongs to it. */
export function treeOf({ cluster, ...view }: View): Branch[] {
  if (!cluster) return [];
  const controlPlanes = view.controlPlanes.map((plane) =>
    holds(plane, 'Available')
      ? branch(plane, `Serving on port ${plane.spec.controlPlaneEndpoint?.port}, ${plane.spec.version}`, true)
      : branch(plane, conditionOf(plane, 'Available')?.reason ?? 'Pending', false),
  );
  const addOns = view.addOns.map((addOn) =>
    branch(addOn, `${addOn.status?.readyReplicas ?? 0} ready, in the new cluster`, holds(addOn, 'Available')),
  );
  const resourceSets = view.resourceSets.map((set) =>
    branch(set, conditionOf(set, 'ResourcesApplied')?.reason ?? 'Pending', holds(set, 'ResourcesApplied'), addOns),
  );
  const ofSet = (set: MachineSet): Branch => ofGroup(set, view.machines.filter(isOwnedBy(set)).map(ofMachine));
  const workers = view.deployments.map((group) => ofGroup(group, view.sets.filter(isOwnedBy(group)).map(ofSet)));
  const isAvailable = holds(cluster, 'Available') && !cluster.metadata.deletionTimestamp;
  const state = isAvailable ? 'Available' : (cluster.status?.phase ?? 'Pending');
  return [branch(cluster, state, isAvailable, [...controlPlanes, ...resourceSets, ...workers])];
}

/** Each branch, depth first, with the lines that lead to it. */
export function rowsOf(branches: readonly Branch[], indent?: string): (Branch & { readonly lead: string })[] {
  return branches.flatMap((each, index) => {
    const [twig, stem] = index === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    const isRoot = indent === undefined;
    return [{ ...each, lead: isRoot ? '' : indent + twig }, ...rowsOf(each.branches, isRoot ? '' : indent + stem)];
  });
}
