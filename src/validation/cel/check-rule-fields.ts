import { invalid, required, unsupported, type Violation } from '../field-error.ts';
import { memberOf, type Schema } from '../schema.ts';
import type { SchemaNode } from '../structural.ts';

const REASONS = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'];
const STEP = /\.([^.[\]]+)|\['((?:[^'\\]|\\.)*)'\]/gy;
const LONGEST_MESSAGE = 2048;

const isMultiline = (text: string): boolean => /[\r\n]/.test(text.trim());

function leadsToField(fieldPath: string, schema: Schema): boolean {
  const steps = [...fieldPath.matchAll(STEP)];
  const found = steps.reduce<Schema | undefined>(
    (holder, [, name, quoted = '']) => memberOf(holder, name ?? quoted.replace(/\\(.)/g, '$1')),
    schema,
  );
  return found !== undefined && steps.map(([step]) => step).join('') === fieldPath;
}

/** Why Kubernetes would not accept what the rules of a schema have beside their expressions. */
export function* checkRuleFields({ schema, path }: SchemaNode): Iterable<Violation> {
  for (const [index, entry] of (schema['x-kubernetes-validations'] ?? []).entries()) {
    const { rule, message, messageExpression, reason, fieldPath } = entry;
    const here = `${path}.x-kubernetes-validations[${index}]`;
    if (message && (!message.trim() || isMultiline(message) || message.length > LONGEST_MESSAGE))
      yield invalid(`${here}.message`, message, `must be one line of 1 to ${LONGEST_MESSAGE} characters`);
    if (!message && isMultiline(rule)) yield required(`${here}.message`, 'a rule with line breaks needs one');
    if (messageExpression?.trim() === '') yield required(`${here}.messageExpression`, 'must not be blank');
    if (reason && !REASONS.includes(reason)) yield unsupported(`${here}.reason`, reason, REASONS);
    if (fieldPath && !leadsToField(fieldPath, schema))
      yield invalid(`${here}.fieldPath`, fieldPath, "must lead to a field of the schema, as in .a['b.c']");
  }
}
