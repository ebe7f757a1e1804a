import { messageOf } from '../model/errors.ts';
import { isList, isRecord, member } from '../model/json.ts';
import { type Violation, forbidden, invalid, required, unsupported } from './field-error.ts';
import type { Matcher } from './patterns.ts';
import { memberOf, propertyOf, type Schema, valuesOf } from './schema.ts';

/** A schema within a CRD's schema. */
export interface SchemaNode {
  readonly schema: Schema;
  readonly path: string;
  readonly level: 'root' | 'field' | 'item';
  /** Whether its earlier value can be found, which it cannot inside a list that has no keys. */
  readonly correlatable: boolean;
}

interface Checks {
  readonly matches: Matcher;
  /** Only a CRD's schema starts at the level `root`. That of a single value may use `uniqueItems`. */
  readonly isOfCrd: boolean;
}

const TYPES = ['array', 'boolean', 'integer', 'number', 'object', 'string'];
const UNSUPPORTED = ['$ref', 'id', 'additionalItems', 'patternProperties', 'definitions', 'dependencies'];
const WHERE = { root: 'at the root', field: 'for specified object fields', item: 'for specified array items' };

/** A schema and all that it declares, leaving out the branches of `allOf` and its like. */
export function* schemaNodes(
  schema: Schema,
  path: string,
  level: SchemaNode['level'] = 'root',
  correlatable = true,
): Iterable<SchemaNode> {
  yield { schema, path, level, correlatable };
  for (const [key, child] of Object.entries(schema.properties ?? {})) {
    yield* schemaNodes(child, `${path}.properties[${key}]`, 'field', correlatable);
  }
  const values = valuesOf(schema);
  if (values) yield* schemaNodes(values, `${path}.additionalProperties`, 'field', correlatable);
  if (isRecord(schema.items)) {
    yield* schemaNodes(
      schema.items,
      `${path}.items`,
      'item',
      correlatable && schema['x-kubernetes-list-type'] === 'map',
    );
  }
}

/** Why Kubernetes would not accept this schema for a CRD, apart from its defaults and its CEL rules. */
export function validateStructure(nodes: readonly SchemaNode[], matches: Matcher): Violation[] {
  const checks = { matches, isOfCrd: nodes[0]?.level === 'root' };
  return nodes.flatMap((node) => [
    ...checkKeywords(node.schema, node.path, checks),
    ...checkShape(node),
    ...checkListType(node),
    ...checkBranches(node.schema, node.schema, node.path, checks),
  ]);
}

function* checkKeywords(schema: Schema, path: string, { matches, isOfCrd }: Checks): Iterable<Violation> {
  for (const key of UNSUPPORTED) {
    if (member(schema, key) !== undefined) yield forbidden(`${path}.${key}`, `${key} is not supported`);
  }
  if (schema.type && !TYPES.includes(schema.type)) yield unsupported(`${path}.type`, schema.type, TYPES);
  if (schema.uniqueItems && isOfCrd) {
    yield forbidden(
      `${path}.uniqueItems`,
      'uniqueItems cannot be set to true since the runtime complexity becomes quadratic',
    );
  }
  if (schema.properties && (schema.additionalProperties ?? true) !== true) {
    yield forbidden(`${path}.additionalProperties`, 'additionalProperties and properties are mutual exclusive');
  }
  if (isList(schema.items)) yield forbidden(`${path}.items`, 'items must be a schema object and not an array');
  if (schema['x-kubernetes-preserve-unknown-fields'] === false) {
    yield invalid(`${path}.x-kubernetes-preserve-unknown-fields`, false, 'must be true or undefined');
  }
  try {
    if (schema.pattern) matches(schema.pattern, '');
  } catch (error) {
    yield invalid(
      `${path}.pattern`,
      schema.pattern,
      `must be a valid regular expression, but isn't: ${messageOf(error)}`,
    );
  }
}

function* checkShape({ schema, path, level }: SchemaNode): Iterable<Violation> {
  const preserves = schema['x-kubernetes-preserve-unknown-fields'];
  if (schema['x-kubernetes-embedded-resource']) {
    const detail = 'must be object if x-kubernetes-embedded-resource is true';
    if (!schema.type) yield required(`${path}.type`, detail);
    else if (schema.type !== 'object') yield invalid(`${path}.type`, schema.type, detail);
    if (!preserves && !schema.properties) {
      yield required(
        `${path}.properties`,
        'must not be empty if x-kubernetes-embedded-resource is true without x-kubernetes-preserve-unknown-fields',
      );
    }
  } else if (!schema.type && !preserves && !schema['x-kubernetes-int-or-string']) {
    yield required(`${path}.type`, `must not be empty ${WHERE[level]}`);
  }
  if (schema.type === 'array' && !schema.items) yield required(`${path}.items`, 'must be specified');
  if (level !== 'root') return;
  if (schema.type && schema.type !== 'object') yield invalid(`${path}.type`, schema.type, 'must be object at the root');
  if (schema.nullable) yield forbidden(`${path}.nullable`, 'nullable cannot be true at the root');
  if (schema.additionalProperties !== undefined)
    yield forbidden(`${path}.additionalProperties`, 'must not be used at the root');
  const { type: _type, default: _default, properties = {}, ...others } = propertyOf(schema, 'metadata') ?? {};
  if ([...Object.keys(others), ...Object.keys(properties)].some((key) => key !== 'name' && key !== 'generateName')) {
    yield forbidden(
      `${path}.properties[metadata]`,
      'must not specify anything other than name and generateName, but metadata is implicitly specified',
    );
  }
}

