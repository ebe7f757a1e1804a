import { type Context, type Draft, removeCondition, setCondition } from 'evenkeel';
import { Machine } from '../../api/machine.ts';
import { deprecatedMachineStatus } from '../deprecated/machine.ts';
import { conditionOf, type ConditionStates } from './conditions.ts';

/** Sets conditions on a Machine that is not the reconciled object. An undefined entry removes that condition. */
export async function setMachineConditions(ctx: Context, machine: Machine, states: ConditionStates): Promise<Machine> {
  const changes = Object.entries(states).filter(([type, wanted]) => {
    const stored = conditionOf(machine, type);
    if (!stored || !wanted) return stored !== wanted;
    const isCurrent = stored.observedGeneration === machine.metadata.generation;
    return !isCurrent || (['status', 'reason', 'message'] as const).some((field) => stored[field] !== wanted[field]);
  });
  if (changes.length === 0) return machine;
  const change = (draft: Draft<Machine>): void => {
    for (const [type, condition] of changes) {
      if (condition) setCondition(draft, { type, ...condition }, ctx.now());
      else removeCondition(draft, type);
    }
    const types = changes.map(([type]) => type);
    const derived = deprecatedMachineStatus(draft, ctx.now(), types).deprecated;
    if (!derived) return;
    const deprecated = ((draft.status ??= {}).deprecated ??= {});
    deprecated.v1beta1 = { ...(deprecated.v1beta1 as object), conditions: derived.v1beta1.conditions ?? undefined };
  };
  return ctx.update(Machine, machine, change, { subresource: 'status' });
}
