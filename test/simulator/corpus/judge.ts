import { check } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';

/** Declares the two tests of each case, with the default options of `check`. */
export function judge(cases) {
  describe.each(cases)('$name', ({ expected: { finding, object, says }, faulty, mended }) => {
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
}
