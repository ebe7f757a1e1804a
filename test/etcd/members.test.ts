import operator, { EtcdCluster } from 'evenkeel/etcd';
import { PersistentVolumeClaim, Pod, Service } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { ModelledEtcd } from '../support/modelled-etcd.ts';
import { CLAIM, flagsOf } from './model.ts';
import { modelled } from './modelled.ts';

const IMAGE = 'gcr.io/etcd-development/etcd';
const verbs = (history) => history.map((entry) => entry.split(' ')[0]);

async function running(size: number, spec = {}) {
  const world = await modelled();
  await world.create({ size, version: '3.6.4', pod: { persistentVolumeClaimSpec: CLAIM }, ...spec });
  expect(await world.condition()).toMatchObject({ status: 'True' });
  const { etcd } = world.outside;
  const followers = etcd.names().filter((name) => name !== etcd.leader);
  const versions = async () =>
    (await world.cluster.list(Pod)).concat(await world.cluster.list(PersistentVolumeClaim)).map((it) => it.metadata);
  return { ...world, etcd, followers, versions, joining: world.history() };
}

describe('A new cluster', () => {
  it('gets its members one by one, each as a learner first', async () => {
    const { joining, status, etcd, names } = await running(3);
    expect(verbs(joining)).toEqual(['add', 'promote', 'add', 'promote']);
    expect([await names(), await names(PersistentVolumeClaim)]).toEqual([etcd.names(), etcd.names()]);
    const { conditions, ...rest } = await status();
    expect(rest).toEqual({
      phase: 'Running',
      size: 3,
      serviceName: 'demo-client',
      clientPort: 2379,
      members: { ready: etcd.names(), unready: [] },
      currentVersion: '3.6.4',
    });
    expect(Object.fromEntries(conditions.map(({ type, status: is }) => [type, is]))).toEqual({
      Available: 'True',
      Ready: 'True',
      Scaling: 'False',
      Upgrading: 'False',
      PodsUpToDate: 'True',
    });
  });

  it('lets no client in until its first member works, and goes on after a restart', async () => {
    const { cluster, outside, create, status, names, pass } = await modelled();
    outside.isCutOff = true;
    await create({ size: 1 });
    expect([(await status()).phase, await names(Service)]).toEqual(['Creating', ['demo']]);
    const firstMember = await names();
    await cluster.restart();
    outside.isCutOff = false;
    await pass('1m');
    expect([(await status()).phase, await names(Service)]).toEqual(['Running', ['demo', 'demo-client']]);
    expect([await names(), outside.etcd.foundings]).toEqual([firstMember, 1]);
  });

  it('makes its first member again when what kept it from starting is mended', async () => {
    const { outside, create, change, condition } = await modelled();
    outside.missing.add(`${IMAGE}:v3.6.99`);
    await create({ size: 1, version: '3.6.99', pod: { persistentVolumeClaimSpec: CLAIM } });
    expect(await condition()).toMatchObject({ reason: 'Creating', message: expect.stringMatching(/ImagePullBackOff/) });
    await change({ version: '3.5.30' });
    expect(await condition()).toMatchObject({ status: 'True' });
  });

  it('makes its first member again, with a new claim, when its claim is being deleted', async () => {
    const { cluster, outside, create, pass, names, condition } = await modelled();
    outside.isCutOff = true;
    await create({ size: 1, pod: { persistentVolumeClaimSpec: CLAIM } });
    const [name] = await names();
    const hold = (finalizers) => cluster.patch(PersistentVolumeClaim, name, { metadata: { finalizers } });
    await hold(['kubernetes.io/pvc-protection']);
    await cluster.delete(PersistentVolumeClaim, name);
    await pass();
    expect(await names()).toEqual([]);
    outside.isCutOff = false;
    await hold([]);
    await pass();
    expect([(await condition()).status, await names(PersistentVolumeClaim)]).toEqual(['True', [name]]);
  });

  it('pays no heed to a Pod with its labels that it does not own', async () => {
    const { cluster, create, names, status } = await modelled();
    const metadata = { name: 'other', labels: { app: 'etcd', etcd_cluster: 'demo' } };
    await cluster.apply(Pod, { metadata, spec: { containers: [{ name: 'etcd', image: 'etcd' }] } });
    await create({ size: 1 });
    expect(await names()).toEqual([...(await status()).members.ready, 'other']);
  });
});

