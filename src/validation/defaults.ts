import { isList, isRecord, member, setMember } from '../model/json.ts';
import type { Meter } from './meter.ts';
import { memberOf, type Schema } from './schema.ts';

/**
 * Fills in defaults as the API server does, for what is absent or null, but prunes nothing. A part that gains no
 * default is the same object as before.
 */
export function withDefaults(given: unknown, schema: Schema, meter: Meter): unknown {
  const isUnset = (given ?? null) === null && schema.default !== undefined;
  const value = isUnset ? schema.default : given;
  // A default can hold a list whose items have defaults, so the result can be far larger than the schema.
  if (isUnset) meter.weigh(value);
  meter.spend(2);
  const { items } = schema;
  if (isList(value) && items) {
    const filled = value.map((item) => withDefaults(item, items, meter));
    return filled.every((item, at) => item === value[at]) ? value : filled;
  }
  if (!isRecord(value) || !(schema.properties ?? schema.additionalProperties)) return value;
  let filled = value;
  for (const key of Object.keys(schema.properties ?? value)) {
    const part = withDefaults(member(value, key), memberOf(schema, key) ?? {}, meter);
    if (part === member(value, key)) continue;
    meter.weigh(key);
    if (filled === value) filled = { ...value };
    setMember(filled, key, part);
  }
  return filled;
}
