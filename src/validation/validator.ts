import { checkRuleFields } from './cel/check-rule-fields.ts';
import { checkRules, type Report } from './cel/check-rules.ts';
import { createCelCompiler } from './cel/compile.ts';
import { createRuleValidator } from './cel/validate-rules.ts';
import { payForChecking } from './check-cost.ts';
import { withDefaults } from './defaults.ts';
import { forbidden, type Violation } from './field-error.ts';
import { Meter, TooCostly } from './meter.ts';
import { createMatcher } from './patterns.ts';
import { type Reading, readSchema } from './read-schema.ts';
import { type SchemaNode, schemaNodes, validateStructure } from './structural.ts';
import { unknownFields } from './unknown-fields.ts';
import { type Place, validateSchema } from './validate.ts';

/**
 * Checks values against OpenAPI schemas that are known only at run time, by the rules of a CRD's schema. A problem is
 * `FIELD: CAUSE`, and quotes no value. All calls of one validator share one limit on their work.
 */
export interface Validator {
  /** Why a schema is not sound. Its defaults, examples and enum members must pass it. `path` starts each field. */
  schemaProblems(schema: object, path: string): string[];
  /** The value with the schema's defaults. It is left as it is if that passes the limit; `valueProblems` says so. */
  withDefaults(value: unknown, schema: object): unknown;
  /** Why a value with its defaults does not fit. Rules that use `oldSelf` run only if `old` is given. */
  valueProblems(value: unknown, schema: object, options: { readonly path: string; readonly old?: unknown }): string[];
}

const MOST_PROBLEMS = 20;
const LONGEST_PROBLEM = 1000;

/** Makes a validator. Use one for each request or run. It loads CEL and RE2 only if a schema needs them. */
export function createValidator(): Validator {
  const meter = new Meter();
  const matches = createMatcher(meter);
  const compile = createCelCompiler(matches, meter);
  let hasRunOut = false;

  function read(schema: object, path: string): Reading {
    meter.weigh(schema);
    return readSchema(schema, path, meter);
  }

  function checkValue(place: Place, allowsUnknown = false): Violation[] {
    const { value, schema, path } = place;
    payForChecking(place, meter);
    const errors = validateSchema({ value, schema, path }, matches);
    if (errors.length > 0) return errors;
    const unknown = allowsUnknown ? [] : [...unknownFields(value, schema, path)];
    if (unknown.length > 0) return unknown;
    const validateRules = createRuleValidator(schema, { ratchets: false });
    return refusingUnsupported(path, (report) => validateRules?.(place, compile, report) ?? []);
  }

  function checkSamples({ schema: whole, path }: SchemaNode): Violation[] {
    const { enum: members = [], ...schema } = whole;
    const sample = (place: Place, allowsUnknown: boolean): Violation[] => {
      if (place.value === undefined) return [];
      meter.weigh(schema);
      return checkValue(place, allowsUnknown);
    };
    return [
      ...sample({ value: whole.default, old: whole.default, schema: whole, path: `${path}.default` }, false),
      ...sample({ value: whole.example, schema: whole, path: `${path}.example` }, true),
      ...members.flatMap((value, at) =>
        sample({ value: value ?? undefined, schema, path: `${path}.enum[${at}]` }, true),
      ),
    ];
  }

  function checkSchema(given: object, path: string): Violation[] {
    const { schema, unknown, malformed } = read(given, path);
    if (unknown.length + malformed.length > 0) return [...malformed, ...unknown];
    const nodes = [...schemaNodes(schema, path, 'field')];
    // Each stage relies on the one before it.
    const structural = [...validateStructure(nodes, matches), ...nodes.flatMap((node) => [...checkRuleFields(node)])];
    if (structural.length > 0) return structural;
    const rules = nodes.flatMap((node) =>
      refusingUnsupported(node.path, (report) => checkRules(node, compile, report)),
    );
    return rules.length > 0 ? rules : nodes.flatMap(checkSamples);
  }

  function problems(path: string, check: () => Violation[]): string[] {
    try {
      const violations = check();
      // A rule may have swallowed the meter's error.
      meter.spend(0);
      return violations.slice(0, MOST_PROBLEMS).map((violation) => describe(violation, path));
    } catch (error) {
      if (!(error instanceof TooCostly)) throw error;
      const remedy = hasRunOut
        ? 'so this was not checked'
        : 'make the values smaller, or the schemas and rules simpler';
      hasRunOut = true;
      return [`${path}: ${error.message}; ${remedy}`];
    }
  }

  return {
    schemaProblems: (schema, path) => problems(path, () => checkSchema(schema, path)),
    withDefaults(value, given) {
      try {
        return withDefaults(value, read(given, '').schema, meter);
      } catch (error) {
        if (!(error instanceof TooCostly)) throw error;
        return value;
      }
    },
    valueProblems: (value, given, { path, old }) =>
      problems(path, () => {
        const { schema, malformed } = read(given, `${path}'s schema`);
        const faults = [
          ...malformed,
          ...validateStructure([...schemaNodes(schema, `${path}'s schema`, 'field')], matches),
        ];
        if (faults.length > 0) return faults;
        meter.weigh(value);
        return checkValue({ value: withDefaults(value, schema, meter) ?? null, old, schema, path });
      }),
  };
}

/** The embedded server only warns of a rule that it cannot run. Here that would let a bad value pass. */
function refusingUnsupported(path: string, check: (report: Report) => Iterable<Violation>): Violation[] {
  const refusals: Violation[] = [];
  const violations = [...check((_, cause) => refusals.push(forbidden(path, `a CEL rule is not supported: ${cause}`)))];
  return [...violations, ...refusals];
}

function describe({ field, withoutValue }: Violation, path: string): string {
  const problem = `${field === '<nil>' ? path : field}: ${withoutValue.replace(`${field} in body `, '')}`;
  return problem.length > LONGEST_PROBLEM ? `${problem.slice(0, LONGEST_PROBLEM)}...` : problem;
}
