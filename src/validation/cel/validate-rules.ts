import { messageOf } from '../../model/errors.ts';
import { deepEqual, isList, isRecord, member } from '../../model/json.ts';
import { lazy } from '../libraries.ts';
import { earlierItems } from '../correlate.ts';
import { type CelRule, memberOf, propertyOf, type Schema, valuesOf } from '../schema.ts';
import type { Place } from '../validate.ts';
import { childPath, duplicate, type Violation, forbidden, invalid, required } from '../field-error.ts';
import { notEvaluated, type Report } from './check-rules.ts';
import type { Bindings, CelCompiler } from './compile.ts';
import { toCel } from './values.ts';

/** Evaluates the CEL rules of a schema on an object. A rule that cannot run here is reported. */
export type RuleValidator = (place: Place, compile: CelCompiler, report: Report) => Iterable<Violation>;

/** The validator for a schema, or `undefined` if it has no rules. By default it skips values that have not changed. */
export function createRuleValidator(root: Schema, { ratchets = true } = {}): RuleValidator | undefined {
  const ruled = new Set<Schema>();
  const mark = (schema: Schema | undefined): boolean => {
    if (!schema) return false;
    const below = [...Object.values(schema.properties ?? {}), schema.items, valuesOf(schema)].map(mark);
    if (below.includes(true) || schema['x-kubernetes-validations']) ruled.add(schema);
    return ruled.has(schema);
  };
  if (!mark(root)) return undefined;

  return (start, compile, report) => {
    function* visit(place: Place, inUnchanged: boolean): Iterable<Violation> {
      const { value, old, schema, path } = place;
      if (!ruled.has(schema) || value === null || value === undefined) return;
      const unchanged = inUnchanged || (ratchets && deepEqual(value, old));
      yield* evaluate(place, unchanged, compile, report);
      if (isList(value) && schema.items) {
        const earlier = earlierItems(schema, old);
        for (const [index, item] of value.entries()) {
          yield* visit({ value: item, old: earlier(item), schema: schema.items, path: `${path}[${index}]` }, unchanged);
        }
      }
      for (const [key, part] of isRecord(value) ? Object.entries(value) : []) {
        const here = propertyOf(schema, key) ? childPath(path, key) : `${path}[${key}]`;
        yield* visit(
          { value: part, old: member(old, key), schema: memberOf(schema, key) ?? {}, path: here },
          unchanged,
        );
      }
    }
    return visit(start, false);
  };
}

function* evaluate(place: Place, unchanged: boolean, compile: CelCompiler, report: Report): Iterable<Violation> {
  const { value, schema, path } = place;
  const old = place.old ?? undefined;
  const self = lazy(() => toCel(value, schema, compile));
  const oldSelf = lazy(() => toCel(old, schema, compile, value));
  for (const rule of schema['x-kubernetes-validations'] ?? []) {
    const program = compile(rule.rule);
    if (program.state !== 'ready') {
      report(notEvaluated(rule.rule, program.why), program.why);
      continue;
    }
    // A transition rule needs an old value. Other rules are skipped for an unchanged value (validation ratcheting).
    if (program.usesOldSelf ? old === undefined && !rule.optionalOldSelf : unchanged) continue;
    try {
      const earlier = rule.optionalOldSelf ? optional(old === undefined ? undefined : oldSelf(), compile) : oldSelf();
      const bindings = { self: self(), oldSelf: earlier };
      if (program.run(bindings) !== true) yield violation(rule, place, messageFor(rule, bindings, compile));
    } catch (error) {
      const why = (messageOf(error).split('\n')[0] ?? '').replace(/^No such key/, 'no such key');
      const failed = (cause: string) =>
        invalid(path, schema.type ?? '', `${cause} evaluating rule: ${(rule.message ?? rule.rule).trim()}`);
      // The cause may quote the value, unless it only names a field of the rule.
      const isSafe = why.startsWith('no such key: ') && rule.rule.includes(`.${why.slice('no such key: '.length)}`);
      yield { ...failed(why), withoutValue: failed(isSafe ? why : 'an error in').withoutValue };
    }
  }
}

function optional(self: unknown, compile: CelCompiler): unknown {
  const program = compile(self === undefined ? 'optional.none()' : 'optional.of(self)');
  return program.state === 'ready' ? program.run({ self }) : undefined;
}

function messageFor({ rule, message, messageExpression }: CelRule, bindings: Bindings, compile: CelCompiler): string {
  const fallback = message?.trim() ?? `failed rule: ${rule.trim()}`;
  const program = messageExpression ? compile(messageExpression) : undefined;
  try {
    const computed = program?.state === 'ready' ? program.run(bindings) : undefined;
    return typeof computed === 'string' && computed.trim() !== '' && !computed.includes('\n')
      ? computed.trim()
      : fallback;
  } catch {
    return fallback;
  }
}

function violation({ reason, fieldPath = '' }: CelRule, { schema, path }: Place, message: string): Violation {
  const field = (path + fieldPath.replaceAll(/\['(.*?)'\]/g, '[$1]')).replace(/^\./, '');
  if (reason === 'FieldValueForbidden') return forbidden(field, message);
  if (reason === 'FieldValueRequired') return required(field, message);
  const shown = schema.type ?? '';
  return reason === 'FieldValueDuplicate' ? duplicate(field, shown) : invalid(field, shown, message);
}
