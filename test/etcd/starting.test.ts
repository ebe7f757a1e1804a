import { EtcdCluster } from 'evenkeel/etcd';
import { PersistentVolumeClaim, Pod, Service } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { CLAIM, podStatus, timeOf } from './model.ts';
import { modelled } from './modelled.ts';

const IMAGE = 'gcr.io/etcd-development/etcd';

async function running() {
  const world = await modelled();
  await world.create({ size: 3, version: '3.6.4', pod: { persistentVolumeClaimSpec: CLAIM } });
  const { cluster, outside, names, history } = world;
  const { etcd } = outside;
  const members = await names(PersistentVolumeClaim);
  history();
  return {
    ...world,
    etcd,
    members,
    follower: members.find((name) => name !== etcd.leader),
    /** What etcd has removed since this was last asked, and the claims that are left. */
    losses: async () => [history().filter((entry) => entry.startsWith('remove')), await names(PersistentVolumeClaim)],
    /** Stops a member, and has its kubelet say this of the container. */
    report: async (name, container, more = {}) => {
      etcd.stop(name);
      const {
        containerStatuses: [usual],
        ...rest
      } = podStatus(cluster.now(), 'unused', 1);
      const status = { ...rest, containerStatuses: [{ ...usual, ...container }], ...more };
      await cluster.patch(Pod, name, { status }, { subresource: 'status' });
    },
  };
}

describe('A member that has not started keeps its place and its claim', () => {
  it.for(['missing', 'crashing'])('in an upgrade to an image that is %s, and while that is undone', async (fault) => {
    const { outside, members, change, pass, losses, condition, status, crash } = await running();
    outside[fault].add(`${IMAGE}:v3.6.44`);
    await change({ version: '3.6.44' }, '20m');
    expect(await losses()).toEqual([[], members]);
    expect(await condition()).toMatchObject({ message: expect.stringContaining('is kept') });
    const [upgraded] = (await status()).members.unready;
    await change({ version: '3.6.4' }, '1m');
    expect([await losses(), (await condition()).status]).toEqual([[[], members], 'True']);

    // It has worked again, so it is no longer spared.
    await crash(upgraded);
    await pass('3m');
    expect((await losses())[0]).toEqual([`remove ${upgraded}`]);
  });

  it('whatever keeps the kubelet from starting it, and is replaced once it has started and failed', async () => {
    const { cluster, members, follower, report, pass, losses } = await running();
    const backOff = { state: { waiting: { reason: 'CrashLoopBackOff' } } };
    const ended = (ago) => ({ terminated: { exitCode: 1, startedAt: timeOf(cluster.now() + ago) } });
    for (const [container, more] of [
      [{ state: { waiting: { reason: 'CreateContainerConfigError' } } }],
      [{ state: { waiting: { reason: 'ContainerCreating' } } }],
      [{ ...backOff, image: `${IMAGE}:v3.6.3` }],
      [{ ...backOff, lastState: ended(-3_600_000) }],
      [{}, { phase: 'Pending', containerStatuses: null }],
    ]) {
      await report(follower, container, more);
      await pass('3m');
      expect(await losses(), JSON.stringify(container)).toEqual([[], members]);
    }
    await report(follower, { ...backOff, lastState: ended(1000) });
    await pass('3m');
    expect((await losses())[0]).toEqual([`remove ${follower}`]);
  });

  it('for ten minutes while its process starts', async () => {
    const { cluster, members, follower, report, pass, losses } = await running();
    await report(follower, { state: { running: { startedAt: timeOf(cluster.now()) } } });
    await pass('590s');
    expect(await losses()).toEqual([[], members]);
    await pass('20s');
    expect((await losses())[0]).toEqual([`remove ${follower}`]);
  });
});

