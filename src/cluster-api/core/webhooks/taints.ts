import type { MachinePool } from '../../api/machine-groups.ts';
import type { MachineSpec } from '../../api/machine.ts';
import { isLabelKey, isLabelValue, TAINT } from '../../api/names.ts';
import { unless } from '../../api/validation.ts';

type Role = 'worker' | 'control-plane';

const KUBERNETES_KEY = /^node\.(?:kubernetes\.io\/(?!out-of-service$)|cloudprovider\.kubernetes\.io\/)/;

/** Returns why a Machine may not have a taint with this key, or undefined if it may. */
function whyReserved(key: string, role: Role): string | undefined {
  if (key === TAINT.uninitialized.key || key === TAINT.outdated.key) return 'is managed by Cluster API';
  if (KUBERNETES_KEY.test(key)) return 'is managed by Kubernetes';
  if (key === 'node-role.kubernetes.io/master') return 'is no longer used by kubeadm';
  if (key === 'node-role.kubernetes.io/control-plane' && role === 'worker') return 'is only for control-plane Machines';
  return undefined;
}

/** Returns the validation errors of the taints in the Machine spec at `path`. */
export function taintProblems(path: string, { taints = [] }: Pick<MachineSpec, 'taints'>, role: Role): string[] {
  return taints.flatMap(({ key, value = '' }, index) => {
    const reserved = whyReserved(key, role);
    return [
      ...unless(isLabelKey(key), 'key must be like the key of a label, such as example.com/gpu'),
      ...unless(!reserved, `key: ${key} ${reserved}; use another key`),
      ...unless(isLabelValue(value), 'value must be a label value: up to 63 letters, digits, -, _ or .'),
    ].map((problem) => `${path}.taints[${index}].${problem}`);
  });
}

/** A pool's Nodes need not have Machines, so Cluster API does not taint them. */
export function poolTaintProblems({ spec }: MachinePool): string[] {
  return unless(
    !spec.template.spec.taints?.length,
    'spec.template.spec.taints: a MachinePool cannot have taints; set them in its bootstrap config',
  );
}
