import { describe, expect, it } from 'vitest';
import { declareKind, declareType, typeText } from './declarations.ts';

const resolve = (name) => name.toUpperCase();
const text = { type: 'string' };

describe('typeText', () => {
  it.for([
    [{ type: 'string', format: 'date-time' }, 'string'],
    [{ type: 'integer', nullable: true }, 'number | null'],
    [{ type: 'string', enum: ['a', 'b"'] }, '"a" | "b\\""'],
    [{ 'x-kubernetes-int-or-string': true, anyOf: [{ minimum: 1 }] }, 'number | string'],
    [{ type: 'array', items: { oneOf: [{ type: 'boolean' }, text] } }, '(boolean | string)[]'],
    [{ type: 'string', anyOf: [{ pattern: 'a' }, { pattern: 'b' }] }, 'string'],
    [{ type: 'object', additionalProperties: { type: 'array', items: text } }, 'Record<string, string[]>'],
    [{ type: 'object', additionalProperties: true }, 'Record<string, unknown>'],
    [{ 'x-kubernetes-preserve-unknown-fields': true, nullable: true }, 'unknown'],
    [{ 'x-kubernetes-preserve-unknown-fields': true, anyOf: [] }, 'unknown'],
    [{ default: {}, allOf: [{ $ref: '#/components/schemas/a' }] }, 'A'],
  ])('turns %j into %s', ([schema, expected]) => {
    expect(typeText(schema, resolve)).toBe(expected);
  });
});

describe('a declaration', () => {
  it('is an interface with nested fields, quoted where need be, and no descriptions', () => {
    const inner = { type: 'object', properties: { c: text }, 'x-kubernetes-preserve-unknown-fields': true };
    const schema = { type: 'object', description: 'Prose', required: ['a'], properties: { a: text, 'x-b': inner } };
    expect(declareType('Thing', schema, resolve).split('\n')).toEqual([
      'export interface Thing {',
      '  a: string;',
      '  "x-b"?: {',
      '    c?: string;',
      '    [field: string]: unknown;',
      '  };',
      '}',
      '',
    ]);
  });

  it('is an alias for anything but one object with fields', () => {
    const object = (key) => ({ type: 'object', properties: { [key]: text } });
    expect(declareType('Time', text, resolve)).toBe('export type Time = string;\n');
    expect(declareType('Either', { oneOf: [object('a'), object('b')] }, resolve)).toMatch(/^export type Either = \{/);
  });

  it('leaves the fields that every object has to KubeObject', () => {
    const schema = { type: 'object', properties: { apiVersion: text, kind: text, metadata: {}, data: text } };
    expect(declareKind('Thing', schema, resolve)).toBe(
      'export interface Thing extends KubeObject {\n  data?: string;\n}\n',
    );
  });
});
