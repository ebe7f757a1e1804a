import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { entriesOf, ManagedText, parseLeavingManagers } from './managed-text.ts';

const entry = { manager: 'a', operation: 'Apply', fieldsV1: { 'f:data': { 'k:{"name":"]\\"}': {} } } };

/** What the ordinary parser would have given. */
function inFull(text: string) {
  const value = parseLeavingManagers(text);
  const managers = value.metadata.managedFields;
  if (managers instanceof ManagedText) value.metadata.managedFields = entriesOf(managers);
  return value;
}

describe('Parsing an object without its managedFields', () => {
  it('leaves them as text, in an object and in a watch event', () => {
    const object = { metadata: { managedFields: [entry], name: 'a' } };
    const left = { metadata: { managedFields: new ManagedText(JSON.stringify([entry])), name: 'a' } };
    expect(parseLeavingManagers(JSON.stringify(object))).toStrictEqual(left);
    expect(parseLeavingManagers(JSON.stringify({ object }), 'object')).toStrictEqual({ object: left });
  });

  it.for([
    ['another field of that name comes first', { data: { managedFields: [1] }, metadata: { managedFields: [entry] } }],
    ['only a template has them', { metadata: {}, spec: { metadata: { managedFields: [entry] } } }],
    ['a key ends like theirs', { 'a"managedFields': [], metadata: { managedFields: [entry] } }],
    ['they hold a list', { metadata: { managedFields: [{ manager: 'a', extra: [[]] }] } }],
    ['they are huge', { metadata: { managedFields: [{ manager: '"'.repeat(2 ** 22) }] } }],
  ])('changes nothing if %s', ([, object]) => {
    expect(parseLeavingManagers(JSON.stringify(object))).toEqual(object);
  });

  it('gives nothing for what is not JSON, and no entries for garbled ones', () => {
    expect(parseLeavingManagers('{"metadata":{"managedFields":[]')).toBeUndefined();
    for (const text of ['[{]', '[1,null]']) expect(entriesOf(new ManagedText(text))).toEqual([]);
  });

  it('loses nothing, whatever the strings hold', () => {
    const text = fc.string({ unit: fc.constantFrom('"', '\\', '[', ']', '}', ':', 'managedFields', '\n', '\u2028') });
    const json = fc.oneof(text, fc.array(text), fc.dictionary(text, fc.array(text)));
    const managedFields = fc.array(fc.dictionary(text, fc.oneof(text, fc.dictionary(text, text))));
    const object = fc.record({ data: json, metadata: fc.record({ name: text, managedFields }), spec: json });
    const agrees = (value, indent) => {
      expect(inFull(JSON.stringify(value, null, indent))).toEqual(value);
    };
    fc.assert(fc.property(object, fc.constantFrom(0, 0, 2), agrees), { seed: 1, numRuns: 300 });
  });
});
