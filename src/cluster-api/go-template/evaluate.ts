// Computes the value of a pipeline.

import type { Budget } from './budget.ts';
import { fail, Failure } from './errors.ts';
import { methodOf } from './functions/versions.ts';
import { type Argument, call, type TemplateFunction } from './functions/signature.ts';
import type { Command, Operand, Pipeline } from './syntax.ts';
import { Dict, typeOf, type Value } from './values.ts';
import { Version } from './version.ts';

export interface Variable {
  readonly name: string;
  value: Value;
}

export interface Scope {
  readonly dot: Value;
  /** The innermost is last. */
  readonly variables: Variable[];
  readonly budget: Budget;
  /** A missing key is an error. */
  readonly isStrict: boolean;
}

export function lookUp({ variables, budget }: Scope, name: string): Variable {
  const at = variables.findLastIndex((variable) => variable.name === name);
  budget.spend((variables.length - at) / 16);
  return variables[at] ?? fail(`variable ${name} is not defined`);
}

export function evaluate({ commands, variables, assigns }: Pipeline, scope: Scope): Value {
  let piped: Argument[] = [];
  let value: Value;
  for (const command of commands) {
    const result = (value = run(command, piped, scope) ?? undefined);
    piped = [{ get: () => result }];
  }
  for (const name of variables) {
    if (assigns) lookUp(scope, name).value = value;
    else scope.variables.push({ name, value });
  }
  return value;
}

function run({ head, operands }: Command, piped: readonly Argument[], scope: Scope): Value {
  if (head.term.is === 'constant' && head.term.value === null) fail('nil is not a command');
  const given = operands.map((operand) => ({
    get: () => valueOf(operand, [], scope),
    isConstant: operand.term.is === 'constant',
  }));
  return valueOf(head, [...given, ...piped], scope);
}

/** The arguments go to the last field, or else to the term. */
function valueOf(operand: Operand, args: readonly Argument[], scope: Scope): Value {
  const { fields } = operand;
  scope.budget.spend(1 + fields.length);
  let value = termValue(operand, fields.length > 0 ? [] : args, scope);
  for (const [at, name] of fields.entries()) value = field(value, name, at === fields.length - 1 ? args : [], scope);
  return value;
}

function termValue({ term }: Operand, args: readonly Argument[], scope: Scope): Value {
  if (term.is === 'function') return invoke(term.name, term.definition, args, scope);
  if (args.length > 0) fail('only a function can take arguments');
  if (term.is === 'group') return scope.budget.nested(() => evaluate(term.pipeline, scope));
  return term.is === 'dot' ? scope.dot : term.is === 'constant' ? term.value : lookUp(scope, term.name).value;
}

function field(holder: Value, name: string, args: readonly Argument[], scope: Scope): Value {
  const method = holder instanceof Version && methodOf(holder, name);
  if (method) return invoke(name, method, args, scope);
  if (holder !== undefined && !(holder instanceof Dict)) fail(`cannot read .${name} of ${typeOf(holder)}`);
  if (holder && args.length > 0) fail(`.${name} is not a function, so it cannot take arguments`);
  if (scope.isStrict && !holder?.entries.has(name)) fail(`the key "${name}" is missing`);
  return holder?.entries.get(name);
}

function invoke(name: string, definition: TemplateFunction, args: readonly Argument[], { budget }: Scope): Value {
  try {
    return call(definition, args, budget);
  } catch (error) {
    // Only the innermost call is named.
    if (error instanceof Failure && !(error instanceof CallFailure)) throw new CallFailure(`${name}: ${error.message}`);
    throw error;
  }
}

class CallFailure extends Failure {}
