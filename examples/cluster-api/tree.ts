import type { MachineSet } from 'evenkeel/cluster-api';
import { branch, conditionOf, holds, isOwnedBy, ofGroup, ofMachine } from '../../src/cli/screen/branches.ts';
import type { Branch } from '../../src/cli/screen/tree.ts';
import type { View } from './look.ts';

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