describe('A claim that may hold the only good data is kept', () => {
  const uids = async (cluster) => (await cluster.list(PersistentVolumeClaim)).map(({ metadata }) => metadata.uid);
  const hold = (cluster, kind, name) => cluster.patch(kind, name, { metadata: { finalizers: ['example.com/slow'] } });

  it('while etcd reports corruption', async () => {
    const { cluster, etcd, members, follower, pass, losses, condition } = await running();
    etcd.alarms = [{ id: '1', alarm: 'CORRUPT' }];
    await cluster.delete(Pod, follower);
    await pass();
    expect([await losses(), (await condition()).reason]).toEqual([[[], members], 'Alarm']);
  });

  it('when one member has been made a cluster of its own', async () => {
    const { etcd, members, pass, losses, condition } = await running();
    const { leader } = etcd;
    for (const name of members) etcd.stop(name);
    etcd.members = etcd.members.filter(({ host }) => host === leader);
    etcd.start(leader, '3.6.4');
    await pass('11m');
    expect([await losses(), (await condition()).reason]).toEqual([[[], members], 'UnlistedMembers']);
  });

  it('when a restored status says that the cluster is being created', async () => {
    const { cluster, members, change, losses, status } = await running();
    await change({ paused: true, pod: { labels: { tier: 'gold' } } });
    await cluster.patch(EtcdCluster, 'demo', { status: { phase: 'Creating' } }, { subresource: 'status' });
    await change({ paused: false });
    expect([await losses(), (await status()).phase]).toEqual([[[], members], 'Running']);
  });

  it('when the claims of the others are being deleted, and the cluster shrinks', async () => {
    const { cluster, etcd, members, follower, change } = await running();
    for (const name of members.filter((other) => other !== follower)) {
      await hold(cluster, PersistentVolumeClaim, name);
      await cluster.delete(PersistentVolumeClaim, name);
    }
    await change({ size: 1 });
    expect(etcd.names()).toEqual([follower]);
  });

  it('when all Pods are being deleted, and so are the other claims', async () => {
    const { cluster, etcd, members, change, names } = await running();
    await change({ paused: true });
    const [{ host: kept }] = etcd.members;
    // Their processes take their time to end.
    etcd.stop = () => undefined;
    for (const name of members)
      for (const kind of name === kept ? [Pod] : [Pod, PersistentVolumeClaim]) {
        if (kind === Pod) await hold(cluster, kind, name);
        await cluster.delete(kind, name);
      }
    await change({ paused: false });
    expect(await names(PersistentVolumeClaim)).toEqual([kept]);
  });

  it('when the operator has never reached a first member that is ready', async () => {
    const { cluster, outside, create, change, pass, names, condition } = await modelled();
    outside.isCutOff = true;
    await create({ size: 1, pod: { persistentVolumeClaimSpec: CLAIM } });
    const [[name], before] = [await names(), await uids(cluster)];
    await cluster.patch(Pod, name, { status: { phase: 'Failed' } }, { subresource: 'status' });
    await pass('2m');
    await cluster.delete(Pod, name);
    await pass();
    await change({ pod: { labels: { tier: 'gold' } } });
    expect([await uids(cluster), (await condition()).message]).toEqual([before, expect.stringContaining('may hold')]);

    await cluster.delete(Pod, name);
    await pass();
    expect(await cluster.list(Pod, { labels: { tier: 'gold' } })).toHaveLength(1);
  });
});

describe('The Service for clients', () => {
  it('leads to the voters, and not to a learner', async () => {
    const { cluster, outside, members, change, names } = await running();
    // An earlier release made its Pods without the label.
    for (const name of members) await cluster.patch(Pod, name, { metadata: { labels: { etcd_role: null } } });
    outside.missing.add(`${IMAGE}:v3.6.4`);
    await change({ size: 4 });
    const { selector } = (await cluster.get(Service, 'demo-client')).spec;
    const selected = (await cluster.list(Pod, { labels: selector })).map(({ metadata }) => metadata.name);
    expect([(await names()).length, selected]).toEqual([4, members]);
  });
});
