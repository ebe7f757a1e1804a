import { isRecord, jsonCopy, member } from '../json.ts';
import { hasRoundedIntegers } from '../large-integers.ts';
import { expectation } from './expectation.ts';
import { childPath } from './refusal.ts';
import { issuesOfKnown } from './unknown-keys.ts';
import { type Issue, type ZodSchema } from './zod.ts';

/** Problems reach logs and Events, so one huge object must not make a huge report. */
const MAX_PROBLEMS = 20;

/** Returns the validation errors of the spec and the status of a stored object. */
export function problemsOf(stored: unknown, spec: ZodSchema, status: ZodSchema | undefined): string[] {
  // A zod record would take the symbol that keeps exact values for one of its keys.
  const object = hasRoundedIntegers(stored) ? jsonCopy(stored) : stored;
  const problems = guarded('spec', () => issuesOfKnown(spec, member(object, 'spec')));
  if (status) problems.push(...guarded('status', () => statusIssues(status, member(object, 'status'))));
  if (problems.length <= MAX_PROBLEMS) return problems;
  return [...problems.slice(0, MAX_PROBLEMS), `and more than these ${MAX_PROBLEMS}`];
}

function statusIssues(schema: ZodSchema, status: unknown): Issue[] {
  if (status === undefined || status === null) return [];
  if (!isRecord(status)) return issuesOfKnown(schema, status);
  const { conditions, ...fields } = status;
  const isUnwritten = ({ code, path: [key] = [] }: Issue): boolean =>
    code !== 'custom' && typeof key === 'string' && member(fields, key) === undefined;
  return issuesOfKnown(schema, fields).filter((issue) => !isUnwritten(issue));
}

function guarded(root: string, find: () => Issue[]): string[] {
  try {
    return describe(root, find());
  } catch {
    // What was thrown may quote the value.
    return [`${root}: a refinement threw or is asynchronous; it must return its verdict`];
  }
}

function describe(parent: string, issues: readonly Issue[]): string[] {
  return issues.slice(0, MAX_PROBLEMS + 1).map((issue) => {
    const path = (issue.path ?? []).reduce<string>(childPath, parent);
    return `${path}: ${expectation(issue)}`;
  });
}
