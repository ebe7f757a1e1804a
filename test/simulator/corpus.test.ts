import { check } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { CORPUS } from './corpus/corpus.ts';

describe('The corpus', () => {
  it('has at least 25 kinds of bug, of which at least 15 need no scenario', () => {
    expect(CORPUS.length).toBeGreaterThanOrEqual(25);
    expect(CORPUS.filter(({ needsScenario }) => !needsScenario).length).toBeGreaterThanOrEqual(15);
  });

  describe.each(CORPUS)('$name', ({ expected: { finding, object, says }, faulty, mended }) => {
    it(`is caught as ${finding}`, async () => {
      expect((await check(faulty())).findings[0]).toMatchObject({
        finding,
        object: typeof object === 'string' ? object : expect.stringMatching(object),
        message: expect.stringContaining(says),
      });
    });

    it('passes once mended', async () => {
      const { findings, runs } = await check(mended());
      expect(findings).toEqual([]);
      expect(runs).toBeGreaterThan(200);
    });
  });
});
