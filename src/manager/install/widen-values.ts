// The keywords of a schema that restrict values. Each is joined so that a value passes if either schema takes it.

import type { Validation } from '../../model/crd/types.ts';
import { deepEqual, isList, type JsonObject, listAt, member, textAt } from '../../model/json.ts';

const BOUNDS = [
  ['minimum', Math.min, 'exclusiveMinimum'],
  ['maximum', Math.max, 'exclusiveMaximum'],
  ['minLength', Math.min],
  ['maxLength', Math.max],
  ['minItems', Math.min],
  ['maxItems', Math.max],
  ['minProperties', Math.min],
  ['maxProperties', Math.max],
] as const;

/** These have no simple union, so they stay only where both schemas agree. */
const ONLY_IF_EQUAL = ['format', 'multipleOf', 'allOf', 'oneOf', 'not'];

/** Every keyword that `widenValues` decides. */
export const VALUE_KEYWORDS = [
  ...BOUNDS.flatMap(([bound, , exclusive]) => (exclusive ? [bound, exclusive] : [bound])),
  ...ONLY_IF_EQUAL,
  'enum',
  'anyOf',
  'pattern',
  'required',
  'nullable',
  'x-kubernetes-validations',
];

/** The items of both lists. The installed order stays unless the wanted list has them all, so that two releases agree. */
export function union<T>(installed: readonly T[], wanted: readonly T[]): T[] {
  if (installed.every((item) => includes(wanted, item))) return [...wanted];
  return [...installed, ...wanted.filter((item) => !includes(installed, item))];
}

function includes(list: readonly unknown[], item: unknown): boolean {
  return list.some((other) => deepEqual(other, item));
}

/** The joined keywords of two schemas of one field. */
export function widenValues(installed: JsonObject, wanted: JsonObject, isSameType: boolean): JsonObject {
  const required = listAt(wanted, 'required').filter((name) => listAt(installed, 'required').includes(name));
  const nullable = installed.nullable === true || wanted.nullable === true;
  const result: JsonObject = {
    ...widenBounds(installed, wanted),
    pattern: widenPattern(textAt(installed, 'pattern'), textAt(wanted, 'pattern')),
    required: required.length > 0 ? required : undefined,
    nullable: nullable || undefined,
  };
  const [before, after] = [enumOf(installed), enumOf(wanted)];
  const values = before && after && union(before, after);
  // The server never finds null in an `enum`, but skips `anyOf` for it.
  if (values && nullable && !(wanted.nullable && wanted.enum)) result.anyOf = [{ enum: values }];
  else result.enum = values;
  // The other keywords would be read differently, or refused, for another type.
  if (!isSameType) return result;
  for (const key of ONLY_IF_EQUAL) if (deepEqual(installed[key], wanted[key])) result[key] = wanted[key];
  if (!values && isList(installed.anyOf) && isList(wanted.anyOf)) {
    const options = union(installed.anyOf, wanted.anyOf);
    // The options of an int-or-string may name types only if they are exactly these two.
    if (deepEqual(options, wanted.anyOf) || !options.some((option) => member(option, 'type'))) result.anyOf = options;
  }
  const rules = widenRules(rulesOf(installed), rulesOf(wanted));
  return { ...result, 'x-kubernetes-validations': rules.length > 0 ? rules : undefined };
}

function widenBounds(installed: JsonObject, wanted: JsonObject): JsonObject {
  const result: JsonObject = {};
  for (const [key, wider, exclusive] of BOUNDS) {
    const [before, after] = [installed[key], wanted[key]];
    if (before === undefined || after === undefined) continue;
    // A bound may be a bigint, which the server stores as a float.
    const widest = wider(Number(before), Number(after));
    result[key] = widest === Number(after) ? after : before;
    if (exclusive && [installed, wanted].every((schema) => Number(schema[key]) !== widest || schema[exclusive]))
      result[exclusive] = true;
  }
  return result;
}

function enumOf(schema: JsonObject): readonly unknown[] | undefined {
  const [only, ...others] = listAt(schema, 'anyOf');
  const values = schema.enum ?? (others.length === 0 ? member(only, 'enum') : undefined);
  return isList(values) ? values : undefined;
}

function widenPattern(installed: string, wanted: string): string | undefined {
  if (installed === '' || wanted === '') return undefined;
  return either(installed, wanted, (text) => `(?:${text})`, '|');
}

/** Joins two expressions with an "or". An alternative that is there already is not added again, so restarts change nothing. */
function either(installed: string, wanted: string, group: (text: string) => string, or: string): string {
  const option = group(wanted);
  const isThere = installed === wanted || installed.includes(option + or) || installed.includes(or + option);
  return isThere ? installed : group(installed) + or + option;
}

function rulesOf(schema: JsonObject): Validation[] {
  return listAt(schema, 'x-kubernetes-validations') as Validation[];
}

/** The CEL rules that both have; and where each has others, that a value must pass either the one set or the other. */
function widenRules(installed: readonly Validation[], wanted: readonly Validation[]): Validation[] {
  const isIn = (rules: readonly Validation[], { rule, optionalOldSelf }: Validation): boolean =>
    rules.some((other) => other.rule === rule && !other.optionalOldSelf === !optionalOldSelf);
  const common = wanted.filter((rule) => isIn(installed, rule));
  const [dropped, added] = [
    installed.filter((rule) => !isIn(wanted, rule)),
    wanted.filter((rule) => !isIn(installed, rule)),
  ];
  // `optionalOldSelf` changes the type of `oldSelf`, so such a rule cannot share an expression with another.
  if (added.length === 0 || [...dropped, ...added].some(({ optionalOldSelf }) => optionalOldSelf)) return common;
  const all = added.map(({ rule }) => (added.length > 1 ? `(${rule})` : rule)).join(' && ');
  const joined = dropped.map((old) => {
    const rule = either(old.rule, all, (text) => `(${text})`, ' || ');
    // The server asks for a message if the rule has several lines.
    return rule === old.rule ? old : { ...old, rule, message: added[0]?.message ?? old.message ?? 'no rule allows it' };
  });
  return [...common, ...joined];
}
