import { ConfigMap, Pod } from 'evenkeel/kinds';
import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { FAULT_TYPES } from '../../src/checker/faults/fault.ts';
import { trialSeed } from '../../src/checker/faults/plans.ts';
import { runBaseline } from '../support/survey.ts';

import { runTrial } from '../../src/checker/trial.ts';

import { App, app, cloud, cloudClient, configMap, operatorOf, pod } from './corpus/case.ts';

const APPLY = 'apply ConfigMap default/shop';
const POST = 'POST https://cloud.example';
const STEP = 'step 1';

const options = {
  objects: [app()],
  clusters: { east: {} },
  outside: cloud,
  steps: [(world) => world.patch(App, 'shop', { spec: { image: 'web:2' } })],
  operator({ fetch }) {
    console.log('a life begins');
    return operatorOf({
      async reconcile({ spec }, ctx) {
        await ctx.apply(ConfigMap, { metadata: { name: 'shop' }, data: { image: spec.image } });
        await cloudClient(fetch, ctx.signal).ensure('shop');
        await ctx.cluster({ secret: 'east-kubeconfig' }).apply(ConfigMap, { metadata: { name: 'copy' } });
        await ctx.apply(Pod, pod({ name: 'shop' }));
      },
      async finalize(_, ctx) {
        await ctx.cluster({ secret: 'east-kubeconfig' }).delete(ConfigMap, 'copy');
        return cloudClient(fetch, ctx.signal).release('shop', ctx);
      },
    });
  },
};
const checker = await runBaseline(defineScenario(options));

/** The trace of the trial with just this fault, from the fault on, with times counted from there. */
async function after(wanted, label) {
  const index = checker.planner.singles.findIndex(
    ({ fault }) => fault.at.label === label && Object.entries(wanted).every(([key, value]) => fault[key] === value),
  );
  expect(index, 'the fault is among the single ones').not.toBe(-1);
  const { trace, problems } = await checker.target.exclusively(() => checker.report(trialSeed(0, index + 1), false));
  expect(problems).toEqual([]);
  const begins = trace.findIndex(({ type }) => type === 'fault');
  // A fault that lets its request take effect is told right after that effect.
  const comesAfter = wanted.when === 'after' || wanted.is === 'lost-reply';
  expect(trace.flatMap(({ isHit }, place) => (isHit ? place : []))).toEqual(comesAfter ? [begins - 1] : []);
  const events = trace
    .toSpliced(begins, 1)
    .slice(comesAfter ? begins - 1 : begins)
    .map(({ at, text }) => ({ at: at - trace[begins].at, text }));
  /** In whole seconds; `undefined` if it never happens. */
  return (text) => {
    const event = events.find((one) => one.text.includes(text));
    return event && Math.floor(event.at / 1000);
  };
}

const MADE = 'the operator creates ConfigMap default/shop';
const UPDATED = 'the operator writes data.image';
const BOOTED = `${POST}/machines is answered with 200`;

