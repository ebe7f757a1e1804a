import { createValidator } from 'evenkeel/schemas';
import type { VariableDefinition } from './definitions.ts';
import { firstProblems, repeatedNames } from './problems.ts';

export interface VariableValue {
  readonly name: string;
  readonly value?: unknown;
}

interface Level {
  /** The values are those of the control plane or of one entry. None is added to them, and none is required. */
  readonly isOverride: boolean;
}

const schemasOf = (definitions: readonly VariableDefinition[]) =>
  new Map(definitions.map(({ name, schema }) => [name, schema.openAPIV3Schema]));

function absent(values: readonly VariableValue[], definitions: readonly VariableDefinition[], { isOverride }: Level) {
  const given = new Set(values.map(({ name }) => name));
  return isOverride ? [] : definitions.filter(({ name }) => !given.has(name));
}

/** Fills in defaults, and appends each absent variable that has one. What is wrong is left for `valueProblems`. */
export function withDefaults(
  values: readonly VariableValue[],
  definitions: readonly VariableDefinition[],
  options: Level,
): VariableValue[] {
  const [validator, schemas] = [createValidator(), schemasOf(definitions)];
  const added = absent(values, definitions, options).flatMap(({ name, schema: { openAPIV3Schema } }) => {
    const value = 'default' in openAPIV3Schema ? openAPIV3Schema.default : undefined;
    return value === undefined || value === null ? [] : [{ name, value }];
  });
  return [...values, ...added].map((variable: VariableValue) => {
    const schema = schemas.get(variable.name);
    const value = schema ? validator.withDefaults(variable.value, schema) : variable.value;
    return value === variable.value ? variable : { ...variable, value };
  });
}

/**
 * Why values that have their defaults do not fit a class. `path` is that of their list, and `old` is what the same list
 * held before, for rules that use `oldSelf`.
 */
export async function valueProblems(
  values: readonly VariableValue[],
  definitions: readonly VariableDefinition[],
  options: Level & { readonly path: string; readonly old?: readonly VariableValue[] },
): Promise<string[]> {
  const [validator, schemas, { path }] = [createValidator(), schemasOf(definitions), options];
  const earlier = new Map(options.old?.map(({ name, value }) => [name, value]));
  const missing = absent(values, definitions, options).filter(({ required }) => required);
  return firstProblems([
    ...repeatedNames(values).map((name) => `${path}[${name}] is set more than once`),
    ...missing.map(({ name }) => `${path}[${name}] is required by the ClusterClass; set it`),
    ...values.flatMap(({ name, value }) => {
      const schema = schemas.get(name);
      if (!schema) return [`${path}[${name}] is not defined by the ClusterClass; remove it`];
      return validator.valueProblems(value, schema, { path: `${path}[${name}].value`, old: earlier.get(name) });
    }),
  ]);
}
