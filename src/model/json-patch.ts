import { deepEqual, isRecord, type JsonObject } from './json.ts';

export interface PatchStep {
  readonly op: 'add' | 'remove' | 'replace';
  readonly path: string;
  readonly value?: unknown;
}

/** The JSON patch from one value to another. A list that differs is replaced whole. */
export function createJsonPatch(before: unknown, after: unknown, path = ''): PatchStep[] {
  if (!isRecord(before) || !isRecord(after))
    return deepEqual(before, after) ? [] : [{ op: 'replace', path, value: after }];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key): PatchStep[] => {
    const below = pointerTo(path, key);
    if (!Object.hasOwn(after, key)) return [{ op: 'remove', path: below }];
    if (!Object.hasOwn(before, key)) return [{ op: 'add', path: below, value: after[key] }];
    return createJsonPatch(before[key], after[key], below);
  });
}

/**
 * The JSON patch that sets these fields of an object, and of its `metadata`, each as a whole; `undefined` removes one.
 * It applies to any object, so one that has changed gives a conflict over its resourceVersion and no other error.
 */
export function settingFields({ metadata, ...fields }: JsonObject & { metadata?: JsonObject }): PatchStep[] {
  const stepsFor = (holder: JsonObject, parent: string): PatchStep[] =>
    Object.entries(holder).flatMap(([key, value]): PatchStep[] => {
      const path = pointerTo(parent, key);
      const add = { op: 'add', path, value: value ?? null } as const;
      return value === undefined ? [add, { op: 'remove', path }] : [add];
    });
  return [...stepsFor(metadata ?? {}, '/metadata'), ...stepsFor(fields, '')];
}

function pointerTo(parent: string, key: string): string {
  return `${parent}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
}
