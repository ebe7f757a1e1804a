import { Cluster, KubeadmConfig, KubeadmControlPlane, Machine } from 'evenkeel/cluster-api';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { Host, HostTemplate } from '../kubeadm-model/hosts.ts';
import { cluster, ref, template } from '../kubeadm-model/objects.ts';
import { CAPI } from './by-hand.ts';
import { HOOK, KCP, planeRig } from './control-plane-rig.ts';

async function ofThree(spec = {}) {
  const rig = await planeRig({ replicas: 3, ...spec });
  await rig.advance('1m');
  return rig;
}

describe('A KubeadmControlPlane in trouble', () => {
  it('replaces a dead member, within its limit on retries, and no healthy one meanwhile', async () => {
    const rig = await ofThree({ remediation: { maxRetry: 1, retryPeriodSeconds: 300 } });
    const [a, b, c] = await rig.names();
    await rig.kill(a);
    expect(await rig.says('Available', 'EtcdClusterHealthy')).toBe('True/Available False/NotHealthy');
    await rig.condemn(b);
    expect(await rig.machineSays(b, 'OwnerRemediated')).toBe('False/CannotBeRemediated');
    await rig.patch(Machine, b, { status: { conditions: null } }, { subresource: 'status' });
    await rig.settle();

    await rig.condemn(a);
    await rig.advance('30s');
    const [, , d] = await rig.names();
    const record = JSON.parse((await rig.get(Machine, d)).metadata.annotations[`${KCP}remediation-for`]);
    const { metadata, status } = await rig.plane();
    expect([record.machine, status.lastRemediation, metadata.annotations ?? {}]).toEqual([
      a,
      { machine: a, time: record.timestamp, retryCount: 0 },
      {},
    ]);
    expect([new Set(rig.etcd.names()), rig.etcd.history]).toEqual([new Set([b, c, d]), [`elect ${b}`, `remove ${a}`]]);

    await rig.condemn(d);
    await rig.advance('4m');
    expect(await rig.machineSays(d, 'OwnerRemediated')).toBe('False/RemediationDeferred');
    await rig.advance('1m');
    const [, , e] = await rig.names();
    await rig.condemn(e);
    await rig.advance('6m');
    expect([
      await rig.machineSays(e, 'OwnerRemediated'),
      (await rig.plane()).status.lastRemediation.retryCount,
    ]).toEqual(['False/CannotBeRemediated', 1]);
  });

  it('replaces a first Machine that never comes up, with the same authority, and drops a record that is none', async () => {
    const rig = await planeRig({}, { objects: [cluster(), template('host', { stopBefore: 'boot' })] });
    const [[first], { data }] = [await rig.names(), await rig.get(Secret, 'demo-ca')];
    await rig.change({}, '1s', { annotations: { [`${KCP}remediation-in-progress`]: '{' } });
    expect((await rig.plane()).metadata.annotations ?? {}).toEqual({});
    await rig.patch(HostTemplate, 'host', { spec: { template: { spec: { stopBefore: null } } } });
    await rig.condemn(first);
    await rig.advance('30s');
    expect(await rig.names()).not.toContain(first);
    expect([await rig.says('Available'), rig.etcd.foundings, (await rig.get(Secret, 'demo-ca')).data]).toEqual([
      'True/Available',
      1,
      data,
    ]);
  });

  it('notices by itself what only etcd knows, and changes nothing while etcd or the cluster cannot be seen', async () => {
    const rig = await ofThree();
    const [a, b, c] = await rig.names();
    rig.etcd.add('stranger');
    rig.etcd.alarms = [{ id: rig.etcd.memberOn(b).id, alarm: 'NOSPACE' }];
    rig.etcd.frozen.add(c);
    await rig.advance('2m');
    const members = () => Promise.all([a, b, c].map((name) => rig.machineSays(name, 'EtcdMemberHealthy')));
    expect([await members(), rig.etcd.history]).toEqual([
      ['True/Healthy', 'False/NotHealthy', 'False/NotHealthy'],
      ['remove stranger'],
    ]);
    expect(await rig.says('Available')).toBe('False/NotAvailable');

    rig.etcd.alarms = [];
    rig.etcd.frozen.clear();
    rig.etcd.refusals.set('MemberList', 14);
    await rig.change({ replicas: 1 });
    expect(await rig.says('Available', 'EtcdClusterHealthy')).toBe('Unknown/InspectionFailed Unknown/InspectionFailed');
    await rig.change({ replicas: 3 }, '1s');
    rig.etcd.refusals.clear();
    await rig.advance('1m');

    const { data } = await rig.get(Secret, 'demo-kubeconfig');
    await rig.patch(Secret, 'demo-kubeconfig', { data: { value: btoa('{') } });
    await rig.change({ replicas: 1 }, '4m');
    expect([await rig.says('Available'), await members()]).toEqual(['True/Available', Array(3).fill('True/Healthy')]);
    await rig.advance('1m1s');
    expect([await rig.says('Available', 'EtcdClusterHealthy'), await members()]).toEqual([
      'False/NotAvailable Unknown/ConnectionDown',
      Array(3).fill('Unknown/ConnectionDown'),
    ]);
    expect(await rig.names()).toEqual([a, b, c]);

    // etcd refuses a removal for some seconds after the last.
    rig.etcd.refusals.set('MemberRemove', 14);
    await rig.patch(Secret, 'demo-kubeconfig', { data });
    await rig.advance('10s');
    expect([(await rig.get(Machine, a)).metadata.annotations[HOOK], await rig.message('ScalingDown')]).toEqual([
      '',
      expect.stringContaining('not now'),
    ]);
    rig.etcd.refusals.clear();
    await rig.advance('3s');
    expect([await rig.names(), rig.etcd.names()]).toEqual([[c], [c]]);
  });

  it('keeps an unhealthy Machine whose leadership cannot be moved, and releases it once its member is out, though nothing can be seen then', async () => {
    const rig = await ofThree();
    const [a] = await rig.names();
    rig.etcd.refusals.set('MoveLeader', 9);
    await rig.condemn(a);
    await rig.advance('5s');
    expect([await rig.machineSays(a, 'OwnerRemediated'), await rig.machineSays(a, 'Deleting')]).toEqual([
      'False/CannotBeRemediated',
      'False/NotDeleting',
    ]);

    const stop = rig.etcd.stop.bind(rig.etcd);
    rig.etcd.stop = (host) => {
      rig.etcd.refusals.set('Status', 14);
      stop(host);
    };
    rig.etcd.refusals.clear();
    await rig.advance('3s');
    expect([rig.etcd.history.at(-1), await rig.get(Machine, a)]).toEqual([`remove ${a}`, undefined]);
  });

  it('accepts a status with no header, unless its leader shows that the member is of another cluster', async () => {
    const rig = await ofThree();
    const [a, b, c] = await rig.names();
    for (const name of [a, b]) rig.etcd.anonymous.set(name, {});
    rig.etcd.anonymous.set(c, { leader: '7' });
    await rig.change({ replicas: 1 }, '2m');
    expect([await rig.names(), await rig.message('EtcdClusterHealthy')]).toEqual([
      [a, b, c],
      expect.stringContaining(`the etcd on ${c} follows a leader that is no member`),
    ]);
    rig.etcd.anonymous.set(c, {});
    await rig.advance('2m');
    expect([await rig.names(), rig.etcd.names(), await rig.says('EtcdClusterHealthy')]).toEqual([
      [c],
      [c],
      'True/Healthy',
    ]);
  });

  it("fills an empty ClusterConfiguration with the Cluster's own values, and does not guess at a missing one", async () => {
    const rig = await planeRig();
    await rig.advance('30s');
    const system = { namespace: 'kube-system' };
    const store = (ClusterConfiguration) =>
      rig.workload.patch(ConfigMap, 'kubeadm-config', { data: { ClusterConfiguration } }, system);
    await rig.patch(Cluster, 'demo', { spec: { clusterNetwork: { services: { cidrBlocks: ['10.9.0.0/16'] } } } });
    await store(null);
    await rig.change({ replicas: 3 }, '5s');
    expect(await rig.names()).toHaveLength(1);
    await store('');
    await rig.advance('2m');
    expect(await rig.names()).toHaveLength(3);
    expect(
      parse((await rig.workload.get(ConfigMap, 'kubeadm-config', system)).data.ClusterConfiguration),
    ).toMatchObject({
      kind: 'ClusterConfiguration',
      clusterName: 'demo',
      controlPlaneEndpoint: 'demo.example.com:6443',
      networking: { serviceSubnet: '10.9.0.0/16' },
    });
  });

  it("port-forwards to a member's Pod unless its host names an endpoint, and sends its certificate over nothing but TLS", async () => {
    const rig = await planeRig();
    await rig.advance('30s');
    const [name] = await rig.names();
    const asked = rig.etcd.requests;
    for (const [endpoint, message] of [
      [null, `etcd-${name}`],
      [`http://${name}.test:2379`, 'must be https://HOST:PORT'],
    ]) {
      await rig.patch(Host, name, { metadata: { annotations: { 'evenkeel/etcd-endpoint': endpoint } } });
      await rig.advance('1s');
      expect([await rig.says('EtcdClusterHealthy'), await rig.message('EtcdClusterHealthy')]).toEqual([
        'Unknown/InspectionFailed',
        expect.stringContaining(message),
      ]);
    }
    expect(rig.etcd.requests).toBe(asked);
  });

  it('uses or deletes what a failed try has left of a Machine', async () => {
    const rig = await planeRig();
    await rig.advance('30s');
    const {
      apiVersion,
      kind,
      metadata: { uid },
    } = await rig.plane();
    const leave = (name, from) => {
      const annotations = {
        [`${CAPI}cloned-from-name`]: from,
        [`${CAPI}cloned-from-groupkind`]: 'HostTemplate.provider.example.com',
      };
      const metadata = {
        name,
        annotations,
        labels: { [`${CAPI}cluster-name`]: 'demo' },
        ownerReferences: [{ apiVersion, kind, name: 'demo', uid }],
      };
      return rig.apply(Host, { metadata, spec: {} });
    };
    await leave('unwanted', 'host');
    await rig.advance('1s');
    expect(await rig.get(Host, 'unwanted')).toBeUndefined();

    await rig.patch(Cluster, 'demo', { spec: { paused: true } });
    await rig.advance('1s');
    await Promise.all([leave('fit', 'host'), leave('another', 'old')]);
    await rig.change({ replicas: 3 }, '5s');
    expect([await rig.says('Paused'), (await rig.names()).length]).toEqual(['True/Paused', 1]);
    await rig.patch(Cluster, 'demo', { spec: { paused: false } });
    await rig.advance('1s');
    expect([(await rig.names())[1], await rig.get(Host, 'another')]).toEqual(['fit', undefined]);
  });
});

