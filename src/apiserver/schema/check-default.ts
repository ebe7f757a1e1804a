import { type FieldError, invalid } from '../../validation/field-error.ts';
import type { Matcher } from '../../validation/patterns.ts';
import type { SchemaNode } from '../../validation/structural.ts';
import { validateSchema } from '../../validation/validate.ts';
import { decodeCustom } from './decode-custom.ts';

/** Why Kubernetes would not accept the default of a schema. The schema must be structural. */
export function checkDefault({ schema, path }: SchemaNode, matches: Matcher): FieldError[] {
  if (schema.default === undefined) return [];
  const unknown: string[] = [];
  decodeCustom(schema.default, schema, { unknown });
  if (unknown.length > 0) return [invalid(`${path}.default`, schema.default, 'must not have unknown fields')];
  return validateSchema({ value: schema.default, schema, path: '' }, matches).map((error) => ({
    ...error,
    field: error.field === '<nil>' ? `${path}.default` : `${path}.default.${error.field}`,
  }));
}
