// Work that is too long for a real server in a quick test, on either side of the limits of guarantee 5.

import { defineController, defineOperator } from 'evenkeel';
import { ConfigMap, Event } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Cell } from './programs.ts';

/** A simulated cluster with a controller for Cells, and any others. */
async function simulate(reconcile, ...others) {
  const runs = [];
  const recorded = (cell, ctx) => {
    runs.push(ctx.now());
    return reconcile(cell, ctx);
  };
  const controllers = [defineController({ name: 'cell', for: Cell, reconcile: recorded }), ...others];
  const cluster = await startTestCluster({ operator: defineOperator({ name: 'test', controllers }) });
  onTestFinished(() => cluster.stop());
  const findings = new Set();
  return {
    ...cluster,
    runs,
    /** Lets time pass, and gives the message of each finding that has held. */
    async pass(duration) {
      for (const until = cluster.now() + duration; cluster.now() < until;) {
        // It rejects with each new finding.
        await cluster
          .advance(Math.min(500, until - cluster.now()))
          .catch(({ problems }) => expect(problems).toBeDefined());
        for (const { finding, message } of cluster.findings()) findings.add(`${finding}: ${message}`);
      }
      return [...findings];
    },
    runsInLast: (duration) => runs.filter((at) => at > cluster.now() - duration).length,
  };
}

const cell = (name, spec = {}) => ({ metadata: { name }, spec });

describe('A loop in which every round does something new', () => {
  it('is paced when it never has enough children', async () => {
    const s = await simulate(async (_, ctx) => {
      const { length } = await ctx.list(ConfigMap, { owned: true, metadataOnly: true });
      await ctx.create(ConfigMap, { metadata: { name: `child-${length}` } });
    });
    await s.apply(Cell, cell('a', { size: 3 }));
    expect(await s.pass(120_000)).toEqual([expect.stringMatching(/^spin: .*has created ConfigMap .* over 259 runs/)]);
    expect((await s.list(ConfigMap)).length).toBeLessThan(275);
  });

  it('is paced when it adds a field in each run', async () => {
    const s = await simulate(({ status }, ctx) => ctx.status({ [`f${Object.keys(status ?? {}).length}`]: 1 }));
    await s.apply(Cell, cell('a'));
    expect(await s.pass(120_000)).toEqual([expect.stringMatching(/^spin: .*has added to Cell default\/a/)]);
    expect(s.runs.length).toBeLessThan(280);
  });

  it.each([1, 2])('is paced when each object makes %i more of its own kind', { tags: ['long'] }, async (count) => {
    let made = 0;
    const s = await simulate(async ({ status }, ctx) => {
      for (let i = 0; i < count && !status; i++) await ctx.create(Cell, cell(`c${made++}`), { owner: false });
      await ctx.status({ done: true });
    });
    await s.apply(Cell, cell('first'));
    expect(await s.pass(120_000)).toEqual([expect.stringMatching(/^spin: it was created by the run of an object/)]);
    expect(made).toBeLessThan(count === 1 ? 300 : 1600);
    expect(s.runsInLast(60_000)).toBeLessThan(10);
  });

  it('is paced when an object replaces itself', async () => {
    const s = await simulate(async ({ metadata }, ctx) => {
      await ctx.create(Cell, { metadata: { generateName: 'next-' }, spec: {} }, { owner: false });
      await ctx.delete(Cell, metadata.name);
    });
    await s.apply(Cell, cell('first'));
    expect(await s.pass(120_000)).toContainEqual(expect.stringMatching(/^spin/));
    expect(s.runsInLast(60_000)).toBeLessThan(10);
  });

  it('is paced when one controller deletes what another makes', async () => {
    const sweeper = defineController({
      name: 'sweeper',
      for: ConfigMap,
      reconcile: ({ metadata }, ctx) => ctx.delete(ConfigMap, metadata.name),
    });
    const s = await simulate((_, ctx) => ctx.apply(ConfigMap, { metadata: { name: 'x' } }), sweeper);
    await s.apply(Cell, cell('a'));
    expect(await s.pass(120_000)).toContainEqual(expect.stringMatching(/^(spin|fight): .*existence of ConfigMap/));
    expect(s.runs.length).toBeLessThan(60);
  });

  it('is paced when it records an Event for each Event that it reads', async () => {
    const s = await simulate(async (_, ctx) => {
      const seen = (await ctx.list(Event)).reduce((sum, { count = 1 }) => sum + count, 0);
      ctx.event({ reason: 'Seen', message: `${seen} events` });
    });
    await s.apply(Cell, cell('a'));
    await s.pass(120_000);
    expect(s.runsInLast(60_000)).toBeLessThan(10);
  });
});

