import { Cluster, KubeadmConfig, KubeadmControlPlane, Machine, MachinePool } from 'evenkeel/cluster-api';
import { ClusterRoleBinding, Node, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { HEALTH } from '../kubeadm-model/states.ts';
import { Host, ROLE } from '../kubeadm-model/hosts.ts';
import { cluster, madeFrom, ref, template } from '../kubeadm-model/objects.ts';
import { CAPI, ownersOf } from './by-hand.ts';
import { HOOK, planeRig } from './control-plane-rig.ts';

const DAY = 86_400_000;
const OTHER_HOOK = 'pre-terminate.delete.hook.machine.cluster.x-k8s.io/other';
const external = { endpoints: ['https://etcd.example.com'], caFile: '/a', certFile: '/b', keyFile: '/c' };
const configured = (clusterConfiguration) => ({ kubeadmConfigSpec: { clusterConfiguration } });
const ofDemo = { [`${CAPI}cluster-name`]: 'demo' };
const byHand = { clusterName: 'demo', bootstrap: { dataSecretName: 'x' }, infrastructureRef: ref(Host, 'none') };
const failing = (work) => work.catch(() => undefined);

async function running(spec = {}, options?) {
  const rig = await planeRig(spec, options);
  await rig.advance('1m');
  return rig;
}

describe('A KubeadmControlPlane', () => {
  it.for([
    ['v1.33.0', { etcd: { external } }, 'etcd cannot change from local'],
    ['v1.30.0', { etcd: { external } }, 'etcd cannot change from local'],
    ['v1.33.0', { certificatesDir: '/other' }, 'certificatesDir cannot change from /etc/kubernetes/pki'],
  ])('at %s stops at %j, which no webhook has refused', async ([version, configuration, message]) => {
    const rig = await running({ version, replicas: 3 });
    const names = await rig.names();
    await rig.change({ replicas: 1, ...configured(configuration) });
    expect([await rig.names(), await rig.message('Available')]).toEqual([names, expect.stringContaining(message)]);
    await rig.change({ kubeadmConfigSpec: null });
    expect([rig.etcd.names(), await rig.says('Available')]).toEqual([[names[2]], 'True/Available']);
  });

  it.for([
    ['v1.30.0', 365],
    ['v1.31.0', 1000],
  ])('at %s knows that certificates last %d days when 1000 are asked for', async ([version, days]) => {
    const rig = await running({ version, ...configured({ certificateValidityPeriodDays: 1000 }) });
    const [{ metadata, status }] = await rig.machines();
    expect((Date.parse(status.certificatesExpiryDate) - Date.parse(metadata.creationTimestamp)) / DAY).toBe(days);
    expect(metadata.name).toMatch(/^demo-\w{5}$/);
  });

  it.for([
    ['v1.30.0', false],
    ['v1.31.0', true],
  ])('at %s lets other hooks finish before it removes a member: %s', async ([version, waits]) => {
    const rig = await running({ version, replicas: 3 });
    const [name] = await rig.names();
    await rig.patch(Machine, name, { metadata: { annotations: { [OTHER_HOOK]: '' } } });
    await rig.delete(Machine, name);
    await rig.change({ machineTemplate: { spec: { deletion: { nodeDrainTimeoutSeconds: 9 } } } }, '10s');
    const { metadata, spec } = await rig.get(Machine, name);
    expect([rig.etcd.names().includes(name), HOOK in metadata.annotations]).toEqual([waits, waits]);
    expect(spec.deletion.nodeDrainTimeoutSeconds).toBe(9);
    for (const type of HEALTH) expect(await rig.machineSays(name, type), type).toBe('False/Deleting');
  });

  it('makes no ClusterRoleBindings from 1.38', async () => {
    const rig = await running({ version: 'v1.38.0', replicas: 3 });
    expect([rig.etcd.names().length, await rig.workload.list(ClusterRoleBinding)]).toEqual([3, []]);
  });

  it.for([
    [{}, 'False/NotSet'],
    [{ kubeadmConfigSpec: { initConfiguration: { nodeRegistration: { taints: [] } } } }, 'True/Set'],
    [
      {
        kubeadmConfigSpec: {
          initConfiguration: { nodeRegistration: { taints: [{ key: ROLE, effect: 'NoSchedule' }] } },
        },
      },
      'False/NotSet',
    ],
  ])('with %j finds a Node without its taint %s', async ([spec, verdict]) => {
    const rig = await running(spec);
    const [name] = await rig.names();
    await rig.workload.patch(Node, name, { spec: { taints: null } });
    await rig.settle();
    expect(await rig.machineSays(name, 'NodeKubeadmLabelsAndTaintsSet')).toBe(verdict);
  });

  it('excuses a Node without a member for two minutes', async () => {
    const objects = [cluster(), template('host'), template('slow', { stopBefore: 'add' })];
    const rig = await running({}, { objects });
    await rig.change(madeFrom('slow'), '1m55s');
    expect(await rig.says('Available')).toBe('True/Available');
    await rig.advance('15s');
    expect(await rig.says('Available')).toBe('False/NotAvailable');
  });

  it('is not initialized by an only Machine that is being deleted', async () => {
    const rig = await planeRig({}, { objects: [cluster(), template('host', { stopBefore: 'boot' })] });
    const [name] = await rig.names();
    await rig.patch(Machine, name, { metadata: { annotations: { [OTHER_HOOK]: '' } } });
    await rig.delete(Machine, name);
    await rig.patch(Host, name, { spec: { stopBefore: null } });
    await rig.advance('1m');
    expect([rig.etcd.foundings, await rig.says('Initialized')]).toEqual([1, 'False/NotInitialized']);
  });

  it("takes over a KubeadmConfig's certificates, and adopts no Machine without one", async () => {
    const rig = await running();
    const { apiVersion, kind, metadata } = await rig.get(KubeadmConfig, (await rig.names())[0]);
    const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
    await rig.patch(Secret, 'demo-ca', { metadata: { ownerReferences } });
    await rig.settle();
    expect(ownersOf(await rig.get(Secret, 'demo-ca'))).toEqual(['KubeadmControlPlane/demo!']);

    const labels = { ...ofDemo, [`${CAPI}control-plane`]: '' };
    await rig.apply(Machine, { metadata: { name: 'plain', labels }, spec: { ...byHand, version: 'v1.33.0' } });
    await failing(rig.settle());
    expect(await rig.message('Available')).toContain('Machine plain cannot be adopted without a KubeadmConfig');
  });

  it("brings the version in its Secrets' owner references up to date", async () => {
    const rig = await running();
    const names = ['demo-ca', 'demo-sa'];
    const referencesOf = async (name) => (await rig.get(Secret, name)).metadata.ownerReferences;
    const [owner] = await referencesOf('demo-ca');
    const ownerReferences = [{ ...owner, apiVersion: 'controlplane.cluster.x-k8s.io/v1beta1' }];
    for (const name of names) await rig.patch(Secret, name, { metadata: { ownerReferences } });
    await rig.settle();
    for (const name of names) expect(await referencesOf(name)).toEqual([owner]);
  });

  it('is deleted only after a MachinePool', async () => {
    const rig = await running();
    const spec = { clusterName: 'demo', template: { spec: byHand } };
    await rig.apply(MachinePool, { metadata: { name: 'pool', labels: ofDemo }, spec });
    await rig.delete(KubeadmControlPlane, 'demo');
    await rig.advance('5s');
    expect(await rig.message('Deleting')).toContain('MachinePool pool');
    await rig.delete(Cluster, 'demo');
    await rig.advance('5s');
    expect(await rig.plane()).toBeUndefined();
  });
});
