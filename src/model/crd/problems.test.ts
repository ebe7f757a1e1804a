import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { deepFreeze } from '../json.ts';
import { defineResource } from '../resource.ts';

const define = (spec, status) => defineResource({ apiVersion: 'example.com/v1', kind: 'Website', spec, status });
const problems = (schema, field) => define(z.object({ field: schema })).problems({ spec: { field } });
const SECRET = 'hunter2';

describe('problems', () => {
  it('finds none in a valid object, and neither strips nor fills in a field', () => {
    const object = deepFreeze({ spec: { a: 'x', extra: 1 }, status: { other: 1 } });
    const resource = define(z.object({ a: z.string(), b: z.int().default(1) }), z.object({}));
    expect(resource.problems(object)).toEqual([]);
    expect(object).toEqual({ spec: { a: 'x', extra: 1 }, status: { other: 1 } });
  });

  it.for([
    [z.int(), SECRET, 'spec.field: expected number'],
    [z.string(), undefined, 'spec.field: expected string'],
    [z.string().min(9), SECRET, 'spec.field: expected at least 9 characters'],
    [z.number().lt(5), 77, 'spec.field: expected less than 5'],
    [z.number().multipleOf(5), 77, 'spec.field: expected a multiple of 5'],
    [z.enum(['a', 'b']), SECRET, 'spec.field: expected "a" or "b"'],
    [z.email(), SECRET, 'spec.field: expected the format email'],
    [z.string().regex(/^a$/), SECRET, 'spec.field: expected a match for /^a$/'],
    [z.string().startsWith('a'), SECRET, 'spec.field: expected a string that starts with "a"'],
    [z.union([z.int(), z.literal('a')]), SECRET, 'spec.field: expected number or "a"'],
    [z.array(z.record(z.string(), z.int())), [{}, { 'a.b': SECRET }], 'spec.field[1]["a.b"]: expected number'],
    [
      z.record(z.string().max(1), z.int()),
      { ab: 1 },
      'spec.field.ab: expected a key that is valid: at most 1 characters',
    ],
    [
      z.discriminatedUnion('type', [z.object({ type: z.literal('a') }), z.object({ type: z.literal('b') })]),
      { type: SECRET },
      'spec.field.type: expected "a" or "b"',
    ],
    [z.string().refine(() => false), SECRET, 'spec.field: expected to pass its refinement'],
    [z.object({}).refine(() => false, { error: 'needs a', path: ['a'] }), {}, 'spec.field.a: needs a'],
  ])('gives the path and what was expected, case %$', ([schema, value, expected]) => {
    expect(problems(schema, value)).toEqual([expected]);
  });

  it('hides a value that a message of the author quotes', () => {
    const error = ({ input }) => `${input} is weak`;
    const refined = z.string().refine(() => false, { error });
    const quoting = z
      .object({ password: z.string(), pin: z.int() })
      .superRefine(({ password, pin }, ctx) => ctx.addIssue(`"${password}" and ${pin} need 12 characters`));
    expect(problems(refined, SECRET)).toEqual(['spec.field: [value] is weak']);
    expect(problems(z.string().min(9, { error }), SECRET)).toEqual(['spec.field: expected at least 9 characters']);
    expect(problems(z.union([refined, z.string().max(1, { error })]), SECRET).join()).not.toContain(SECRET);
    expect(problems(quoting, { password: SECRET, pin: 1 })).toEqual([
      'spec.field: "[value]" and [value] need 12 characters',
    ]);
  });

  it('reports a refinement that throws or gives a promise, and not what it threw', () => {
    const expected = ['spec: a refinement threw or is asynchronous; it must return its verdict'];
    expect(
      problems(
        z.string().refine((text) => JSON.parse(text)),
        SECRET,
      ),
    ).toEqual(expected);
    expect(
      problems(
        z.string().refine(() => Promise.resolve(true)),
        SECRET,
      ),
    ).toEqual(expected);
  });

  it.for([[undefined], [null], ['text'], [[]], [{}]])('finds that %j has no spec', ([object]) => {
    expect(define(z.object({})).problems(object)).toEqual(['spec: expected object']);
  });

  it('checks the status fields that are written, and lets conditions into a strict status', () => {
    const status = z
      .strictObject({ ready: z.int(), total: z.int(), phase: z.enum(['Up']), link: z.object({ url: z.string() }) })
      .refine(({ ready, total }) => ready <= total, 'has more ready than there are');
    const check = (value) => define(z.object({}), status).problems({ spec: {}, status: value });
    expect(check(undefined)).toEqual([]);
    expect(check({ conditions: [], ready: 1 })).toEqual([]);
    expect(check({ ready: 'a', link: {} })).toEqual([
      'status.ready: expected number',
      'status.link.url: expected string',
    ]);
    expect(check({ ready: 2, total: 1, phase: 'Up', link: { url: '' } })).toEqual([
      'status: has more ready than there are',
    ]);
    expect(check('text')).toEqual(['status: expected object']);
  });

  it('lists only the first twenty', () => {
    const found = problems(z.array(z.int()), Array(5000).fill('a'));
    expect(found.slice(19)).toEqual(['spec.field[19]: expected number', 'and more than these 20']);
  });
});

describe('a field that only another release knows', () => {
  const strict = z.strictObject({ a: z.int() });

  it.each([strict, z.union([strict, z.strictObject({ b: z.int() })])])('is no problem (%#)', (schema) => {
    const field = Object.freeze([Object.freeze({ a: 1, extra: 1 })]);
    expect(problems(z.array(schema), field)).toEqual([]);
  });

  it('hides no other problem', () => {
    const refined = strict.refine(({ a }) => a > 1, 'is small');
    expect(problems(refined, { a: 1, extra: 1 })).toEqual(['spec.field: is small']);
  });
});
