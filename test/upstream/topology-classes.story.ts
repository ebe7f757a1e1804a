import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Cluster } from 'evenkeel/cluster-api';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { Admin, CRD } from '../support/admin.ts';
import { lacks } from '../support/assets.ts';
import { EVENKEEL, launch } from '../support/command.ts';
import { runDeployments } from './deployments.ts';
import { Management } from './management.ts';
import { COMPONENTS, lacksUpstream, MANAGERS, upstreamPath } from './programs.ts';
import { IN_MEMORY, objectsOf, published, reconcileAgain, SHARED, TEMPLATES, topologyState } from './topologies.ts';

const QUICK_START = published('cluster-api/clusterclass-quick-start', 'cluster-api/cluster-template-development');
const AWS = published('aws/cluster-template-simple-clusterclass');

const metadata = (part) => ({ labels: { part }, annotations: { 'example.com/part': part } });
const deletion = { nodeDrainTimeoutSeconds: 90, nodeVolumeDetachTimeoutSeconds: 3600, nodeDeletionTimeoutSeconds: 0 };
const healthCheck = {
  checks: { nodeStartupTimeoutSeconds: 700 },
  remediation: { triggerIf: { unhealthyLessThanOrEqualTo: '40%' } },
};
const settings = { deletion, healthCheck, readinessGates: [{ conditionType: 'Warm' }] };
const rollout = { after: '2020-01-01T00:00:00Z' };
const entry = { class: 'default-worker', minReadySeconds: 7 };
/** What the published Clusters leave unset. */
const EVERY_SETTING = {
  controlPlane: { ...settings, rollout, metadata: metadata('plane') },
  workers: {
    machineDeployments: [
      {
        ...entry,
        ...settings,
        name: 'md-0',
        metadata: metadata('workers'),
        failureDomain: 'fd1',
        deletion: { ...deletion, order: 'Oldest' },
        healthCheck: { ...healthCheck, remediation: { ...healthCheck.remediation, maxInFlight: 2 } },
        rollout: { ...rollout, strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '20%' } } },
      },
      { ...entry, name: 'md-1', replicas: 0, healthCheck: { enabled: false } },
    ],
  },
};
const POOLS = [{ ...entry, name: 'mp-0', replicas: 1, deletion, failureDomains: ['fd2'], metadata: metadata('pool') }];

/** The prefixes of the namespaces. */
const [THEIRS, OURS] = ['upstream--', 'evenkeel--'];
/** By namespace: the files, and a patch of the topology. */
const CASES = {
  'in-memory': [IN_MEMORY],
  'quick-start': [QUICK_START],
  aws: [AWS],
  openstack: [published('openstack/clusterclass-dev-test', 'openstack/cluster-template-topology')],
  vsphere: [published('vsphere/clusterclass-template', 'vsphere/cluster-template-topology')],
  'quick-start-full': [QUICK_START, { ...EVERY_SETTING, workers: { ...EVERY_SETTING.workers, machinePools: POOLS } }],
  // Upstream cannot write `rollout.after` to a control plane at v1beta1.
  'aws-full': [AWS, { ...EVERY_SETTING, controlPlane: { ...EVERY_SETTING.controlPlane, rollout: undefined } }],
};

/** The providers' CRDs, each at its stored version alone, since no provider runs. */
async function providerCrds(management: Management) {
  const inFolder = (folder) =>
    readdirSync(join(SHARED, folder))
      .filter((name) => /(?:cluster|machine)(?:template)?s\.yaml$/.test(name))
      .map((name) => parse(readFileSync(join(SHARED, folder, name), 'utf8')));
  const manifests = await management.kubectl(['kustomize', upstreamPath('source', COMPONENTS['test-provider'])]);
  const dev = parseAllDocuments(manifests)
    .map((document) => document.toJS())
    .filter(({ spec }) => spec?.names?.kind.startsWith('Dev'));
  const openstack = inFolder('upstream/openstack');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const stub = {
    ...openstack[0],
    spec: {
      ...openstack[0].spec,
      names: { kind: 'OpenStackClusterTemplate', plural: 'openstackclustertemplates' },
      versions: [{ name: 'v1beta1', served: true, storage: true, schema }],
    },
  };
  const byContract = {
    v1beta1: [...inFolder('providers/aws'), ...openstack, stub],
    v1beta2: [...inFolder('providers/vsphere'), ...dev],
  };
  return Object.entries(byContract).flatMap(([contract, crds]) =>
    crds.map(({ apiVersion, kind, spec: { group, names, scope, versions } }) => {
      const stored = versions.find(({ storage }) => storage);
      const labels = { [`cluster.x-k8s.io/${contract}`]: stored.name };
      const spec = { group, names, scope, versions: [stored] };
      return { apiVersion, kind, metadata: { name: `${names.plural}.${group}`, labels }, spec };
    }),
  );
}

