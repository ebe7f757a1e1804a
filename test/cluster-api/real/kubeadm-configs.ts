import { X509Certificate } from 'node:crypto';
import { Cluster, KubeadmConfig, KubeadmConfigTemplate, KubeadmControlPlane, Machine } from 'evenkeel/cluster-api';
import { ClusterRole, ClusterRoleBinding, ConfigMap, Secret } from 'evenkeel/kinds';
import { expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { evenkeel } from '../../support/command.ts';
import { call } from '../../support/server.ts';
import { configRef, textsOf, unpack } from '../kubeadm-config/bench.ts';
import { RICH } from '../kubeadm-config/specs.ts';
import { planes } from './planes.ts';
import { referenceTo } from './provider-kinds.ts';
import { emptyStage, NEW } from './stage.ts';
import { nameOf } from './wire.ts';

const DAY = 86_400_000;

/** Starts the operator again, with the role that its manifests give it and one for the provider's kinds. */
async function restartUnderRoles(stage) {
  const { w, kinds } = stage;
  const { stdout } = await evenkeel(['manifests', 'cluster-api', '--image', 'a:1']);
  const rules = parseAllDocuments(stdout).flatMap((it) =>
    it.get('kind') === 'ClusterRole' ? (it.toJS().rules ?? []) : [],
  );
  const [name, apiGroup] = [w.namespace, 'rbac.authorization.k8s.io'];
  await w.stop();
  await w.aside.create(ClusterRole, name, { rules });
  await w.aside.create(ClusterRoleBinding, name, {
    roleRef: { apiGroup, kind: 'ClusterRole', name },
    subjects: [{ apiGroup, kind: 'User', name }],
  });
  for (const kind of Object.values(kinds)) await w.grant(['get', 'list', 'watch', 'create', 'patch', 'delete'], kind);
  await stage.start({ user: w.restricted });
}

export function kubeadmConfigs() {
  it('give one of three Machines the data to init, and then the others and the workers tokens to join', async () => {
    const stage = await emptyStage('v1beta2');
    const { w, workload, kinds, provider } = stage;
    await restartUnderRoles(stage);
    provider.holds.add('InfraMachine');
    await stage.addCluster({ spec: { controlPlaneRef: null } });
    await provider.supplyKubeconfig('prod');
    await w.aside.create(KubeadmConfigTemplate, 'join', { spec: { template: { spec: RICH } } });
    await stage.addDeployment({
      template: { spec: { bootstrap: { configRef: configRef('join', 'KubeadmConfigTemplate') } } },
    });
    for (const name of ['a', 'b', 'c']) {
      await w.aside.create(KubeadmConfig, name, { spec: RICH });
      await w.aside.create(kinds.InfraMachine, name, { spec: {} });
    }
    const addMember = (name) => {
      const refs = {
        bootstrap: { configRef: configRef(name) },
        infrastructureRef: referenceTo(kinds.InfraMachine, name),
      };
      const metadata = { labels: { 'cluster.x-k8s.io/control-plane': '' } };
      return w.aside.create(Machine, name, { metadata, spec: { clusterName: 'prod', version: NEW, ...refs } });
    };
    // Two of them find the lock free.
    const rivals = [];
    const race = ({ pass, stall }) => (rivals.push(pass) < 2 ? stall() : Promise.all(rivals.map((go) => go())));
    w.proxy.inject({ verb: 'create', plural: 'configmaps' }, race, 2);
    await Promise.all(['a', 'b', 'c'].map(addMember));
    await stage.pass(5000);
    expect(w.proxy.writes({ plural: 'configmaps', status: 409 })).not.toEqual([]);

    const allData = async () => {
      const names = (await w.list(Machine)).flatMap(({ spec }) => spec.bootstrap.dataSecretName ?? []);
      return Promise.all(names.map(async (name) => unpack(textsOf(await w.get(Secret, name)).value)));
    };
    expect((await allData()).map(({ verb }) => verb)).toEqual(['init']);
    const authority = textsOf(await w.get(Secret, 'prod-ca'))['tls.crt'];
    const { validFrom, validTo, publicKey } = new X509Certificate(authority);
    expect([Date.parse(validTo) - Date.parse(validFrom), publicKey.asymmetricKeyType]).toEqual([
      730 * DAY + 300_000,
      'ec',
    ]);

    provider.holds.clear();
    await stage.pass(5000);
    const all = await allData();
    expect(all.map(({ verb }) => String(verb)).sort()).toEqual(['init', 'join', 'join', 'join']);
    expect(all.flatMap(({ files }) => files['/etc/pki/k8s/ca.crt']?.content ?? [])).toEqual([
      authority,
      authority,
      authority,
    ]);
    expect(await w.get(ConfigMap, 'prod-lock')).toBeUndefined();
    for (const config of await w.list(KubeadmConfig))
      expect(await stage.conditions(KubeadmConfig, nameOf(config))).toMatchObject({
        Ready: expect.stringMatching(/^True/),
      });

    expect(w.proxy.requests({ status: 403 }).map(({ path }) => path)).toEqual([]);
    expect(workload.proxy.writes({ plural: 'secrets', status: 201 })).toHaveLength(3);
    const { token } = all.find(({ verb }) => verb === 'join').kubeadm[0].discovery.bootstrapToken;
    const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenReview', spec: { token } };
    const groups = async () =>
      (await call(planes.workload, 'POST', '/apis/authentication.k8s.io/v1/tokenreviews', review)).body.status.user
        .groups;
    await expect.poll(groups).toContain('system:bootstrappers:kubeadm:default-node-token');
  });

  it('need no spec, and neither does their template', async () => {
    const stage = await emptyStage('v1beta2');
    const { w, kinds, provider } = stage;
    await stage.addCluster({ spec: { controlPlaneRef: null } });
    await provider.supplyKubeconfig('prod');
    await w.aside.create(KubeadmConfigTemplate, 'bare');
    await w.aside.create(KubeadmConfig, 'first');
    await w.aside.create(kinds.InfraMachine, 'first', { spec: {} });
    const refs = {
      bootstrap: { configRef: configRef('first') },
      infrastructureRef: referenceTo(kinds.InfraMachine, 'first'),
    };
    await w.create(Machine, 'first', {
      metadata: { labels: { 'cluster.x-k8s.io/control-plane': '' } },
      spec: { clusterName: 'prod', version: NEW, ...refs },
    });
    await stage.addDeployment({
      template: { spec: { bootstrap: { configRef: configRef('bare', 'KubeadmConfigTemplate') } } },
    });
    await stage.pass(5000);
    expect((await w.list(Machine)).map(({ status }) => status.phase)).toEqual(['Running', 'Running']);
  });

  it("are made by a KubeadmControlPlane, under its role and upstream's field managers", async () => {
    const stage = await emptyStage('v1beta2');
    const { w, kinds, provider } = stage;
    await restartUnderRoles(stage);
    provider.holds.add('InfraMachine');
    await w.aside.create(KubeadmControlPlane, 'kubeadm', {
      spec: {
        version: NEW,
        machineTemplate: { spec: { infrastructureRef: referenceTo(kinds.InfraTemplate, 'small') } },
      },
    });
    // No host comes up to serve under the new authority.
    stage.expectedWarnings.push(/unreachable/);
    const controlPlaneRef = { apiGroup: 'controlplane.cluster.x-k8s.io', kind: 'KubeadmControlPlane', name: 'kubeadm' };
    await stage.addCluster({ spec: { controlPlaneRef } });
    await stage.pass(5000);

    const [machine] = await w.list(Machine);
    const config = await w.get(KubeadmConfig, machine.spec.bootstrap.configRef.name);
    const appliers = ({ metadata }) =>
      metadata.managedFields.filter(({ operation }) => operation === 'Apply').map(({ manager }) => manager);
    expect([machine, config].map(appliers)).toEqual([
      ['capi-kubeadmcontrolplane'],
      ['capi-kubeadmcontrolplane-metadata'],
    ]);
    expect(unpack(textsOf(await w.get(Secret, machine.spec.bootstrap.dataSecretName)).value).verb).toBe('init');
    expect(w.proxy.requests({ status: 403 }).map(({ path }) => path)).toEqual([]);
  });

  it('have their data at once, though the endpoint is silent, as a load balancer without members is', async () => {
    const stage = await emptyStage('v1beta2');
    const { w, kinds, provider } = stage;
    provider.holds.add('InfraMachine');
    await stage.cutOff('is frozen');
    const machineTemplate = { spec: { infrastructureRef: referenceTo(kinds.InfraTemplate, 'small') } };
    await w.aside.create(KubeadmControlPlane, 'kubeadm', { spec: { version: NEW, machineTemplate } });
    const controlPlaneRef = { apiGroup: 'controlplane.cluster.x-k8s.io', kind: 'KubeadmControlPlane', name: 'kubeadm' };
    await w.aside.create(kinds.InfraCluster, 'land', { spec: {} });
    await w.aside.create(kinds.InfraTemplate, 'small', { spec: { template: { spec: { size: 'small' } } } });
    const infrastructureRef = referenceTo(kinds.InfraCluster, 'land');
    await w.create(Cluster, 'prod', { spec: { controlPlaneRef, infrastructureRef } });
    await w.settle();
    // Unlike the one that the control plane would make, it leads through the proxy that is frozen.
    await provider.supplyKubeconfig('prod');
    for (let turn = 0; turn < 10; turn++) {
      await provider.step();
      await w.pass(100);
    }
    expect((await w.list(Machine)).map(({ spec }) => spec.bootstrap.dataSecretName)).toEqual([expect.any(String)]);
    expect(await stage.conditions(KubeadmControlPlane, 'kubeadm')).toMatchObject({
      CertificatesAvailable: 'True/Available',
    });
  });
}
