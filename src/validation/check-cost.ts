import { isList, isRecord, member } from '../model/json.ts';
import { childPath } from './field-error.ts';
import type { Meter } from './meter.ts';
import { memberOf } from './schema.ts';
import type { Place } from './validate.ts';

/**
 * Pays for checking a value, as if each part broke each constraint that it meets. Patterns and CEL rules pay for
 * themselves as they run.
 */
export function payForChecking({ value, old, schema, path }: Place, meter: Meter, depth = 1): void {
  const { enum: allowed, required, pattern, format, uniqueItems, allOf = [], anyOf = [], oneOf = [], not } = schema;
  const rules = schema['x-kubernetes-validations'];
  // An error holds its path, and is handed up through each level.
  const errorCost = 8 + depth + path.length / 16;
  const size = allowed || uniqueItems || rules || typeof value === 'string' ? meter.weigh(value) : 0;
  meter.spend(errorCost * (1 + (required?.length ?? 0) + (rules?.length ?? 0)));
  meter.spend(size * ((allowed?.length ?? 0) + (uniqueItems || rules ? 4 : 0)));
  // Parsing a URL takes quadratic time in the length of a host name that is not ASCII.
  if (format === 'uri') meter.spend((size / 4) ** 2);
  for (const part of [allowed, required, pattern, format, rules, rules && old]) if (part) meter.weigh(part);

  const visit = (place: Place): void => payForChecking(place, meter, depth + 1);
  for (const branch of [...allOf, ...anyOf, ...oneOf, ...(not ? [not] : [])]) visit({ value, schema: branch, path });
  if (isList(value) && schema.items)
    for (const [at, item] of value.entries()) visit({ value: item, schema: schema.items, path: `${path}[${at}]` });
  for (const [key, part] of isRecord(value) ? Object.entries(value) : [])
    visit({ value: part, old: member(old, key), schema: memberOf(schema, key) ?? {}, path: childPath(path, key) });
}
