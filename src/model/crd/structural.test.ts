import { beforeAll, describe, expect, inject, it } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { lacksControlPlane } from '../../../test/support/assets.ts';
import { installResource } from '../../../test/support/installed-resource.ts';
import { UsageError } from '../errors.ts';
import { defineResource } from '../resource.ts';

const define = (shape) =>
  defineResource({ apiVersion: 'table.resources.test/v1', kind: 'Table', spec: z.object(shape) });

const port = z.object({ name: z.string(), port: z.int().optional() });
const source = z.discriminatedUnion('type', [
  z.object({ type: z.literal('git'), url: z.string().min(3), depth: z.int().optional() }),
  z.object({ type: z.literal('image'), url: z.string(), metadata: z.object({ tag: z.string() }) }),
]);
const keyedBy = (...keys) => ({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys });

// Each row: a schema, values that are valid, values that the server refuses, and values that only `problems` finds.
const expressible = {
  'a string of bounded length': [z.string().min(2).max(3), ['ab', '😀😀😀'], ['a', 'abcd', 1]],
  'several patterns': [z.string().startsWith('a.').endsWith('/z').regex(/\d/), ['a.1/z'], ['ab1/z', 'a./z']],
  'a pattern with flags': [z.string().regex(/^a.b$/gis), ['A\nB'], ['ab']],
  'a pattern with spaces': [z.string().regex(/^\s[\s-x]\S[^\s]$/), ['\u00a0-ab', '\v\ufeffab'], ['  \u00a0b', ' wab']],
  'a pattern with escapes': [z.string().regex(/^(?<n>\u00e9)[[:a][^]\/$/), ['é[\n/'], ['e[\n/', 'éb\n/']],
  'a Unicode pattern': [z.string().regex(/^\p{Lu}\u{1F600}$/u), ['É😀'], ['é😀']],
  'an email address': [z.email(), ['a.b@example.com'], ['a@', 'A <a@example.com>']],
  'a UUID': [z.uuid(), ['123e4567-e89b-42d3-a456-426614174000'], ['123e4567e89b42d3a456426614174000']],
  'a URL': [z.url(), ['https://example.com/%zz', 'mailto:a@example.com'], ['/path'], ['https://']],
  'a time in UTC': [
    z.iso.datetime(),
    ['2030-01-01T00:00:00.5Z'],
    ['2030-02-30T00:00:00Z', '2030-01-01T00:00:00+01:00'],
  ],
  'a time with an offset': [z.iso.datetime({ offset: true }), ['2030-01-01T00:00:00+01:00'], ['2030-01-01']],
  'a local time': [z.iso.datetime({ local: true }), ['2030-01-01T00:00'], ['noon']],
  'a date': [z.iso.date(), ['2028-02-29'], ['2030-02-29']],
  'an ISO duration': [z.iso.duration(), ['PT1M'], [1], ['1m']],
  'a host name': [z.hostname(), ['a.example.com.'], ['-a', 'a b']],
  'an IPv4 block': [z.cidrv4(), ['10.0.0.0/8'], ['10.0.0.0/33']],
  'an IPv6 address': [z.ipv6(), ['::1', '::ffff:10.0.0.1'], ['10.0.0.1']],
  'an IPv6 block': [z.cidrv6(), ['fd00::/8'], ['fd00::'], ['10.0.0.0/8']],
  base64: [z.base64(), ['', 'YQ==', 'YWI='], ['YQ', '!!!!']],
  'a template literal': [z.templateLiteral([z.int(), 'Gi']), ['10Gi'], ['Gi']],
  'a safe integer': [z.int(), [2 ** 53 - 1, 1 - 2 ** 53], [2 ** 53, 1.5, '1']],
  'a 32-bit integer': [z.int32(), [2 ** 31 - 1], [2 ** 31]],
  'an unsigned integer': [z.uint32(), [2 ** 32 - 1], [-1]],
  'an integer with exclusive bounds': [z.number().int().gt(0.5).lt(3), [1, 2], [0, 3]],
  'multiples of integers': [z.int().multipleOf(2).multipleOf(3), [0, -6], [2, 3]],
  'a positive number': [z.number().positive().max(1), [0.1, 1], [0, 1.1]],
  'a number with exclusive fractions as bounds': [z.number().gt(-0.5).lt(0.5), [0, 0.4], [0.6, 1], [0.5]],
  'a multiple of a fraction': [z.number().multipleOf(0.5), [1, 1.5], ['1'], [1.2]],
  'a float with huge bounds': [z.float32().max(1e30), [1, -1.5], [true], [1e31]],
  'a union with never': [z.union([z.int(), z.never()]), [1], ['a']],
  'an enum': [z.enum(['a', 'b']), ['a'], ['c']],
  'a union of literals': [z.union([z.literal('a'), z.literal(['b', 'c'])]), ['a', 'c'], ['d']],
  'literal numbers': [z.literal([1, 2.5]), [1, 2.5], [3]],
  'a nullable enum': [z.enum(['a']).nullable(), ['a', null], ['b']],
  'a union with null': [z.union([z.boolean(), z.null()]), [null, true], [0]],
  'an integer or a string': [z.union([z.int().min(0), z.string().regex(/%$/)]), [0, '5%'], [-1, '5', true, 0.5]],
  'an integer or a word': [z.union([z.int().min(1), z.literal('a.b')]), [1, 'a.b'], [0, 'axb']],
  'literals of two types': [z.literal([1, 5, 'auto']), [5, 'auto'], [3, '1']],
  'strings of two forms': [z.union([z.ipv4(), z.literal('None')]), ['10.0.0.1', 'None'], ['none']],
  'a discriminated union': [
    source,
    [
      { type: 'git', url: 'abc', depth: 1 },
      { type: 'image', url: '', metadata: { tag: 'a' } },
    ],
    [{ type: 'git', url: '' }, { type: 'image', url: '' }, { type: 'other', url: 'abc' }, {}],
  ],
  'a union with a loose option': [
    z.union([z.object({ a: z.object({ b: z.int() }) }), z.looseObject({ c: z.int() })]),
    [{ a: { b: 1 } }, { c: 1, a: { other: true } }],
    [{}],
  ],
  'a bounded list': [z.array(z.int().nullable()).min(1).max(2), [[null, 1]], [[], [1, 2, 3], ['a']]],
  'a strict object': [z.strictObject({ a: z.int() }), [{ a: 1 }], [{}]],
  'a loose object': [z.looseObject({ a: z.int() }), [{ a: 1, b: { c: [null] } }], [{ b: 1 }]],
  'a record': [z.record(z.string().max(3), port), [{ 'a/b': { name: 'a' } }], [{ a: {} }], [{ long: { name: 'a' } }]],
  'a record of anything': [z.record(z.string(), z.unknown()), [{ a: { b: 1 }, c: null }], [[]]],
  'a record with fixed keys': [z.record(z.enum(['a', 'b']), z.int()), [{ a: 1, b: 2 }], [{ a: 1 }]],
  'a record with optional keys': [z.partialRecord(z.enum(['a', 'b']), z.int()), [{ a: 1 }], [{ a: 'x' }]],
  anything: [z.any(), [null, 1, [{ a: 1 }], { a: { b: 1 } }], []],
  'a lazy, read-only, branded object': [z.lazy(() => port.readonly().brand()), [{ name: 'a' }], [{}]],
  'one schema used twice': [z.object({ a: port, b: port }), [{ a: { name: 'a' }, b: { name: 'b' } }], [{}]],
  'a default': [z.object({ a: z.int().default(3), b: z.array(port).default([]) }), [{}, { a: 1 }], [{ a: 'x' }]],
  'nested defaults': [z.object({ a: z.object({ b: z.boolean().default(false) }).prefault({}) }), [{}], [{ a: 1 }]],
  'a refinement': [z.int().refine((n) => n !== 13), [12], ['a'], [13]],
  'a zod/mini schema': [mini.object({ a: mini.string().check(mini.minLength(2)) }), [{ a: 'ab' }], [{ a: 'a' }]],
  'an embedded resource': [
    z.looseObject({}).meta({ 'x-kubernetes-embedded-resource': true }),
    [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { a: 'b' } }],
    ['text'],
  ],
};

