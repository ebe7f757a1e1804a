import type { Frozen } from '../../model/json.ts';
import type { KubeObject } from '../../model/object.ts';
import type { Machine, MachineDeployment, MachinePool, MachineSet } from '../../cluster-api/index.ts';
import type { Branch } from './tree.ts';

type Conditions = readonly {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
}[];

export function conditionOf(
  object: { readonly status?: { readonly conditions?: Conditions } } | undefined,
  type: string,
): Conditions[number] | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}

export function holds(object: Parameters<typeof conditionOf>[0], type: string): boolean {
  return conditionOf(object, type)?.status === 'True';
}

export function branch(object: Frozen<KubeObject>, state: string, isGood: boolean, branches: Branch[] = []): Branch {
  return { name: `${object.kind} ${object.metadata.name}`, state, mood: isGood ? 'good' : 'busy', branches };
}

export function isOwnedBy(owner: Frozen<KubeObject>): (object: Frozen<KubeObject>) => boolean {
  return ({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
}

export function ofMachine(machine: Machine): Branch {
  if (machine.metadata.deletionTimestamp) return branch(machine, 'Deleting', false);
  const phase = machine.status?.phase ?? 'Pending';
  const isLost = phase === 'Running' && conditionOf(machine, 'NodeReady')?.reason === 'NodeReadyUnknown';
  if (isLost) return { ...branch(machine, 'Node unreachable', false), mood: 'bad' };
  return branch(machine, phase, holds(machine, 'Available'));
}

export function ofGroup(group: MachineDeployment | MachineSet | MachinePool, branches: Branch[]): Branch {
  if (group.metadata.deletionTimestamp) return branch(group, 'Deleting', false, branches);
  const { replicas, template } = group.spec;
  const available = group.status?.availableReplicas ?? 0;
  const isWhole = available === replicas && branches.every(({ mood }) => mood === 'good');
  const state = [`${available} available of ${replicas ?? 1}`, template.spec.version].filter(Boolean).join(', ');
  return branch(group, state, isWhole, branches);
}
