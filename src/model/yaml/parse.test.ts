import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { UsageError } from '../errors.ts';
import { parseDocument, parseDocuments, parseYaml } from './parse.ts';

const values = (text) => [...parseDocuments(text, 'f')].map(({ value }) => value);

describe('parsing YAML and JSON', () => {
  it('gives back any JSON, alone or in a stream', () => {
    const numbersAreExact = (value) => !/\d{16}/.test(JSON.stringify(value));
    const object = fc.dictionary(fc.string({ unit: 'binary' }), fc.jsonValue({ stringUnit: 'binary' }));
    const stream = fc.array(object.filter(numbersAreExact), { maxLength: 3 });
    fc.assert(
      fc.property(stream, fc.constantFrom('', '\t', '  '), (objects, indent) => {
        const text = objects.map((item) => JSON.stringify(item, null, indent)).join('');
        expect(JSON.stringify(values(text))).toBe(JSON.stringify(objects));
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  it('answers any text with values or a UsageError that gives a line', () => {
    const pieces = [
      ...'[]{}"\',:-?|>#&*!%\n\t a'.split(''),
      '\n  ',
      ': ',
      '- ',
      '<<: ',
      '---\n',
      '...\n',
      '&a ',
      '*a ',
      '!!set ',
    ];
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 25, size: 'max' }), (text) => {
        try {
          values(text);
        } catch (error) {
          expect(error).toBeInstanceOf(UsageError);
          expect(error.message).toMatch(/^f:[1-9]\d*: /);
        }
      }),
      { seed: 1, numRuns: 5000 },
    );
  });

  it('treats __proto__ as ordinary data, also through aliases and merges', () => {
    const [value] = values('a: &a {__proto__: {polluted: 1}}\nb: *a\nc: {<<: *a}');
    const each = '{"__proto__":{"polluted":1}}';
    expect(JSON.stringify(value)).toBe(`{"a":${each},"b":${each},"c":${each}}`);
    expect([value.a.polluted, value.b.polluted, value.c.polluted, {}.polluted]).toEqual(Array(4).fill(undefined));
  });

  it('gives each alias its own copy', () => {
    const [{ a, b }] = values('a: &a {x: [1]}\nb: *a');
    b.x.push(2);
    expect(a).toEqual({ x: [1] });
  });

  it('knows the line of every entry, and of the nearest one to what is absent', () => {
    const [, { lineOf }] = parseDocuments('a: [\n1\n]\n---\n# note\nb:\n  - c: 1\n    d: 2\n', 'f');
    expect([[], ['b', 0], ['b', 0, 'd'], ['b', 0, 'e']].map(lineOf)).toEqual([6, 7, 8, 7]);
  });

  it('keeps an integer of 64 bits as a bigint, but refuses it in a file of settings', () => {
    expect(() => parseDocument('a: 1\nb: 9007199254740993', 'f')).toThrow(/^f:2: an integer beyond 2\^53/);
    expect(values('maximum: 9223372036854775807')).toEqual([{ maximum: 2n ** 63n - 1n }]);
  });

  it.each([
    ['a:\n\tb: hunter2', /^f:2: a tab/],
    ['a: 1\nb: "hunter2\nc: "2"', /^f:2: a quote is not closed/],
    ['a: 1\nb: "hunter2\\q"', /^f:2: a backslash/],
    ['a: 1\nb: @hunter2', /^f:2: .*quotes/],
    ['a: 1\nb: *hunter2', /^f:2: a \*alias has no &anchor/],
    ['a: 1\nb: |hunter2\n  x', /^f:2: /],
    ['a: 1\nb: hunter2: x', /^f:2: a key stands where none can/],
    ['a: 1\nb: !!int hunter2', /^f:2: a value does not fit/],
    ['a: 1\nb: {{ hunter2 }}', /^f:2: .*template/],
    ['a: 1\nb: [hunter2\nc: 1', /^f:3: a \[ or \{ before this is not closed/],
    ['```yaml\na: hunter2\n```', /^f:1: .*Markdown/],
    ['a:\u00A0hunter2\nb: 1', /^f:1: .*no-break space/],
    ['a:\n\u00A0\u00A0b: hunter2', /^f:2: .*no-break space/],
    ['a: 1\nb: .inf', /^f:2: JSON has no infinity/],
    ['a: 1\nb: &hunter2 [*hunter2]', /^f:2: a \*alias is inside its own/],
    ['a: 1\n<<: hunter2', /^f:2: << merges only maps/],
    ['hunter2: 1\nhunter2: 2', /^f:2: a key is repeated/],
    ['{"a": 1}\n{"b": 2}\n{"c": "hunter2" "d": 4}', /^f:3: /],
    ['a: &a 1\n---\nb: *a', /^f:3: a \*alias has no &anchor/],
  ])('refuses %j by line, without quoting it', (text, message) => {
    expect(() => values(text)).toThrow(message);
    expect(() => values(text)).not.toThrow(/hunter2/);
  });

  it('refuses a second document where one is wanted', () => {
    expect(parseDocument('---\na: 1\n---\n', 'f').value).toEqual({ a: 1 });
    expect(() => parseDocument('a: 1\n---\nb: 2', 'f')).toThrow('f:3: a second document');
  });
});

describe('the limits', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

  it('allow 200 levels and no more, however they are written', () => {
    expect(JSON.stringify(values(nested(200))[0])).toBe(nested(200));
    const throughAlias = `- &a ${nested(150)}\n- ${'['.repeat(100)}*a${']'.repeat(100)}`;
    for (const text of [nested(201), '['.repeat(5e6), '{"a":'.repeat(1e6), '- '.repeat(1e6), throughAlias]) {
      expect(() => values(text)).toThrow('nested more than 200 deep');
    }
  });

  it('refuse aliases that multiply', () => {
    const levels = Array.from({ length: 30 }, (_, i) => `- &a${i + 1} [*a${i}, *a${i}, *a${i}]`);
    expect(() => values(['- &a0 x', ...levels].join('\n'))).toThrow(/^f:\d+: aliases expand to more than/);
  });

  it('count the text that aliases repeat, over all documents', () => {
    const document = `- &a ${'x'.repeat(100_000)}\n${'- *a\n'.repeat(100)}---\n`;
    expect(values(document)).toHaveLength(1);
    expect(() => values(document + document)).toThrow('aliases expand to more than');
  });

  it('refuse too many documents, empty ones too', () => {
    expect(() => values('---\n'.repeat(100_001))).toThrow('f:100001: there are more than 100000 documents');
  });

  it('refuse a document of too many tokens', () => {
    expect(() => values(`[${'1,'.repeat(600_000)}]`)).toThrow('more than 1000000 tokens');
  });
});

describe('parseYaml', () => {
  it.for([
    ['', null],
    ['# nothing\n', null],
    ['false', false],
    ['yes', true],
    ['"true"', 'true'],
    ['0644', 420],
    ['1.30', 1.3],
    ['1e+06', 1_000_000],
    ['a: [b, { c: 0 }]', { a: ['b', { c: 0 }] }],
  ])('reads %j as Kubernetes does', ([text, value]) => {
    expect(parseYaml(text, 'the output')).toEqual(value);
  });

  it.for(['a: [', 'a: 1\n---\nb: 2'])('refuses %j, and names the source', (text) => {
    expect(() => parseYaml(text, 'the output')).toThrow(/the output/);
  });
});
