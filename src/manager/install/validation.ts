// Compares and copies the validation of the fields that two CRDs have in common.

import { deepEqual, isRecord, jsonCopy, type JsonObject, listAt, member, textAt } from '../../model/json.ts';
import { typeOf } from './widen-schema.ts';
import { VALUE_KEYWORDS } from './widen-values.ts';

const RULES = 'x-kubernetes-validations';
/** Without `nullable`, a null is pruned, not refused. */
const VALIDATION = VALUE_KEYWORDS.filter((key) => key !== 'nullable');

interface SharedField {
  readonly version: string;
  /** Empty at the root. */
  readonly path: string;
  readonly schemas: readonly [JsonObject, JsonObject];
}

function sharedFields(first: JsonObject, second: JsonObject): SharedField[] {
  const fields: SharedField[] = [];
  const visit = (version: string, path: string, a: unknown, b: unknown): void => {
    if (!isRecord(a) || !isRecord(b)) return;
    fields.push({ version, path, schemas: [a, b] });
    for (const [name, field] of Object.entries(isRecord(a.properties) ? a.properties : {}))
      visit(version, path ? `${path}.${name}` : name, field, member(b.properties, name));
    visit(version, `${path}[]`, a.items, b.items);
    visit(version, `${path}.*`, a.additionalProperties, b.additionalProperties);
  };
  const schemaOf = (version: unknown): unknown => member(member(version, 'schema'), 'openAPIV3Schema');
  for (const version of listAt(first.spec, 'versions')) {
    const name = textAt(version, 'name');
    const other = listAt(second.spec, 'versions').find((each) => textAt(each, 'name') === name);
    visit(name, '', schemaOf(version), schemaOf(other));
  }
  return fields;
}

function place({ version, path }: SharedField, what: readonly string[]): string[] {
  return what.length > 0 ? [`${version}: ${path || 'the root'} (${what.join(', ')})`] : [];
}

/** A copy of `crd` with the validation of `source` in each field that has one type in both, and where that changed it. */
export function withValidationOf(
  source: JsonObject,
  crd: JsonObject,
  covers: (path: string) => boolean = () => true,
): { crd: JsonObject; changed: string[] } {
  const copy = jsonCopy(crd);
  const changed = sharedFields(source, copy).flatMap((field) => {
    const [from, to] = field.schemas;
    if (!covers(field.path) || typeOf(from) !== typeOf(to)) return [];
    const keys = VALIDATION.filter((key) => !deepEqual(from[key], to[key]));
    // The server refuses a default that fails the validation.
    if (keys.length > 0 && to.default !== undefined && !deepEqual(from.default, to.default)) keys.push('default');
    for (const key of keys) {
      if (from[key] === undefined) delete to[key];
      else to[key] = from[key];
    }
    return place(field, keys);
  });
  return { crd: copy, changed };
}

/** The validation of the installed CRD that the joined one lacks, or has in a looser form. A CEL rule is quoted. */
export function loosenedBy(joined: JsonObject, installed: JsonObject): string[] {
  return sharedFields(installed, joined).flatMap((field) => {
    const [before, after] = field.schemas;
    const lacking = (a: readonly unknown[], b: readonly unknown[]): unknown[] =>
      a.filter((item) => !b.some((other) => deepEqual(item, other)));
    const rulesOf = (schema: JsonObject): string[] => listAt(schema, RULES).map((rule) => textAt(rule, 'rule'));
    const isLooser = (key: string): boolean => {
      if (before[key] === undefined || before[key] === false || key === RULES) return false;
      if (key === 'required') return lacking(listAt(before, key), listAt(after, key)).length > 0;
      if (key === 'enum' && after.enum) return lacking(listAt(after, key), listAt(before, key)).length > 0;
      return !deepEqual(before[key], after[key]);
    };
    const rules = lacking(rulesOf(before), rulesOf(after)).map(String);
    return place(field, [...['type', ...VALIDATION].filter(isLooser), ...rules]);
  });
}
