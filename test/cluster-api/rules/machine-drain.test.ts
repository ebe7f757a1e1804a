import { Machine, MachineDrainRule } from 'evenkeel/cluster-api';
import {
  DaemonSet,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  VolumeAttachment,
} from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { annotate, CAPI, oneMachine, ownedBy } from './by-hand.ts';
import { named } from './rig.ts';

const matching = (matchLabels) => ({ matchLabels });
const app = (name) => ({ labels: { app: name } });
const forApp = (name) => ({ pods: [{ selector: matching({ app: name }) }] });
const treated = (how) => ({ labels: { [`${CAPI}drain`]: how } });
const rule = (r, name, drain, more = {}, metadata = {}) =>
  r.apply(MachineDrainRule, { ...named(name, metadata), spec: { drain, ...more } });
const why = (r) => r.message(Machine, 'm', 'Deleting');
const SKIP = { behavior: 'Skip' };
const BROKEN = { matchExpressions: [{ key: 'app', operator: 'Resembles' }] };

async function guard(r, name, disruptionsAllowed) {
  await r.workload.apply(PodDisruptionBudget, {
    ...named(name),
    spec: { minAvailable: 1, selector: matching({ app: 'guarded' }) },
  });
  const counts = { currentHealthy: 1 + disruptionsAllowed, desiredHealthy: 1, expectedPods: 2 };
  await r.workload.status(PodDisruptionBudget, name, { observedGeneration: 1, disruptionsAllowed, ...counts });
}

async function guardedPod(r) {
  await r.pod('guarded', app('guarded'));
  await r.workload.status(Pod, 'guarded', { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] });
}

