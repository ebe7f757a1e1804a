import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ListParser } from './list-parser.ts';

function parse(text: string, chunkSize = text.length) {
  const items: unknown[] = [];
  const parser = new ListParser((item) => items.push(item));
  for (let i = 0; i < text.length; i += chunkSize) parser.push(text.slice(i, i + chunkSize));
  return { metadata: parser.end(), items };
}

describe('ListParser', () => {
  it('agrees with JSON.parse, wherever the chunks end', () => {
    const text = fc.string({ unit: fc.constantFrom('"', '\\', '{', '}', '[', ']', ':', 'items', 'é') });
    const map = fc.dictionary(
      text,
      fc.oneof(text, fc.jsonValue({ maxDepth: 2 }), fc.record({ items: fc.array(fc.object()) })),
    );
    const layout = fc.record({ indent: fc.nat(2), isSorted: fc.boolean(), chunkSize: fc.integer({ min: 1, max: 40 }) });
    const property = fc.property(fc.array(map), map, layout, (items, metadata, { indent, isSorted, chunkSize }) => {
      const json = JSON.stringify(isSorted ? { items, metadata } : { metadata, other: [{}], items }, null, indent);
      const expected = JSON.parse(json) as Record<string, unknown>;
      expect(parse(json, chunkSize)).toEqual({ metadata: expected.metadata, items: expected.items });
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it('takes null for no items, as Go writes it', () => {
    expect(parse('{"items":null,"metadata":{}}')).toEqual({ items: [], metadata: {} });
  });

  it.each([
    ['{"kind":"Status"}', 'has no items'],
    ['{"items":[{},1]}', 'not objects'],
    ['{"items":[{}],"items":[]}', 'not objects'],
    ['{"items":[{},{}', 'not JSON'],
    ['{"items":[{} {}]}', 'not JSON'],
    ['{"items":[{]]}', 'not JSON'],
    ['<html>', 'not JSON'],
  ])('refuses %s', (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });
});
