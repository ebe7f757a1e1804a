import { ApiError, TerminalError } from 'evenkeel';
import { ConfigMap, Node, Secret } from 'evenkeel/kinds';
import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { FAULT_TYPES } from '../../src/checker/faults/fault.ts';
import { sampled } from '../support/sampled.ts';
import { App, app, cloud, cloudClient, configMap, operatorOf, SHOP } from './corpus/case.ts';

const scenario = (reconcile, more = {}) =>
  defineScenario({ objects: [app()], operator: operatorOf({ reconcile }), ...more });
const found = async (reconcile, more = {}, runs = 80) => (await check(scenario(reconcile, more), { runs })).findings;
const child = (_, ctx) => ctx.apply(ConfigMap, { metadata: { name: 'shop' } });

/** Counts the failures of a write in its status. */
async function counting({ status }, ctx) {
  await child(undefined, ctx).catch(async (error) => {
    if (error instanceof ApiError) await ctx.status({ count: (status?.count ?? 0) + 1 });
    throw error;
  });
  await ctx.status({ phase: 'Ready' });
}

describe('The end state', () => {
  it.each([
    ['a password', () => Math.random().toString(36)],
    ['the toss of a coin that seldom comes up heads', () => String(Math.random() < 0.3)],
    ['a time of any form', () => String(Date.now())],
    ['a UID', ({ metadata }) => btoa(metadata.uid)],
    ['a resource version', ({ metadata }) => metadata.resourceVersion],
  ])('may differ in %s', async (_, value) => {
    const reconcile = (object, ctx) => object.status?.note ?? ctx.status({ note: value(object) });
    expect(await found(reconcile, {}, 150)).toEqual([]);
  });

  it('may differ in what a timer keeps changing', async () => {
    async function reconcile({ metadata, status }, ctx) {
      const count = status?.count ?? 0;
      if (ctx.passed(Date.parse(metadata.creationTimestamp) + count * 900_000)) await ctx.status({ count: count + 1 });
    }
    expect(await found(reconcile)).toEqual([]);
  });

  it('may not lack a value that is left to chance', async () => {
    async function reconcile({ status }, ctx) {
      if (status?.phase) return;
      await ctx.status({ phase: 'Ready' });
      await ctx.status({ note: crypto.randomUUID().slice(0, 8) });
    }
    expect(await found(reconcile)).toMatchObject([
      { finding: 'diverged', message: expect.stringContaining('status.note is missing') },
    ]);
  });

  it('may differ in a field that the scenario exempts, and in no other', async () => {
    expect(await found(counting, { exempt: [{ kind: App, field: 'status.count' }] })).toEqual([]);
    for (const other of [{ field: 'status.phase' }, { name: 'blog' }]) {
      expect(await found(counting, { exempt: [{ kind: App, ...other }] })).toMatchObject([
        { finding: 'diverged', message: expect.stringContaining('status.count should not be there') },
      ]);
    }
  });
});

describe('What is left after the deletion', () => {
  const operator = ({ fetch }) =>
    operatorOf({
      async reconcile(_, ctx) {
        await ctx.apply(ConfigMap, { metadata: { name: 'kept' } }, { owner: false });
        await ctx.cluster({ secret: 'east-kubeconfig' }).apply(ConfigMap, { metadata: { name: 'copy' } });
        await cloudClient(fetch, ctx.signal).ensure('shop');
      },
    });
  const left = async (exempt) =>
    (await found(child, { operator, outside: cloud, clusters: { east: {} }, exempt }, 1)).map(
      ({ finding, object }) => `${finding} ${object}`,
    );

  it('is a leak in every cluster and outside, unless it is exempt', async () => {
    expect(await left([])).toEqual([
      'leak ConfigMap default/kept',
      'leak ConfigMap default/copy in cluster east',
      'leak the outside world',
    ]);
    expect(
      await left([
        { kind: ConfigMap, name: 'kept' },
        { kind: 'outside', field: 'machines' },
      ]),
    ).toEqual(['leak ConfigMap default/copy in cluster east']);
  });

  it("is not held against the operator if the user's own finalizer keeps it", async () => {
    const held = { ...app(), metadata: { name: 'shop', finalizers: ['example.com/mine'] } };
    expect(await found(child, { objects: [held] })).toEqual([]);
  });
});