describe('The fault', () => {
  it.each([
    // The fault, its point, and the second after it in which each thing first happens.
    [{ is: 'crash', when: 'before' }, APPLY, { 'a life begins': 2, [MADE]: 2 }],
    [{ is: 'crash', when: 'after' }, APPLY, { [MADE]: 0, 'a life begins': 2, [BOOTED]: 2 }],
    [{ is: 'crash', when: 'before' }, STEP, { 'the user writes': 0, [UPDATED]: 2 }],
    [{ is: 'lost-reply' }, APPLY, { [MADE]: 0, 'fails: the connection was reset': 0 }],
    [{ is: 'error' }, APPLY, { 'Internal error occurred': 0, [MADE]: 0 }],
    [{ is: 'throttle' }, APPLY, { 'Too many requests': 0, [MADE]: 1 }],
    [{ is: 'conflict' }, 'patch App default/shop', { 'the object has been modified': 0, [MADE]: 0 }],
    [{ is: 'timeout', when: 'before' }, APPLY, { 'silent for 30s': 30, [MADE]: 30 }],
    [{ is: 'timeout', when: 'after' }, APPLY, { [MADE]: 0, 'silent for 30s': 30 }],
    [{ is: 'slow', when: 'before' }, APPLY, { [MADE]: 5 }],
    [{ is: 'slow', when: 'after' }, APPLY, { [MADE]: 0, [BOOTED]: 5 }],
    [{ is: 'throttle' }, 'watch apps', { [MADE]: 1 }],
    [{ is: 'lag', plural: 'apps' }, STEP, { [UPDATED]: 5 }],
    [{ is: 'lag', plural: 'configmaps', cluster: 'home' }, STEP, { [UPDATED]: 0 }],
    [
      { is: 'down', cluster: 'home' },
      APPLY,
      { 'the cluster is unreachable': 0, [MADE]: expect.toBeOneOf([20, 21, 22]) },
    ],
    [{ is: 'frozen', cluster: 'home' }, APPLY, { 'the cluster is unreachable': 32, [MADE]: 45 }],
    [
      { is: 'down', cluster: 'east' },
      'the start',
      { [MADE]: 0, 'copy in cluster east': expect.toBeOneOf([20, 21, 22]) },
    ],
    [{ is: 'late-crd' }, 'the start', { 'does not serve App': 0, [MADE]: 15 }],
    [{ is: 'clock' }, 'a run of app for App default/shop', { [MADE]: 1 }],
    [{ is: 'hurry' }, APPLY, { 'the user writes spec.image': 0, [MADE]: 0, [UPDATED]: 0 }],
    [
      { is: 'delete', target: 'App default/shop' },
      APPLY,
      { 'the user begins to delete App': 0, 'the user creates': undefined },
    ],
    [
      { is: 'delete', target: 'ConfigMap default/shop' },
      'the quiet afterwards',
      { 'the user deletes ConfigMap': 0, [MADE]: 0 },
    ],
    [{ is: 'recreate' }, POST, { 'the user begins to delete App': 0, 'the user creates App': 30 }],
    [{ is: 'error' }, POST, { 'the cloud answers 500': 0 }],
    [{ is: 'throttle' }, POST, { 'the cloud answers 429': 0 }],
    [{ is: 'lost-reply' }, POST, { [BOOTED]: 0, 'fails: fetch failed': 0 }],
    [{ is: 'timeout', when: 'before' }, POST, { 'took longer than 1m': 59, [BOOTED]: 60 }],
    [{ is: 'crash', when: 'after' }, POST, { [BOOTED]: 0, 'a life begins': 2 }],
  ])('%j at "%s" has its effect', async (fault, label, expected) => {
    const when = await after(fault, label);
    expect(Object.fromEntries(Object.keys(expected).map((text) => [text, when(text)]))).toEqual(expected);
  });

  it('of an outside world that is down for 2 min is got over within one retry', async () => {
    const second = (await after({ is: 'outage' }, POST))(BOOTED);
    expect(second).toBeGreaterThanOrEqual(120);
    expect(second).toBeLessThanOrEqual(180);
  });

  it('of a silent watch hides a change until the runtime notices', async () => {
    const second = (await after({ is: 'silence', cluster: 'home' }, STEP))(UPDATED);
    expect(second).toBeGreaterThan(5);
    expect(second).toBeLessThanOrEqual(45);
  });

  it.each([
    ['drop', false],
    ['expire', true],
  ])('%s cuts the watches, and has the kind listed again: %s', async (is, relists) => {
    const { fault, seed } = checker.planner.singles.find(({ fault }) => fault.is === is && fault.at.label === STEP);
    const { points } = await checker.target.exclusively(() =>
      runTrial(checker.target, { seed, faults: [fault], linger: 1 }),
    );
    expect(points.filter(({ phase, label }) => phase === 1 && label === 'watch apps')).toHaveLength(relists ? 2 : 1);
  });
});

/** Only a command meets the other two. */
const SIMULATED = FAULT_TYPES.filter((type) => type !== 'skip' && type !== 'behind');

