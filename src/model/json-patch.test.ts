import { describe, expect, it } from 'vitest';
import { createJsonPatch } from './json-patch.ts';

describe('createJsonPatch', () => {
  it('adds, removes and replaces, and escapes the names in a path', () => {
    const before = { same: [1], list: [1], gone: null, labels: { 'a/b~c': 'x' } };
    expect(createJsonPatch(before, { same: [1], list: [1, 2], labels: { 'a/b~c': 'y', d: null } })).toEqual([
      { op: 'replace', path: '/list', value: [1, 2] },
      { op: 'remove', path: '/gone' },
      { op: 'replace', path: '/labels/a~1b~0c', value: 'y' },
      { op: 'add', path: '/labels/d', value: null },
    ]);
  });
});
