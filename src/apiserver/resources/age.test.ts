import { expect, test } from 'vitest';
import { milliseconds } from '../../model/duration.ts';
import { age } from './age.ts';

test.each([
  ['119s', '119s'],
  ['2m', '2m'],
  ['9m59s', '9m59s'],
  ['179m30s', '179m'],
  ['3h1m', '3h1m'],
  ['47h59m', '47h'],
  ['50h', '2d2h'],
  ['200h', '8d'],
  ['17544h', '2y1d'],
])('an age of %s is shown as %s', (elapsed, shown) => {
  expect(age('1970-01-01T00:00:00Z', milliseconds(elapsed))).toBe(shown);
});