// Each row: a schema, a valid value, and one that zod allows but the server refuses.
const extended = {
  'list map': [z.array(port).meta(keyedBy('name')), [{ name: 'a' }], [{ name: 'a' }, { name: 'a', port: 1 }]],
  set: [z.array(z.string()).optional().meta({ 'x-kubernetes-list-type': 'set' }), ['a', 'b'], ['a', 'a']],
  rule: [
    z
      .int()
      .meta({ 'x-kubernetes-validations': [{ rule: 'self != 13' }], id: 'lucky' })
      .min(0),
    12,
    13,
  ],
  'bound on a record': [z.record(z.string(), z.int()).meta({ maxProperties: 1 }), { a: 1 }, { a: 1, b: 2 }],
  'rule from zod/mini': [mini.int().check(mini.meta({ 'x-kubernetes-validations': [{ rule: 'self > 0' }] })), 1, 0],
};

describe.skipIf(lacksControlPlane())('on a real API server', () => {
  const rows = Object.entries({ ...expressible, ...extended });
  const fieldOf = (name) => `f${rows.findIndex(([other]) => other === name)}`;
  let resource, installed;

  beforeAll(async () => {
    resource = define(Object.fromEntries(rows.map(([name, [schema]]) => [fieldOf(name), z.optional(schema)])));
    installed = await installResource(inject('server'), resource);
  });

  async function verdict(name, value) {
    const spec = { [fieldOf(name)]: value };
    const { status, body } = await installed.attempt(spec);
    const stored = status === 200 ? body.spec[fieldOf(name)] : body.message;
    return { value, status, stored, valid: resource.problems({ spec }).length === 0 };
  }

  it.for(Object.entries(expressible))('the server and zod agree on %s', async ([name, row]) => {
    const [schema, valid, invalid, subtle = []] = row;
    for (const value of valid) {
      expect(await verdict(name, value)).toEqual({ value, status: 200, stored: schema.parse(value), valid: true });
    }
    for (const value of invalid) expect(await verdict(name, value)).toMatchObject({ value, status: 422, valid: false });
    for (const value of subtle) expect(await verdict(name, value)).toMatchObject({ value, status: 200, valid: false });
  });

  it.for(Object.entries(extended))('the server enforces a %s given in .meta()', async ([name, [, valid, invalid]]) => {
    expect(await verdict(name, valid)).toMatchObject({ status: 200, stored: valid });
    expect(await verdict(name, invalid)).toMatchObject({ status: 422, valid: true });
  });
});

