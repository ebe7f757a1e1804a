import { childPath } from '../../model/crd/refusal.ts';
import type { CrdSchema } from '../../model/crd/types.ts';
import { constraintsOf, json, rulesOf } from './constraints.ts';
import { linkToCoreType } from './core-types.ts';
import { code, table, text } from './markdown.ts';

/** A table with a row for a field, and one for each field in it, at any depth. */
export function fieldTable(path: string, schema: CrdSchema, isRequired: boolean): string {
  return table(['Field', 'Type', 'Required', 'Default', 'Description', 'Validation'], rowsOf(path, schema, isRequired));
}

function rowsOf(path: string, schema: CrdSchema, isRequired: boolean): string[][] {
  const isConditions = path === 'status.conditions';
  // A core type has hundreds of fields, and Kubernetes documents them.
  const isOpaque = isConditions || linkToCoreType(schema) !== undefined;
  const row = [
    code(path),
    typeOf(schema),
    isRequired ? 'Yes' : '',
    schema.default === undefined ? '' : json(schema.default),
    isConditions ? 'Conditions in the form that Kubernetes uses, one of each `type`' : describe(schema),
    (isOpaque ? rulesOf(schema) : constraintsOf(schema)).join('<br>'),
  ];
  if (isOpaque) return [row];
  const fields = Object.entries(schema.properties ?? {}).flatMap(([key, field]) =>
    rowsOf(childPath(path, key), field, schema.required?.includes(key) ?? false),
  );
  const entry = schema.items ?? schema.additionalProperties;
  const [entryRow, ...entryFields] = entry ? rowsOf(`${path}[*]`, entry, false) : [];
  // The list's own row has the type of its items.
  const saysMore = entryRow?.slice(2).some(Boolean);
  return [row, ...fields, ...(entryRow && saysMore ? [entryRow] : []), ...entryFields];
}

function describe({ title, description }: CrdSchema): string {
  return text([title, description].filter(Boolean).join('\n'));
}

function typeOf(schema: CrdSchema): string {
  return `${linkToCoreType(schema) ?? plainTypeOf(schema)}${schema.nullable && schema.type ? ' or null' : ''}`;
}

function plainTypeOf({ type, items, additionalProperties, 'x-kubernetes-int-or-string': isEither }: CrdSchema): string {
  if (items) return `list of ${typeOf(items)}`;
  if (additionalProperties) return `map of ${typeOf(additionalProperties)}`;
  return type ?? (isEither ? 'integer or string' : 'any');
}
