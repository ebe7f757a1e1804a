import { type OpenApiSchema, referenceOf } from './declarations.ts';

export const OBJECT_META = 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta';
const EXTENSIONS = 'io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1';
const PROPS: OpenApiSchema = { $ref: `${EXTENSIONS}.JSONSchemaProps` };

/** Go types with JSON encodings of their own, which OpenAPI describes too loosely. */
const REPLACED: Readonly<Record<string, OpenApiSchema>> = {
  'io.k8s.apimachinery.pkg.api.resource.Quantity': { type: 'string' },
  [`${EXTENSIONS}.JSONSchemaPropsOrArray`]: { oneOf: [PROPS, { type: 'array', items: PROPS }] },
  [`${EXTENSIONS}.JSONSchemaPropsOrBool`]: { oneOf: [PROPS, { type: 'boolean' }] },
  [`${EXTENSIONS}.JSONSchemaPropsOrStringArray`]: { oneOf: [PROPS, { type: 'array', items: { type: 'string' } }] },
};

/** Fields that the server often sends as `null`, for an unset time or an empty list, though OpenAPI does not say so. */
const NULLABLE: Readonly<Record<string, readonly string[]>> = {
  'io.k8s.api.batch.v1.JobCondition': ['lastProbeTime'],
  'io.k8s.api.core.v1.ContainerStateTerminated': ['startedAt', 'finishedAt'],
  'io.k8s.api.core.v1.Event': ['eventTime', 'firstTimestamp', 'lastTimestamp'],
  'io.k8s.api.core.v1.PersistentVolumeClaimCondition': ['lastProbeTime'],
  'io.k8s.api.core.v1.PodCondition': ['lastProbeTime'],
  'io.k8s.api.discovery.v1.EndpointSlice': ['endpoints', 'ports'],
  'io.k8s.api.events.v1.Event': ['eventTime', 'deprecatedFirstTimestamp', 'deprecatedLastTimestamp'],
  'io.k8s.api.rbac.v1.ClusterRole': ['rules'],
  'io.k8s.api.rbac.v1.Role': ['rules'],
  'io.k8s.api.storage.v1.CSINodeSpec': ['drivers'],
};

/** A built-in schema, changed to say what the server really sends. */
export function corrected(name: string, schema: OpenApiSchema): OpenApiSchema {
  if (!schema.properties) return REPLACED[name] ?? schema;
  const fields = Object.entries(schema.properties).map(([key, field]): [string, OpenApiSchema] => [
    key,
    NULLABLE[name]?.includes(key) ? { ...field, nullable: true } : field,
  ]);
  // Flow control's conditions are published without the two fields that make a condition.
  const isCondition = name.startsWith('io.k8s.api.flowcontrol.') && name.endsWith('Condition');
  const required = isCondition ? ['type', 'status'] : schema.required;
  return { ...schema, required, properties: Object.fromEntries(fields) };
}

/** The kind that a schema describes, if it is one of objects with metadata. Lists and options are not. */
export function kindOf(schema: OpenApiSchema): { apiVersion: string; kind: string } | undefined {
  const [served] = schema['x-kubernetes-group-version-kind'] ?? [];
  if (!served || referenceOf(schema.properties?.metadata) !== OBJECT_META) return undefined;
  return { apiVersion: served.group ? `${served.group}/${served.version}` : served.version, kind: served.kind };
}
