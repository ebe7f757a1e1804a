import { deepEqual, isList, isRecord, type JsonObject, member } from '../model/json.ts';
import { canonicalJson, parseExactJson } from '../model/json-text.ts';
import {
  childPath,
  duplicate,
  type Violation,
  invalid,
  required,
  tooLong,
  tooMany,
  unsupported,
  wrongType,
} from './field-error.ts';
import { earlierItems, identityOf } from './correlate.ts';
import { FORMATS } from './formats.ts';
import type { Matcher } from './patterns.ts';
import { memberOf, type Schema } from './schema.ts';

/** A value in an object, with its schema and the value that it replaces. */
export interface Place {
  readonly value: unknown;
  readonly old?: unknown;
  readonly schema: Schema;
  readonly path: string;
}

/**
 * Checks a value against every constraint of its schema but the CEL rules. A part that has not changed passes, so that
 * an object stays editable after its schema has become stricter.
 */
export function validateSchema(place: Place, matches: Matcher): Violation[] {
  const { value, old, schema, path } = place;
  if (old !== undefined && deepEqual(value, old)) return [];
  if (value === null && schema.nullable) return [];
  const errors = checkType(place);
  if (typeof value === 'string') errors.push(...checkString(value, place, matches));
  else if (typeof value === 'number' || typeof value === 'bigint') errors.push(...checkNumber(value, place));
  else if (isList(value)) for (const error of checkList(value, place, matches)) errors.push(error);
  else if (isRecord(value)) for (const error of checkObject(value, place, matches)) errors.push(error);
  if (schema.enum && !schema.enum.some((allowed) => deepEqual(allowed, value))) {
    errors.push(unsupported(path, value, schema.enum));
  }
  if (value !== null && (schema.allOf || schema.anyOf || schema.oneOf || schema.not)) {
    errors.push(...checkJunctors({ value, schema, path }, matches));
  }
  return errors;
}

function typeOf(value: unknown): string {
  if (typeof value === 'bigint') return 'integer';
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'integer' : 'number';
  return value === null ? 'null' : isList(value) ? 'array' : typeof value;
}

function checkType({ value, schema, path }: Place): Violation[] {
  const found = typeOf(value);
  const wanted = schema['x-kubernetes-int-or-string'] ? 'integer,string' : schema.type;
  if (!wanted || wanted === found || (wanted === 'number' && found === 'integer')) return [];
  if (wanted === 'integer,string' && (found === 'integer' || found === 'string')) return [];
  return [wrongType(path, found, `${path} in body must be of type ${wanted}: "${found}"`)];
}

function breaks({ path }: Place, value: unknown, rule: string): Violation {
  return invalid(path, value, `${path} in body ${rule}`);
}

function checkString(text: string, place: Place, matches: Matcher): Violation[] {
  const { maxLength = Infinity, minLength = 0, pattern, format } = place.schema;
  const length = text.length - (text.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);
  const errors: Violation[] = [];
  if (length > maxLength) errors.push(tooLong(place.path, maxLength));
  else if (length < minLength) errors.push(breaks(place, text, `should be at least ${minLength} chars long`));
  else if (pattern && !matches(pattern, text)) errors.push(breaks(place, text, `should match '${pattern}'`));
  if (format && FORMATS.get(format.replaceAll('-', ''))?.(text) === false) {
    const error = wrongType(place.path, text, `${place.path} in body must be of type ${format}`);
    errors.push({ ...error, message: `${error.message}: ${JSON.stringify(text)}` });
  }
  return errors;
}

function checkNumber(value: number | bigint, place: Place): Violation[] {
  const number = Number(value);
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum, exclusiveMaximum, multipleOf } = place.schema;
  const rules: string[] = [];
  if (multipleOf && !isMultiple(value, multipleOf)) {
    rules.push(`should be a multiple of ${multipleOf}`);
  }
  if (value < minimum || (exclusiveMinimum && number === minimum)) {
    rules.push(`should be greater than ${exclusiveMinimum ? '' : 'or equal to '}${minimum}`);
  }
  if (value > maximum || (exclusiveMaximum && number === maximum)) {
    rules.push(`should be less than ${exclusiveMaximum ? '' : 'or equal to '}${maximum}`);
  }
  return rules.map((rule) => breaks(place, value, rule));
}