/** Creates the class and the Cluster of a case, and waits until its objects are made. */
async function create(admin, [paths, topology]): Promise<void> {
  const objects = objectsOf(paths, { NAMESPACE: admin.namespace });
  const cluster = objects.find(({ kind }) => kind === 'Cluster');
  const apply = (object) =>
    expect.poll(() => admin.create(object, object.metadata.name, object).then(() => '', String)).toBe('');
  // Upstream's CRD refuses the `files: []` that vSphere's class gives its workers, so that one definition is left out.
  const { patches } = objects.find(({ kind }) => kind === 'ClusterClass').spec;
  patches?.find(({ name }) => name === 'createEmptyArrays')?.definitions.pop();
  await apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: admin.namespace } });
  for (const object of objects.filter(({ kind }) => /Template$|^ClusterClass$/.test(kind))) await apply(object);
  // Upstream makes an entry only beside a control plane that is new or running. So it must see all entries at once,
  // and gets a new Cluster if its first pass has failed half way.
  for (;;) {
    await apply({ ...cluster, spec: { ...cluster.spec, paused: true } });
    await admin.patch(Cluster, 'demo', { spec: { paused: null, topology } });
    await expect
      .poll(() => topologyState(admin), { message: admin.namespace })
      .toMatch(/^(?:ReconcileSucceeded|ClusterUpgrading)/);
    if ((await topologyState(admin)).startsWith('ReconcileSucceeded')) return;
    await admin.delete(Cluster, 'demo');
    await expect.poll(() => admin.get(Cluster, 'demo')).toBeUndefined();
  }
}

/** Our own annotations, and one that upstream writes only with its gate `RuntimeSDK`. */
const UNLIKE = /^evenkeel\/|\/pending-hooks$/;

/** All that the topologies have made, as stored, and the Clusters. */
async function madeIn(management: Management, crds) {
  const kinds = [
    'clusters,machinedeployments,machinepools,machinehealthchecks,kubeadmcontrolplanes,kubeadmconfigs,kubeadmconfigtemplates',
    ...crds.map(({ spec }) => spec.names.plural),
  ];
  const args = ['get', kinds.join(), '-A', '-l', 'topology.cluster.x-k8s.io/owned', '-o', 'json'];
  return JSON.parse(await management.kubectl(args)).items.map(({ kind, metadata: it, spec }) => ({
    kind,
    namespace: it.namespace,
    name: it.name,
    labels: it.labels,
    annotations: Object.fromEntries(Object.entries(it.annotations ?? {}).filter(([key]) => !UNLIKE.test(key))),
    // The shim is upstream's alone.
    owners: it.ownerReferences
      ?.filter(({ name }) => name !== 'demo-shim')
      .map((owner) => `${owner.kind} ${owner.name} ${owner.controller ?? false}`),
    spec,
  }));
}

/** One side's objects, by titles such as `aws/AWSMachineTemplate/demo-md-0-*`, with no generated suffix anywhere. */
function comparable(objects, side: string) {
  const text = JSON.stringify(objects.filter(({ namespace }) => namespace.startsWith(side)));
  const plain = JSON.parse(text.replaceAll(side, '').replaceAll(/\b(demo(?:-m[dp]-\d)?)-[a-z\d]{5}\b/g, '$1-*'));
  return Object.fromEntries(plain.map((it) => [`${it.namespace}/${it.kind}/${it.name}`, it]));
}

describe.skipIf(lacksUpstream(...MANAGERS) || lacks(TEMPLATES))('The published ClusterClasses', () => {
  it("give the objects that they give under upstream, and a takeover changes none of upstream's", async () => {
    const management = await Management.create();
    onTestFinished(() => management.close());
    const { server } = management;
    const inEach = (side, work) =>
      Promise.all(Object.entries(CASES).map(([name, given]) => work(new Admin(server, side + name), given)));
    const again = (admin) => reconcileAgain(admin);
    await management.install(MANAGERS, { all: true });
    const crds = await providerCrds(management);
    for (const crd of crds) await management.admin.create(CRD, crd.metadata.name, crd);
    runDeployments(management);

    await inEach(THEIRS, create);
    await inEach(THEIRS, again);
    const made = await madeIn(management, crds);
    expect(made.filter(({ kind }) => kind === 'MachineDeployment')).toHaveLength(9);

    const flags = ['--kubeconfig', server.kubeconfig, '--webhook-url', await management.webhookOrigin('cluster-api')];
    const takeover = launch(process.execPath, [EVENKEEL, 'cluster', 'takeover', '--yes', ...flags]);
    const output = () => takeover.output.stdout + takeover.output.stderr;
    await expect.poll(output, { timeout: 900_000 }).toMatch(/Now start this|Nothing was changed/);
    await management.start('cluster-api');
    expect(await takeover.ended).toMatchObject({ status: 0, stderr: '' });
    // Twice, to leave the spec as it was.
    await inEach(THEIRS, again);
    await inEach(THEIRS, again);
    await inEach(OURS, create);
    await inEach(OURS, again);

    const all = await madeIn(management, crds);
    const kept = all.filter(({ namespace }) => namespace.startsWith(THEIRS));
    expect(kept).toEqual(made);
    expect(comparable(all, OURS)).toEqual(comparable(made, THEIRS));
  });
});
