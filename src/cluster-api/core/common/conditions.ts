import { type Condition, type Context, type Frozen, type KubeObject, removeCondition, setCondition } from 'evenkeel';
import { Machine } from '../../api/machine.ts';

/** A condition's status, reason and message. */
export type ConditionState = Readonly<Pick<Condition, 'status' | 'reason' | 'message'>>;
/** An object's conditions, by type. */
export type ConditionStates = Readonly<Record<string, ConditionState | undefined>>;

interface HasConditions {
  readonly status?: { readonly conditions?: readonly Frozen<Condition>[] };
}

export const conditionTrue = (reason: string, message = ''): ConditionState => ({ status: 'True', reason, message });
export const conditionFalse = (reason: string, message = ''): ConditionState => ({ status: 'False', reason, message });
export const conditionUnknown = (reason: string, message = ''): ConditionState => ({
  status: 'Unknown',
  reason,
  message,
});

export function conditionOf(object: HasConditions, type: string): Frozen<Condition> | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

/** Some of an object's conditions, without their times. The default is all. */
export function conditionStatesOf(object: HasConditions, types?: readonly string[]): ConditionStates {
  const states: Record<string, ConditionState> = {};
  for (const { type, status, reason, message } of object.status?.conditions ?? []) {
    if (types?.includes(type) ?? true) states[type] = { status, reason, message };
  }
  return states;
}

/** Since when a condition has been true; `undefined` if it is not. */
export function trueSince(object: HasConditions, type: string): number | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === 'True' ? Date.parse(condition.lastTransitionTime) : undefined;
}

/** Sets conditions of the reconciled object. An undefined entry leaves that condition unchanged. */
export function setConditions(ctx: Pick<Context, 'condition'>, states: ConditionStates): void {
  for (const [type, condition] of Object.entries(states)) if (condition) ctx.condition({ type, ...condition });
}

/** Sets conditions on a Machine that is not the reconciled object. An undefined entry removes that condition. */
export async function setMachineConditions(ctx: Context, machine: Machine, states: ConditionStates): Promise<Machine> {
  const changes = Object.entries(states).filter(([type, wanted]) => {
    const stored = conditionOf(machine, type);
    if (!stored || !wanted) return stored !== wanted;
    const isCurrent = stored.observedGeneration === machine.metadata.generation;
    return !isCurrent || (['status', 'reason', 'message'] as const).some((field) => stored[field] !== wanted[field]);
  });
  if (changes.length === 0) return machine;
  return ctx.update(
    Machine,
    machine,
    (draft) => {
      for (const [type, condition] of changes) {
        if (condition) setCondition(draft, { type, ...condition }, ctx.now());
        else removeCondition(draft, type);
      }
    },
    { subresource: 'status' },
  );
}

/** Formats a time as RFC 3339 with whole seconds, as Kubernetes stores it. */
export function timestamp(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

export function isDeleting({ metadata }: Frozen<KubeObject>): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function hasAnnotation({ metadata }: Frozen<KubeObject>, key: string): boolean {
  return metadata.annotations?.[key] !== undefined;
}

export function createdAt({ metadata }: Frozen<KubeObject>): number {
  return Date.parse(metadata.creationTimestamp);
}
