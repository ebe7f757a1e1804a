import { expect, it } from 'vitest';
import { parseManifests } from './objects.ts';

const page = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });

it('unpacks documents, arrays and Lists, in order', () => {
  const parts = [page('a'), [page('b'), page('c')], { apiVersion: 'v1', kind: 'List', items: [page('d')] }];
  const text = parts.map((part) => JSON.stringify(part)).join('\n---\n');
  expect(parseManifests(text, 'x')).toEqual(['a', 'b', 'c', 'd'].map(page));
});

it("gives the source and the line of an array's broken item", () => {
  const text = `[\n${JSON.stringify(page('a'))},\n{ "kind": "Pod" }\n]`;
  expect(() => parseManifests(text, 'add-on')).toThrow('add-on:3: the object has no apiVersion');
});
