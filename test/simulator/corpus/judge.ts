import { check } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';

/** Declares the tests of each case. */
export function judge(cases) {
  const rows = cases.map((each, index) => ({ ...each, isSample: index % 3 === 0 }));
  describe.each(rows)('$name', ({ expected: { finding, object, says }, faulty, mended, isSample }) => {
    it(`is caught as ${finding}`, async () => {
      expect((await check(faulty())).findings[0]).toMatchObject({
        finding,
        object: typeof object === 'string' ? object : expect.stringMatching(object),
        message: expect.stringContaining(says),
      });
    });

    // For the others, the long test below begins with the same trials.
    if (isSample)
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
