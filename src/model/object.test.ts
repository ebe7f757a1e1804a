import { describe, expect, it } from 'vitest';
import { compareVersions } from './object.ts';

describe('Resource versions', () => {
  it('are ordered as numbers of any size', () => {
    const ordered = ['9', '10', '9007199254740992', '9007199254740993'];
    expect(ordered.toReversed().sort(compareVersions)).toEqual(ordered);
    expect(compareVersions('7', '7')).toBe(0);
  });

  it.each([
    ['abc', '1'],
    ['1', ''],
    ['1e3', '2'],
  ])('%j and %j have no order', (a, b) => {
    expect(compareVersions(a, b)).toBeNaN();
  });
});
