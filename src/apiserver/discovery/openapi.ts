import type { JsonObject } from '../../model/json.ts';
import type { Resource } from '../resources/resource.ts';
import { builtInSchema, OBJECT_META } from '../schema/built-in-schemas.ts';
import { type Schema, valuesOf } from '../../validation/schema.ts';
import { patchTypes } from '../verbs/patch.ts';

const PACKAGES: Readonly<Record<string, string>> = {
  meta: 'io.k8s.apimachinery.pkg.apis',
  apiextensions: 'io.k8s.apiextensions-apiserver.pkg.apis',
};
const SCALARS = ['string', 'boolean', 'int32', 'int64', 'double', 'byte'];

/** The path of a group's version, without the leading slash. */
export function rootOf({ group, apiVersion }: Resource): string {
  return `${group === '' ? 'api' : 'apis'}/${apiVersion}`;
}

/** Describes a use of a built-in type, and adds the types that it needs to `components`. */
function describe(schema: Schema, components: JsonObject): JsonObject {
  const { goType = '', items } = schema;
  const values = valuesOf(schema);
  if (items) return { type: 'array', items: describe(items, components) };
  if (values) return { type: 'object', additionalProperties: describe(values, components) };
  const { type, format, oneOf, properties, 'x-kubernetes-map-type': mapType } = builtInSchema(goType);
  if (SCALARS.includes(goType)) return { type, format };
  const name = properties
    ? `${PACKAGES[goType.split('.')[0] ?? ''] ?? 'io.k8s.api'}.${goType}`
    : `io.k8s.apimachinery.${goType}`;
  if (!components[name]) {
    const component: JsonObject = (components[name] = { type, format, oneOf, 'x-kubernetes-map-type': mapType });
    const fields = Object.entries(properties ?? {});
    const needed = fields.filter(([, { field }]) => field?.required).map(([key]) => key);
    if (needed.length > 0) component.required = needed;
    if (properties)
      component.properties = Object.fromEntries(
        fields.map(([key, property]) => [key, describeField(property, components)]),
      );
  }
  return { allOf: [{ $ref: `#/components/schemas/${name}` }] };
}

function describeField(property: Schema, components: JsonObject): JsonObject {
  const { field } = property;
  return {
    ...describe(property, components),
    default: field?.default,
    enum: field?.enum,
    'x-kubernetes-list-type': field?.list,
    'x-kubernetes-list-map-keys': field?.keys,
    'x-kubernetes-map-type': field?.map,
    'x-kubernetes-patch-strategy': field?.patch,
    'x-kubernetes-patch-merge-key': field?.mergeKey,
  };
}

function addKind({ group, version, kind, custom, schema }: Resource, components: JsonObject): void {
  const identity = { 'x-kubernetes-group-version-kind': [{ group, version, kind }] };
  if (custom) {
    const properties = {
      ...schema.properties,
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: describe(OBJECT_META, components),
    };
    const name = [...group.split('.').reverse(), version, kind].join('.');
    components[name] = { ...schema, 'x-kubernetes-embedded-resource': undefined, properties, ...identity };
    return;
  }
  describe(schema, components);
  const name = Object.keys(components).find((key) => key.endsWith(`.${schema.goType}`)) ?? '';
  components[name] = { ...(components[name] as JsonObject), ...identity };
}

/** The operations from which kubectl learns a resource's kind, its kinds of patch, and that the server checks fields. */
function pathsOf(resource: Resource): [string, JsonObject][] {
  const { group, version, kind, plural, namespaced } = resource;
  const operation = (action: string): JsonObject => ({
    'x-kubernetes-action': action,
    'x-kubernetes-group-version-kind': { group, version, kind },
    responses: { 200: { description: 'OK' } },
  });
  const parameters = ['dryRun', 'fieldManager', 'fieldValidation', 'force'].map((name) => ({
    name,
    in: 'query',
    schema: { type: name === 'force' ? 'boolean' : 'string' },
  }));
  const content = Object.fromEntries(patchTypes(resource).map((type) => [type, { schema: { type: 'object' } }]));
  const root = `/${rootOf(resource)}`;
  return [
    [`${root}/${plural}`, resource.verbs.includes('list') ? { get: operation('list') } : { post: operation('post') }],
    [
      `${root}${namespaced ? '/namespaces/{namespace}' : ''}/${plural}/{name}`,
      { get: operation('get'), patch: { ...operation('patch'), parameters, requestBody: { content } } },
    ],
  ];
}

/** The OpenAPI v3 document of one version of a group. Built-in kinds have no descriptions in it. */
export function openApiDocument(resources: readonly Resource[], version: string): JsonObject {
  const schemas: JsonObject = {};
  for (const resource of resources) addKind(resource, schemas);
  return {
    openapi: '3.0.0',
    info: { title: 'Kubernetes', version },
    paths: Object.fromEntries(resources.flatMap(pathsOf)),
    components: { schemas },
  };
}
