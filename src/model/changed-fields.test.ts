import { describe, expect, it } from 'vitest';
import { changedFields } from './changed-fields.ts';
import { managerOf } from './managed-fields.ts';

describe('The changed fields', () => {
  it.each([
    [
      'leave out bookkeeping',
      { metadata: { resourceVersion: '1', generation: 1 } },
      { metadata: { resourceVersion: '2', generation: 2 } },
      [],
    ],
    ['go down into a map that is new', {}, { a: { b: 1, c: {} } }, ['a.b', 'a.c']],
    [
      'follow items by name',
      { l: [{ name: 'x', v: 1 }, { name: 'y' }] },
      { l: [{ name: 'x', v: 2 }, { name: 'y' }] },
      ['l[x].v'],
    ],
    [
      'name the list when only its order changes',
      { l: [{ type: 'x' }, { type: 'y' }] },
      { l: [{ type: 'y' }, { type: 'x' }] },
      ['l'],
    ],
    ['take any other list for one field', { l: [1] }, { l: [1, 2] }, ['l']],
  ])('%s', (_, before, after, expected) => {
    expect(changedFields(before, after)).toEqual(expected);
  });
});

describe('The manager of a field', () => {
  const entries = [
    {
      manager: 'labeller',
      time: '2030-01-01T00:00:01Z',
      fieldsV1: { 'f:metadata': { 'f:labels': { 'f:example.com/a': {} } } },
    },
    {
      manager: 'injector',
      time: '2030-01-01T00:00:02Z',
      fieldsV1: { 'f:containers': { 'k:{"name":"x"}': { 'f:image': {} } } },
    },
    {
      manager: 'latest',
      time: '2030-01-01T00:00:03Z',
      fieldsV1: { 'f:containers': { 'k:{"name":"y"}': { 'f:image': {} } } },
    },
    { manager: 'self', time: '2030-01-01T00:00:04Z', fieldsV1: { 'f:other': {} } },
  ];

  it.each([
    ['metadata.labels.example.com/a', 'labeller'],
    ['containers[x].image', 'injector'],
    ['removed', 'latest'],
  ])('%s is %s', (path, manager) => {
    expect(managerOf(entries, path, 'self')).toBe(manager);
  });
});
