import { describe, expect, test } from 'vitest';
import { valueProblems, withDefaults } from '../../../src/cluster-api/topology/variables/index.ts';
import { deepFreeze } from '../../../src/model/json.ts';

const define = (openAPIV3Schema, name = 'v', required = false) => ({ name, required, schema: { openAPIV3Schema } });
const ruled = (rule, schema = TEXT) => ({
  ...schema,
  'x-kubernetes-validations': [typeof rule === 'string' ? { rule } : rule],
});
const object = (properties, more) => ({ type: 'object', properties, ...more });
const TEXT = { type: 'string' };
const CLUSTER = { path: 'variables', isOverride: false };
const named = (value) => (value === undefined ? undefined : [{ name: 'v', value }]);
const check = (schema, value, old) => valueProblems(named(value), [define(schema)], { ...CLUSTER, old: named(old) });

describe('defaults', () => {
  const disk = object({ size: { type: 'integer', default: 10 }, name: TEXT });
  const definitions = deepFreeze([
    define({ ...disk, default: { name: 'root' } }, 'root'),
    define(disk, 'spare'),
    define(
      object({ list: { type: 'array', items: disk }, map: { type: 'object', additionalProperties: disk } }),
      'more',
    ),
    define({ type: 'boolean', default: false }, 'flag'),
  ]);

  test('a variable is appended only for a default at the top', () => {
    expect(withDefaults([{ name: 'other', value: 1 }], definitions, CLUSTER)).toEqual([
      { name: 'other', value: 1 },
      { name: 'root', value: { name: 'root', size: 10 } },
      { name: 'flag', value: false },
    ]);
  });

  test('an override is filled in, also for null, but is not pruned, and none is added', () => {
    const values = deepFreeze([
      { name: 'more', value: { list: [{ size: 0 }, { size: null, name: null }], map: { a: { typo: 1 } } } },
    ]);
    expect(withDefaults(values, definitions, { isOverride: true })).toEqual([
      { name: 'more', value: { list: [{ size: 0 }, { size: 10, name: null }], map: { a: { typo: 1, size: 10 } } } },
    ]);
  });

  test('a value that has its defaults is the same object', () => {
    const once = withDefaults([], definitions, CLUSTER);
    expect(withDefaults(once, definitions, CLUSTER)[0]).toBe(once[0]);
  });
});

test('names are defined, unique, and set if required, which overrides are not', async () => {
  const definitions = [define(TEXT, 'a'), define(TEXT, 'needed', true)];
  const values = ['a', 'a', 'constructor'].map((name) => ({ name, value: '' }));
  expect(await valueProblems(values, definitions, CLUSTER)).toEqual([
    'variables[a] is set more than once',
    'variables[needed] is required by the ClusterClass; set it',
    'variables[constructor] is not defined by the ClusterClass; remove it',
  ]);
  expect(await valueProblems([], definitions, { ...CLUSTER, isOverride: true })).toEqual([]);
});

test.each([
  [': Invalid value: must be of type integer', { type: 'integer' }, 1, 'secret'],
  [': Invalid value: must be of type string: "null"', TEXT, '', null],
  [': Unsupported value: supported values: "a"', { ...TEXT, enum: ['a'] }, 'a', 'secret'],
  [": Invalid value: should match '^a'", { ...TEXT, pattern: '^a' }, 'a', 'secret'],
  [': Invalid value: must be of type ipv4', { ...TEXT, format: 'ipv4' }, '10.0.0.1', 'secret'],
  ['[1]: Duplicate value', { type: 'array', items: TEXT, uniqueItems: true }, ['a', 'b'], ['secret', 'secret']],
  ['.a: Required value', object({ a: TEXT }, { required: ['a'] }), { a: '' }, {}],
  [': Invalid value: "variables[v].value" must not', { ...TEXT, not: { minLength: 2 } }, 'a', 'secret'],
  [
    '[0].b: Forbidden: the schema has no such field',
    { type: 'array', items: object({ a: TEXT }) },
    [{}],
    [{ b: 'secret' }],
  ],
  [
    '.a.b: Forbidden',
    object({ a: object({}) }, { 'x-kubernetes-preserve-unknown-fields': true }),
    { b: { c: 1 } },
    { a: { b: 1 } },
  ],
  [': Invalid value: failed rule: size(self) < 2', ruled('size(self) < 2'), 'a', 'secret'],
  [
    ': Invalid value: has 6',
    ruled({ rule: 'self == ""', messageExpression: '"has %d".format([self.size()])' }),
    '',
    'secret',
  ],
  [
    '.a: Forbidden: no',
    ruled({ rule: '!has(self.a)', message: 'no', reason: 'FieldValueForbidden', fieldPath: '.a' }, object({ a: TEXT })),
    {},
    { a: 'secret' },
  ],
  [': Invalid value: no such key: a', ruled('self.a == ""', object({ a: TEXT })), { a: '' }, {}],
  [': Invalid value: an error in evaluating rule', ruled('ip(self).family() == 4'), '10.0.0.1', 'secret'],
  [': Invalid value: an error in evaluating rule', ruled('{"a": true}[self]'), 'a', 'secret'],
])('a problem names the field and no value: %s', async (problem, schema, good, bad) => {
  expect(await check(schema, good)).toEqual([]);
  const problems = await check(schema, bad);
  expect(problems).toEqual([expect.stringContaining(`variables[v].value${problem}`)]);
  expect(problems[0]).not.toContain('secret');
});

test('a transition rule runs only if there was a value', async () => {
  const schema = object({ size: ruled('self >= oldSelf', { type: 'integer' }) });
  expect(await check(schema, { size: 1 })).toEqual([]);
  expect(await check(schema, { size: 1 }, {})).toEqual([]);
  expect(await check(schema, { size: 2 }, { size: 1 })).toEqual([]);
  expect(await check(schema, { size: 1 }, { size: 2 })).toEqual([
    'variables[v].value.size: Invalid value: failed rule: self >= oldSelf',
  ]);
});

test.each([{ ...TEXT, maxLength: 1 }, ruled('self == "a"')])(
  'an unchanged value is checked again by %j',
  async (schema) => {
    expect(await check(schema, 'ab', 'ab')).toHaveLength(1);
  },
);

test.each([ruled('isSemver(self)'), ruled('self =='), { ...TEXT, pattern: '(' }, { ...TEXT, enum: 1 }])(
  'no value passes the unsound schema %j',
  async (schema) => {
    expect(await check(schema, '1.0.0')).toHaveLength(1);
  },
);

test('the list of problems is short', async () => {
  const values = Array.from({ length: 50 }, (_, at) => ({ name: `v${at}`, value: 1 }));
  expect((await valueProblems(values, [], CLUSTER)).slice(20)).toEqual(['and 30 more problems']);
});
