import { describe, expect, test } from 'vitest';
import { parseTemplate } from '../../src/cluster-api/go-template/index.ts';
import { askGo, askOurs, ORACLE } from './oracle.ts';
import { DATA, TABLE } from './table.ts';

const outcome = ({ failed, output }) => (failed ? { failed } : output);
const render = (template, options = { sprig: true }) => parseTemplate(template, options).render(DATA);

test.each(TABLE)('%s', (template, expected) => {
  expect(outcome(askOurs({ template, data: DATA, sprig: true }))).toEqual(expected);
});

test('the table holds what Go gives', ({ skip }) => {
  skip(!ORACLE, 'GO_TEMPLATE_ORACLE is not set');
  const answers = askGo(TABLE.map(([template]) => ({ template, data: DATA, sprig: true })));
  expect(answers.map(outcome)).toEqual(TABLE.map(([, expected]) => expected));
});

describe('options', () => {
  test('Sprig is off by default, and then slice is the one that also cuts strings', () => {
    expect(() => parseTemplate('{{ upper "a" }}')).toThrow('function "upper" is not defined');
    expect(render('{{ slice .v 1 5 }}', {})).toBe('1.30');
  });

  test('a missing key can be an error', () => {
    expect(render('{{ .m.a }}', { missingKey: 'error' })).toBe('z');
    expect(() => render('{{ .m.z }}', { missingKey: 'error' })).toThrow('the key "z" is missing');
  });
});

test.each([
  ['a\n{{ if false }}\n{{ toYaml . }}{{ end }}', 'line 3: function "toYaml" is not defined'],
  ['{{ if .s }}\n{{ .s }}', 'line 2: the if of line 1 needs an {{ end }}'],
  ['\n{{ .m.a-b }}', 'line 2: unexpected - in an action; read a key with - in it as (index . "a-b")'],
  ['\n\n{{ quote (trunc .s .s) }}', /^line 3: trunc: argument 1 must be int, but is string$/],
  ['{{ eq .n 3 }}', 'line 1: eq: cannot compare float64 with int; numbers in variables are floats'],
  ['{{ fail "né" }}', 'line 1: fail: né'],
])('an error gives the line and the cause: %s', (template, message) => {
  expect(() => render(template)).toThrow(message);
});

describe('unlike Go', () => {
  test('keys and values are in order', () => {
    expect(render('{{ keys .m }} {{ values (dict "b" 1 "a" 2) }}')).toBe('[a b] [2 1]');
  });

  test('bad base64 is an error', () => {
    expect(() => render('{{ b64dec "a" }}')).toThrow('b64dec: the text is not base64');
  });

  test('a change to the data lasts for one rendering', () => {
    const template = parseTemplate('{{ .m.a }}{{ $_ := set .m "a" 1 }}{{ .m.a }}', { sprig: true });
    expect([template.render(DATA), template.render(DATA)]).toEqual(['z1', 'z1']);
  });
});