describe('Scaling', () => {
  it('removes followers, with their Pods and claims', async () => {
    const { etcd, change, history, names } = await running(5);
    const { leader } = etcd;
    await change({ size: 1 });
    expect(verbs(history())).toEqual(['remove', 'remove', 'remove', 'remove']);
    expect([await names(), await names(PersistentVolumeClaim)]).toEqual([[leader], [leader]]);
  });

  it('removes an outdated member first, and moves its leadership before that', async () => {
    const { etcd, change, history, condition, cluster } = await running(1);
    const { leader } = etcd;
    await change({ pod: { labels: { tier: 'gold' } } });
    expect(history()).toEqual([]);
    expect(await condition('PodsUpToDate')).toMatchObject({
      status: 'False',
      message: expect.stringContaining(leader),
    });
    await change({ size: 2 });
    await change({ size: 1 });
    expect(history().slice(2)).toEqual([`lead ${etcd.leader}`, `remove ${leader}`]);
    expect(await cluster.list(Pod)).toMatchObject([{ metadata: { labels: { tier: 'gold' } } }]);
    expect(await condition('PodsUpToDate')).toMatchObject({ status: 'True' });
  });

  it.for([1, 5])('to %i waits until every member is healthy', async (size) => {
    const { followers, crash, recover, change, pass, history, condition, status } = await running(3);
    await crash(followers[0]);
    await change({ size });
    expect(history()).toEqual([]);
    expect(await condition()).toMatchObject({
      reason: 'MemberUnhealthy',
      message: expect.stringMatching(followers[0]),
    });
    expect(await condition('Scaling')).toMatchObject({
      status: 'True',
      reason: size > 3 ? 'ScalingUp' : 'ScalingDown',
    });
    expect((await status()).members.unready).toEqual([followers[0]]);
    await recover(followers[0]);
    await pass();
    expect((await status()).size).toBe(size);
  });

  it('tells why etcd refuses, asks ever less often, and goes on within a minute', async () => {
    const { etcd, change, pass, condition, status, cluster } = await running(1);
    etcd.refusals.set('MemberAdd', 14);
    await change({ size: 2 });
    expect(await condition()).toMatchObject({ reason: 'AddingMember', message: expect.stringContaining('not now') });
    await pass('10m');
    etcd.requests = 0;
    await pass('10m');
    expect([etcd.requests, cluster.findings()]).toEqual([40, []]);
    etcd.refusals.clear();
    await pass('61s');
    expect((await status()).size).toBe(2);
  });

  it('keeps a learner that cannot start, and drops it once it is not wanted', async () => {
    const { etcd, outside, change, pass, history, condition, names } = await running(1);
    outside.missing.add(`${IMAGE}:v3.6.4`);
    await change({ size: 3 });
    await pass('30m');
    expect(verbs(history())).toEqual(['add']);
    expect(await condition('Available')).toMatchObject({ status: 'True' });
    expect(await condition()).toMatchObject({ reason: 'AddingMember', message: expect.stringMatching(/ImagePull/) });
    await change({ size: 1 });
    expect([verbs(history()), await names()]).toEqual([['remove'], [etcd.leader]]);
  });

  it('gives a learner its Pod when the reply to adding it was lost', async () => {
    const forgetful = (environment) =>
      operator({
        ...environment,
        async fetch(url, init) {
          const reply = await environment.fetch(url, init);
          if (url.pathname.endsWith('/MemberAdd')) throw new Error('other side closed');
          return reply;
        },
      });
    const { create, history, status, cluster } = await modelled({ operator: forgetful });
    await create({ size: 2 });
    expect([verbs(history()), (await status()).size]).toEqual([['add', 'promote'], 2]);
    const states = (await cluster.list(Pod)).map((pod) => flagsOf(pod)['initial-cluster-state']);
    expect(new Set(states)).toEqual(new Set([undefined, 'existing']));
  });
});

