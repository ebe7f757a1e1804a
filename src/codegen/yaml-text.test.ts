import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseDocuments } from '../model/yaml/parse.ts';
import { yamlText } from './yaml-text.ts';

const readBack = (objects: object[]) => [...parseDocuments(yamlText(objects), 'out.yaml')].map(({ value }) => value);

describe('yamlText', () => {
  it('keeps as text what Kubernetes would take for something else', () => {
    const words = ['y', 'on', 'No', '~', '', '0644', '0o17', '1e3', '1_000', '0X1F', '.5', '<<', '=', 'a: b', '---'];
    const object = Object.fromEntries(words.map((word) => [word, word]));
    expect(readBack([object, { size: 1e21, share: 1e-7 }])).toEqual([object, { size: 1e21, share: 1e-7 }]);
  });

  it('gives back any text, and prints no control character', () => {
    const unit = fc.oneof(fc.constantFrom(...'\n\r\t\u001b\u007f\u0085\u2028\u202e\ufeff\uffff"\'\\#:- 0ey'.split('')));
    fc.assert(
      fc.property(fc.string({ unit }), fc.string({ unit: 'grapheme' }), (one, other) => {
        const objects = [{ [one]: [other, one] }];
        expect(readBack(objects)).toEqual(objects);
        expect(yamlText(objects).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u2028\u202e\ufeff\uffff]/u);
      }),
      { numRuns: 500, seed: 1 },
    );
  });

  it('repeats an object that is used twice, where an alias would tie two fields together', () => {
    const labels = { app: 'shop' };
    expect(yamlText([{ a: labels, b: labels }, { c: 1 }])).toBe('a:\n  app: shop\nb:\n  app: shop\n---\nc: 1\n');
  });
});
