import { expect, test } from 'vitest';
import { definitionProblems } from '../../../src/cluster-api/topology/variables/index.ts';

const define = (openAPIV3Schema, name = 'v') => ({ name, schema: { openAPIV3Schema } });
const ruled = (rule, schema = { type: 'string' }) => ({
  ...schema,
  'x-kubernetes-validations': [typeof rule === 'string' ? { rule } : rule],
});
const object = (properties, more) => ({ type: 'object', properties, ...more });
const TEXT = { type: 'string' };

test.each([
  { type: 'array', items: TEXT, uniqueItems: true, default: ['a'] },
  { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, TEXT] },
  { 'x-kubernetes-preserve-unknown-fields': true, default: { any: 1 } },
  object({}, { additionalProperties: TEXT, 'x-kubernetes-preserve-unknown-fields': false }),
  object(
    { metadata: object({ a: TEXT }) },
    { 'x-metadata': { labels: { a: 'b' } }, oneOf: [{ required: ['metadata'] }] },
  ),
  ruled({ rule: 'self == oldSelf', reason: 'FieldValueForbidden', fieldPath: "['a.b']" }, object({ 'a.b': TEXT })),
])('accepts %j', async (schema) => {
  expect(await definitionProblems([define(schema)], 'spec.variables')).toEqual([]);
});

test.each([
  ['type: Required value', {}],
  ['type: Unsupported value', { type: 'null' }],
  ['items: Required value', { type: 'array' }],
  ['properties[a].nullable: Forbidden', object({ a: { ...TEXT, nullable: true } })],
  ['x-kubernetes-list-type: Forbidden', { type: 'array', items: TEXT, 'x-kubernetes-list-type': 'set' }],
  ['additionalProperties: Invalid value: must be an object', { type: 'object', additionalProperties: true }],
  ['additionalProperties: Forbidden', object({ a: TEXT }, { additionalProperties: TEXT })],
  ['properties[a]: Invalid value: must be an object', object({ a: null })],
  ['items.maxLength: Invalid value', { type: 'array', items: { ...TEXT, maxLength: '1' } }],
  ['not.type: Forbidden', { ...TEXT, not: TEXT }],
  ['pattern: Invalid value: must be a valid regular expression', { ...TEXT, pattern: '(?=a)' }],
  ['default: Invalid value: must be of type string', { ...TEXT, default: 1 }],
  ['default: Unsupported value', { ...TEXT, default: 'a', enum: ['b'] }],
  ['default.b: Forbidden', object({ a: TEXT }, { default: { b: '' } })],
  ['properties[a].example: Too long', object({ a: { ...TEXT, maxLength: 1, example: 'ab' } })],
  ['enum[1]: Invalid value: failed rule', ruled('self != "b"', { ...TEXT, enum: ['a', 'b'] })],
  ['default: Invalid value: failed rule', ruled('self > oldSelf', { type: 'integer', default: 0 })],
  ['rule: Required value', ruled({ message: 'a' })],
  ['rule: Invalid value: compilation failed: Syntax error', ruled('self ==')],
  ["undefined field 'kind'", ruled('self.kind == "a"', object({ a: TEXT }))],
  ['must evaluate to a string', ruled({ rule: 'true', messageExpression: '1' })],
  ['oldSelf cannot be used', { type: 'array', items: ruled('self == oldSelf') }],
  ['a CEL rule is not supported', ruled('isSemver(self)')],
  ['reason: Unsupported value', ruled({ rule: 'true', reason: 'Because' })],
  ['message: Invalid value', ruled({ rule: 'true', message: 'a\nb' })],
  ['message: Required value', ruled('true &&\ntrue')],
  ['fieldPath: Invalid value', ruled({ rule: 'true', fieldPath: '.b' }, object({ a: TEXT }))],
  ['items.x-metadata.labels', { type: 'array', items: { ...TEXT, 'x-metadata': { labels: { a: '!' } } } }],
  ['x-metadata may hold only', { ...TEXT, 'x-metadata': { labels: { a: 1 } } }],
])('refuses a schema with "%s"', async (problem, schema) => {
  const problems = await definitionProblems([define(schema)], 'spec.variables');
  expect(problems).toEqual([expect.stringContaining(problem)]);
  expect(problems[0]).toMatch(/^spec\.variables\[v\]\.schema\.openAPIV3Schema/);
});

test('refuses names that are reserved, empty, dotted or repeated', async () => {
  const definitions = ['builtin', '', 'a.b', 'c', 'c'].map((name) => define(TEXT, name));
  expect(await definitionProblems(definitions, 'v')).toEqual([
    'v[c] is defined more than once',
    'v[builtin].name: builtin is reserved; choose another name',
    'v[].name must not be empty or hold a dot',
    'v[a.b].name must not be empty or hold a dot',
  ]);
});
