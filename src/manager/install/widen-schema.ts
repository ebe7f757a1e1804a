import { deepEqual, isRecord, jsonCopy, type JsonObject, listAt, member, setMember } from '../../model/json.ts';
import { union, VALUE_KEYWORDS, widenValues } from './widen-values.ts';

const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
const INT_OR_STRING = 'x-kubernetes-int-or-string';
const EMBEDDED = 'x-kubernetes-embedded-resource';
const LIST_TYPE = 'x-kubernetes-list-type';
const LIST_KEYS = 'x-kubernetes-list-map-keys';
const MAP_TYPE = 'x-kubernetes-map-type';
const ANY_VALUE: JsonObject = { nullable: true, [PRESERVE]: true };
/** The server demands their types in a whole object, and never prunes them there. */
const IDENTITY = new Set(['apiVersion', 'kind', 'metadata']);

const STRUCTURE = ['type', INT_OR_STRING, PRESERVE, EMBEDDED, LIST_TYPE, LIST_KEYS, MAP_TYPE, 'default'];
const CHILDREN = ['properties', 'additionalProperties', 'items'];

/** Called for each place where the result differs from the wanted schema, such as `spec.size (maximum)`. */
export type OnKept = (what: string, isValidation?: boolean) => void;

/**
 * Returns a schema that accepts and keeps every value that the installed one does. As far as a CRD can express it, it
 * also accepts every value that the wanted one does. `path` is empty at the root.
 */
export function widenSchema(installed: JsonObject, wanted: JsonObject, onKept: OnKept, path = ''): JsonObject {
  if (deepEqual(installed, wanted)) return wanted;
  const type = widenType(typeOf(installed), typeOf(wanted));
  const decided = new Set([...STRUCTURE, ...CHILDREN, ...VALUE_KEYWORDS]);
  const result: JsonObject = {
    ...Object.fromEntries(Object.entries(wanted).filter(([key]) => !decided.has(key))),
    ...(type === 'int-or-string' ? { [INT_OR_STRING]: true } : type === 'any' ? { [PRESERVE]: true } : { type }),
    ...widenValues(installed, wanted, typeOf(installed) === typeOf(wanted)),
    // Stored objects may rely on a default, since it is filled in when they are read.
    default: wanted.default ?? installed.default,
    ...(type === 'array' && widenList(installed, wanted, onKept, path)),
    ...((type === 'object' || type === 'any') && widenObject(installed, wanted, onKept, path)),
    // How an object is merged decides whose fields an apply replaces.
    ...(type === 'object' && { [MAP_TYPE]: installed[MAP_TYPE], [EMBEDDED]: installed[EMBEDDED] }),
  };
  const differs = (key: string): boolean => !deepEqual(result[key] ?? false, wanted[key] ?? false);
  const tell = (keys: string[], isValidation: boolean): void =>
    keys.length > 0 ? onKept(`${path || 'the root'} (${keys.join(', ')})`, isValidation) : undefined;
  if (typeOf(result) === typeOf(wanted)) {
    tell(STRUCTURE.filter(differs), false);
    tell(VALUE_KEYWORDS.filter(differs), true);
  } else tell(['type'], true);
  return jsonCopy(result);
}

export function typeOf(schema: JsonObject): unknown {
  return schema[INT_OR_STRING] ? 'int-or-string' : (schema.type ?? 'any');
}

function widenType(...types: [installed: unknown, wanted: unknown]): unknown {
  const areAmong = (...allowed: unknown[]): boolean => types.every((type) => allowed.includes(type));
  if (types[0] === types[1]) return types[0];
  if (areAmong('integer', 'number')) return 'number';
  return areAmong('integer', 'string', 'int-or-string') ? 'int-or-string' : 'any';
}

function schemaAt(schema: unknown, key: string): JsonObject | undefined {
  const found = member(schema, key);
  if (found === true) return ANY_VALUE;
  return isRecord(found) ? found : undefined;
}

