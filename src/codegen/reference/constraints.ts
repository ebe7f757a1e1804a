import type { CrdSchema } from '../../model/crd/types.ts';
import { code, text } from './markdown.ts';

/** The bounds of an integer's type, which say nothing about the field. */
const TYPE_BOUNDS = [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER, -(2 ** 31), 2 ** 31 - 1];

export const json = (value: unknown): string => code(JSON.stringify(value));

/** What the server demands of a value, as one phrase of Markdown for each demand. */
export function constraintsOf(schema: CrdSchema): string[] {
  const { minimum, maximum, multipleOf, format, pattern, anyOf, allOf = [] } = schema;
  const isBound = (bound: number | undefined): boolean => bound !== undefined && !TYPE_BOUNDS.includes(bound);
  const keys = schema['x-kubernetes-list-map-keys'];
  return [
    schema.enum && `${schema.enum.length > 1 ? 'One of' : 'Exactly'} ${schema.enum.map(json).join(', ')}`,
    isBound(minimum) && `${schema.exclusiveMinimum ? 'More than' : 'At least'} ${minimum}`,
    isBound(maximum) && `${schema.exclusiveMaximum ? 'Less than' : 'At most'} ${maximum}`,
    multipleOf !== undefined && `A multiple of ${multipleOf}`,
    ...counted(schema.minLength, schema.maxLength, 'character'),
    ...counted(schema.minItems, schema.maxItems, 'item'),
    ...counted(schema.minProperties, schema.maxProperties, 'field'),
    format !== undefined && !format.startsWith('int') && `In the format ${code(format)}`,
    pattern !== undefined && format === undefined && `Matches ${code(pattern)}`,
    schema['x-kubernetes-list-type'] === 'set' && 'Items are unique',
    keys && `Items are keyed by ${keys.map(code).join(' and ')}`,
    schema.type && schema['x-kubernetes-preserve-unknown-fields'] && 'Other fields are kept',
    ...allOf.flatMap(constraintsOf),
    anyOf?.map(optionText).join('; or: '),
    ...rulesOf(schema),
  ].filter((phrase) => typeof phrase === 'string');
}

/** A schema's CEL rules, each with its message. */
export function rulesOf(schema: CrdSchema): string[] {
  return (schema['x-kubernetes-validations'] ?? []).map(
    ({ rule, message }) => `Rule ${code(rule)}${message ? `: ${text(message)}` : ''}`,
  );
}

function counted(min: number | undefined, max: number | undefined, unit: string): string[] {
  const phrase = (bound: string, count: number | undefined): string[] =>
    count === undefined ? [] : [`${bound} ${count} ${unit}${count === 1 ? '' : 's'}`];
  return [...phrase('At least', min), ...phrase('At most', max)];
}

/** One option of a union, which may demand things of an object's fields too. */
function optionText(option: CrdSchema): string {
  const { required = [], properties = {}, items } = option;
  const parts = Object.entries({ ...properties, ...(items && { '[*]': items }) }).flatMap(([key, field]) => {
    const demands = optionText(field);
    return demands ? [`${code(key)} (${demands})`] : [];
  });
  const needs = required.length > 0 ? [`Has ${required.map(code).join(' and ')}`] : [];
  return [...constraintsOf(option), ...needs, ...parts].join(', ');
}
