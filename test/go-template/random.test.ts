import { expect, test } from 'vitest';
import { askGo, askOurs, ORACLE } from './oracle.ts';
import { randomCase } from './random-templates.ts';

const COUNT = Number(process.env.GO_TEMPLATE_CASES ?? 20_000);
const cases = (count) => Array.from({ length: count }, (_, seed) => randomCase(seed));

/** What docs/cluster-class-templates.md lists as refused here, though Go renders it. */
const REFUSED =
  /not supported|a version prints only|does not fit in 64 bits|the size must be at least 1|takes more than \d+ steps/;

test('a random template renders or throws TemplateError, and leaves its data alone', () => {
  const outcomes = cases(1000).map((each) => {
    const before = structuredClone(each.data);
    const { failed = 'rendered' } = askOurs(each);
    expect(each.data).toEqual(before);
    return failed;
  });
  expect(new Set(outcomes)).toEqual(new Set(['rendered', 'parse', 'render']));
});

test('agrees with Go on random templates and values', ({ skip }) => {
  skip(!ORACLE, 'GO_TEMPLATE_ORACLE is not set');
  const all = cases(COUNT);
  const answers = askGo(all).map((go, seed) => ({ seed, ...all[seed], go, ours: askOurs(all[seed]) }));
  const compared = answers.filter(({ ours }) => !REFUSED.test(ours.message ?? ''));
  const differing = compared.filter(({ go, ours }) => go.output !== ours.output || go.failed !== ours.failed);
  expect(differing.toSorted((a, b) => a.template.length - b.template.length).slice(0, 5)).toEqual([]);
  expect(compared.filter(({ go }) => !go.failed).length).toBeGreaterThan(COUNT / 2);
  expect(compared.length).toBeGreaterThan(COUNT * 0.97);
});
