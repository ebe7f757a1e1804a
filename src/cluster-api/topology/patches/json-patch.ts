import { applyPatch, type Operation, Pointer } from 'rfc6902';
import { isFields, type Template, valueAt } from '../objects.ts';

export type { Operation };

/** The most that a patched template may have, as JSON. No API server would store more. */
const MAX_SIZE = 1.5 * 2 ** 20;

/** The library passes over these in a path, and would patch another place. */
const RESERVED = ['__proto__', 'constructor', 'prototype'];

export const sizeOf = (value: unknown): number => JSON.stringify(value ?? null).length;

function stepsOf(path: string): string[] {
  const steps = Pointer.fromJSON(path).tokens.slice(1);
  const reserved = steps.find((step) => RESERVED.includes(step));
  if (reserved) throw new Error(`a path cannot go through ${reserved}; set the whole object that holds it`);
  return steps;
}

/** Applies one operation, and returns how much the template may have grown by. */
function applyOne(template: Template, operation: Operation, room: number): number {
  // The library follows inherited properties, and would write to the built-in functions of this process.
  const steps = stepsOf(operation.path);
  const isAdding = ['add', 'copy', 'move'].includes(operation.op);
  const target = valueAt(template, isAdding ? steps.slice(0, -1) : steps);
  if (target === undefined) throw new Error(`the template lacks ${isAdding ? 'the parent of that path' : 'that path'}`);
  const source = 'from' in operation ? valueAt(template, stepsOf(operation.from)) : null;
  if (source === undefined) throw new Error('the template lacks the path in "from"');
  const growth = sizeOf(operation) + sizeOf(source);
  if (growth > room) throw new Error('the template would grow beyond 1.5 MiB');
  if (applyPatch(template, [structuredClone(operation)])[0]) throw new Error('it cannot be done');
  return growth;
}

/** Returns a patched copy. The error names the path, and quotes no value. */
export function withOperations(template: Template, operations: readonly Operation[]): Template {
  const copy = structuredClone(template);
  let size = sizeOf(copy);
  for (const operation of operations) {
    try {
      size += applyOne(copy, operation, MAX_SIZE - size);
    } catch (error) {
      throw new Error(`${operation.op} ${operation.path}`, { cause: error });
    }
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
