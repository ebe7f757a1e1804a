import { Machine, MachineDeployment, MachineSet } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { planeRig } from './control-plane-rig.ts';
import { groupSpec, machineSpec, named, nameOf, rig } from './rig.ts';

const [DEPLOYMENT, SET, CLUSTER] = ['deployment', 'set', 'cluster'].map((it) => `cluster.x-k8s.io/${it}-name`);
const selecting = (labels, selector = { matchLabels: labels }) => ({
  selector,
  template: { metadata: { labels }, spec: machineSpec() },
});
const expression = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });

describe('A selector that a label of the controller would break', () => {
  const cases = [
    [MachineDeployment, DEPLOYMENT, selecting({ [DEPLOYMENT]: 'old' })],
    [MachineDeployment, DEPLOYMENT, selecting({ [DEPLOYMENT]: 'old' }, expression(DEPLOYMENT, 'In', 'old'))],
    [MachineDeployment, DEPLOYMENT, selecting({}, expression(DEPLOYMENT, 'DoesNotExist'))],
    [MachineDeployment, SET, selecting({ [SET]: 'web' })],
    [MachineDeployment, 'machine-template-hash', selecting({ 'machine-template-hash': '1-a' })],
    [MachineSet, SET, selecting({ [SET]: 'old' })],
    [MachineSet, CLUSTER, selecting({ [CLUSTER]: 'old' }, expression(CLUSTER, 'In', 'old'))],
    [MachineSet, DEPLOYMENT, selecting({ [DEPLOYMENT]: 'old' }), { labels: { [DEPLOYMENT]: 'new' } }],
  ];

  it('is refused by the webhook', async () => {
    const r = await rig({ webhooks: true });
    for (const [kind, label, spec, metadata] of cases)
      await expect(r.aside.apply(kind, { ...named('web', metadata), spec: groupSpec(0, spec) })).rejects.toThrow(label);
  });

  it('is reported without it, and no Machine is made', async () => {
    const r = await rig();
    for (const [index, [kind, label, spec, metadata]] of cases.entries()) {
      await r.aside.apply(kind, { ...named(`web${index}`, metadata), spec: groupSpec(1, spec) });
      await r.advance('100ms');
      expect(await r.names(Machine)).toEqual([]);
      const headline = kind === MachineSet ? 'MachinesReady' : 'Available';
      expect(await r.message(kind, `web${index}`, headline)).toContain(label);
    }
  });
});

describe('A Machine that its selector has lost', () => {
  it('is relabelled by its MachineSet, and not made again', async () => {
    const r = await rig();
    await r.set(2);
    const names = await r.names(Machine);
    await r.patch(Machine, names[0], { metadata: { labels: { app: null } } });
    expect(await r.names(Machine)).toEqual(names);
    await r.patch(MachineSet, 'web', { spec: selecting({ app: 'shop' }) });
    expect([await r.names(Machine), await r.names(Machine, { labels: { app: 'shop' } })]).toEqual([names, names]);
  });

  it('is relabelled by its control plane', async () => {
    const r = await planeRig();
    await r.advance('30s');
    const [name] = await r.names();
    await r.patch(Machine, name, { metadata: { labels: { 'cluster.x-k8s.io/control-plane': null } } });
    await r.advance('1s');
    expect((await r.list(Machine, { labels: 'cluster.x-k8s.io/control-plane' })).map(nameOf)).toEqual([name]);
  });

  it('stays when a MachineDeployment of another name adopts its set', async () => {
    const r = await rig();
    await r.deployment(2, selecting({ app: 'web', [DEPLOYMENT]: 'web' }));
    const names = await r.names(Machine);
    await r.delete(MachineDeployment, 'web', { propagation: 'Orphan' });
    await r.aside.apply(MachineDeployment, { ...named('shop'), spec: groupSpec(2) });
    await r.advance('1s');
    expect([await r.names(Machine), await r.names(Machine, { labels: { [DEPLOYMENT]: 'shop' } })]).toEqual([
      names,
      names,
    ]);
    expect((await r.get(MachineDeployment, 'shop')).status).toMatchObject({ replicas: 2, phase: 'Running' });
  });
});
