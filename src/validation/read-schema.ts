// Turns a schema that no API server has checked into one that the validator can rely on.

import { isList, isRecord, type JsonObject } from '../model/json.ts';
import { forbidden, invalid, type Violation } from './field-error.ts';
import type { Meter } from './meter.ts';
import type { Schema } from './schema.ts';

export interface Reading {
  /** It holds only known keywords with values of the right type. */
  readonly schema: Schema;
  /** Keywords that are not supported. */
  readonly unknown: Violation[];
  /** Keywords whose values have the wrong type. */
  readonly malformed: Violation[];
}

type Findings = Omit<Reading, 'schema'> & { readonly meter: Meter };
/** It gives `undefined` for a value to leave out. */
type Reader = (value: unknown, path: string, findings: Findings) => unknown;

const checked =
  (what: string, fits: (value: unknown) => boolean, read: Reader = (value) => value): Reader =>
  (value, path, findings) => {
    // Any part of a schema may get an error, which holds its path.
    findings.meter.spend(10 + path.length / 16);
    if (fits(value)) return read(value, path, findings);
    findings.malformed.push(invalid(path, null, `must be ${what}`));
    return undefined;
  };

// As in Go, an empty string, an empty list or false is the same as no keyword.
const orNothing: Reader = (value) => value || undefined;
const anything: Reader = (value) => value;
const text = checked('a string', (value) => typeof value === 'string', orNothing);
const flag = checked('true or false', (value) => typeof value === 'boolean', orNothing);
const number = checked('a number', (value) => typeof value === 'number' || typeof value === 'bigint', Number);
const count = checked('a whole number from 0', (value) => Number.isInteger(value) && Number(value) >= 0);

const listOf = (item: Reader): Reader =>
  checked('a list', isList, (list, path, findings) => {
    const items = (list as unknown[]).map((each, at) => item(each, `${path}[${at}]`, findings));
    return items.length > 0 ? items.filter((each) => each !== undefined) : undefined;
  });

const membersOf = (read: (key: string, value: unknown, path: string, findings: Findings) => unknown): Reader =>
  checked('an object', isRecord, (object, path, findings) => {
    const members = Object.entries(object as JsonObject).map(([key, value]) => [key, read(key, value, path, findings)]);
    return Object.fromEntries(members.filter(([, value]) => value !== undefined)) as JsonObject;
  });

const withKeywords = (keywords: () => Readonly<Record<string, Reader>>): Reader =>
  membersOf((key, value, path, findings) => {
    if (value === null || value === undefined) return undefined;
    findings.meter.spend(path.length / 16);
    if (Object.hasOwn(keywords(), key)) return keywords()[key]?.(value, `${path}.${key}`, findings);
    // OpenAPI leaves names with `x-` to extensions.
    if (!/^x-(?!kubernetes-)/.test(key))
      findings.unknown.push(forbidden(`${path}.${key}`, 'is not supported; remove it'));
    return undefined;
  });

const RULE = { rule: text, message: text, messageExpression: text, reason: text, fieldPath: text };
const ruleKeywords = withKeywords(() => RULE);
const rule: Reader = (...args) => ({ rule: '', ...(ruleKeywords(...args) as object | undefined) });
const schema = withKeywords(() => KEYWORDS);
const schemas = membersOf((key, value, path, findings) => schema(value, `${path}[${key}]`, findings));

const KEYWORDS: Readonly<Record<string, Reader>> = {
  type: text,
  description: text,
  format: text,
  pattern: text,
  example: anything,
  default: anything,
  enum: listOf(anything),
  required: listOf(text),
  properties: (value, ...rest) =>
    isRecord(value) && Object.keys(value).length === 0 ? undefined : schemas(value, ...rest),
  additionalProperties: schema,
  items: schema,
  uniqueItems: flag,
  minProperties: count,
  maxProperties: count,
  minItems: count,
  maxItems: count,
  minLength: count,
  maxLength: count,
  minimum: number,
  maximum: number,
  exclusiveMinimum: flag,
  exclusiveMaximum: flag,
  allOf: listOf(schema),
  anyOf: listOf(schema),
  oneOf: listOf(schema),
  not: schema,
  'x-kubernetes-preserve-unknown-fields': flag,
  'x-kubernetes-int-or-string': flag,
  'x-kubernetes-validations': listOf(rule),
};

export function readSchema(given: unknown, path: string, meter: Meter): Reading {
  const findings = { unknown: [], malformed: [] };
  return { schema: (schema(given, path, { ...findings, meter }) as Schema | undefined) ?? {}, ...findings };
}
