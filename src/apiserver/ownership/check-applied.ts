import { isList, isRecord, member } from '../../model/json.ts';
import { toJson } from '../../model/json-text.ts';
import { type Schema, valuesOf } from '../../validation/schema.ts';
import { describeStep } from './field-set.ts';
import { namedField, stepToItem } from './parts.ts';

const SCALARS: Readonly<Record<string, readonly [jsType: string, name: string]>> = {
  string: ['string', 'string'],
  boolean: ['boolean', 'boolean'],
  integer: ['number', 'numeric (int or float)'],
  number: ['number', 'numeric (int or float)'],
};

/** Why a configuration cannot be merged: it has fields that are not declared, wrong types, or items without keys. */
export function* checkApplied(value: unknown, schema: Schema | undefined, path = '', open = false): Iterable<string> {
  if (value === null || !schema) return;
  const isOpen = open || schema['x-kubernetes-preserve-unknown-fields'] === true;
  const scalar = SCALARS[schema.type ?? ''];
  if (scalar) {
    if ((typeof value === 'bigint' ? 'number' : typeof value) !== scalar[0])
      yield `${path}: expected ${scalar[1]}, got ${toJson(value)}`;
  } else if (schema.type === 'array') {
    if (isList(value)) yield* checkItems(value, schema, path, isOpen);
    else yield `${path}: expected list, got ${toJson(value)}`;
  } else if (isRecord(value)) {
    const takesAny = isOpen || !schema.properties || schema.additionalProperties === true;
    for (const [key, part] of Object.entries(value)) {
      const child = namedField(schema, key) ?? valuesOf(schema);
      if (child) yield* checkApplied(part, child, `${path}.${key}`, isOpen && !child.goType);
      else if (!takesAny) yield `${path}.${key}: field not declared in schema`;
    }
  } else if (schema.type === 'object') yield `${path}: expected map, got ${toJson(value)}`;
}

function* checkItems(list: readonly unknown[], schema: Schema, path: string, open: boolean): Iterable<string> {
  const keys = schema['x-kubernetes-list-map-keys'];
  const isAtomic = (schema['x-kubernetes-list-type'] ?? 'atomic') === 'atomic';
  const seen = new Set<string>();
  for (const [index, item] of list.entries()) {
    const step = isAtomic ? `i:${index}` : stepToItem(schema, item);
    if (keys && !isRecord(item)) {
      yield `${path}: element ${index}: associative list with keys may not have ${item === null ? 'a null element' : 'non-map elements'}`;
    } else if (keys?.every((key) => member(item, key) === undefined) && step === 'k:{}') {
      yield `${path}: element ${index}: associative list with keys has an element that omits all key fields ${toJson(keys).replaceAll(',', ' ')} (and doesn't have default values for any key fields)`;
    } else {
      if (seen.has(step)) yield `${path}: duplicate entries for key ${describeStep(step)}`;
      yield* checkApplied(item, schema.items, path + describeStep(step), open);
    }
    seen.add(step);
  }
}
