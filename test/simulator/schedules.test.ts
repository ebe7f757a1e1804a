import { randomUUID } from 'node:crypto';
import { ConfigMap, Job } from 'evenkeel/kinds';
import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { FAULT_TYPES } from '../../src/checker/faults/fault.ts';
import { app, operatorOf } from './corpus/case.ts';

const HOUR = 3_600_000;
const spec = { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'backup' }] } } };
const only = (...types) => FAULT_TYPES.filter((type) => !types.includes(type));

/** Starts a Job in each period. `status.note` is the time of the last. */
const scheduled = (period, bug?) =>
  operatorOf({
    async reconcile({ metadata, status }, ctx) {
      const due = (Math.floor(Date.parse(status?.note ?? metadata.creationTimestamp) / period) + 1) * period;
      if (!ctx.passed(due)) return;
      const [name, note] = [`shop-${due / 60_000}`, new Date(due).toISOString()];
      if (bug === 'saves first') await ctx.status({ note });
      if (bug === 'generates the name') await ctx.create(Job, { metadata: { generateName: 'shop-' }, spec });
      else if (!(await ctx.get(Job, name))) await ctx.create(Job, { metadata: { name }, spec });
      await ctx.status({ note });
    },
  });

const checked = (options, runs?) => check(defineScenario({ objects: [app()], ...options }), { runs });

describe('An hourly Job', () => {
  it.each([
    ['saves first', 'it is missing'],
    ['generates the name', 'there are 2 in place of 1'],
  ])('is caught if the operator %s', async (bug, says) => {
    expect((await checked({ operator: scheduled(HOUR, bug) })).findings).toMatchObject([
      { finding: 'diverged', object: expect.stringMatching(/^Job default/), message: expect.stringContaining(says) },
    ]);
  });

  it('passes if it is right, with a note of what was exempt', async () => {
    const { findings, notes } = await checked({ operator: scheduled(HOUR) }, 100);
    expect(findings).toEqual([]);
    expect(notes).toContainEqual(
      expect.stringMatching(/^Job default\/\* differs among trials without faults.*all but the number/),
    );
  });

  it.each([
    ['every hour', { operator: scheduled(HOUR) }],
    ['every 10 minutes', { operator: scheduled(HOUR / 6) }],
    ['every night, over two', { operator: scheduled(24 * HOUR), steps: ['49h'] }],
  ])('passes a whole check %s', { tags: ['long'] }, async (_, options) => {
    expect((await checked(options)).findings).toEqual([]);
  });
});

describe('A schedule', () => {
  it('may count from the last success, which a fault delays', async () => {
    const operator = ({ fetch }) =>
      operatorOf({
        async reconcile(_, ctx) {
          const times = (await ctx.list(ConfigMap, { owned: true })).map(({ data }) => Number(data.at));
          if (!ctx.passed(Math.max(0, ...times) + 1_400_000)) return;
          await fetch('https://cloud.example/ping', { signal: ctx.signal });
          await ctx.apply(ConfigMap, { metadata: { name: `shop-${times.length}` }, data: { at: String(ctx.now()) } });
        },
      });
    const outside = () => ({ fetch: () => new Response() });
    expect((await checked({ operator, outside, without: only('outage') }, 20)).findings).toEqual([]);
  });

  it('may have a time that only a trial with faults reaches', async () => {
    const operator = operatorOf({
      async reconcile({ metadata }, ctx) {
        const isFirstDay = metadata.creationTimestamp.startsWith('2030-01-01');
        if (isFirstDay && ctx.passed('2030-01-01T01:10:00Z')) await ctx.status({ phase: 'Late' });
      },
    });
    expect((await checked({ operator }, 10)).findings).toEqual([]);
  });
});

describe('A nightly Job, with a step of 49 h', () => {
  const nightly = { steps: ['49h'], goal: (world) => world.list(Job).length >= 2 };

  it('is not expected to come back with its owner', async () => {
    const { findings, notes } = await checked(
      { ...nightly, operator: scheduled(24 * HOUR), without: only('recreate') },
      30,
    );
    expect(findings).toEqual([]);
    expect(notes).toContainEqual(expect.stringContaining('making App default/shop again after a wait was left out'));
  });

  it('is still missed', async () => {
    const { findings } = await checked({ steps: ['49h'], operator: scheduled(24 * HOUR, 'saves first') });
    expect(findings).toMatchObject([
      { finding: 'diverged', message: expect.stringContaining('there are 1 in place of 2') },
    ]);
  });
});

describe('The notes of a check', () => {
  it('name each field that differs among the trials without faults', async () => {
    const operator = operatorOf({
      async reconcile(_, ctx) {
        const data = { fixed: 'a', token: (await ctx.get(ConfigMap, 'shop'))?.data.token ?? randomUUID().slice(0, 8) };
        await ctx.apply(ConfigMap, { metadata: { name: 'shop' }, data });
      },
    });
    expect((await checked({ operator }, 2)).notes).toContain(
      'ConfigMap default/shop differs among trials without faults, so this is exempt: data.token',
    );
  });
});