describe('A check', () => {
  it('tries every type of fault alone, each write with a crash before and after it, and then combinations', () => {
    const { singles } = checker.planner;
    expect([...new Set(singles.map(({ fault }) => fault.is))]).toEqual(SIMULATED);
    const writes = new Set(singles.map(({ fault }) => fault.at).filter(({ sort }) => sort === 'write'));
    expect(singles.filter(({ fault }) => fault.is === 'crash' && writes.has(fault.at))).toHaveLength(2 * writes.size);
    const faultsOf = (index) => checker.planner.planOf(trialSeed(7, index)).faults;
    expect(singles.map((_, index) => faultsOf(index + 1)[0])).toEqual(singles.map(({ fault }) => fault));
    const sizes = Array.from({ length: 100 }, (_, index) => faultsOf(singles.length + 1 + index).length);
    expect(sizes).toEqual(expect.arrayContaining([2, 3, 4, 5]));
  });

  it('leaves out the types of fault that a scenario does without', async () => {
    const { planner } = await runBaseline(defineScenario({ ...options, without: ['crash', 'lag'] }));
    expect(new Set(planner.singles.flatMap(({ fault, companion }) => [fault.is, companion?.is ?? fault.is]))).toEqual(
      new Set(SIMULATED.filter((type) => !['crash', 'lag', 'stale-cache'].includes(type))),
    );
  });

  it('interleaves runs differently from seed to seed', async () => {
    const scenario = defineScenario({
      objects: [app('a'), app('b'), configMap('unused')],
      operator: operatorOf({
        async reconcile({ metadata: { name } }, ctx) {
          for (const part of [1, 2]) await ctx.apply(ConfigMap, { metadata: { name: name + part } });
        },
      }),
    });
    const orders = new Set();
    for (let series = 1; series <= 25; series++) {
      const { trace } = await check(scenario, { seed: series * 1e6, runs: 1 });
      const made = trace.filter(({ text }) => text.startsWith('the operator creates'));
      orders.add(made.map(({ text }) => text.at(-2)).join(''));
    }
    expect([...orders]).toEqual(expect.arrayContaining(['abab', 'baba', 'aabb']));
  });
});

describe('An invariant', () => {
  it('can tell which faults have struck', async () => {
    const invariants = { 'nothing has crashed': (world) => !world.faults().includes('crash') };
    const { findings } = await check(defineScenario({ ...options, invariants }));
    expect(findings).toMatchObject([{ finding: 'invariant', faults: [expect.stringContaining('crashes')] }]);
  });
});

describe('An object that is made again', () => {
  it('has what the user wrote to it while its deletion was held up', async () => {
    const scenario = defineScenario({
      operator: operatorOf({
        reconcile: () => undefined,
        finalize: async ({ spec }, ctx) => (spec.image === 'web:2' ? 'done' : ctx.wait('an image', { retry: '1h' })),
      }),
      objects: [app()],
      steps: options.steps,
      goal: (world) => world.get(App, 'shop').spec.image === 'web:2',
      without: FAULT_TYPES.filter((type) => type !== 'recreate'),
    });
    expect((await check(scenario)).findings).toEqual([]);
  });
});

describe('A short check', () => {
  it('tries every type of fault', () => {
    expect(new Set(checker.planner.tried(60).map(({ fault }) => fault.is))).toEqual(new Set(SIMULATED));
  });
});

describe('A call that a fault makes fail', () => {
  it.each([
    ['timeout', 'UND_ERR_HEADERS_TIMEOUT'],
    ['lost-reply', 'UND_ERR_SOCKET'],
    ['outage', 'ECONNREFUSED'],
  ])("has undici's code for %s", async (is, code) => {
    const operator = operatorOf({
      timeout: '10m',
      reconcile: () =>
        fetch('https://cloud.example').then(
          () => undefined,
          (error) => console.log(error.cause.code),
        ),
    });
    const own = await runBaseline(
      defineScenario({ operator, objects: [app()], outside: () => ({ fetch: () => new Response() }) }),
    );
    const { fault, seed } = own.planner.singles.find(
      (single) => single.fault.is === is && single.fault.at.sort === 'call',
    );
    const { entries } = await own.target.exclusively(() =>
      runTrial(own.target, { seed, faults: [fault], linger: 1 }, true),
    );
    expect(entries.map(({ text }) => text)).toContain(`console: ${code}`);
  });
});
