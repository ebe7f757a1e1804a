// Declares functions with Go's parameter types, and checks the arguments of a call against them.

import type { Budget } from '../budget.ts';
import { fail } from '../errors.ts';
import { Dict, Integer, List, typeOf, type Value } from '../values.ts';
import { Version } from '../version.ts';

interface Types {
  any: Value;
  string: string;
  bool: boolean;
  int: number;
  float64: number;
  list: List;
  map: Dict;
  version: Version;
}
type Type = keyof Types;
type Values<Declared extends readonly Type[]> = { [At in keyof Declared]: Types[Declared[At]] };

export interface Argument {
  /** It is computed only when asked for, since `and` and `or` stop early. */
  readonly get: () => Value;
  /** A constant such as `3` has no type of its own, and fits both int and float64. */
  readonly isConstant?: boolean;
}

export interface TemplateFunction {
  readonly least: number;
  readonly isVariadic: boolean;
  readonly run: (args: readonly Argument[], budget: Budget) => Value;
}

export type Functions = ReadonlyMap<string, TemplateFunction>;

const CONVERSIONS: { [Name in Type]: (value: Value, isConstant?: boolean) => Types[Name] | undefined } = {
  any: (value) => value ?? null,
  string: (value) => (typeof value === 'string' ? value : undefined),
  bool: (value) => (typeof value === 'boolean' ? value : undefined),
  int: (value, isConstant) => {
    if (value instanceof Integer) return value.type === 'int' ? Number(value.value) : undefined;
    return isConstant && typeof value === 'number' && Number.isSafeInteger(value) ? value : undefined;
  },
  float64: (value, isConstant) =>
    typeof value === 'number' ? value : isConstant && value instanceof Integer ? Number(value.value) : undefined,
  list: (value) => (value instanceof List ? value : undefined),
  map: (value, isConstant) => {
    if (value === undefined || (value === null && isConstant)) return new Dict(undefined);
    return value instanceof Dict && value.of !== 'string' ? value : undefined;
  },
  version: (value) => (value instanceof Version ? value : undefined),
};

function convert<Name extends Type>(type: Name, arg: Argument | undefined, at: number, budget: Budget): Types[Name] {
  const value = arg?.get();
  const converted = CONVERSIONS[type](value, arg?.isConstant);
  if (converted === undefined) {
    const remedy = value === undefined ? 'is missing; test it with if first' : `is ${typeOf(value)}`;
    fail(`argument ${at + 1} must be ${type}, but ${remedy}`);
  }
  if (typeof value === 'string') budget.read(value.length);
  if (type === 'list' && value instanceof List) budget.spend(value.items.length / 8);
  return converted;
}

const convertAll = <Declared extends readonly Type[]>(types: Declared, args: readonly Argument[], budget: Budget) =>
  types.map((type, at) => convert(type, args[at], at, budget)) as unknown as Values<Declared>;

export function fixed<const Declared extends readonly Type[]>(
  types: Declared,
  body: (args: Values<Declared>, budget: Budget) => Value,
): TemplateFunction {
  return {
    least: types.length,
    isVariadic: false,
    run: (args, budget) => body(convertAll(types, args, budget), budget),
  };
}

export function variadic<const Declared extends readonly Type[], Rest extends Type>(
  types: Declared,
  rest: Rest,
  body: (args: Values<Declared>, rest: Types[Rest][], budget: Budget) => Value,
): TemplateFunction {
  const run: TemplateFunction['run'] = (args, budget) => {
    const first = convertAll(types, args, budget);
    const others = args.slice(types.length).map((arg, at) => convert(rest, arg, types.length + at, budget));
    return body(first, others, budget);
  };
  return { least: types.length, isVariadic: true, run };
}

export function call({ least, isVariadic, run }: TemplateFunction, args: readonly Argument[], budget: Budget): Value {
  if (isVariadic ? args.length < least : args.length !== least)
    fail(`it takes ${isVariadic ? 'at least ' : ''}${least} argument${least === 1 ? '' : 's'}, but has ${args.length}`);
  budget.spend(2 + args.length / 4);
  const result = run(args, budget);
  if (typeof result === 'string') budget.allocate(result.length);
  return result;
}
