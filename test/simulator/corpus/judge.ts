import { check } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';

/** Declares the tests of each case. */
export function judge(cases) {
  describe.each(cases)('$name', ({ expected: { finding, object, says }, faulty, mended }) => {
    it(`is caught as ${finding}`, async () => {
      expect((await check(faulty())).findings[0]).toMatchObject({
        finding,
        object: typeof object === 'string' ? object : expect.stringMatching(object),
        message: expect.stringContaining(says),
      });
    });

    it('passes its first trials once mended', async () => {
      expect(await check(mended(), { runs: 10 })).toMatchObject({ runs: 10, findings: [] });
    });

    it('passes once mended', { tags: ['long'] }, async () => {
      const { findings, runs } = await check(mended());
      expect(findings).toEqual([]);
      expect(runs).toBeGreaterThan(200);
    });
  });
}