describe('A member', () => {
  it.for(['deleted', 'Failed'])('whose Pod is %s is removed, and then replaced under a new name', async (fate) => {
    const { cluster, etcd, followers, pass, history, names } = await running(3);
    const [victim] = followers;
    etcd.stop(victim);
    if (fate === 'deleted') await cluster.delete(Pod, victim);
    else await cluster.patch(Pod, victim, { status: { phase: fate } }, { subresource: 'status' });
    await pass();
    expect(history()).toEqual([`remove ${victim}`, expect.stringMatching(/^add/), expect.stringMatching(/^promote/)]);
    expect(etcd.names()).not.toContain(victim);
    expect([await names(), await names(PersistentVolumeClaim)]).toEqual([etcd.names(), etcd.names()]);
  });

  it('whose Pod is being deleted hands over and leaves while it still votes', async () => {
    const { cluster, etcd, followers, pass, history } = await running(2);
    const { leader } = etcd;
    // Its process takes its time to end.
    etcd.stop = () => undefined;
    await cluster.patch(Pod, leader, { metadata: { finalizers: ['example.com/slow'] } });
    await cluster.delete(Pod, leader);
    await pass();
    expect(history().slice(0, 2)).toEqual([`lead ${followers[0]}`, `remove ${leader}`]);
  });

  it('that is down is replaced after two minutes, and not before', async () => {
    const { followers, crash, pass, history } = await running(3);
    await crash(followers[0]);
    await pass('118s');
    expect(history()).toEqual([]);
    await pass('3s');
    expect(verbs(history())).toEqual(['remove', 'add', 'promote']);
  });

  it('that only the operator cannot reach is kept', async () => {
    const { etcd, followers, pass, history, condition } = await running(3);
    etcd.frozen.add(followers[0]);
    await pass('30m');
    expect(history()).toEqual([]);
    expect(await condition()).toMatchObject({ message: expect.stringMatching(/was silent for 5 s$/) });
  });

  it('whose peer URL somebody changes is kept', async () => {
    const { etcd, pass, history, versions } = await running(3);
    const before = await versions();
    for (const member of etcd.members) member.peerUrls = [member.peerUrls[0].replace('.svc', '.svc.cluster.local')];
    await pass('10m');
    expect([history(), await versions()]).toEqual([[], before]);
  });

  it('at whose address another cluster answers is not believed', async () => {
    const { outside, etcd, pass, versions, condition } = await running(1);
    const before = await versions();
    const other = new ModelledEtcd();
    other.found(etcd.leader, 'http://demo-0.demo.elsewhere.svc:2380');
    outside.containers.get(etcd.leader).etcd = other;
    await pass('10m');
    expect([other.history.filter((entry) => !entry.startsWith('elect')), await versions()]).toEqual([[], before]);
    expect(await condition('Available')).toMatchObject({
      status: 'Unknown',
      message: expect.stringMatching(/is not that member/),
    });
  });

  it('that somebody removes loses its Pod and its claim, and one that somebody adds is removed', async () => {
    const { etcd, followers, pass, names } = await running(3);
    etcd.stop(followers[0]);
    etcd.members = etcd.members.filter(({ host }) => host !== followers[0]);
    etcd.add('demo-stranger', 'http://demo-stranger.example.com:2380');
    await pass('10m');
    expect(
      etcd.members.map(({ host }) => host).filter((host) => [followers[0], 'demo-stranger'].includes(host)),
    ).toEqual([]);
    expect([await names(), await names(PersistentVolumeClaim)]).toEqual([etcd.names(), etcd.names()]);
  });
});

