import { isList, isRecord } from '../model/json.ts';
import { childPath, forbidden, type Violation } from './field-error.ts';
import { memberOf, type Schema } from './schema.ts';

/** The fields that the API server would prune. */
export function* unknownFields(value: unknown, schema: Schema, path: string, inherits = false): Iterable<Violation> {
  const preserves = inherits || schema['x-kubernetes-preserve-unknown-fields'] === true;
  if (isList(value) && schema.items)
    for (const [at, item] of value.entries()) yield* unknownFields(item, schema.items, `${path}[${at}]`, preserves);
  for (const [key, part] of isRecord(value) ? Object.entries(value) : []) {
    const child = memberOf(schema, key);
    if (child) yield* unknownFields(part, child, childPath(path, key));
    else if (!preserves && part !== undefined) yield forbidden(childPath(path, key), 'the schema has no such field');
  }
}