describe('A drain', () => {
  it("cordons the Node, evicts its Pods in every namespace and no other's, and ends when they have gone", async () => {
    const r = await oneMachine();
    await r.workload.apply(Namespace, named('other'));
    await r.pod('app', {}, { volumes: [{ name: 'scratch', emptyDir: {} }] });
    await r.pod('away', {}, { nodeName: 'elsewhere' });
    await r.pod('far', { namespace: 'other' });
    await r.retire();
    expect([(await r.node()).spec.unschedulable, await r.evicted(), await r.evicted('other')]).toEqual([
      true,
      ['app'],
      ['far'],
    ]);
    expect((await r.workload.get(Pod, 'app')).metadata.deletionGracePeriodSeconds).toBe(0);

    await r.workload.patch(Node, 'm', { spec: { unschedulable: false } });
    await r.pod('late');
    await r.advance('1h');
    expect([await r.stage(), (await r.node()).spec.unschedulable, await r.evicted()]).toEqual([
      'DrainingNode',
      true,
      ['app', 'late'],
    ]);
    for (const name of ['app', 'late']) await r.endPod(name);
    expect(await why(r)).toBe('waiting for Pod other/far');
    await r.endPod('far', { namespace: 'other' });
    expect(await r.stage()).toBe('gone');
  });

  it('waits for a Pod whose namespace is being deleted, and evicts the others', async () => {
    const r = await oneMachine();
    await r.workload.apply(Namespace, named('doomed'));
    await r.pod('far', { namespace: 'doomed' });
    await r.pod('app');
    await r.workload.delete(Namespace, 'doomed');
    await r.retire();
    await r.endPod('app');
    expect([await r.stage(), await why(r)]).toEqual(['DrainingNode', expect.stringContaining('doomed')]);
    await r.endPod('far', { namespace: 'doomed' });
    expect(await r.stage()).toBe('gone');
  });

  it("spares a DaemonSet's Pods only while they run and it exists", async () => {
    const r = await oneMachine();
    const template = { metadata: app('agent'), spec: { containers: [{ name: 'main', image: 'agent' }] } };
    const spec = { selector: matching({ app: 'agent' }), template };
    const set = await r.workload.apply(DaemonSet, { ...named('agent'), spec });
    for (const name of ['running', 'failed']) await r.pod(name, ownedBy(set));
    await r.workload.status(Pod, 'failed', { phase: 'Failed' });
    await r.pod('app');
    await r.retire();
    expect(await r.evicted()).toEqual(['app', 'failed']);
    await r.workload.delete(DaemonSet, 'agent');
    expect(await r.evicted()).toEqual(['app', 'failed', 'running']);
  });

  it('goes round by round, and waits in round 0 for Pods that are to complete', async () => {
    const r = await oneMachine();
    await rule(r, 'early', { behavior: 'Drain', order: -5 }, forApp('early'));
    await rule(r, 'late', { behavior: 'Drain', order: 5 }, forApp('late'));
    await rule(r, 'job', { behavior: 'WaitCompleted' }, forApp('job'));
    for (const name of ['early', 'late', 'job', 'plain']) await r.pod(name, app(name));
    await r.pod('labelled', treated('Wait-Completed'));
    await r.pod('skipped', treated('SKIP'));
    const finish = (name) => r.workload.status(Pod, name, { phase: 'Succeeded' });
    for (const [step, evicted] of [
      [r.retire, ['early']],
      [() => r.endPod('early'), ['plain']],
      [() => r.endPod('plain'), []],
      [() => finish('job'), []],
      [() => finish('labelled'), ['late']],
    ]) {
      await step();
      expect([await r.stage(), await r.evicted()]).toEqual(['DrainingNode', evicted]);
    }
    await r.endPod('late');
    expect(await r.stage()).toBe('gone');
  });

  it('takes for each Pod the first rule by name that matches the Machine, its Cluster and the Pod', async () => {
    const r = await oneMachine({}, { labels: { size: 'big' } });
    await r.apply(Namespace, named('other'));
    await r.workload.patch(Namespace, 'default', { metadata: { labels: { team: 'a' } } });
    const machines = (size, env) => ({ selector: matching({ size }), clusterSelector: matching({ env }) });
    const inTeam = (name, team) => ({ pods: [{ ...forApp(name).pods[0], namespaceSelector: matching({ team }) }] });
    const rules = {
      'other-machine': { machines: [machines('small', 'test')] },
      'other-cluster': { machines: [machines('big', 'prod')] },
      'one-of-two': { machines: [machines('small', 'prod'), machines('big', 'test')] },
      'other-team': inTeam('other-team', 'b'),
      'same-team': inTeam('same-team', 'a'),
      overruled: {},
    };
    for (const [name, more] of Object.entries(rules)) {
      await rule(r, name, SKIP, { ...forApp(name), ...more });
      await r.pod(name, app(name));
    }
    await rule(r, 'first', { behavior: 'Drain' }, forApp('overruled'));
    await rule(r, 'all', SKIP, {}, { namespace: 'other' });
    await r.retire();
    expect(await r.evicted()).toEqual(['other-cluster', 'other-machine', 'other-team', 'overruled']);
    await rule(r, 'all', SKIP);
    expect(await r.stage()).toBe('gone');
  });

  it.each([
    ['Pods', { pods: [{ namespaceSelector: BROKEN }] }],
    ['Machines', { machines: [{ selector: BROKEN }] }],
  ])('evicts nothing while a rule has an invalid selector for %s, and names it', async (_, selectors) => {
    const r = await oneMachine();
    await rule(r, 'typo', SKIP, selectors);
    await r.pod('app');
    await r.retire();
    expect([await r.evicted(), await why(r)]).toEqual([[], expect.stringMatching(/MachineDrainRule typo.*operator/)]);
    await r.delete(MachineDrainRule, 'typo');
    expect(await r.evicted()).toEqual(['app']);
  });

  it("is not held up by a fault in other Machines' rule, nor by an order that means nothing", async () => {
    const r = await oneMachine();
    await rule(r, 'theirs', SKIP, { machines: [{ selector: matching({ a: 'b' }) }], pods: [{ selector: BROKEN }] });
    await rule(r, 'job', { behavior: 'WaitCompleted', order: -1 }, forApp('job'));
    for (const name of ['app', 'job']) await r.pod(name, app(name));
    await r.retire();
    expect(await r.evicted()).toEqual(['app']);
  });

  it('reports a refusal that is not for want of budget, evicts the others, and tries again', async () => {
    const r = await oneMachine();
    for (const name of ['one', 'two']) await guard(r, name, 1);
    await guardedPod(r);
    await r.pod('app');
    await r.retire();
    expect([await r.evicted(), await why(r)]).toEqual([['app'], expect.stringMatching(/guarded.*more than one/)]);
    await r.workload.patch(PodDisruptionBudget, 'two', { spec: { selector: matching({ app: 'none' }) } });
    await r.advance('21s');
    expect(await r.evicted()).toEqual(['app', 'guarded']);
  });

  it('gives Pods 1 s on an unreachable Node, and still heeds their budgets', async () => {
    const r = await oneMachine();
    await guard(r, 'budget', 0);
    await guardedPod(r);
    await r.pod('app');
    await r.nodeSays('m', 'Ready', 'Unknown');
    await r.retire();
    expect((await r.workload.get(Pod, 'app')).metadata.deletionGracePeriodSeconds).toBe(1);
    await r.advance('1m');
    expect([await r.evicted(), await why(r)]).toEqual([['app'], 'a disruption budget holds Pod default/guarded']);
    await guard(r, 'budget', 1);
    await r.advance('3s');
    expect(await r.stage()).toBe('gone');
  });

  it.each([
    ['its Node goes', (r) => r.workload.delete(Node, 'm')],
    ['it is excluded', (r) => annotate(r, Machine, 'm', { 'machine.cluster.x-k8s.io/exclude-node-draining': '' })],
    [
      'it gets a limit that is over',
      (r) => r.patch(Machine, 'm', { spec: { deletion: { nodeDrainTimeoutSeconds: 50 } } }),
    ],
  ])('with a limit of 0 lasts, also on a Node that is not Ready, until %s', async (_, end) => {
    const r = await oneMachine({ deletion: { nodeDrainTimeoutSeconds: 0 } });
    await r.pod('app');
    await r.nodeSays('m', 'Ready', 'False');
    await r.retire();
    await r.restart();
    await r.advance('1m');
    expect(await r.stage()).toBe('DrainingNode');
    await end(r);
    expect(await r.stage()).toBe('gone');
  });
});

