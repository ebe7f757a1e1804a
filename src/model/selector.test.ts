import { expect, it } from 'vitest';
import { parseSelector } from './selector.ts';

it('matches labels, and gives the selector as text', () => {
  const { matches, text } = parseSelector({
    matchLabels: { app: 'web' },
    matchExpressions: [{ key: 'legacy', operator: 'DoesNotExist' }],
  });
  expect(text).toBe('app=web,!legacy');
  expect([{ app: 'web' }, { app: 'web', legacy: '' }, undefined].map(matches)).toEqual([true, false, false]);
});

it('says what is wrong with a selector', () => {
  expect(() => parseSelector({ matchExpressions: [{ key: 'a', operator: 'In' }] })).toThrow('at least one value');
});
