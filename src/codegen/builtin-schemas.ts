import { OBJECT_META } from './builtin-corrections.ts';
import { GENERATED_HEADER } from './builtin-modules.ts';
import { typeNameOf } from './builtin-names.ts';
import { type OpenApiSchema, referenceOf } from './declarations.ts';

/** The types that `evenkeel/schemas` exports, by the prefix of their OpenAPI names. Their parts are not exported. */
const EXPORTED: Readonly<Record<string, string>> = {
  'io.k8s.api.apps.v1': 'DaemonSetUpdateStrategy DeploymentStrategy StatefulSetUpdateStrategy',
  'io.k8s.api.batch.v1': 'JobSpec JobTemplateSpec',
  'io.k8s.api.core.v1': `Affinity ConfigMapKeySelector Container ContainerPort EnvFromSource EnvVar HostAlias Lifecycle
    LocalObjectReference NodeSelector ObjectReference PersistentVolumeClaimSpec PersistentVolumeClaimTemplate
    PodDNSConfig PodSecurityContext PodSpec PodTemplateSpec Probe ResourceRequirements SecretKeySelector
    SecretReference SecurityContext ServicePort ServiceSpec Toleration TopologySpreadConstraint
    TypedLocalObjectReference Volume VolumeMount VolumeResourceRequirements`,
  'io.k8s.api.policy.v1': 'PodDisruptionBudgetSpec',
  'io.k8s.apimachinery.pkg.apis.meta.v1': 'LabelSelector',
};

/** Their OpenAPI names. */
export const EXPORTED_SCHEMAS = Object.entries(EXPORTED).flatMap(([prefix, names]) =>
  names.split(/\s+/).map((name) => `${prefix}.${name}`),
);

const PRIMITIVES: Readonly<Record<string, string>> = {
  [OBJECT_META]: 'templateMeta',
  'io.k8s.apimachinery.pkg.api.resource.Quantity': 'Quantity',
  'io.k8s.apimachinery.pkg.util.intstr.IntOrString': 'IntOrString',
};

const EXTENSIONS = ['x-kubernetes-list-type', 'x-kubernetes-list-map-keys', 'x-kubernetes-map-type'] as const;

type Schemas = Readonly<Record<string, OpenApiSchema>>;

/** The source of the zod schemas of core types, from a server's OpenAPI schemas by name. */
export function builtinSchemasModule(schemas: Schemas): string {
  const listKeys = listKeysOf(schemas);
  const declarations = new Map<string, string>();

  /** Declares a schema after those that it uses, and returns its name. */
  function declare(schemaName: string): string {
    const [name, schema] = [typeNameOf(schemaName), schemas[schemaName]];
    if (PRIMITIVES[schemaName] || declarations.has(schemaName)) return PRIMITIVES[schemaName] ?? name;
    if (!schema?.properties) throw new Error(`${schemaName} is not the schema of an object with fields`);
    const fields = Object.entries(schema.properties).map(([key, field]) => {
      const text = `${key}: ${zodText(field, declare)}`;
      if (schema.required?.includes(key)) return text;
      // A list's key must be required or have a default. Other defaults are left to the object that gets the value.
      return listKeys.has(`${schemaName}.${key}`) && field.default !== undefined
        ? `${text}.default(${JSON.stringify(field.default)})`
        : `${text}.optional()`;
    });
    const value = `objectSchema<kinds.${name}>({\n${fields.join(',\n')}\n})${metaText(schema)}`;
    declarations.set(
      schemaName,
      EXPORTED_SCHEMAS.includes(schemaName)
        ? `export type ${name} = kinds.${name};\nexport const ${name}: ObjectSchema<${name}> = ${value};\n`
        : `const ${name} = ${value};\n`,
    );
    return name;
  }

  EXPORTED_SCHEMAS.forEach(declare);
  const imports = `import { z } from 'zod';
import type * as kinds from '../model/builtin/index.generated.ts';
import { type ObjectSchema, objectSchema } from './object-schema.ts';
import { IntOrString, Quantity, templateMeta } from './primitives.ts';
`;
  return [GENERATED_HEADER + imports, ...declarations.values()].join('\n');
}

/** Each field that is a key of some list, as `SCHEMA.FIELD`. */
function listKeysOf(schemas: Schemas): Set<string> {
  const fields = Object.values(schemas).flatMap(({ properties = {} }) => Object.values(properties));
  return new Set(
    fields.flatMap((list) =>
      (list['x-kubernetes-list-map-keys'] ?? []).map((key) => `${referenceOf(list.items)}.${key}`),
    ),
  );
}

function zodText(schema: OpenApiSchema, declare: (schemaName: string) => string): string {
  const { type, format, items, additionalProperties: values } = schema;
  const reference = referenceOf(schema);
  if (reference !== undefined) return declare(reference) + metaText(schema);
  if (schema.enum) return `z.enum(${JSON.stringify(schema.enum)})`;
  if (type === 'string' || type === 'boolean') return `z.${type}()`;
  if (type === 'integer') return format === 'int32' ? 'z.int32()' : 'z.int()';
  if (items) return `z.array(${zodText(items, declare)})${metaText(schema)}`;
  if (typeof values === 'object') return `z.record(z.string(), ${zodText(values, declare)})${metaText(schema)}`;
  throw new Error(`there is no zod schema for a field of the type ${type}; add one to zodText`);
}

function metaText(schema: OpenApiSchema): string {
  const entries = EXTENSIONS.filter((key) => schema[key]).map((key) => [key, schema[key]]);
  return entries.length > 0 ? `.meta(${JSON.stringify(Object.fromEntries(entries))})` : '';
}
