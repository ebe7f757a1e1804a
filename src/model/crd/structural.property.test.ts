import fc from 'fast-check';
import { describe, expect, inject, it } from 'vitest';
import { z } from 'zod';
import { lacksControlPlane } from '../../../test/support/assets.ts';
import { installResource } from '../../../test/support/installed-resource.ts';
import { UsageError } from '../errors.ts';
import { isRecord } from '../json.ts';
import { defineResource } from '../resource.ts';

// A case has a schema, its source text for reports, and values of its shape, valid or nearly so. It is `exact` if the
// server should find every fault that zod does.
const leaf = (build, values, exact = true) => ({ text: String(build).slice(6), schema: build(), values, exact });
const leaves = [
  leaf(() => z.string(), ['', 'a']),
  leaf(() => z.string().min(1).max(2), ['a', 'ab', '', 'abc']),
  leaf(() => z.string().regex(/^[a-c]+\s?$/i), ['aB ', 'a', 'd']),
  leaf(() => z.iso.datetime(), ['2030-01-01T00:00:00Z', '2030-01-01']),
  leaf(() => z.enum(['a', 'b']), ['a', 'b', 'c']),
  leaf(() => z.literal([2, 'x']), [2, 'x', 3]),
  leaf(() => z.literal(true), [true, false]),
  leaf(() => z.boolean(), [true, false]),
  leaf(() => z.int().gt(0).max(5), [1, 5, 0, 6]),
  leaf(() => z.int32().multipleOf(4), [8, -4, 2]),
  leaf(() => z.number().gt(-1).lt(2), [0, 1.5, -1, 2]),
  leaf(() => z.number().min(0.5), [0.5, 3, 0], false),
  leaf(() => z.unknown(), [{ a: { b: null } }, [1], 'a']),
];
const impossible = [leaf(() => z.date(), []), leaf(() => z.string().regex(/(?=a)/), []), leaf(() => z.tuple([]), [])];

const wrappers = {
  optional: [(schema) => schema.optional(), (values) => values],
  nullable: [(schema) => schema.nullable(), (values) => [...values, null]],
  array: [(schema) => z.array(schema).max(2), (values) => [...values.map((value) => [value]), [], values]],
  record: [(schema) => z.record(z.string(), schema), (values) => values.map((value) => ({ 'k/1': value }))],
  default: [(schema, [first]) => schema.prefault(first), (values) => values],
};

function wrap([name, inner]) {
  const [build, shape] = wrappers[name];
  const { text, schema, values, exact } = inner;
  return { text: `${name}(${text})`, schema: build(schema, values), values: shape(values), exact };
}

const flavours = { object: z.object, strictObject: z.strictObject, looseObject: z.looseObject };

function object([flavour, fields]) {
  const entries = Object.entries(fields);
  const each = (pick) => Object.fromEntries(entries.map(([key, field]) => [key, pick(field)]));
  const full = [0, 1, 2].map((index) => each(({ values }) => values[index % values.length]));
  return {
    text: `${flavour}({ ${entries.map(([key, { text }]) => `${key}: ${text}`).join(', ')} })`,
    schema: flavours[flavour](each(({ schema }) => schema)),
    values: [...full, {}, { ...full[0], extra: { deep: 1 } }],
    exact: entries.every(([, { exact }]) => exact),
  };
}

function union(options) {
  return {
    text: `union(${options.map(({ text }) => text).join(', ')})`,
    schema: z.union(options.map(({ schema }) => schema)),
    values: options.flatMap(({ values }) => values.slice(0, 4)),
    // Merging loosens types and records, which `anyOf` cannot mention.
    exact: options.every((option) => leaves.includes(option) && !/number|unknown/.test(option.text)),
  };
}

const { any: cases } = fc.letrec((tie) => ({
  any: fc.oneof(
    { maxDepth: 3, depthIdentifier: 'schema' },
    { arbitrary: fc.constantFrom(...leaves, ...leaves, ...leaves, ...impossible), weight: 2 },
    { arbitrary: fc.tuple(fc.constantFrom(...Object.keys(wrappers)), tie('any')).map(wrap), weight: 2 },
    tie('object'),
    fc.tuple(tie('any'), tie('any')).map(union),
    fc.tuple(tie('object'), tie('object')).map(union),
  ),
  object: fc
    .tuple(
      fc.constantFrom(...Object.keys(flavours)),
      fc.dictionary(fc.constantFrom('a', 'b', 'metadata'), tie('any'), { maxKeys: 2 }),
    )
    .map(object),
}));

/** Whether everything in `part` is in `whole` too. */
function within(part, whole) {
  if (Array.isArray(part)) return Array.isArray(whole) && part.every((item, index) => within(item, whole[index]));
  if (!isRecord(part)) return part === whole;
  return isRecord(whole) && Object.keys(part).every((key) => part[key] === undefined || within(part[key], whole[key]));
}

const define = (kind, shape) => defineResource({ apiVersion: 'random.resources.test/v1', kind, spec: z.object(shape) });
// The list keeps a default at the top of one case from being filled in for every other.
const holder = (schema) => z.array(z.object({ value: schema })).optional();

describe.skipIf(lacksControlPlane())('a random schema', () => {
  it('is refused by its field name, or the server takes it, agrees with zod and keeps what is valid', async () => {
    const seen = { batches: 0, refused: 0, kept: 0, rejected: 0 };

    function isExpressible({ schema }) {
      try {
        return Boolean(define('Single', { field: holder(schema) }));
      } catch (error) {
        expect(error).toBeInstanceOf(UsageError);
        expect(error.message).toMatch(/^defineResource Single: spec\.field\[\*\]\.value/);
        seen.refused++;
        return false;
      }
    }

    async function compare({ text, schema, exact }, value, field, resource, attempt) {
      const { status, body } = await attempt({ [field]: [{ value }] });
      const context = `${text} given ${JSON.stringify(value)}: ${body.message ?? JSON.stringify(body.spec)}`;
      const parsed = schema.safeParse(value);
      if (value !== undefined && parsed.success && within(value, parsed.data)) {
        expect(status, context).toBe(200);
        expect(within(parsed.data, body.spec[field][0].value), context).toBe(true);
        expect(resource.problems(body), context).toEqual([]);
        seen.kept++;
      } else if (status !== 200) {
        expect(status, context).toBe(422);
        seen.rejected++;
      } else if (exact) expect(resource.problems(body), context).toEqual([]);
    }

    // Many schemas share a CRD, because installing one costs far more than trying a value.
    const batches = fc.array(cases, { minLength: 30, maxLength: 30 });
    const property = fc.asyncProperty(batches, async (batch) => {
      const accepted = batch.filter(isExpressible);
      const shape = Object.fromEntries(accepted.map(({ schema }, index) => [`f${index}`, holder(schema)]));
      const resource = define(`Batch${seen.batches++}`, shape);
      const { attempt } = await installResource(inject('server'), resource);
      for (const [index, entry] of accepted.entries()) {
        const values = [...entry.values, undefined, null, 7, 'z'];
        await Promise.all(values.map((value) => compare(entry, value, `f${index}`, resource, attempt)));
      }
    });
    // Shrinking would install hundreds of CRDs; the failure's own message has the schema and the value.
    await fc.assert(property, { seed: 20_301, numRuns: 6, endOnFailure: true });

    expect(seen.refused).toBeGreaterThan(20);
    expect(Math.min(seen.kept, seen.rejected)).toBeGreaterThan(150);
  });
});