function* checkListType({ schema, path }: SchemaNode): Iterable<Violation> {
  const { 'x-kubernetes-list-type': list, 'x-kubernetes-list-map-keys': keys, 'x-kubernetes-map-type': map } = schema;
  const items = schema.items ?? {};
  if (map && map !== 'atomic' && map !== 'granular')
    yield unsupported(`${path}.x-kubernetes-map-type`, map, ['atomic', 'granular']);
  if (map && schema.type !== 'object')
    yield invalid(`${path}.type`, schema.type, 'must be object if x-kubernetes-map-type is specified');
  if (list && !['atomic', 'set', 'map'].includes(list))
    yield unsupported(`${path}.x-kubernetes-list-type`, list, ['atomic', 'set', 'map']);
  if (list && schema.type !== 'array')
    yield invalid(`${path}.type`, schema.type, 'must be array if x-kubernetes-list-type is specified');
  if (keys && list !== 'map') {
    const [field, detail] = [
      `${path}.x-kubernetes-list-type`,
      'must be map if x-kubernetes-list-map-keys is non-empty',
    ];
    yield list ? invalid(field, list, detail) : required(field, detail);
  }
  if (list === 'set' && items.type === 'object' && items['x-kubernetes-map-type'] !== 'atomic') {
    yield invalid(
      `${path}.items.x-kubernetes-map-type`,
      null,
      'must be atomic as item of a list with x-kubernetes-list-type=set',
    );
  }
  if (list !== 'map') return;
  if (!keys) yield required(`${path}.x-kubernetes-list-map-keys`, 'must not be empty if x-kubernetes-list-type is map');
  if (items.type !== 'object') {
    yield invalid(`${path}.items.type`, items.type, "must be object if parent array's x-kubernetes-list-type is map");
    return;
  }
  for (const key of keys ?? []) {
    const property = propertyOf(items, key);
    const field = `${path}.items.properties[${key}]`;
    if (!property)
      yield invalid(`${path}.x-kubernetes-list-map-keys`, keys, 'entries must all be names of item properties');
    else if (property.type === 'array' || property.type === 'object') {
      yield invalid(
        `${field}.type`,
        items.type,
        "must be a scalar type if parent array's x-kubernetes-list-type is map",
      );
    } else if (property.default === undefined && !items.required?.includes(key)) {
      yield required(
        `${field}.default`,
        'this property is in x-kubernetes-list-map-keys, so it must have a default or be a required property',
      );
    }
  }
}

/** Branches may only constrain values: what fields exist, and their types, must be said outside them. */
function* checkBranches(schema: Schema, outer: Schema, path: string, checks: Checks): Iterable<Violation> {
  for (const junctor of ['allOf', 'anyOf', 'oneOf'] as const) {
    const branches = schema[junctor] ?? [];
    const isIntOrString = junctor === 'anyOf' && branches.map(({ type }) => type).join() === 'integer,string';
    if (isIntOrString) continue;
    for (const [index, branch] of branches.entries())
      yield* checkBranch(branch, outer, `${path}.${junctor}[${index}]`, checks);
  }
  if (schema.not) yield* checkBranch(schema.not, outer, `${path}.not`, checks);
}

function* checkBranch(branch: Schema, outer: Schema, path: string, checks: Checks): Iterable<Violation> {
  yield* checkKeywords(branch, path, checks);
  const demands = {
    type: 'empty',
    description: 'empty',
    default: 'undefined',
    additionalProperties: 'undefined',
    nullable: 'false',
    'x-kubernetes-validations': 'empty',
  };
  for (const [key, demand] of Object.entries(demands)) {
    if (member(branch, key) !== undefined) yield forbidden(`${path}.${key}`, `must be ${demand} to be structural`);
  }
  for (const [key, child] of Object.entries(branch.properties ?? {})) {
    yield* checkBranch(child, memberOf(outer, key) ?? {}, `${path}.properties[${key}]`, checks);
  }
  if (isRecord(branch.items)) yield* checkBranch(branch.items, outer.items ?? {}, `${path}.items`, checks);
  yield* checkBranches(branch, outer, path, checks);
}