describe('A scenario', () => {
  it('takes its steps in order, each once the last has had its effect, and waits where it says so', async () => {
    const seen = [];
    const look = (world) => void seen.push([world.get(App, 'shop').status.phase, new Date(world.now()).getUTCHours()]);
    const reconcile = ({ metadata }, ctx) =>
      ctx.status({ phase: ctx.passed(Date.parse(metadata.creationTimestamp) + 3_600_000) ? 'Old' : 'New' });
    expect(await found(reconcile, { steps: [look, '2h', look] }, 1)).toEqual([]);
    expect(seen.slice(0, 2)).toEqual([
      ['New', 0],
      ['Old', 2],
    ]);
  });

  sampled([40], [undefined])(
    'is not failed for a step that stands in for another controller, with runs: %s',
    async (runs) => {
      async function reconcile(_, ctx) {
        await ctx.status({ phase: (await child(_, ctx)).data?.ready ? 'Ready' : 'Starting' });
      }
      const steps = [
        (world) =>
          world
            .list(ConfigMap)
            .forEach(({ metadata }) => world.patch(ConfigMap, metadata.name, { data: { ready: 'yes' } })),
      ];
      const goal = (world) => world.get(App, 'shop').status.phase === 'Ready';
      expect((await check(scenario(reconcile, { steps, goal }), { runs })).findings).toEqual([]);
    },
  );

  it('is not failed for a step that would come while a slow finalizer holds up a recreation', async () => {
    const finalize = ({ metadata }, ctx) =>
      ctx.passed(Date.parse(metadata.deletionTimestamp) + 1_200_000) ? 'done' : ctx.wait('its notice to end');
    const operator = operatorOf({ reconcile: child, finalize });
    const steps = [(world) => world.patch(App, 'shop', { spec: { size: 2 } }), '1m'];
    const goal = (world) => world.get(App, 'shop').spec.size === 2;
    const without = FAULT_TYPES.filter((type) => type !== 'recreate');
    expect(await found(child, { operator, steps, goal, without }, 30)).toEqual([]);
  });

  it('is not failed for objects that have owners', async () => {
    const owned = (world) => {
      const { name, uid } = world.apply(ConfigMap, { metadata: { name: 'owner' } }).metadata;
      const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid }];
      world.apply(App, { metadata: { name: 'shop', ownerReferences }, spec: {} });
    };
    const without = FAULT_TYPES.filter((type) => type !== 'recreate');
    const goal = (world) => world.get(ConfigMap, 'shop') !== undefined;
    expect(await found(child, { objects: [], steps: [owned], goal, without }, 40)).toEqual([]);
  });

  it('keeps the status of its objects, makes their namespaces, and gives the config', async () => {
    const node = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'one' }, status: { phase: 'Running' } };
    const operator = ({ config }) =>
      operatorOf({
        reconcile: async (_, ctx) => ctx.status({ phase: config.prefix + (await ctx.need(Node, 'one')).status.phase }),
      });
    const objects = [node, { ...app(), metadata: { name: 'shop', namespace: 'far' } }];
    const goal = (world) => world.get(App, 'shop', { namespace: 'far' }).status.phase === 'IsRunning';
    expect(await found(child, { operator, objects, goal, config: { prefix: 'Is' } }, 1)).toEqual([]);
  });

  it("names the write after which an invariant fails, with the assertion's own words", async () => {
    const invariants = {
      'there is no child': (world) => expect(world.list(ConfigMap).length, 'children').toBe(0),
    };
    const [{ finding, message, story }] = await found(child, { invariants });
    expect([finding, story.at(-1)]).toEqual([
      'invariant',
      expect.stringContaining('the operator creates ConfigMap default/shop'),
    ]);
    expect(message).toMatch(/^ConfigMap default\/shop: "there is no child" does not hold .*: children: expected 1/);
  });

  it.each([
    [{ step: [] }, 'has no option "step"'],
    [{ operator: {} }, '"operator" must be the result of defineOperator'],
    [{ config: {} }, 'the operator takes none'],
    [{ objects: [{ kind: 'App' }] }, 'objects[0] needs an apiVersion, a kind and metadata.name'],
    [{ clusters: { home: {} } }, 'a cluster cannot be named "home"'],
    [{ clusters: { east: { label: {} } } }, 'cluster east has no option "label"'],
    [{ steps: ['soon'] }, '"soon" is not a duration'],
    [{ without: ['meteor'] }, '"without" must be a list of some of crash'],
    [{ exempt: [{ kind: 'App' }] }, `"kind" must be a kind, or 'outside'`],
    [{ objects: [] }, 'no controller ran, so there is nothing to check'],
    [{ objects: [app('shop', { size: 'big' })] }, /objects\[0\]: .*spec\.size/],
    [{ objects: [{ ...app(), kind: 'Ap' }] }, 'objects[0]: the cluster does not serve Ap in'],
    [{ steps: [async () => undefined] }, 'step 1 of the scenario: it must not be async'],
    [
      { steps: [(world) => world.patch(App, 'blog', {})] },
      /step 1 of the scenario: cannot patch App default\/blog: .*not found/,
    ],
    [{ steps: [(world) => world.cluster('east')] }, 'there is no cluster "east"'],
    [{ goal: async () => true }, 'the goal must not be async'],
    [{ goal: (world) => world.list(App) }, 'the goal must return true or false'],
    [{ invariants: { tidy: (world) => world.delete(App, 'shop') } }, 'the invariant "tidy": it may only read'],
    [{ operator: () => new Promise(() => undefined) }, "the operator's function never returns"],
    [{ operator: () => Promise.reject(new Error('no token')) }, "the operator's function failed: no token"],
  ])('that is wrong is refused: %j, %s', async (wrong, message) => {
    await expect(found(child, wrong)).rejects.toThrow(message);
  });
});