describe('Long work that ends is never slowed', () => {
  it(
    'builds the 320 children that the spec asks for, replaces each, and drains them, one in each run',
    { tags: ['long'] },
    async () => {
      const s = await simulate(async ({ spec }, ctx) => {
        const all = await ctx.list(ConfigMap, { owned: true, metadataOnly: true });
        const old = all.filter(({ metadata }) => metadata.labels.release !== spec.release);
        const child = { metadata: { generateName: 'child-', labels: { release: spec.release } } };
        if (all.length < spec.replicas + (old.length > 0 && spec.replicas > 0)) await ctx.create(ConfigMap, child);
        else if (old[0] || all.length > spec.replicas) await ctx.delete(ConfigMap, (old[0] ?? all[0]).metadata.name);
        ctx.report({ replicas: all.length, updated: all.length - old.length });
      });
      for (const spec of [
        { replicas: 320, release: 'a' },
        { replicas: 320, release: 'b' },
        { replicas: 0, release: 'b' },
      ]) {
        s.runs.length = 0;
        await s.apply(Cell, cell('a', spec));
        expect(await s.pass(30_000)).toEqual([]);
        expect((await s.get(Cell, 'a')).status).toEqual({ replicas: spec.replicas, updated: spec.replicas });
        expect((s.runs.at(-1) - s.runs[0]) / s.runs.length).toBeLessThan(50);
      }
    },
  );

  it('visits 400 objects that it did not make, one in each run, and names the last in its status', async () => {
    const s = await simulate(async (_, ctx) => {
      const [next] = await ctx.list(ConfigMap, { labels: { state: 'old' }, metadataOnly: true });
      if (!next) return;
      await ctx.patch(ConfigMap, next.metadata.name, { metadata: { labels: { state: 'new' } } });
      ctx.report({ last: next.metadata.name, at: ctx.now() });
    });
    for (let i = 0; i < 400; i++) await s.apply(ConfigMap, { metadata: { name: `c${i}`, labels: { state: 'old' } } });
    await s.apply(Cell, cell('a'));
    expect(await s.pass(20_000)).toEqual([]);
    expect(await s.list(ConfigMap, { labels: { state: 'old' } })).toEqual([]);
  });

  it('follows a burst of 400 edits, each of which waits for its answer', async () => {
    const s = await simulate(({ metadata }, ctx) => ctx.status({ observedGeneration: metadata.generation }));
    const began = s.now();
    for (let edit = 1; edit <= 400; edit++) {
      await s.apply(Cell, cell('a', { edit: `${edit}` }));
      while ((await s.get(Cell, 'a')).status?.observedGeneration !== edit) await s.advance(5);
    }
    expect([s.findings(), s.now() - began < 400 * 25]).toEqual([[], true]);
  });
});

const sleep = (duration) => new Promise((resolve) => setTimeout(resolve, duration));

describe('A loop that outside changes keep feeding', () => {
  it('is paced though each new object gives it real work', async () => {
    const s = await simulate(async (_, ctx) => {
      await sleep(120);
      for (const { metadata } of await ctx.list(ConfigMap))
        await ctx.patch(ConfigMap, metadata.name, { metadata: { labels: { seen: 'true' } } });
      await ctx.status({ checkedAt: ctx.now() });
    });
    await s.apply(Cell, cell('a'));
    for (let i = 0; i < 40; i++) {
      await s.apply(ConfigMap, { metadata: { name: `c${i}` } });
      await s.pass(500);
    }
    expect(await s.pass(1000)).toEqual([expect.stringMatching(/^spin: .*status.checkedAt/)]);
    expect(await s.list(ConfigMap, { labels: '!seen' })).toEqual([]);
  });

  it('is paced after about ten children, though another program answers each', async () => {
    const made = [];
    const s = await simulate(async (_, ctx) => {
      await sleep(120);
      made.push((await ctx.create(ConfigMap, { metadata: { generateName: 'job-' } })).metadata.name);
      await ctx.status({ job: made.at(-1) });
    });
    await s.apply(Cell, cell('a'));
    for (let turn = 0, answered = 0; turn < 400; turn++) {
      if (made[answered]) await s.patch(ConfigMap, made[answered++], { metadata: { labels: { started: 'true' } } });
      await s.pass(50);
    }
    expect(await s.pass(1)).toEqual([
      expect.stringMatching(/^spin: .*keeps creating ConfigMap objects in default that/),
    ]);
    expect(made.length).toBeLessThan(22);
  });

  it('is named when it deletes what another program takes 6 s to replace', async () => {
    const s = await simulate(async (_, ctx) => {
      const all = await ctx.list(ConfigMap);
      if (all.length === 2) await ctx.delete(ConfigMap, all[0].metadata.name);
    });
    await s.apply(Cell, cell('a'));
    for (let i = 0; i < 80; await s.pass(500)) {
      if ((await s.list(ConfigMap)).length === 2) continue;
      await s.pass(5500);
      await s.apply(ConfigMap, { metadata: { name: `pod-${1000 + i++}` } });
    }
    expect(await s.pass(1)).toEqual([expect.stringMatching(/^spin: .* answers each of its writes/)]);
  });

  it('is paced when every run only reads, and asks for the next at once', async () => {
    const s = await simulate(async (_, ctx) => {
      await ctx.get(ConfigMap, 'x', { live: true });
      ctx.wakeAfter(0);
    });
    await s.apply(Cell, cell('a'));
    expect(await s.pass(120_000)).toEqual([expect.stringMatching(/^spin: .*ctx.wakeAfter/)]);
    expect(s.runs.length).toBeLessThan(270);
  });

  it('gets no allowance from an amount in the spec', async () => {
    const s = await simulate(({ status }, ctx) => ctx.status({ attempts: (status?.attempts ?? 0) + 1 }));
    await s.apply(Cell, cell('a', { memoryMiB: 2048, ports: [80], targetPort: 443 }));
    expect([await s.pass(1000), s.runs.length < 20]).toEqual([[expect.stringMatching(/^spin/)], true]);
  });
});

