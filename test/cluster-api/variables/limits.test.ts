import { expect, test } from 'vitest';
import { definitionProblems, valueProblems, withDefaults } from '../../../src/cluster-api/topology/variables/index.ts';
import { COSTLY } from './costly.ts';

const OPTIONS = { path: 'variables', isOverride: false };
const LIMIT = /more than 1000000 steps|more than 100 deep/;
const define = (name, openAPIV3Schema) => ({ name, schema: { openAPIV3Schema } });

test.each(COSTLY)('stops %s', async (_, schema, value) => {
  const definitions = [define('v', schema)];
  const problems = await valueProblems(
    withDefaults([{ name: 'v', value }], definitions, OPTIONS),
    definitions,
    OPTIONS,
  );
  expect(problems).toEqual([expect.stringMatching(LIMIT)]);
  expect(problems[0]).toMatch(/^variables\[v\]\.value: /);
});

test('the variables of a class share one limit', async () => {
  const rule = 'self.all(a, self.exists_one(b, a == b))';
  const items = Array.from({ length: 100 }, (_, at) => at);
  const schema = { type: 'array', items: { type: 'integer' }, default: items, 'x-kubernetes-validations': [{ rule }] };
  const definitions = items.map((at) => define(`v${at}`, schema));
  expect(await definitionProblems(definitions.slice(0, 1), 'variables')).toEqual([]);
  expect((await definitionProblems(definitions, 'variables'))[0]).toMatch(LIMIT);
});

test('the limits leave room for large honest values', async () => {
  const file = { type: 'object', properties: { path: { type: 'string', pattern: '^/' }, content: { type: 'string' } } };
  const rule = 'self.all(a, a.path.startsWith("/etc") && !a.content.contains("\\t"))';
  const definitions = [define('files', { type: 'array', items: file, 'x-kubernetes-validations': [{ rule }] })];
  const value = Array.from({ length: 200 }, (_, at) => ({ path: `/etc/${at}`, content: 'a'.repeat(1000) }));
  expect(await valueProblems([{ name: 'files', value }], definitions, OPTIONS)).toEqual([]);
});
