import { ConfigMap, Event, Namespace, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { CRD, times } from '../support/admin.ts';
import { sampled } from '../support/sampled.ts';
import { lacksServer, newKind, uniqueName, Widget, world } from '../support/world.ts';

const errorsOf = (w) => w.logs.filter(({ level }) => level === 'error');
const realOnly = { tags: ['real-only'] };

async function restrictedWorld() {
  const w = await world();
  await w.grant(['list', 'watch', 'get'], Widget);
  await w.grant(['create', 'patch'], Event);
  return w;
}

describe.skipIf(lacksServer())('6. Waiting is not failing', () => {
  it('parks on a missing object with no worker, no back-off and no error, and runs when it appears', async () => {
    const w = await world();
    const done = [];
    await times(3, (i) => w.aside.create(Widget, `w${i}`));
    await w.run(async ({ metadata }, ctx) => done.push((await ctx.need(ConfigMap, metadata.name)).metadata.name), {
      concurrency: 1,
    });
    await w.settle(0);
    await w.pass(600_000);
    expect(w.parked.map(({ waitsFor }) => waitsFor)).toContain(`ConfigMap ${w.namespace}/w1 does not exist`);
    expect([w.runs.length, w.complaints]).toEqual([3, []]);
    await w.create(ConfigMap, 'w1');
    expect([done, w.parked.length]).toEqual([['w1'], 2]);
  });

  it('parks on an AggregateError of nothing but waits, and fails on one that holds more', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'waits'), w.create(Widget, 'mixed')]);
    await w.run(({ metadata }, ctx) =>
      Promise.any([
        ctx.need(ConfigMap, 'x'),
        metadata.name === 'waits' ? ctx.need(Secret, 'y') : Promise.reject(new Error('broken')),
      ]),
    );
    expect(w.parked).toMatchObject([{ name: 'waits', waitsFor: expect.stringMatching(/ConfigMap .*; Secret /) }]);
    expect(errorsOf(w)).toMatchObject([{ name: 'mixed', msg: expect.stringContaining('broken') }]);
  });

  it('parks a write to a missing object or namespace until that exists', async () => {
    const w = await world();
    const namespace = uniqueName('later');
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) => {
      await ctx.patch(ConfigMap, 'x', { data: { a: 'b' } });
      await ctx.apply(ConfigMap, { metadata: { name: 'y', namespace } }, { owner: false });
    });
    expect(w.parked).toMatchObject([{ waitsFor: `ConfigMap ${w.namespace}/x does not exist` }]);
    await w.create(ConfigMap, 'x');
    expect(w.parked).toMatchObject([{ waitsFor: `Namespace ${namespace} does not exist` }]);
    await w.create(Namespace, namespace);
    expect([w.parked, w.complaints]).toEqual([[], []]);
  });

  it('has one probe and one log line for a missing kind however many keys wait, and notices it within 2 s', async () => {
    const w = await world();
    const Gadget = newKind();
    await times(100, (i) => w.aside.create(Widget, `w${i}`));
    const listenAgain = w.ignoreOthersKinds();
    await w.run((_, ctx) => ctx.get(Gadget, 'x'));
    await w.pass(5000);
    const before = w.proxy.seen.length;
    await w.pass(25_000);
    expect(w.proxy.seen.length - before).toBeLessThan(20);
    expect(w.findings).toHaveLength(100);
    expect(w.complaints).toMatchObject([
      { finding: 'unknown-kind', msg: expect.stringContaining(`Gadget in ${Gadget.apiVersion}`) },
      { repeated: 99 },
    ]);

    listenAgain();
    await w.install(Gadget);
    await w.within(2000, () => w.parked.length === 0);
    expect([w.runs.length, w.findings, errorsOf(w)]).toEqual([200, [], []]);
  });

  it('notices a kind within 10 s if CRDs may not be watched', realOnly, async () => {
    const w = await restrictedWorld();
    const Gadget = newKind();
    await w.grant(['list', 'watch'], Gadget);
    await w.create(Widget, 'a');
    await w.start([w.controller((_, ctx) => ctx.list(Gadget))], { user: w.restricted });
    await w.pass(60_000);
    await w.install(Gadget);
    await w.within(10_000, () => w.parked.length === 0);
    expect(w.findings).toEqual([]);
  });

  it("waits for the controller's own kind, and again when its CRD is deleted and comes back", async () => {
    const w = await world();
    const Gadget = newKind();
    await w.run(() => {}, { for: Gadget });
    for (const name of ['a', 'b']) {
      await w.within(5000, () => w.findings.length > 0);
      await w.settle();
      expect(w.findings).toMatchObject([{ finding: 'unknown-kind', controller: 'test', kind: 'Gadget' }]);
      await w.install(Gadget);
      await w.create(Gadget, name);
      await w.within(2000, () => w.runsOf(name) > 0);
      expect(w.findings).toEqual([]);
      await w.uninstall(Gadget);
    }
    expect(errorsOf(w)).toEqual([]);
  });

  it('never takes a kind that has gone for an absent object', async () => {
    const w = await world();
    const Gadget = newKind();
    const answers = [];
    await w.install(Gadget);
    await w.create(Widget, 'a');
    await w.run(async ({ spec }, ctx) => {
      await ctx.list(Widget);
      answers.push(spec.size ? await ctx.get(Gadget, 'x', { live: true }) : 'unasked');
    });
    await w.uninstall(Gadget);
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect([answers, w.findings.map(({ finding }) => finding)]).toEqual([['unasked'], ['unknown-kind']]);
    expect(await w.get(CRD, Gadget.crd.metadata.name)).toBeUndefined();
  });

  it.each([
    ['list', ['list', 'watch'], (_, ctx) => ctx.list(ConfigMap), 'may not (list|watch) configmaps'],
    ['get', ['get'], ({ metadata }, ctx) => ctx.get(ConfigMap, metadata.name), 'may not get configmaps'],
    [
      'create',
      ['create'],
      ({ metadata }, ctx) => ctx.create(ConfigMap, { metadata: { name: metadata.name } }),
      'may not create configmaps',
    ],
  ])(
    'has one probe for a missing permission to %s, and notices it within 5 s however long it was gone',
    realOnly,
    async (_, verbs, reconcile, message) => {
      const w = await restrictedWorld();
      await times(30, (i) => w.aside.create(Widget, `w${i}`));
      await w.start([w.controller(reconcile)], { user: w.restricted });
      await w.pass(600_000);
      const before = w.proxy.seen.length;
      await w.pass(30_000);
      expect(w.proxy.seen.length - before).toBeLessThan(30);
      expect([w.runs.length, w.parked.length, errorsOf(w)]).toEqual([30, 30, []]);
      expect(w.findings[0]).toMatchObject({
        finding: 'forbidden',
        // A streamed list is a watch.
        message: expect.stringMatching(`^${message} in ${w.namespace}$`),
        remedy: expect.stringContaining('grant'),
      });

      await w.grant(verbs, ConfigMap);
      await w.within(5000, () => w.runs.length >= 60 && w.findings.length === 0);
    },
  );

  it('still reads by name, and tracks those reads, when it may get and may not list', realOnly, async () => {
    const w = await restrictedWorld();
    const seen = [];
    await w.grant(['get'], Secret);
    await w.create(Widget, 'a');
    await w.start([w.controller(async (_, ctx) => seen.push((await ctx.get(Secret, 'x'))?.data.v))], {
      user: w.restricted,
    });
    for (const change of [
      () => w.create(Secret, 'x', { data: { v: 'MQ==' } }),
      () => w.patch(Secret, 'x', { data: { v: 'Mg==' } }),
      () => w.delete(Secret, 'x'),
    ]) {
      await w.pass(20_000);
      const before = seen.length;
      await change();
      await w.within(5000, () => seen.length > before);
    }
    expect([seen, w.complaints]).toEqual([[undefined, 'MQ==', 'Mg==', undefined], []]);
  });

  it('reports a permission that is taken away, and sees what changed meanwhile when it is back', realOnly, async () => {
    const w = await restrictedWorld();
    const revoke = await w.grant(['list', 'watch'], ConfigMap);
    let count;
    await w.create(Widget, 'a');
    await w.start([w.controller(async (_, ctx) => (count = (await ctx.list(ConfigMap)).length))], {
      user: w.restricted,
    });
    await revoke();
    await w.within(45_000, () => w.findings[0]?.finding === 'forbidden');
    await w.create(ConfigMap, 'x');
    await w.grant(['list', 'watch'], ConfigMap);
    await w.within(5000, () => count === 1 && w.findings.length === 0);
  });

  it('reports a controller that may not list its own kind', realOnly, async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.start([w.controller(() => {})], { user: w.restricted });
    await w.settle();
    expect(w.findings).toMatchObject([
      { finding: 'forbidden', kind: 'Widget', remedy: expect.stringContaining('list and watch') },
    ]);
    await w.grant(['list', 'watch'], Widget);
    await w.within(5000, () => w.runs.length === 1 && w.findings.length === 0);
  });

  const OUTAGES = {
    'refuses connections': async (w) => (await w.proxy.close(), () => w.proxy.listen()),
    'is frozen': (w) => w.proxy.inject({}, ({ stall }) => stall()),
    'answers only 503': (w) => w.proxy.inject({}, ({ reply }) => reply(503)),
  };
  sampled(
    [
      ['refuses connections', 60],
      ['is frozen', 10],
      ['answers only 503', 10],
    ],
    [
      ['is frozen', 60],
      ['answers only 503', 60],
    ],
  )('has one probe while the cluster %s, and writes within 5 s of its return after %i min', async (how, minutes) => {
    const w = await world();
    await times(20, (i) => w.aside.create(Widget, `w${i}`));
    const due = w.clock.now() + 1000;
    await w.run((_widget, ctx) => ctx.passed(due) && ctx.status({ written: true }), { resync: '24h' });
    const mend = await OUTAGES[how](w);
    await w.pass(60_000);
    const [runs, requests] = [w.runs.length, w.proxy.seen.length];
    await w.pass(minutes * 60_000);
    expect([w.runs.length, w.parked.length, errorsOf(w)]).toEqual([runs, 20, []]);
    expect(w.proxy.seen.slice(requests).filter(({ path }) => path !== '/api/v1/namespaces/default')).toEqual([]);
    expect(w.proxy.seen.length - requests).toBeLessThan(minutes * 40);

    await mend();
    await w.within(5000, () => w.proxy.writes({ status: 200 }).length === 20);
    expect(w.complaints).toMatchObject([{ msg: expect.stringContaining('unreachable') }]);
  });

  it('waits for a cluster that is down at the start, and is not settled meanwhile', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.proxy.close();
    await w.run(() => {});
    await expect(w.settle(60_000)).rejects.toThrow('within');
    await w.proxy.listen();
    await w.within(5000, () => w.runs.length === 1);
  });

  it('reports a deletion that is parked for 5 min as a stall that names what it waits for', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(() => {}, {
      finalize: async (_, ctx) => ((await ctx.get(ConfigMap, 'x')) ? 'done' : ctx.wait('the backup to finish')),
    });
    await w.delete(Widget, 'a');
    await w.pass(299_000);
    expect(w.findings).toEqual([]);
    await w.pass(1000);
    expect(w.findings).toMatchObject([{ finding: 'stall', message: expect.stringContaining('the backup to finish') }]);
    await w.create(ConfigMap, 'x');
    expect([w.findings, await w.names(Widget)]).toEqual([[], []]);
  });

  it('lets deletion interrupt the wait for a child that a terminating namespace can never have', async () => {
    const w = await world();
    const cleaned = [];
    await w.create(Widget, 'a');
    const doomed = await w.elsewhere();
    await doomed.create(ConfigMap, 'slow', { metadata: { finalizers: ['example.com/held'] } });
    await w.aside.delete(Namespace, doomed.namespace);
    await expect.poll(() => doomed.create(Secret, uniqueName('probe')).catch(String)).toContain('being terminated');
    await w.run(
      (_, ctx) => ctx.apply(ConfigMap, { metadata: { name: 'child', namespace: doomed.namespace } }, { owner: false }),
      {
        finalize: ({ metadata }) => (cleaned.push(metadata.name), 'done'),
      },
    );
    expect(w.parked).toMatchObject([{ waitsFor: expect.stringContaining('is terminating') }]);
    await w.delete(Widget, 'a');
    expect([cleaned, await w.names(Widget), w.complaints]).toEqual([['a'], [], []]);
  });

  it('keeps a list tracked when the cluster-wide permission is narrowed and the watch breaks', realOnly, async () => {
    const w = await world();
    await w.grant(['list', 'watch', 'get'], Widget, { everywhere: true });
    await w.grant(['list', 'watch', 'get'], ConfigMap);
    const revoke = await w.grant(['list', 'watch', 'get'], ConfigMap, { everywhere: true });
    const labels = { only: w.namespace };
    await w.create(Widget, 'a', { metadata: { labels } });
    let seen = -1;
    const reconcile = async (_, ctx) => (seen = (await ctx.list(ConfigMap)).length);
    // Under the usual name, it would report the finalizers that other tests leave on their Widgets.
    await w.start([w.controller(reconcile, { name: 'narrowed', labels })], { user: w.restricted, namespace: '' });
    await w.settle();
    expect(seen).toBe(0);
    await revoke();
    for (const watch of w.proxy.watchesOf('configmaps')) watch.response.destroy();
    await w.pass(5000);
    await w.create(ConfigMap, 'x');
    await w.pass(120_000);
    expect([seen, w.findings, w.complaints]).toEqual([1, [], []]);
  });

  it('settles with a finding when a kind that cannot be watched cannot be listed either', realOnly, async () => {
    const w = await world();
    await w.create(Widget, 'a');
    w.proxy.inject({ plural: 'componentstatuses' }, ({ reply }) => reply(503));
    await w.run((_, ctx) => ctx.list({ apiVersion: 'v1', kind: 'ComponentStatus' }));
    await w.settle();
    expect([w.findings.length, w.parked.length]).toEqual([1, 1]);
  });
});
