import { applyPatch, type Operation } from 'rfc6902';
import { isFields, type Template } from '../objects.ts';

export type { Operation };

/** Returns a patched copy. The error names the path, and quotes no value. */
export function withOperations(template: Template, operations: readonly Operation[]): Template {
  const copy = structuredClone(template);
  for (const operation of operations) {
    const [error] = applyPatch(copy, [structuredClone(operation)]);
    if (!error) continue;
    const lacks = operation.op === 'add' ? 'the parent of that path' : 'that path';
    throw new Error(
      `${operation.op} ${operation.path}: ${error.name === 'MissingError' ? `the template lacks ${lacks}` : 'it cannot be done'}`,
    );
  }
  return copy;
}

/** RFC 7386. */
export function withMergePatch(target: unknown, patch: unknown): unknown {
  if (!isFields(patch)) return patch;
  const result = new Map(Object.entries(isFields(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else result.set(key, withMergePatch(result.get(key), value));
  }
  return Object.fromEntries(result);
}
