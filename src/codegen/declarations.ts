import { toJson } from '../model/json-text.ts';

/** The part of an OpenAPI v3 schema from which types and zod schemas are generated. A CRD's schemas fit it too. */
export interface OpenApiSchema {
  readonly $ref?: string;
  readonly type?: string;
  readonly format?: string;
  readonly default?: unknown;
  readonly enum?: readonly unknown[];
  readonly nullable?: boolean;
  readonly allOf?: readonly OpenApiSchema[];
  readonly oneOf?: readonly OpenApiSchema[];
  readonly anyOf?: readonly OpenApiSchema[];
  readonly items?: OpenApiSchema;
  readonly properties?: Readonly<Record<string, OpenApiSchema>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: OpenApiSchema | boolean;
  readonly 'x-kubernetes-embedded-resource'?: boolean;
  readonly 'x-kubernetes-int-or-string'?: boolean;
  readonly 'x-kubernetes-list-type'?: string;
  readonly 'x-kubernetes-list-map-keys'?: readonly string[];
  readonly 'x-kubernetes-map-type'?: string;
  readonly 'x-kubernetes-preserve-unknown-fields'?: boolean;
  readonly 'x-kubernetes-group-version-kind'?: readonly { group: string; version: string; kind: string }[];
}

/** Gives the TypeScript type of the schema with that name. */
export type Resolve = (schemaName: string) => string;

/** The name of the schema that this one stands for. Kubernetes wraps a reference in `allOf` to give it a default. */
export function referenceOf(schema: OpenApiSchema | undefined): string | undefined {
  return (schema?.$ref ?? schema?.allOf?.[0]?.$ref)?.split('/').at(-1);
}

/** The TypeScript type of the JSON that a schema accepts. */
export function typeText(schema: OpenApiSchema, resolve: Resolve): string {
  const types = alternatives(schema, resolve);
  if (types.includes('unknown')) return 'unknown';
  return [...new Set(schema.nullable ? [...types, 'null'] : types)].join(' | ');
}

/** An exported interface, or an alias if the schema has no fields. */
export function declareType(name: string, schema: OpenApiSchema, resolve: Resolve): string {
  const text = typeText(schema, resolve);
  const hasFields = schema.type === 'object' && !schema.nullable && text.startsWith('{\n');
  return hasFields ? `export interface ${name} ${text}\n` : `export type ${name} = ${text};\n`;
}

/** An exported interface for the stored objects of a kind. `KubeObject` must be in scope. */
export function declareKind(name: string, schema: OpenApiSchema, resolve: Resolve): string {
  const { apiVersion, kind, metadata, ...properties } = schema.properties ?? {};
  return `export interface ${name} extends KubeObject ${fieldsText({ ...schema, properties }, resolve)}\n`;
}

function alternatives(schema: OpenApiSchema, resolve: Resolve): string[] {
  const reference = referenceOf(schema);
  if (reference !== undefined) return [resolve(reference)];
  if (schema.enum?.length) return schema.enum.map(toJson);
  if (schema['x-kubernetes-int-or-string']) return ['number', 'string'];
  switch (schema.type) {
    case 'string':
    case 'boolean':
      return [schema.type];
    case 'integer':
    case 'number':
      return ['number'];
    case 'array': {
      const item = typeText(schema.items ?? {}, resolve);
      return [item.includes(' | ') ? `(${item})[]` : `${item}[]`];
    }
    case 'object': {
      if (Object.keys(schema.properties ?? {}).length > 0) return [fieldsText(schema, resolve)];
      const values = typeof schema.additionalProperties === 'object' ? schema.additionalProperties : {};
      return [`Record<string, ${typeText(values, resolve)}>`];
    }
    default: {
      // Beside a type, these keywords only narrow the values; alone, they list the types.
      const options = schema.oneOf ?? schema.anyOf;
      return options?.length ? options.map((option) => typeText(option, resolve)) : ['unknown'];
    }
  }
}

function fieldsText(schema: OpenApiSchema, resolve: Resolve): string {
  const lines = Object.entries(schema.properties ?? {}).map(([key, field]) => {
    const name = /^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key);
    return `${name}${schema.required?.includes(key) ? '' : '?'}: ${typeText(field, resolve)};`;
  });
  if (schema['x-kubernetes-preserve-unknown-fields']) lines.push('[field: string]: unknown;');
  return `{${lines.map((line) => `\n${line}`.replaceAll('\n', '\n  ')).join('')}\n}`;
}
