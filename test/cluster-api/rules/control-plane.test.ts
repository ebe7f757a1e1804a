import { Cluster, KubeadmConfig, KubeadmControlPlane, Machine } from 'evenkeel/cluster-api';
import { ClusterRoleBinding, ConfigMap, DaemonSet, Deployment, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { HEALTH } from '../kubeadm-model/states.ts';
import { Host, HostTemplate, Site, SYSTEM } from '../kubeadm-model/hosts.ts';
import { cluster, madeFrom, object, ref, template } from '../kubeadm-model/objects.ts';
import { CAPI, ownersOf } from './by-hand.ts';
import { HOOK, KCP, planeRig } from './control-plane-rig.ts';
import { nameOf, says } from './rig.ts';

const AUTHORITIES = ['demo-ca', 'demo-etcd', 'demo-proxy', 'demo-sa'];
const configured = (clusterConfiguration) => ({ kubeadmConfigSpec: { clusterConfiguration } });

describe('A KubeadmControlPlane', () => {
  it('waits for each thing that it needs and names it, begins a cluster, and spreads over the failure domains', async () => {
    const rig = await planeRig(
      { replicas: 3, machineNaming: { template: 'cp-{{ .cluster.name }}-{{ .random }}' } },
      { objects: [] },
    );
    const supply = async (content) => {
      await rig.apply(content, content);
      await rig.settle();
    };
    expect(await rig.message('Available')).toContain('controlPlaneRef');
    await supply(cluster({ infrastructureRef: ref(Site, 'demo'), controlPlaneEndpoint: undefined }));
    expect(await rig.message('ScalingUp')).toContain('infrastructure');
    expect(await rig.get(Secret, 'demo-ca')).toBeUndefined();

    const failureDomains = [{ name: 'w' }, { name: 'x', controlPlane: true }, { name: 'y', controlPlane: true }];
    await supply(object(Site, 'demo', { status: { initialization: { provisioned: true }, failureDomains } }));
    expect(await rig.message('ScalingUp')).toContain('HostTemplate host does not exist');
    for (const name of AUTHORITIES)
      expect(ownersOf(await rig.get(Secret, name))).toEqual(['KubeadmControlPlane/demo!']);
    await supply(template('host'));
    expect(ownersOf(await rig.get(HostTemplate, 'host'))).toEqual(['Cluster/demo']);
    expect(await rig.message('ScalingUp')).toContain('controlPlaneEndpoint');
    expect(await rig.says('Initialized', 'Available', 'CertificatesAvailable')).toBe(
      'False/NotInitialized False/NotAvailable True/Available',
    );
    expect(await rig.names()).toEqual([]);

    await rig.patch(Site, 'demo', { spec: { controlPlaneEndpoint: { host: 'demo.example.com', port: 6443 } } });
    await rig.advance('1m');
    const machines = await rig.machines();
    expect(machines.map(({ spec }) => spec.failureDomain)).toEqual(['x', 'y', 'x']);
    expect([rig.etcd.foundings, rig.etcd.names()]).toEqual([1, machines.map(nameOf).sort()]);
    for (const [index, machine] of machines.entries()) {
      const { name, labels, annotations } = machine.metadata;
      expect(name).toMatch(/^cp-demo-\w{5}$/);
      expect(labels).toEqual({
        [`${CAPI}cluster-name`]: 'demo',
        [`${CAPI}control-plane`]: '',
        [`${CAPI}control-plane-name`]: 'demo',
      });
      expect(annotations).toEqual({ [HOOK]: '' });
      expect(machine.spec.readinessGates.map(({ conditionType }) => conditionType)).toEqual(HEALTH);
      expect([...HEALTH, 'UpToDate', 'Available'].map((type) => says(machine, type)).join()).not.toMatch(
        /False|Unknown|^,|,,/,
      );
      const [config, host] = [await rig.get(KubeadmConfig, name), await rig.get(Host, name)];
      expect([ownersOf(config), ownersOf(host), host.metadata.labels]).toEqual([
        [`Machine/${name}!`],
        [`Machine/${name}!`],
        labels,
      ]);
      expect(config.spec.joinConfiguration?.controlPlane).toEqual(index === 0 ? undefined : {});
      expect(Date.parse(machine.status.certificatesExpiryDate) - Date.parse(machine.metadata.creationTimestamp)).toBe(
        365 * 86_400_000,
      );
    }
    const { metadata, status } = await rig.plane();
    expect(metadata.finalizers).toEqual(['kubeadm.controlplane.cluster.x-k8s.io']);
    expect(status).toMatchObject({
      observedGeneration: metadata.generation,
      initialization: { controlPlaneInitialized: true },
      selector: `${CAPI}cluster-name=demo,${CAPI}control-plane`,
      version: 'v1.33.0',
      versions: [{ version: 'v1.33.0', replicas: 3 }],
      ...Object.fromEntries(
        ['replicas', 'readyReplicas', 'availableReplicas', 'upToDateReplicas'].map((field) => [field, 3]),
      ),
    });
    expect(
      status.conditions
        .filter((each) => each.status === 'True')
        .map(({ type }) => type)
        .sort()
        .join(' '),
    ).toBe(
      'Available CertificatesAvailable ControlPlaneComponentsHealthy EtcdClusterHealthy Initialized MachinesReady MachinesUpToDate TemplatePropagated',
    );
    expect(says(await rig.get(Cluster, 'demo'), 'Available')).toBe('True/Available');

    // At rest it asks etcd once a minute, and writes nothing. Nor does a restart, or the loss of its status, change a Machine.
    const versions = async () =>
      [await rig.plane(), ...(await rig.machines())].map((each) => each.metadata.resourceVersion);
    const [before, asked] = [await versions(), rig.etcd.requests];
    await rig.advance('10m');
    expect(rig.etcd.requests - asked).toBeLessThanOrEqual(11 * 5);
    await rig.restart();
    await rig.advance('1m');
    expect(await versions()).toEqual(before);
    for (const kind of [Cluster, KubeadmControlPlane])
      await rig.patch(kind, 'demo', { status: null }, { subresource: 'status' });
    await rig.advance('1m');
    expect([await rig.names(), await rig.says('Available')]).toEqual([machines.map(nameOf), 'True/Available']);
  });

  it('changes what it can in place, and otherwise rolls, with no election, and then updates the add-ons', async () => {
    const rig = await planeRig();
    const pods = (name, image) => ({
      metadata: { name, ...SYSTEM },
      spec: {
        selector: { matchLabels: { name } },
        template: { metadata: { labels: { name } }, spec: { containers: [{ name, image }] } },
      },
    });
    await rig.workload.apply(DaemonSet, pods('kube-proxy', 'registry.k8s.io/kube-proxy:v1.33.0'));
    await rig.workload.apply(Deployment, pods('coredns', 'registry.k8s.io/coredns/coredns:v1.11.0'));
    const images = () =>
      Promise.all(
        [
          [DaemonSet, 'kube-proxy'],
          [Deployment, 'coredns'],
        ].map(
          async ([kind, name]) => (await rig.workload.get(kind, name, SYSTEM)).spec.template.spec.containers[0].image,
        ),
      );
    await rig.advance('30s');
    const [first] = await rig.names();

    const inPlace = { readinessGates: [{ conditionType: 'Mine' }], deletion: { nodeDrainTimeoutSeconds: 7 } };
    await rig.change(
      { machineTemplate: { metadata: { labels: { a: 'b' }, annotations: { c: 'd' } }, spec: inPlace } },
      '1s',
    );
    for (const kind of [Machine, KubeadmConfig, Host])
      expect((await rig.get(kind, first)).metadata).toMatchObject({ labels: { a: 'b' }, annotations: { c: 'd' } });
    const { spec } = await rig.get(Machine, first);
    expect([spec.readinessGates.at(-1), spec.deletion]).toEqual([inPlace.readinessGates[0], inPlace.deletion]);
    await rig.change({ machineTemplate: { metadata: null, spec: { readinessGates: null } } }, '1s');
    for (const kind of [Machine, KubeadmConfig, Host])
      expect((await rig.get(kind, first)).metadata.labels.a).toBeUndefined();

    await rig.change({ version: 'v1.35.0' }, '1s');
    expect([await rig.names(), await rig.message('RollingOut')]).toEqual([
      [first],
      expect.stringContaining('over one minor version'),
    ]);

    const skip = (value) => ({ annotations: { [`${KCP}skip-coredns`]: value, [`${KCP}skip-kube-proxy`]: value } });
    await rig.change(
      { version: 'v1.34.0', ...configured({ imageRepository: 'mirror', dns: { imageTag: 'v1.12.0' } }) },
      '1s',
      skip(''),
    );
    const [, second] = await rig.names();
    expect(await rig.machineSays(first, 'UpToDate')).toBe('False/NotUpToDate');
    expect([(await rig.plane()).status.version, await rig.says('RollingOut')]).toEqual(['v1.33.0', 'True/RollingOut']);
    expect(
      parse((await rig.workload.get(ConfigMap, 'kubeadm-config', SYSTEM)).data.ClusterConfiguration),
    ).toMatchObject({
      clusterName: 'demo',
      kubernetesVersion: 'v1.34.0',
      imageRepository: 'mirror',
    });
    expect(
      (await rig.workload.list(ClusterRoleBinding)).map(({ metadata, roleRef }) => `${metadata.name} ${roleRef.name}`),
    ).toEqual(['kubeadm:apiserver-kubelet-client system:kubelet-api-admin', 'kubeadm:cluster-admins cluster-admin']);
    await rig.advance('30s');
    expect([await rig.names(), rig.etcd.history]).toEqual([[second], [`lead ${second}`, `remove ${first}`]]);
    expect((await images()).join()).not.toContain('mirror');
    await rig.change({}, '1s', skip(null));
    expect([await images(), await rig.says('CorefileMigrated')]).toEqual([
      ['mirror/kube-proxy:v1.34.0', 'mirror/coredns:v1.12.0'],
      'True/NotNeeded',
    ]);

    await rig.change({ rollout: { after: new Date(rig.now() + 3_600_000).toISOString() } }, '59m');
    expect(await rig.names()).toEqual([second]);
    await rig.advance('5m');
    expect([(await rig.names()).includes(second), rig.etcd.history.length]).toEqual([false, 4]);
  });

  it('recovers from a rollout to hosts that never finish joining', async () => {
    const rig = await planeRig(
      {},
      { objects: [cluster(), template('host'), template('bad', { stopBefore: 'start' })] },
    );
    await rig.advance('30s');
    await rig.change(madeFrom('bad'), '2m');
    const [first, stuck] = await rig.names();
    expect([rig.etcd.names(), await rig.message('ScalingDown')]).toEqual([
      ['', first],
      expect.stringContaining(`Machine ${stuck} lacks EtcdMemberHealthy`),
    ]);
    await rig.change(madeFrom('host'), '1s');
    expect([await rig.names(), rig.etcd.history]).toEqual([[first], [`remove ${stuck}`]]);
  });

  it('never asks an external etcd, needs its two Secrets, and takes an even number', async () => {
    const external = { endpoints: ['https://etcd.example.com'], caFile: '/a', certFile: '/b', keyFile: '/c' };
    const rig = await planeRig({ replicas: 2, ...configured({ etcd: { external } }) });
    expect(await rig.message('CertificatesAvailable')).toMatch(
      /demo-etcd does not exist.*demo-apiserver-etcd-client does not exist/,
    );
    const { data } = await rig.get(Secret, 'demo-ca');
    await rig.apply(Secret, { metadata: { name: 'demo-etcd' }, data: { 'tls.crt': data['tls.crt'] } });
    await rig.apply(Secret, { metadata: { name: 'demo-apiserver-etcd-client' }, data });
    await rig.advance('1m');
    const [first, second] = await rig.names();
    expect(ownersOf(await rig.get(Secret, 'demo-etcd'))).toEqual([]);
    expect([await rig.says('Available', 'EtcdClusterHealthy'), await rig.machineSays(first, 'EtcdPodHealthy')]).toEqual(
      ['True/Available ', undefined],
    );
    await rig.condemn(first);
    await rig.advance('1m');
    expect([await rig.names(), rig.etcd.requests]).toEqual([[second, expect.any(String)], 0]);
  });

  it('makes no authority again and begins no second cluster, whatever is lost', async () => {
    const rig = await planeRig();
    await rig.advance('30s');
    const { data, type } = await rig.get(Secret, 'demo-proxy');
    await rig.delete(Secret, 'demo-proxy');
    await rig.change({ replicas: 3 }, '10s');
    expect([await rig.get(Secret, 'demo-proxy'), (await rig.names()).length]).toEqual([undefined, 1]);
    expect(await rig.says('CertificatesAvailable', 'Available')).toBe('False/NotAvailable False/NotAvailable');

    await rig.change({ replicas: 1 }, '1s');
    await rig.apply(Secret, { metadata: { name: 'demo-proxy' }, data, type });
    await rig.delete(Machine, (await rig.names())[0]);
    await rig.advance('1m');
    expect(ownersOf(await rig.get(Secret, 'demo-proxy'))).toEqual(['KubeadmControlPlane/demo!']);
    expect([await rig.names(), await rig.message('Available')]).toEqual([[], expect.stringContaining('empty cluster')]);
  });

  it('adopts the Machines that it can have, and stops at one that it cannot, or at a spec that is invalid', async () => {
    const rig = await planeRig();
    await rig.advance('30s');
    const [first] = await rig.names();
    await rig.delete(KubeadmControlPlane, 'demo', { propagation: 'Orphan' });
    await rig.advance('5s');
    const { metadata } = await rig.get(Machine, first);
    expect([metadata.ownerReferences ?? [], metadata.annotations?.[HOOK], await rig.plane()]).toEqual([
      [],
      undefined,
      undefined,
    ]);

    await rig.apply(KubeadmControlPlane, {
      metadata: { name: 'demo' },
      spec: { version: 'v1.35.0', ...madeFrom('host') },
    });
    await rig.settle().catch(() => undefined);
    expect(await rig.message('Available')).toContain('within one minor version');
    await rig.patch(KubeadmControlPlane, 'demo', { spec: { version: 'latest' } });
    await rig.settle().catch(() => undefined);
    expect(await rig.message('Available')).toContain('spec.version must be a semantic version');
    await rig.change({ version: 'v1.33.0' }, '5s');
    for (const [kind, name] of [
      [Machine, first],
      [Secret, 'demo-ca'],
    ])
      expect(ownersOf(await rig.get(kind, name))).toEqual(['KubeadmControlPlane/demo!']);
    expect([(await rig.get(Machine, first)).metadata.annotations[HOOK], await rig.says('Available')]).toEqual([
      '',
      'True/Available',
    ]);

    const ownerReferences = [
      {
        apiVersion: Site.apiVersion,
        kind: 'Site',
        name: 'rival',
        uid: (await rig.apply(Site, { metadata: { name: 'rival' } })).metadata.uid,
        controller: true,
      },
    ];
    await rig.patch(Machine, first, { metadata: { ownerReferences } });
    await rig.settle().catch(() => undefined);
    expect(await rig.message('Available')).toContain('controlled by Site rival');
  });
});
