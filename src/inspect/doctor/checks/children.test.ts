import { expect, it } from 'vitest';
import { observed } from '../../../../test/doctor/observed.ts';
import { checkChildren } from './children.ts';

it.each([
  { kind: 'Job', owner: {}, count: 20, isSpin: false },
  { kind: 'Job', owner: {}, count: 400, isSpin: true },
  { kind: 'Pod', owner: { replicas: 3 }, count: 20, isSpin: true },
  { kind: 'Pod', owner: { replicas: 0 }, count: 20, isSpin: true },
  { kind: 'Application', owner: {}, isNamed: true, count: 20, isSpin: false },
  { kind: 'Application', owner: {}, isNamed: true, count: 400, isSpin: true },
  { kind: 'ConfigMap', owner: {}, count: 20, isSpin: true },
  { kind: 'Pod', count: 100, isSpin: false },
  { kind: 'Pod', count: 400, isSpin: true },
  { kind: 'Job', isBrief: true, count: 100, isSpin: false },
  { kind: 'Job', isBrief: true, count: 400, isSpin: true },
  { kind: 'ConfigMap', isBrief: true, count: 100, isSpin: true },
])('judges a minute of creations: %j', async ({ kind, owner, isNamed, isBrief, count, isSpin }) => {
  const { state, put, remove, round } = observed();
  put('Pool', 'pool', { spec: owner });
  const ownerReferences = owner && [{ apiVersion: 'v1', kind: 'Pool', name: 'pool', uid: 'pool' }];
  for (let index = 0; index < count; index++) {
    state.now += 60_000 / count;
    put(kind, `child-${index}`, { metadata: { ownerReferences, generateName: isNamed ? undefined : 'child-' } });
    if (isBrief) remove(`child-${index}`);
  }
  expect(await checkChildren(round())).toHaveLength(Number(isSpin));
});