describe('Deleting a KubeadmControlPlane', () => {
  const left = async (rig) =>
    (
      await Promise.all([Cluster, KubeadmControlPlane, Machine, KubeadmConfig, Host].map((kind) => rig.list(kind)))
    ).flat();

  it('waits for the workers, and for neither a run that hangs on etcd nor the workload cluster', async () => {
    const rig = await ofThree();
    const labels = { [`${CAPI}cluster-name`]: 'demo' };
    const spec = { clusterName: 'demo', bootstrap: { dataSecretName: 'x' }, infrastructureRef: ref(Host, 'none') };
    await rig.apply(Machine, { metadata: { name: 'worker', labels }, spec });
    for (const name of rig.etcd.running) rig.etcd.frozen.add(name);
    const asked = rig.etcd.requests;
    await rig.change({ replicas: 5 }, '100ms');
    expect(rig.etcd.requests).toBe(asked + 3);

    await rig.delete(KubeadmControlPlane, 'demo');
    await rig.advance('500ms');
    expect(await rig.says('Deleting', 'Available')).toBe('True/WaitingForWorkersDeletion False/NotAvailable');
    await rig.delete(Cluster, 'demo');
    await rig.advance('2s');
    expect([await left(rig), await rig.get(Secret, 'demo-ca')]).toEqual([[], undefined]);
    expect([rig.etcd.requests, rig.etcd.history.filter((each) => !each.startsWith('elect'))]).toEqual([asked + 3, []]);
  });

  it('takes moments before the first Machine is ready, with a cluster that cannot be reached', async () => {
    const rig = await planeRig({}, { objects: [cluster(), template('host', { stopBefore: 'boot' })] });
    await rig.patch(Secret, 'demo-kubeconfig', { data: { value: btoa('{') } });
    await rig.patch(Host, (await rig.names())[0], { metadata: { finalizers: ['evenkeel/host', 'test/held'] } });
    await rig.delete(Cluster, 'demo');
    await rig.advance('1s');
    expect(await rig.says('Deleting')).toBe('True/WaitingForMachineDeletion');
    await rig.patch(Host, (await rig.names())[0], { metadata: { finalizers: null } });
    await rig.advance('1s');
    expect(await left(rig)).toEqual([]);
  });
});
