import { jsonCopy } from '../json.ts';
import { refuse } from './refusal.ts';
import { structuralSchema } from './structural.ts';
import type { CrdSchema } from './types.ts';
import type { ZodSchema } from './zod.ts';

/** The limits are those of Kubernetes' own conditions, so that tools which copy one between kinds never fail. */
const CONDITIONS: CrdSchema = {
  type: 'array',
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': ['type'],
  items: {
    type: 'object',
    required: ['type', 'status', 'reason', 'message', 'lastTransitionTime'],
    properties: {
      type: { type: 'string', minLength: 1, maxLength: 316 },
      status: { type: 'string', enum: ['True', 'False', 'Unknown'] },
      reason: { type: 'string', minLength: 1, maxLength: 1024, pattern: '^[A-Za-z](?:[\\w,:]*\\w)?$' },
      message: { type: 'string', maxLength: 32_768 },
      lastTransitionTime: { type: 'string', format: 'date-time' },
      observedGeneration: { type: 'integer', format: 'int64', minimum: 0 },
    },
  },
};

/** The schema of a whole object. No part of it is shared, so a rule can be added to one field alone. */
export function rootSchema(spec: ZodSchema, status: ZodSchema | undefined, hasOwnConditions = false): CrdSchema {
  return jsonCopy<CrdSchema>({
    type: 'object',
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec: specSchema(spec),
      status: statusSchema(status, hasOwnConditions),
    },
  });
}

/**
 * Unless its schema is optional, the TypeScript type says that `spec` exists. So it defaults to `{}` if that is valid,
 * and is required otherwise.
 */
export function ensureSpec(root: CrdSchema, schema: ZodSchema): void {
  const spec = root.properties?.spec;
  if (!spec || spec.default !== undefined || schema._zod.optout === 'optional') return;
  const demanding = spec.required ?? spec.anyOf ?? spec.minProperties ?? spec['x-kubernetes-validations'];
  if (demanding) root.required = ['spec'];
  else spec.default = {};
}

function specSchema(spec: ZodSchema): CrdSchema {
  const schema = structuralSchema(spec, 'spec');
  if (schema.type !== 'object' || schema.nullable) refuse('spec', 'is not always an object', 'use z.object()');
  return schema;
}

function statusSchema(status: ZodSchema | undefined, hasOwnConditions: boolean): CrdSchema {
  const schema: CrdSchema = status === undefined ? { type: 'object' } : structuralSchema(status, 'status');
  if (status && (status._zod.def.type !== 'object' || schema.additionalProperties)) {
    refuse('status', 'is not an object with named fields', 'use z.object(), without .optional() or .default()');
  }
  if (hasOwnConditions) return { ...schema, required: undefined };
  if (schema.properties?.conditions)
    refuse('status.conditions', 'is part of every status', 'remove it from the schema');
  // A condition may be written before any other field.
  return { ...schema, required: undefined, properties: { ...schema.properties, conditions: CONDITIONS } };
}