describe('The wait for volumes', () => {
  const report = (r, ...names) =>
    r.workload.status(Node, 'm', {
      volumesAttached: names.map((name) => ({ name: `kubernetes.io/csi/disks^${name}-id`, devicePath: '' })),
    });

  async function attach(r, name, { nodeName = 'm', attached = true } = {}) {
    const spec = { attacher: 'disks', nodeName, source: { persistentVolumeName: name } };
    await r.workload.apply(VolumeAttachment, { ...named(`for-${name}`), spec });
    await r.workload.status(VolumeAttachment, `for-${name}`, { attached });
  }

  async function claim(r, name, volumeName) {
    const [accessModes, size] = [['ReadWriteOnce'], { storage: '1Gi' }];
    const csi = { driver: 'disks', volumeHandle: `${volumeName}-id` };
    await r.workload.apply(PersistentVolume, { ...named(volumeName), spec: { accessModes, capacity: size, csi } });
    await r.workload.apply(PersistentVolumeClaim, {
      ...named(name),
      spec: { accessModes, resources: { requests: size }, volumeName },
    });
  }

  it("lasts while the Node's status or an attachment to it shows one", async () => {
    const r = await oneMachine();
    await attach(r, 'elsewhere', { nodeName: 'other' });
    await attach(r, 'detached', { attached: false });
    await report(r, 'data');
    await r.retire();
    expect([await r.stage(), await why(r)]).toEqual(['WaitingForVolumeDetach', expect.stringContaining('data-id')]);
    await attach(r, 'data');
    await report(r);
    expect(await r.stage()).toBe('WaitingForVolumeDetach');
    await attach(r, 'data', { attached: false });
    expect(await r.stage()).toBe('gone');
  });

  it('leaves out the volumes of skipped Pods, claimed or ephemeral', async () => {
    const r = await oneMachine();
    const resources = { requests: { storage: '1Gi' } };
    const volumes = [
      { name: 'logs', persistentVolumeClaim: { claimName: 'logs' } },
      { name: 'unbound', persistentVolumeClaim: { claimName: 'none' } },
      { name: 'cache', ephemeral: { volumeClaimTemplate: { spec: { accessModes: ['ReadWriteOnce'], resources } } } },
    ];
    await r.pod('agent', treated('skip'), { volumes });
    await claim(r, 'logs', 'first');
    await claim(r, 'agent-cache', 'second');
    for (const name of ['first', 'second']) await attach(r, name);
    await report(r, 'first', 'second');
    await r.retire();
    expect(await r.stage()).toBe('gone');
  });

  it.each([
    ['the Node goes', (r) => r.workload.delete(Node, 'm')],
    ['the Node becomes unreachable', (r) => r.nodeSays('m', 'Ready', 'Unknown')],
    [
      'it is excluded',
      (r) => annotate(r, Machine, 'm', { 'machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach': '' }),
    ],
  ])('follows a drain that is excluded, and ends when %s', async (_, end) => {
    const r = await oneMachine({}, { annotations: { 'machine.cluster.x-k8s.io/exclude-node-draining': '' } });
    await r.pod('app', {}, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] });
    await claim(r, 'data', 'data');
    await attach(r, 'data');
    await r.retire();
    expect([await r.stage(), await r.evicted(), (await r.node()).spec.unschedulable]).toEqual([
      'WaitingForVolumeDetach',
      [],
      undefined,
    ]);
    await end(r);
    expect(await r.stage()).toBe('gone');
  });
});
