import { z } from 'zod';
import { UsageError } from '../model/errors.ts';
import { member } from '../model/json.ts';
import type { OpenApiSchema } from './declarations.ts';

/** What a CRD says about the types of its objects. */
export interface CrdSource {
  readonly metadata: { readonly name: string };
  readonly spec: {
    readonly group: string;
    readonly names: { readonly kind: string };
    readonly versions: readonly {
      readonly name: string;
      readonly served: boolean;
      readonly storage?: boolean;
      readonly schema: { readonly openAPIV3Schema: OpenApiSchema };
    }[];
  };
}

const schema: z.ZodType = z.lazy(() =>
  z.object({
    $ref: z.undefined('a CRD may not hold $ref').optional(),
    type: z.enum(['object', 'array', 'string', 'integer', 'number', 'boolean', '']).optional(),
    enum: z.array(z.unknown()).nullish(),
    nullable: z.boolean().nullish(),
    required: z.array(z.string()).nullish(),
    items: schema.nullish(),
    properties: z.record(z.string(), schema).nullish(),
    additionalProperties: z.union([z.boolean(), schema]).optional(),
    allOf: z.array(schema).nullish(),
    anyOf: z.array(schema).nullish(),
    oneOf: z.array(schema).nullish(),
  }),
);

const label = z.string().regex(/^[a-z][a-z\d-]*$/i, 'expected letters, digits and dashes, with a letter first');

const crd = z.object({
  spec: z.object({
    group: z.string().regex(/^[a-z\d][a-z\d.-]*$/, 'expected a domain in lower case'),
    names: z.object({ kind: label }),
    versions: z
      .array(
        z.object({
          name: label,
          served: z.boolean(),
          storage: z.boolean().optional(),
          schema: z.object({ openAPIV3Schema: schema }),
        }),
      )
      .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'expected each name once'),
  }),
});

/** A CRD, checked as far as its types depend on it. `origin` says where it is, for the `UsageError`. */
export function crdSource(object: unknown, origin: string): CrdSource {
  if (member(object, 'apiVersion') !== 'apiextensions.k8s.io/v1')
    throw new UsageError(`${origin}: this CRD is not of apiextensions.k8s.io/v1; take a newer release of it`);
  const [issue] = crd.safeParse(object).error?.issues ?? [];
  if (issue) throw new UsageError(`${origin}: ${z.core.toDotPath(issue.path)}: ${issue.message}; correct the CRD`);
  return object as CrdSource;
}