describe('Work that only looks like a loop', () => {
  it('takes each member of the spec through the same phases', async () => {
    const members = Array.from({ length: 9 }, (_, i) => `db-${i}`);
    const steps = members.flatMap((member) =>
      ['Draining', 'Upgrading', 'Verifying'].map((phase) => ({ member, phase })),
    );
    const s = await simulate(({ status }, ctx) => {
      const next =
        steps[steps.findIndex(({ member, phase }) => member === status?.member && phase === status.phase) + 1];
      return next && ctx.status(next);
    });
    await s.apply(Cell, cell('a', { members }));
    expect([await s.pass(2000), (await s.get(Cell, 'a')).status]).toEqual([[], steps.at(-1)]);
  });

  it('takes away each request that a user makes', async () => {
    const s = await simulate(async ({ metadata }, ctx) => {
      if (metadata.annotations.refresh) await ctx.patch(Cell, 'a', { metadata: { annotations: { refresh: null } } });
      if (await ctx.get(ConfigMap, 'request')) await ctx.delete(ConfigMap, 'request');
    });
    await s.apply(Cell, { metadata: { name: 'a', annotations: { team: 'shop' } }, spec: {} });
    for (let i = 0; i < 15; i++) {
      await s.patch(Cell, 'a', { metadata: { annotations: { refresh: `request-${i}` } } });
      await s.apply(ConfigMap, { metadata: { name: 'request' }, data: { id: `${i}` } });
      expect([await s.pass(1000), await s.list(ConfigMap)]).toEqual([[], []]);
    }
  });

  it('grants a lock to 15 keys in turn', async () => {
    const s = await simulate(async ({ metadata: { name } }, ctx) => {
      const { data } = await ctx.need(ConfigMap, 'lock');
      if (name === 'boss' && data.state === 'free') {
        const next = (await ctx.list(Cell)).find(({ metadata, status }) => metadata.name !== name && !status);
        if (next) await ctx.patch(ConfigMap, 'lock', { data: { state: 'held', holder: next.metadata.name } });
      } else if (data.state === 'held' && data.holder === name) {
        await ctx.status({ done: true });
        await ctx.patch(ConfigMap, 'lock', { data: { state: 'free' } });
      }
    });
    for (const name of ['boss', ...Array.from({ length: 15 }, (_, i) => `c${i}`)]) await s.apply(Cell, cell(name));
    await s.apply(ConfigMap, { metadata: { name: 'lock' }, data: { state: 'free' } });
    expect([await s.pass(3000), (await s.list(Cell)).filter(({ status }) => status).length]).toEqual([[], 15]);
  });

  it('scales down by one each time that another program has caught up', async () => {
    const s = await simulate(async ({ metadata }, ctx) => {
      const { spec } = await ctx.need(Cell, 'pool');
      if (metadata.name === 'a' && spec.replicas > 0 && spec.ready === spec.replicas)
        await ctx.patch(Cell, 'pool', { spec: { replicas: spec.replicas - 1 } });
    });
    await Promise.all([s.apply(Cell, cell('pool', { replicas: 90 })), s.apply(Cell, cell('a'))]);
    for (let ready = 90; ready > 0; ready--) {
      await s.patch(Cell, 'pool', { spec: { ready } });
      expect([await s.pass(200), (await s.get(Cell, 'pool')).spec.replicas]).toEqual([[], ready - 1]);
    }
  });

  it('makes a child for every 2 s, and keeps the last three', async () => {
    const s = await simulate(async (_, ctx) => {
      const slot = Math.floor(ctx.now() / 2000);
      const all = await ctx.list(ConfigMap, { owned: true });
      if (!all.some(({ metadata }) => metadata.name === `probe-${slot}`))
        await ctx.create(ConfigMap, { metadata: { name: `probe-${slot}` } });
      for (const old of all.slice(0, -3)) await ctx.delete(ConfigMap, old.metadata.name);
      ctx.wakeAfter((slot + 1) * 2000 - ctx.now());
    });
    await s.apply(Cell, cell('a'));
    expect(await s.pass(560_000)).toEqual([]);
  });
});
