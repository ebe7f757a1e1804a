import { isList, isRecord, jsonCopy, member } from '../json.ts';
import { type Issue, issuesOf, type ZodSchema } from './zod.ts';

type Path = readonly PropertyKey[];

/**
 * The issues of a value without the keys that a strict object does not know. A CRD keeps the fields of other releases,
 * and the server fills in their defaults, so a stored object may have such keys through nobody's fault.
 */
export function issuesOfKnown(schema: ZodSchema, value: unknown): Issue[] {
  const issues = issuesOf(schema, value);
  const unknown = unknownKeys(issues);
  if (unknown.length === 0) return issues;
  // Leaving out just those issues would miss the refinements that zod skips after one.
  const known = jsonCopy(value);
  for (const path of unknown) {
    const parent = path
      .slice(0, -1)
      .reduce<unknown>((at, key) => (isList(at) ? at[Number(key)] : member(at, String(key))), known);
    if (isRecord(parent)) delete parent[String(path.at(-1))];
  }
  return issuesOf(schema, known).filter((issue) => !isOnlyUnknown(issue));
}

function isOnlyUnknown(issue: Issue): boolean {
  return unknownKeys([issue]).length > 0;
}

function unknownKeys(issues: readonly Issue[]): Path[] {
  return issues.flatMap((issue) => keysBelow(issue).map((path) => [...(issue.path ?? []), ...path]));
}

function keysBelow(issue: Issue): Path[] {
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => [key]);
  if (issue.code !== 'invalid_union') return [];
  // Of the options that fail for nothing else, the one that knows the most keys.
  const options = (issue.errors as Issue[][]).filter((option) => option.every(isOnlyUnknown)).map(unknownKeys);
  return options.toSorted((a, b) => a.length - b.length)[0] ?? [];
}
