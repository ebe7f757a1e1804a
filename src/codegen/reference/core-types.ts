import { structuralSchema } from '../../model/crd/structural.ts';
import type { CrdSchema } from '../../model/crd/types.ts';
import type { ZodSchema } from '../../model/crd/zod.ts';
import { deepEqual, jsonCopy, member } from '../../model/json.ts';
import * as schemas from '../../schemas/index.ts';
import { EXPORTED_SCHEMAS } from '../builtin-schemas.ts';

const REFERENCE = 'https://kubernetes.io/docs/reference/generated/kubernetes-api/v1.34/';

/** A schema without what a user may add to a core type's. */
function structureOf(schema: CrdSchema): CrdSchema {
  const { title, description, default: _, nullable, 'x-kubernetes-validations': __, ...structure } = schema;
  return jsonCopy(structure);
}

const CORE_TYPES = [...EXPORTED_SCHEMAS, 'resource.Quantity'].map((schemaName) => {
  const [name = '', version, group = 'core'] = schemaName.split('.').toReversed();
  return {
    link: `[${name}](${REFERENCE}#${name.toLowerCase()}-${version}-${group})`,
    structure: structureOf(structuralSchema(member(schemas, name) as ZodSchema, name)),
  };
});

/** A link to Kubernetes' own reference, if a schema is that of exactly one type of `evenkeel/schemas`. */
export function linkToCoreType(schema: CrdSchema): string | undefined {
  const structure = structureOf(schema);
  const matches = CORE_TYPES.filter((type) => deepEqual(type.structure, structure));
  return matches.length === 1 ? matches[0]?.link : undefined;
}