describe('A Pod that the kubelet turns away', () => {
  const pod = { persistentVolumeClaimSpec: CLAIM };
  const revive = async ({ cluster, outside, pass }) => {
    const { leader } = outside.etcd;
    const annotations = { 'evenkeel/restart-from-volumes': 'true' };
    await cluster.patch(EtcdCluster, 'demo', { metadata: { annotations } });
    await cluster.delete(Pod, leader);
    await pass();
  };

  it.for([
    ['the first member', modelled, ({ create }) => create({ size: 1, pod })],
    ['a learner', () => running(1), ({ change }) => change({ size: 2 })],
    ['a claim', () => running(1), revive],
  ])('is reported, and made again after a minute or a change of the spec: that of %s', async ([, begin, act]) => {
    const world = await begin();
    const rejected = (world.outside.rejected = new Set());
    await act(world);
    expect([rejected.size, (await world.condition()).message]).toEqual([
      1,
      expect.stringContaining('OutOfcpu: the node is full'),
    ]);
    await world.pass('1m');
    expect(rejected.size).toBe(2);
    world.outside.rejected = undefined;
    await world.change({ pod: { nodeSelector: { size: 'large' } } });
    expect(await world.condition()).toMatchObject({ status: 'True' });
  });
});

describe('An upgrade', () => {
  const upgraded = async (cluster) =>
    (await cluster.list(Pod)).filter(({ spec }) => spec.containers[0].image !== `${IMAGE}:v3.6.4`);

  it('restarts the followers and then the leader, once that has handed over', async () => {
    const { cluster, etcd, change, history, status, names } = await running(3);
    const before = await names();
    await change({ version: 'v3.7.0' });
    expect([verbs(history()), await names()]).toEqual([['lead'], before]);
    expect(etcd.members.map(({ version }) => version)).toEqual(['3.7.0', '3.7.0', '3.7.0']);
    expect((await upgraded(cluster)).map(({ metadata }) => metadata.annotations['etcd.version'])).toEqual([
      '3.7.0',
      '3.7.0',
      '3.7.0',
    ]);
    expect(await status()).toMatchObject({ currentVersion: '3.7.0' });
    expect(await status()).not.toHaveProperty('targetVersion');
  });

  it.for([
    ['goes back', { version: '3.6.4' }, '3.6.4'],
    ['goes on with another repository', { repository: 'mirror.test/etcd' }, '3.7.0'],
  ])('stops at an image that cannot be pulled, and %s', async ([, mending, version]) => {
    const { cluster, outside, change, pass, history, status, condition } = await running(3);
    outside.missing.add(`${IMAGE}:v3.7.0`);
    await change({ version: '3.7.0' });
    await pass('30m');
    expect([(await upgraded(cluster)).length, history()]).toEqual([1, []]);
    expect(await status()).toMatchObject({ currentVersion: '3.6.4', targetVersion: '3.7.0' });
    expect(await condition('Upgrading')).toMatchObject({ status: 'True' });
    await change(mending);
    await pass('1m');
    expect([(await condition()).status, (await status()).currentVersion]).toEqual(['True', version]);
  });

  it.for([1, 2])('replaces the members of a cluster of %i, which has no quorum while one restarts', async (size) => {
    const { etcd, change, history, status } = await running(size);
    const before = etcd.names();
    await change({ version: '3.7.0' });
    expect(verbs(history()).slice(-4)).toEqual(['add', 'promote', 'lead', 'remove']);
    expect(etcd.names().filter((name) => before.includes(name))).toEqual([]);
    expect(await status()).toMatchObject({ size, currentVersion: '3.7.0' });
  });
});