function isMultiple(value: number | bigint, divisor: number): boolean {
  if (typeof value === 'bigint' && Number.isInteger(divisor)) return value % BigInt(divisor) === 0n;
  const quotient = Number(value) / divisor;
  return Math.abs(quotient - Math.round(quotient)) <= 1e-9;
}

function* checkList(list: readonly unknown[], place: Place, matches: Matcher): Iterable<Violation> {
  const { schema, path } = place;
  const { minItems = 0, maxItems = Infinity, items } = schema;
  if (items) {
    const earlier = earlierItems(schema, place.old);
    for (const [index, value] of list.entries()) {
      yield* validateSchema({ value, old: earlier(value), schema: items, path: `${path}[${index}]` }, matches);
    }
  }
  if (list.length < minItems) yield breaks(place, list.length, `should have at least ${minItems} items`);
  if (list.length > maxItems) yield tooMany(path, list.length, maxItems);
  if ((schema['x-kubernetes-list-type'] ?? 'atomic') === 'atomic' && !schema.uniqueItems) return;
  const counts = new Map<string, number>();
  for (const [index, item] of list.entries()) {
    const identity = identityOf(item, schema);
    const key = canonicalJson(identity);
    counts.set(key, (counts.get(key) ?? 0) + 1);
    if (counts.get(key) === 2) yield duplicate(`${path}[${index}]`, parseExactJson(key));
  }
}

function* checkObject(object: JsonObject, place: Place, matches: Matcher): Iterable<Violation> {
  const { schema, path } = place;
  const { minProperties = 0, maxProperties = Infinity } = schema;
  const keys = Object.keys(object).filter((key) => object[key] !== undefined);
  if (keys.length < minProperties) yield breaks(place, keys.length, `should have at least ${minProperties} properties`);
  if (keys.length > maxProperties) yield tooMany(path, keys.length, maxProperties);
  for (const key of keys) {
    const child = memberOf(schema, key);
    if (!child) continue;
    const old = member(place.old, key);
    yield* validateSchema({ value: object[key], old, schema: child, path: childPath(path, key) }, matches);
  }
  const needed = schema['x-kubernetes-embedded-resource'] ? ['apiVersion', 'kind'] : [];
  for (const key of needed) if (!member(object, key)) yield required(childPath(path, key));
  for (const key of schema.required ?? []) if (member(object, key) === undefined) yield required(childPath(path, key));
}

function* checkJunctors(place: Place, matches: Matcher): Iterable<Violation> {
  const { allOf, anyOf, oneOf, not } = place.schema;
  const check = (schema: Schema): Violation[] => validateSchema({ ...place, schema }, matches);
  const passing = (results: Violation[][]): number => results.filter((errors) => errors.length === 0).length;
  const fails = (rule: string): Violation => invalid('', '', `"${place.path}" ${rule}`);
  if (anyOf) {
    const results = anyOf.map(check);
    if (passing(results) === 0) yield* [fails('must validate at least one schema (anyOf)'), ...(results[0] ?? [])];
  }
  if (oneOf) {
    const results = oneOf.map(check);
    const count = passing(results);
    const found = count === 0 ? 'none valid' : `${count} valid alternatives`;
    if (count !== 1) yield fails(`must validate one and only one schema (oneOf). Found ${found}`);
    if (count === 0) yield* results[0] ?? [];
  }
  if (allOf) {
    const results = allOf.map(check);
    const count = passing(results);
    yield* results.flat();
    if (count < allOf.length)
      yield fails(`must validate all the schemas (allOf)${count === 0 ? '. None validated' : ''}`);
  }
  if (not && check(not).length === 0) yield fails('must not validate the schema (not)');
}