describe('a schema that no CRD can hold', () => {
  const tree = z.object({
    get children() {
      return z.array(tree);
    },
  });
  const endless = () => z.lazy(() => z.array(endless()));
  let calls = 0;

  it.for([
    ['a date', z.date(), 'z.iso.datetime()'],
    ['a bigint', z.int64(), 'z.int()'],
    ['a bigint literal', z.literal(1n), 'JSON cannot hold'],
    ['a tuple', z.tuple([z.int()]), '.length()'],
    ['a Map', z.map(z.string(), z.int()), 'z.record()'],
    ['a Set', z.set(z.int()), 'x-kubernetes-list-type'],
    ['an intersection', port.and(port), '.extend()'],
    ['a custom type', z.custom(), '.refine()'],
    ['never', z.never(), 'JSON'],
    ['only null', z.null(), '.nullable()'],
    ['recursion', tree, '.children[*] contains itself'],
    ['z.json()', z.json(), 'z.unknown()'],
    ['recursion through a function', endless(), 'contains itself'],
    ['a transform', z.string().transform(Number), 'as it is stored'],
    ['a preprocessor', z.preprocess(String, z.string()), 'as it is stored'],
    ['a coercion', z.coerce.number(), 'drop z.coerce'],
    ['a catch', z.int().catch(0), '.default()'],
    ['a trim', z.string().trim(), 'is rewritten'],
    ['a normalized URL', z.url({ normalize: true }), 'is rewritten'],
    ['a rewritten key', z.record(z.string().toLowerCase(), z.int()), 'is rewritten'],
    ['an asynchronous refinement', z.int().refine(async () => true), 'synchronous'],
    ['a look-ahead', z.string().regex(/^(?!a)/), 'look-ahead'],
    ['a look-behind', z.string().regex(/(?<=a)b/), 'look-behind'],
    ['a back-reference', z.string().regex(/(a)\1/), 'back-reference'],
    ['the m flag', z.string().regex(/^a$/m), 'the m flag'],
    ['too many repeats', z.string().regex(/(a{1,100}b){11}/), '1000 counted repeats'],
    ['an unknown property class', z.string().regex(/\p{Emoji}/u), '\\p{Emoji}'],
    ['crossed lengths', z.string().min(2).max(1), 'allows no length'],
    ['crossed bounds', z.int().gt(1).lt(2), 'allows no number'],
    ['a string or a boolean', z.union([z.string(), z.boolean()]), 'z.unknown()'],
    ['a string or a float', z.union([z.string(), z.number()]), 'z.int()'],
    ['options that differ in a type', z.union([port, z.object({ name: z.boolean() })]), '.name may be string or'],
    ['a default in one option', z.union([port, z.object({ a: z.int().default(1) })]), '.a has a default'],
    ['a default beside anything', z.union([z.any(), z.object({ a: z.int().default(1) })]), 'has a default'],
    ['fields beside a typed catchall', port.catchall(z.int()), 'z.looseObject()'],
    ['a loose record', z.looseRecord(z.string().regex(/a/), z.int()), 'z.record()'],
    ['an invalid default', z.int().min(1).default(0), 'fix the default'],
    ['a null default', z.int().nullable().default(null), '.optional()'],
    ['a changing default', z.int().default(() => calls++), 'constant'],
    ['a default with unknown fields', port.default({ name: 'a', other: 1 }), 'fields that its schema lacks'],
    ['a misspelt extension', z.array(port).meta({ 'x-kubernetes-listtype': 'map' }), 'x-kubernetes-list-type'],
    ['a list type on a string', z.string().meta({ 'x-kubernetes-list-type': 'set' }), 'is no array'],
    ['a list map without keys', z.array(port).meta({ 'x-kubernetes-list-type': 'map' }), 'list-map-keys'],
    ['a list map with an optional key', z.array(port).meta(keyedBy('port')), 'cannot be keyed by port'],
    ['a set of objects', z.array(port).meta({ 'x-kubernetes-list-type': 'set' }), 'list map'],
    ['a rule on anything', z.any().meta({ 'x-kubernetes-validations': [{ rule: 'true' }] }), 'give the field a type'],
    ['a JSON schema', { type: 'string', _zod: {} }, 'not a zod 4 schema'],
  ])('is refused with the field and a remedy: %s', ([, schema, hint]) => {
    const attempt = () => define({ outer: z.array(z.object({ field: schema })) });
    expect(attempt).toThrow(UsageError);
    expect(attempt).toThrow(/^defineResource Table: (a key of )?spec\.outer\[\*\]\.field.*; \w/);
    expect(attempt).toThrow(hint);
  });
});
