import { describe, expect, it } from 'vitest';
import { substitute, variablesOf } from './variables.ts';

const SET = { A: 'alpha.beta.gamma', EMPTY: '', B: 'b', ROLE: 'arn:aws:1' };

describe('substitute', () => {
  it.each([
    ['${A} ${ B } ${EMPTY}.', 'alpha.beta.gamma b .'],
    ['${X:=d} ${X=d} ${X:-d} ${EMPTY:=d} ${B:=d}', 'd d d d b'],
    ['${X:="${B}-1"} ${Y:=""}', '"b-1" ""'],
    ['$A $$ $${A} $$$${A} $$${B}', '$A $ ${A} $${A} $b'],
    ['${A:0:5} ${A:11} ${A:6:99} ${A:99}.', 'alpha gamma beta.gamma .'],
    ['${A/a/$&} ${A//a/} ${A/./\\/}', '$&lpha.beta.gamma lph.bet.gmm alpha/beta.gamma'],
    ['${ROLE/#arn/iam.example.com/role: arn}|${X/#arn/role: arn}|', 'iam.example.com/role: arn:aws:1||'],
    ['${A/%gamma/end} ${A/%beta/end}', 'alpha.beta.end alpha.beta.gamma'],
    ['${A#*.} ${A##*.} ${A%.*} ${A%%.*} ${A#[a-c]?}', 'beta.gamma gamma alpha.beta alpha pha.beta.gamma'],
    ['${#A} ${A^} ${B^^} ${A,,}', '16 Alpha.beta.gamma B alpha.beta.gamma'],
  ])('fills in %s', (text, expected) => {
    expect(substitute(text, SET)).toBe(expected);
  });

  it('takes a value as text', () => {
    const value = '$(reboot) `id` ${B} $$ $& \\1';
    expect(substitute('a: ${V}, ${X:=${V}}', { ...SET, V: value })).toBe(`a: ${value}, ${value}`);
  });

  it('names all missing variables at once', () => {
    expect(() => substitute('${Z} ${A} ${constructor} ${M:=} ${Z:=late} ${D:=d} ${D}', SET)).toThrow(
      'these variables are not set: M, Z, constructor',
    );
  });

  it.each(['${A-d}', '${A.b}', '${A$B}', '${}', '${A', '${A:=d', '${A/x}', '${#A:=d}'])('refuses %s', (form) => {
    expect(() => substitute(`a: 1\nb: ${form}\n`, SET)).toThrow('line 2: a "${" starts no variable');
  });

  it('refuses nesting without end', () => {
    expect(() => substitute('${A:='.repeat(100_000), SET)).toThrow('nested more than 20 deep');
  });
});

it('lists the variables of a template with their defaults', () => {
  expect(variablesOf('${Z} ${A:=x-${B}} ${R/#a/b} ${Z:=late}')).toEqual([
    { name: 'A', isRequired: false, default: 'x-${B}' },
    { name: 'R', isRequired: false, default: undefined },
    { name: 'Z', isRequired: true, default: undefined },
  ]);
});