describe('A lost quorum', () => {
  it('is reported, changes nothing, and ends when members come back', async () => {
    const { followers, crash, recover, change, pass, history, status, condition, versions } = await running(3);
    for (const name of followers) await crash(name);
    const before = await versions();
    await change({ size: 5 });
    await pass('1h');
    expect([history(), await versions()]).toEqual([[], before]);
    expect(await status()).toMatchObject({ phase: 'Failed', reason: 'QuorumLost', size: 3, members: { ready: [] } });
    const { status: is, message } = await condition('Available');
    expect([is, message.match(/CrashLoopBackOff|no leader/g).sort()]).toEqual([
      'False',
      ['CrashLoopBackOff', 'CrashLoopBackOff', 'no leader'],
    ]);

    // The second has been down for an hour, and still gets its two minutes.
    await recover(followers[0]);
    await pass('100s');
    expect(verbs(history())).toEqual(['elect']);
    await recover(followers[1]);
    await pass();
    expect(await status()).toMatchObject({ phase: 'Running', size: 5 });
    expect(await status()).not.toHaveProperty('reason');
  });

  it('never leads to a new, empty cluster', async () => {
    const { cluster, etcd, pass, names, condition } = await running(1, { pod: {} });
    await cluster.delete(Pod, etcd.leader);
    await cluster.restart();
    await pass('1h');
    expect([await names(), etcd.foundings]).toEqual([[], 1]);
    expect(await condition()).toMatchObject({
      reason: 'QuorumLost',
      message: expect.stringMatching(/restore a snapshot/),
    });
  });

  it('is mended from the claims only when the user says so', async () => {
    const { cluster, etcd, pass, names, condition } = await running(1);
    const { leader } = etcd;
    etcd.stop(leader);
    await cluster.patch(Pod, leader, { status: { phase: 'Failed' } }, { subresource: 'status' });
    await pass('1h');
    expect(await condition()).toMatchObject({ message: expect.stringContaining('evenkeel/restart-from-volumes=true') });
    await cluster.patch(EtcdCluster, 'demo', {
      metadata: { annotations: { 'evenkeel/restart-from-volumes': 'true' } },
    });
    await pass();
    expect([(await condition()).status, await names(), etcd.foundings]).toEqual(['True', [leader], 1]);
  });

  it('is not claimed of a cluster that the operator cannot reach', async () => {
    const { outside, pass, status, condition, versions } = await running(3);
    const before = await versions();
    outside.isCutOff = true;
    await pass('1h');
    expect(await condition('Available')).toMatchObject({
      status: 'Unknown',
      message: expect.stringMatching(/EHOSTUNREACH/),
    });
    expect([(await status()).phase, await versions()]).toEqual(['Running', before]);
    outside.isCutOff = false;
    await pass('61s');
    expect(await condition()).toMatchObject({ status: 'True' });
  });
});

describe('A cluster', () => {
  it('that is paused is reported on and not changed', async () => {
    const { cluster, followers, change, pass, history, status, condition, names } = await running(3);
    await change({ paused: true, size: 5 });
    await cluster.delete(Pod, followers[0]);
    await cluster.delete(Service, 'demo-client');
    await pass('10m');
    expect([history(), await names(Service), (await condition()).reason]).toEqual([[], ['demo'], 'Paused']);
    expect(await status()).toMatchObject({ controlPaused: true, members: { unready: [followers[0]] } });
    await change({ paused: false });
    expect([(await status()).size, (await status()).controlPaused, await names(Service)]).toEqual([
      5,
      undefined,
      ['demo', 'demo-client'],
    ]);
  });

  it('that upstream has made is left alone', async () => {
    const { cluster, create, change, pass, condition, names } = await modelled();
    await create({ size: 1 });
    const [name] = await names();
    await cluster.patch(Pod, name, { metadata: { annotations: { 'evenkeel/template': null } } });
    await pass();
    await cluster.delete(Service, 'demo-client');
    await change({ size: 3 });
    expect([(await condition()).reason, await names(), await names(Service)]).toEqual([
      'ForeignCluster',
      [name],
      ['demo'],
    ]);
  });

  it('with an alarm is not available, and does not grow', async () => {
    const { etcd, change, history, condition } = await running(1);
    etcd.alarms = [{ id: '1', alarm: 'NOSPACE' }];
    await change({ size: 3 });
    expect([history(), await condition('Available')]).toMatchObject([[], { status: 'False', reason: 'Alarm' }]);
  });
});
