import { ConfigMap } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { runBaseline } from '../support/survey.ts';
import { app, operatorOf } from './corpus/case.ts';

/** As a Deployment names its ReplicaSet, that its Pod, and the Pod its claim. */
const operator = operatorOf({
  async reconcile(_, ctx) {
    const all = await ctx.list(ConfigMap, { owned: true });
    const find = (level) => all.find(({ data }) => data.level === level);
    const parent =
      find('parent') ??
      (await ctx.create(ConfigMap, { metadata: { generateName: 'shop-' }, data: { level: 'parent' } }));
    const generateName = `${parent.metadata.name}-`;
    const name = find('child')?.metadata.name ?? generateName + Math.random().toString(36).slice(2, 7);
    await ctx.apply(ConfigMap, { metadata: { name, generateName }, data: { level: 'child' } });
    await ctx.apply(ConfigMap, { metadata: { name: `data-${name}` }, data: { level: 'namesake' } });
  },
});

describe('A name that is built on a generated one', () => {
  it('is the same point in every trial, so that a combination of faults can strike there', async () => {
    const { planner } = await runBaseline(defineScenario({ operator, objects: [app()] }));
    const labels = planner.singles.map(({ fault }) => fault.at.label).filter((label) => label.includes('ConfigMap'));
    expect([...new Set(labels)]).toEqual([
      'create ConfigMap default/shop-*',
      'apply ConfigMap default/shop-*-*',
      'apply ConfigMap default/data-shop-*-*',
    ]);
  });

  it('is so as the host of a call too', async () => {
    const caller = operatorOf({
      async reconcile(_, ctx) {
        const [made] = await ctx.list(ConfigMap, { owned: true });
        const { metadata } = made ?? (await ctx.create(ConfigMap, { metadata: { generateName: 'shop-' } }));
        await fetch(`https://${metadata.name}.test/health`);
      },
    });
    const outside = () => ({ fetch: () => new Response() });
    const { planner } = await runBaseline(defineScenario({ operator: caller, objects: [app()], outside }));
    const calls = planner.singles.map(({ fault }) => fault.at).filter(({ sort }) => sort === 'call');
    expect([...new Set(calls.map(({ label }) => label))]).toEqual(['GET https://shop-*.test']);
  });
});
