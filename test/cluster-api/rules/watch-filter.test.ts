import clusterApi, { Cluster, Machine, MachineDeployment, MachineSet } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { CAPI } from './by-hand.ts';
import { groupSpec, machineSpec, named, rig } from './rig.ts';

const filter = (value) => ({ labels: value && { [`${CAPI}watch-filter`]: value } });

describe('clusterApi.watchFilter', () => {
  it('leaves alone the objects that have another value or none, until they get its own', async () => {
    const r = await rig({ bare: true, config: { clusterApi: { watchFilter: 'ours' } } });
    for (const [kind, spec] of [
      [Cluster, { paused: true }],
      [Machine, machineSpec()],
      [MachineSet, groupSpec(0)],
      [MachineDeployment, groupSpec(0)],
    ]) {
      const handled = async () =>
        (await r.list(kind)).filter((it) => it.status ?? it.metadata.finalizers).map(({ metadata }) => metadata.name);
      await r.aside.apply(kind, { ...named('demo', filter('ours')), spec });
      await r.aside.apply(kind, { ...named('other', filter('theirs')), spec });
      await r.apply(kind, { ...named('plain', filter(undefined)), spec });
      expect(await handled()).toEqual(['demo']);
      await r.patch(kind, 'other', { metadata: filter('ours') });
      expect(await handled()).toEqual(['demo', 'other']);
    }
  });

  it('sees the children that it makes, which inherit the label', async () => {
    const r = await rig({ config: { clusterApi: { watchFilter: 'ours' } } });
    await r.patch(Cluster, 'demo', { metadata: filter('ours') });
    await r.deployment(1, {}, {}, filter('ours'));
    expect(await r.list(Machine)).toMatchObject([{ metadata: filter('ours'), status: { phase: 'Running' } }]);
  });

  it('is not needed to handle an object that has the label', async () => {
    const r = await rig({ config: { anotherOperator: true } });
    await r.machine('m', {}, filter('theirs'));
    expect((await r.get(Machine, 'm')).status.phase).toBe('Running');
  });

  it.each([{ watchFilter: '' }, { watchFilter: 7 }, { watchFilter: 'no spaces!' }, { watchfilter: 'ours' }])(
    'is refused at the start as %j',
    (section) => {
      expect(() => clusterApi({ config: { clusterApi: section } })).toThrow(/watch-?filter/i);
    },
  );
});
