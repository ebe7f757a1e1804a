import type { JsonObject } from '../../model/json.ts';
import { type ApiObject, recordsAt } from '../schema/fields.ts';

export function conditionOf(object: ApiObject, type: string): JsonObject | undefined {
  return recordsAt(object, 'status.conditions').find((condition) => condition.type === type);
}

/** A condition for an object's next status. It keeps its `lastTransitionTime` unless it changes its status. */
export function nextCondition(
  object: ApiObject,
  type: string,
  holds: boolean,
  now: string,
  rest: JsonObject = {},
): JsonObject {
  const [old, status] = [conditionOf(object, type), holds ? 'True' : 'False'];
  return { type, status, lastTransitionTime: old?.status === status ? old.lastTransitionTime : now, ...rest };
}

/** An object's conditions, with these in place of those of the same types. */
export function withConditions(object: ApiObject, conditions: readonly JsonObject[]): JsonObject[] {
  const others = recordsAt(object, 'status.conditions').filter(
    ({ type }) => !conditions.some((own) => own.type === type),
  );
  return [...others, ...conditions];
}
