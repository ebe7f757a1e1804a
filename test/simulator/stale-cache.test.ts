import { ConfigMap, Pod } from 'evenkeel/kinds';
import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it } from 'vitest';
import { FAULT_TYPES } from '../../src/checker/faults/fault.ts';
import { app, configMap, operatorOf, pod, podObject, sweeper } from './corpus/case.ts';

const objects = [configMap('data'), podObject('first')];
const removeFirst = (world) => world.delete(Pod, 'first');
const addSecond = (world) => world.apply(Pod, pod({ name: 'second' }));
const allBut = (...types) => FAULT_TYPES.filter((type) => type !== 'lag' && !types.includes(type));

async function findings(operator, options = {}) {
  return (await check(defineScenario({ objects, operator, ...options }))).findings;
}

describe('A deletion that rests on a stale cache', () => {
  it('is found with no scenario, and the finding points to ctx.confirm()', async () => {
    const [finding] = await findings(sweeper({ confirms: false }));
    expect(finding).toMatchObject({
      finding: 'diverged',
      message:
        'ConfigMap default/data: the operator deleted it while a write to Pod default/first was on the server and not yet in its cache; with a current cache it does not, and the end state differs: it is missing',
      remedy: expect.stringContaining('call ctx.confirm() before the deletion'),
    });
    expect(finding.story.join('\n')).toMatch(
      /! .* reaches the operator's cache 5s late\n.*user begins to delete Pod.*user creates Pod.*operator deletes ConfigMap/s,
    );
  });

  it('is found by no other fault', async () => {
    expect(await findings(sweeper({ confirms: false }), { without: ['stale-cache'] })).toEqual([]);
  });

  describe.each([
    ['made again', { without: allBut('stale-cache', 'recreate') }, 'makes it again at once'],
    [
      'created by the next step',
      { steps: [removeFirst, addSecond], without: allBut('stale-cache', 'hurry') },
      'takes the next step just before',
    ],
  ])('when the unseen user is %s', (_, options, fault) => {
    it('is found', async () => {
      expect(await findings(sweeper({ confirms: false }), options)).toMatchObject([
        { object: 'ConfigMap default/data', faults: [expect.stringContaining(fault)] },
      ]);
    });

    it('is prevented by ctx.confirm(), however long the run takes after that', async () => {
      const beforeDeletion = () => new Promise((resolve) => setTimeout(resolve, 1000));
      expect(await findings(sweeper({ confirms: true, beforeDeletion }), options)).toEqual([]);
    });
  });

  it('is found when one write of a step overtakes another', async () => {
    const options = {
      objects: [],
      steps: [(world) => [addSecond(world), world.apply(ConfigMap, { metadata: { name: 'data' } })]],
      without: allBut('stale-cache'),
    };
    // The pause lets both events arrive first, unless a fault delays one of them.
    const patient = (confirms) =>
      operatorOf({
        for: ConfigMap,
        async reconcile(_, ctx) {
          await new Promise((resolve) => setTimeout(resolve, 100));
          if ((await ctx.list(Pod, { select: () => 1 })).length > 0) return;
          if (confirms) await ctx.confirm();
          await ctx.delete(ConfigMap, 'data');
        },
      });
    const warm = { ...options, objects: [configMap('unused')] };
    expect(await findings(patient(false), warm)).toMatchObject([
      { object: 'ConfigMap default/data', faults: [`write 1 of "step 1" reaches the operator's cache 5s late`] },
    ]);
    expect(await findings(patient(true), warm)).toEqual([]);
  });

  it('is not blamed on a run that confirmed its reads before the write', async () => {
    // The run for "late" begins while the run for "data" is between its confirmation and its deletion.
    const operator = operatorOf({
      for: ConfigMap,
      async reconcile({ metadata: { name } }, ctx) {
        if ((await ctx.list(Pod, { select: () => 1 })).length > 0) return;
        await ctx.confirm({ kinds: [Pod] });
        if (name === 'data') {
          await ctx.apply(ConfigMap, { metadata: { name: 'late' } }, { owner: false });
          await new Promise((resolve) => setTimeout(resolve, 1000));
        }
        await ctx.delete(ConfigMap, name);
      },
    });
    const options = { steps: [removeFirst, addSecond], without: allBut('stale-cache', 'hurry') };
    expect(await findings(operator, { ...options, exempt: [{ kind: ConfigMap, name: 'late' }] })).toEqual([]);
  });

  describe('of an object that the operator then makes again', () => {
    const operator = operatorOf({
      async reconcile(_, ctx) {
        if (await ctx.exists(Pod, 'first')) await ctx.apply(ConfigMap, { metadata: { name: 'shop' } });
        else await ctx.delete(ConfigMap, 'shop');
      },
    });
    const options = { objects: [app(), podObject('first')], without: allBut('stale-cache', 'recreate') };

    it('is no finding', async () => {
      expect(await findings(operator, options)).toEqual([]);
    });

    it('is named as the cause of a broken invariant', async () => {
      const invariants = {
        'it stays while it is used': (world) =>
          !world.faults().includes('stale-cache') ||
          !world.get(Pod, 'first') ||
          world.list(app()).length === 0 ||
          world.get(ConfigMap, 'shop') !== undefined,
      };
      const only = { ...options, invariants };
      expect(await findings(operator, only)).toMatchObject([
        {
          finding: 'invariant',
          message: expect.stringContaining('the operator deleted ConfigMap default/shop while a write to Pod'),
          remedy: expect.stringContaining('ctx.confirm()'),
        },
      ]);
    });
  });
});
