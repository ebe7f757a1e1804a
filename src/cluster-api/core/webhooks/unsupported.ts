// Fields of upstream Cluster API that this implementation stores and does not act on.

import type { MachineSpec } from '../../api/machine.ts';
import { unless } from '../../api/validation.ts';

/** The message for a Cluster that has `spec.topology`. */
export const NO_TOPOLOGY =
  'ClusterClass is not supported, so spec.topology has no effect; set infrastructureRef and controlPlaneRef';
/** The message for a Machine spec that has `taints`. */
export const NO_TAINTS = 'taints are not supported; remove them, and taint the Node through its bootstrap config';

/** Returns a problem if the Machine spec at `path` has taints. */
export function taintProblems(path: string, { taints }: Pick<MachineSpec, 'taints'>): string[] {
  return unless(!taints?.length, `${path}: ${NO_TAINTS}`);
}
