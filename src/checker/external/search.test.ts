import { describe, expect, it } from 'vitest';
import { faultsOfSeed, programFaultsOf, seedOf } from './program-faults.ts';
import { confirm, search } from './search.ts';

/** `findingOf` gets a trial's index, and which repeat it is, or 0 for the first try. */
async function searched(findingOf) {
  const [repeats, unconfirmed] = [new Map(), []];
  const judge = async ({ seed, isPatient }) => {
    if (isPatient) repeats.set(seed, (repeats.get(seed) ?? 0) + 1);
    const finding = findingOf(seed, isPatient ? repeats.get(seed) : 0);
    return { result: { fired: [] }, problems: finding ? [{ finding }] : [] };
  };
  const planOf = async (seed) => ({ seed, faults: [] });
  const onUnconfirmed = ({ problems }) => unconfirmed.push(problems[0].finding);
  const result = await search({ runs: 40, jobs: 4, planOf, judge, onUnconfirmed, onProgress() {} });
  return { ...result, unconfirmed, repeated: [...repeats.keys()] };
}

describe('A search', () => {
  it('reports how often a failure recurs, and repeats only one of many', async () => {
    const { confirmed, repeated, done } = await searched((seed, repeat) => seed >= 5 && repeat !== 2 && 'stall');
    expect({ times: confirmed.times, repeated }).toEqual({ times: 2, repeated: [5] });
    expect(done).toBeLessThan(10);
  });

  it.for([
    ['never comes again', () => undefined],
    ['comes again only once, and as another', (repeat) => repeat === 1 && 'leak'],
  ])('goes on after a failure that %s', async ([, again]) => {
    const result = await searched((seed, repeat) => seed === 5 && (repeat === 0 ? 'stall' : again(repeat)));
    expect(result).toMatchObject({ done: 40, unconfirmed: ['stall'] });
    expect(result.confirmed).toBeUndefined();
  });
});

it('a failure is not blamed on its faults if a trial without them has it too', async () => {
  const failed = { result: { fired: [{ is: 'error' }] }, problems: [{ finding: 'diverged' }] };
  expect(await confirm({}, failed, async () => failed)).toBeUndefined();
  expect(
    await confirm({}, failed, async ({ faults }) => (faults.length > 0 ? failed : { problems: [] })),
  ).toMatchObject({ times: 3 });
});

it('an object that a webhook admits only after the start is deleted and recreated too', () => {
  const title = 'Widget default/one';
  const item = { title, alias: title, madeBy: 'user', script: [], object: { kind: 'Widget', metadata: {} } };
  const result = {
    points: [{ phase: 0, nth: 0, sort: 'rest', label: 'the quiet afterwards' }],
    snapshots: [[], [item]],
    firstDependent: Infinity,
    observed: { keys: new Set([title]), clusters: [] },
  };
  const types = programFaultsOf([result], { steps: [], without: [] }).map(({ fault }) => fault.is);
  expect(types).toEqual(['delete', 'recreate', 'behind', 'skip']);
});

it('a seed names its faults, whatever the order of the points', () => {
  const faults = ['a', 'b', 'c', 'd'].map((label) => ({ is: 'error', at: { phase: 0, nth: 0, sort: 'write', label } }));
  const singles = faults.map((fault) => ({ fault })).toReversed();
  expect(Number.isSafeInteger(seedOf(faults.slice(1)))).toBe(true);
  expect(faultsOfSeed(seedOf(faults.slice(1)), singles)).toEqual(faults.slice(1));
  expect(faultsOfSeed(seedOf(faults.slice(0, 1)), singles.slice(0, 2))).toEqual([undefined]);
  expect(faultsOfSeed(7, singles)).toBeUndefined();
});
