import { createValidator } from 'evenkeel/schemas';
import { z } from 'zod';
import { metadataProblems } from '../../core/webhooks/problems.ts';
import { firstProblems, repeatedNames } from './problems.ts';

export interface VariableDefinition {
  readonly name: string;
  readonly required?: boolean;
  readonly schema: { readonly openAPIV3Schema: object };
  /** Labels and annotations without effect. */
  readonly deprecatedV1Beta1Metadata?: unknown;
}

/** What is read here of a schema that the validator has passed. */
interface Annotated {
  readonly 'x-metadata'?: unknown;
  readonly properties?: Readonly<Record<string, Annotated>> | null;
  readonly additionalProperties?: Annotated | null;
  readonly items?: Annotated | null;
}

const Texts = z.record(z.string(), z.string()).optional();
const Metadata = z.strictObject({ labels: Texts, annotations: Texts });

function labelProblems(metadata: unknown, path: string): string[] {
  if (metadata === undefined || metadata === null) return [];
  const { data } = Metadata.safeParse(metadata);
  return data ? metadataProblems(path, data) : [`${path} may hold only labels and annotations, as maps of strings`];
}

function schemaLabelProblems(schema: Annotated | null | undefined, path: string): string[] {
  if (!schema) return [];
  return [
    ...labelProblems(schema['x-metadata'], `${path}.x-metadata`),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, child]) =>
      schemaLabelProblems(child, `${path}.properties[${key}]`),
    ),
    ...schemaLabelProblems(schema.additionalProperties, `${path}.additionalProperties`),
    ...schemaLabelProblems(schema.items, `${path}.items`),
  ];
}

function nameProblems(name: string, path: string): string[] {
  if (name === 'builtin') return [`${path}: builtin is reserved; choose another name`];
  return name === '' || name.includes('.') ? [`${path} must not be empty or hold a dot`] : [];
}

/** Why a class cannot have these variables. `path` is that of their list. */
export async function definitionProblems(definitions: readonly VariableDefinition[], path: string): Promise<string[]> {
  const validator = createValidator();
  const own = definitions.flatMap(({ name, schema: { openAPIV3Schema }, deprecatedV1Beta1Metadata }) => {
    const [here, schemaPath] = [`${path}[${name}]`, `${path}[${name}].schema.openAPIV3Schema`];
    const ofSchema = validator.schemaProblems(openAPIV3Schema, schemaPath);
    return [
      ...nameProblems(name, `${here}.name`),
      ...labelProblems(deprecatedV1Beta1Metadata, `${here}.deprecatedV1Beta1Metadata`),
      ...(ofSchema.length > 0 ? ofSchema : schemaLabelProblems(openAPIV3Schema, schemaPath)),
    ];
  });
  return firstProblems([
    ...repeatedNames(definitions).map((name) => `${path}[${name}] is defined more than once`),
    ...own,
  ]);
}