function widenObject(installed: JsonObject, wanted: JsonObject, onKept: OnKept, path: string): JsonObject {
  const [values, wantedValues] = [installed, wanted].map((schema) => schemaAt(schema, 'additionalProperties'));
  if (values && wantedValues)
    return {
      additionalProperties: widenSchema(values, wantedValues, onKept, `${path}.*`),
      [PRESERVE]: installed[PRESERVE] ?? wanted[PRESERVE],
    };
  // A CRD cannot have both named fields and a map, so a map's entries become unknown fields that are kept.
  const wasOpen = values !== undefined || installed[PRESERVE] === true;
  const isOpen = wantedValues !== undefined || wanted[PRESERVE] === true || wanted[EMBEDDED] !== installed[EMBEDDED];
  const isWhole = path === '' || installed[EMBEDDED] === true;
  const properties: JsonObject = {};
  const [before, after] = [schemaAt(installed, 'properties'), schemaAt(wanted, 'properties')];
  for (const name of new Set([...Object.keys(after ?? {}), ...Object.keys(before ?? {})])) {
    const [at, field] = [path ? `${path}.${name}` : name, schemaAt(after, name)];
    const mayBeStored = wasOpen && !(isWhole && IDENTITY.has(name));
    const old = schemaAt(before, name) ?? (mayBeStored ? (values ?? (field && unpruned(field))) : undefined);
    if (!field) onKept(at);
    setMember(properties, name, old && field ? widenSchema(old, field, onKept, at) : (field ?? old));
  }
  return {
    properties: Object.keys(properties).length > 0 ? properties : undefined,
    ...((wasOpen || isOpen) && { [PRESERVE]: true }),
  };
}

/**
 * A copy of a schema that preserves unknown fields at every level. It is for a field that was stored without a schema.
 */
function unpruned(schema: JsonObject): JsonObject {
  const result = { ...schema };
  for (const key of ['items', 'additionalProperties']) {
    const child = schema[key];
    if (isRecord(child)) result[key] = unpruned(child);
  }
  if (isRecord(schema.properties))
    result.properties = Object.fromEntries(
      Object.entries(schema.properties).map(([name, field]) => [
        name,
        isRecord(field) && !(schema[EMBEDDED] && IDENTITY.has(name)) ? unpruned(field) : field,
      ]),
    );
  if (schema.type === 'object' && !schema.additionalProperties) result[PRESERVE] = true;
  return result;
}

/**
 * Keeps the list type `set` or `map`, since that decides which items an apply replaces. The item schema must stay valid
 * for it.
 */
function widenList(installed: JsonObject, wanted: JsonObject, onKept: OnKept, path: string): JsonObject {
  const before = schemaAt(installed, 'items') ?? ANY_VALUE;
  let items = widenSchema(before, schemaAt(wanted, 'items') ?? ANY_VALUE, onKept, `${path}[]`);
  const fits = (now: JsonObject | undefined, old: JsonObject | undefined): boolean =>
    !now?.nullable && typeOf(now ?? {}) === typeOf(old ?? {});
  if (['set', 'map'].includes(installed[LIST_TYPE] as string) && !fits(items, before)) items = before;
  for (const key of listAt(installed, LIST_KEYS) as string[]) {
    const [field, old] = [items, before].map((schema) => schemaAt(schema.properties, key));
    if (!fits(field, old)) items = { ...items, properties: { ...(items.properties as JsonObject), [key]: old } };
    if (listAt(before, 'required').includes(key))
      items = { ...items, required: union([key], listAt(items, 'required')) };
  }
  // A list is atomic unless it says otherwise.
  const isAtomic = (schema: JsonObject): boolean => (schema[LIST_TYPE] ?? 'atomic') === 'atomic';
  const merging = isAtomic(installed) && isAtomic(wanted) ? wanted : installed;
  return { items, [LIST_TYPE]: merging[LIST_TYPE], [LIST_KEYS]: merging[LIST_KEYS] };
}
