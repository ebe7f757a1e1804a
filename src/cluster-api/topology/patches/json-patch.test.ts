import { describe, expect, it } from 'vitest';
import { messageOf } from '../../../model/errors.ts';
import { withOperations } from './json-patch.ts';

const template = { spec: { list: ['a'], constructor: { a: 1 } } };

function refusalOf(...operations): string {
  try {
    return JSON.stringify(withOperations(template, operations));
  } catch (error) {
    return messageOf(error);
  }
}

describe('A JSON patch', () => {
  it.for(['/spec/toString/leak', '/spec/list/push/leak', '/spec/__proto__/leak', '/spec/constructor/leak'])(
    'reaches nothing that objects inherit: %s',
    (path) => {
      expect(refusalOf({ op: 'add', path, value: 1 })).toContain(`add ${path}: `);
      expect([Reflect.get({}, 'toString'), Reflect.get([], 'push'), {}].filter((shared) => 'leak' in shared)).toEqual(
        [],
      );
    },
  );

  it('adds a field with the name of a method, and does not replace one that is missing', () => {
    expect(withOperations({ spec: {} }, [{ op: 'add', path: '/spec/valueOf', value: 1 }])).toEqual({
      spec: { valueOf: 1 },
    });
    expect(refusalOf({ op: 'replace', path: '/spec/valueOf', value: 1 })).toContain('lacks that path');
  });

  it('cannot make a template grow without end by copying it into itself', () => {
    const doubling = Array.from({ length: 17 }, (_, index) => ({ op: 'copy', from: '/spec', path: `/spec/${index}` }));
    expect(refusalOf(...doubling)).toContain('beyond 1.5 MiB');
  });
});
