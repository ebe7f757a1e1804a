import { type Condition, type Context, type Frozen, type KubeObject, removeCondition, setCondition } from 'evenkeel';
import { Machine } from '../../api/machine.ts';

/** What a condition says, whatever its type. */
export type ConditionState = Readonly<Pick<Condition, 'status' | 'reason' | 'message'>>;
/** An object's verdicts, by their type. */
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
  const verdicts: Record<string, ConditionState> = {};
  for (const { type, status, reason, message } of object.status?.conditions ?? []) {
    if (types?.includes(type) ?? true) verdicts[type] = { status, reason, message };
  }
  return verdicts;
}

/** Since when a condition has been true; `undefined` if it is not. */
export function trueSince(object: HasConditions, type: string): number | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === 'True' ? Date.parse(condition.lastTransitionTime) : undefined;
}

/** States conditions of the reconciled object. One that is `undefined` stays as it is. */
export function setConditions(ctx: Pick<Context, 'condition'>, verdicts: ConditionStates): void {
  for (const [type, verdict] of Object.entries(verdicts)) if (verdict) ctx.condition({ type, ...verdict });
}

/** Sets conditions on a Machine from another controller than its own, and removes those that are `undefined`. */
export async function setMachineConditions(
  ctx: Context,
  machine: Machine,
  verdicts: ConditionStates,
): Promise<Machine> {
  const changes = Object.entries(verdicts).filter(([type, wanted]) => {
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
      for (const [type, verdict] of changes) {
        if (verdict) setCondition(draft, { type, ...verdict }, ctx.now());
        else removeCondition(draft, type);
      }
    },
    { subresource: 'status' },
  );
}

/** A time as objects hold it. */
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