describe('A check', () => {
  it('shrinks a failure to the fewest faults, and replays it from its seed', async () => {
    // It gives up at its second failure, which no single fault brings about.
    const reconcile = (object, ctx) => (object.status?.count >= 2 ? undefined : counting(object, ctx));
    const fragile = scenario(reconcile, {
      exempt: [{ kind: App, field: 'status.count' }],
      without: ['delete', 'recreate'],
    });
    const { findings, runs, trace } = await check(fragile, { runs: 5000 });
    const [{ faults, seed, story }] = findings;
    expect(runs).toBeGreaterThan(50);
    expect(faults).toEqual([expect.stringContaining('"apply ConfigMap default/shop"'), expect.any(String)]);
    expect(story.filter((line) => line.includes(' ! '))).toHaveLength(2);
    expect(await check(fragile, { seed, runs: 1 })).toMatchObject({ runs: 1, findings, trace });
  });

  it('says which keys stay parked, what the server ignored, and that too few trials were asked for', async () => {
    async function reconcile(_, ctx) {
      await ctx.status({ colour: 'red' });
      await ctx.need(ConfigMap, 'absent');
    }
    expect((await check(scenario(reconcile), { runs: 2 })).notes).toEqual([
      `${SHOP} stays parked: ConfigMap default/absent does not exist`,
      expect.stringContaining('unknown field "status.colour"'),
      expect.stringMatching(/^only 1 of the \d+ single faults were tried/),
    ]);
  });

  it('tells of its progress', async () => {
    const told = [];
    await check(scenario(child), { runs: 60, onProgress: (...progress) => told.push(progress.join('/')) });
    expect(told).toEqual(['25/60', '50/60', '60/60']);
  });

  it.each([
    ['the operator', { objects: [app()] }, (password) => password],
    ['a goal', { goal: (world) => expect(world.get(Secret, 'login').data.password).toBe('') }, () => undefined],
  ])("keeps a Secret's data out of what it says, though %s quotes it", async (_, more, complaint) => {
    const login = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login' },
      stringData: { password: 'hunter2!' },
    };
    async function reconcile(_, ctx) {
      const password = atob((await ctx.need(Secret, 'login')).data.password);
      console.log('using', password);
      await ctx.apply(ConfigMap, configMap('shop', { password }));
      if (complaint(password)) throw new TerminalError(`${password} is refused`);
    }
    const result = JSON.stringify(await check(scenario(reconcile, { ...more, objects: [login, app()] })));
    expect(result).toMatch(/"message":"[^"]*\[redacted\]/);
    expect(result).not.toMatch(new RegExp(`hunter2|${btoa('hunter2!')}`));
  });

  it.each([
    [{ runs: 0 }, '"runs" must be a whole number above 0'],
    [{ seed: -1 }, '"seed" must be a whole number'],
    [{ trials: 1 }, 'check has no option "trials"'],
  ])('refuses %j', async (options, message) => {
    await expect(check(scenario(child), options)).rejects.toThrow(message);
  });
});

describe('A check that could mislead', () => {
  it('does not take a goal that gives undefined for reached', async () => {
    const goal = (world) => world.get(App, 'shop')?.status?.conditions?.some(({ type }) => type === 'Ready');
    expect(await found(() => undefined, { goal }, 1)).toMatchObject([{ finding: 'goal' }]);
  });

  it('says which deletion and which types of fault it left out', async () => {
    async function reconcile({ status }, ctx) {
      if (status?.phase && !(await ctx.get(ConfigMap, 'shop'))) throw new TerminalError('it is gone');
      await child(undefined, ctx);
      await ctx.status({ phase: 'Ready' });
    }
    const without = FAULT_TYPES.filter((type) => type !== 'delete');
    expect((await check(scenario(reconcile, { without }), { runs: 100 })).notes).toContainEqual(
      expect.stringContaining('deleting ConfigMap default/shop was left out'),
    );
    expect((await check(scenario(child), { runs: 3 })).notes).toEqual([expect.stringMatching(/and no .*timeout/)]);
  });

  it("shows no part of a Secret's data that it would cut off itself", async () => {
    const stringData = { key: 'first-line-hush\nsecond', url: 'https://cloud.example/path-hush?token=a' };
    const objects = [app(), { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'key' }, stringData }];
    const fail = () => {
      throw new Error(stringData.key);
    };
    const outside = () => ({ fetch: async () => new Response() });
    const result = await check(
      scenario(() => fetch(stringData.url), { objects, outside, goal: fail }),
      { runs: 1 },
    );
    expect([result.findings.length, JSON.stringify(result).includes('hush')]).toEqual([1, false]);
    await expect(check(scenario(child, { objects, steps: [fail] }))).rejects.toThrow(/scenario: \[redacted]$/);
  });

  it('refuses an exemption that would match nothing', () => {
    expect(() => scenario(child, { exempt: [{ kind: App, field: ['status'] }] })).toThrow('one string');
  });
});
