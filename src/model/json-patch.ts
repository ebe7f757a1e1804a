import { deepEqual, isRecord } from './json.ts';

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
    const below = `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
    if (!Object.hasOwn(after, key)) return [{ op: 'remove', path: below }];
    if (!Object.hasOwn(before, key)) return [{ op: 'add', path: below, value: after[key] }];
    return createJsonPatch(before[key], after[key], below);
  });
}
