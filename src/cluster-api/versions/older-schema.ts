import type { CrdSchema } from 'evenkeel';
import { z } from 'zod';
import { countOrPercent, opaque, time } from '../api/schema.ts';

const MERGE_KEYS = ['x-kubernetes-list-type', 'x-kubernetes-list-map-keys', 'x-kubernetes-map-type'] as const;

/**
 * The zod schema of an older version, from what its table made of the schema of v1beta2. It also accepts the empty
 * strings and zeros that stand for absence there. The admission webhook checks the converted object in full.
 */
export function olderSchema(schema: CrdSchema = {}): z.ZodType {
  const merging = MERGE_KEYS.filter((key) => schema[key]).map((key) => [key, schema[key]] as const);
  const kept = schema.properties && { 'x-kubernetes-preserve-unknown-fields': true };
  return merging.length > 0 || kept ? byType(schema).meta({ ...Object.fromEntries(merging), ...kept }) : byType(schema);
}

function byType(schema: CrdSchema): z.ZodType {
  const { type, properties, required, additionalProperties } = schema;
  switch (type) {
    case 'object': {
      if (additionalProperties) return z.record(z.string(), olderSchema(additionalProperties));
      if (!properties) return opaque;
      const shape = Object.entries(properties).map(([key, property]) => {
        const field = olderSchema(property);
        // A conversion leaves out an empty object or list.
        const isRequired = required?.includes(key) && property.type !== 'object' && property.type !== 'array';
        return [key, isRequired ? field : field.optional()] as const;
      });
      return z.object(Object.fromEntries(shape));
    }
    case 'array':
      return z.array(olderSchema(schema.items));
    case 'string':
      if (schema.enum) return z.enum(schema.enum.map(String));
      return schema.format === 'date-time' ? time : z.string();
    case 'integer': {
      const integer = schema.format === 'int32' ? z.int32() : z.int();
      return (schema.minimum ?? -1) >= 0 ? integer.min(0) : integer;
    }
    case 'boolean':
      return z.boolean();
    default:
      return schema['x-kubernetes-int-or-string'] ? countOrPercent : z.unknown();
  }
}
