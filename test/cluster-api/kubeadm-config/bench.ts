import { Cluster, KubeadmConfig, Machine, MachinePool } from 'evenkeel/cluster-api';
import { ConfigMap, Node, Secret } from 'evenkeel/kinds';
import { parse, parseAllDocuments } from 'yaml';
import { CONTROL_PLANE, endpoint, INITIALIZED, PROVISIONED } from '../rules/by-hand.ts';
import { Farm, Host, machineSpec, named, Plane, ref, rig, Site } from '../rules/rig.ts';
import { SAMPLE } from '../rules/stand-in-cryptography.ts';

export const SYSTEM = { namespace: 'kube-system' };
export const configRef = (name, kind = 'KubeadmConfig') => ({ apiGroup: 'bootstrap.cluster.x-k8s.io', kind, name });
export const textsOf = ({ data }) => Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));

/** cloud-init data, with its files by path and the documents that kubeadm gets. */
export function unpack(text) {
  const data = parse(text, { version: '1.1' });
  const files = Object.fromEntries(data.write_files.map((file) => [file.path, file]));
  const { content } = files['/run/kubeadm/kubeadm.yaml'] ?? files['/run/kubeadm/kubeadm-join-config.yaml'];
  const kubeadm = parseAllDocuments(content).map((document) => document.toJS());
  return { ...data, files, kubeadm, verb: /^kubeadm (\w+)/m.exec(data.runcmd.join('\n'))[1] };
}

/** The Cluster `demo`, whose Site has yet to be provisioned. No host comes up until the test says so. */
export async function bench(spec = {}, cryptography?) {
  const r = await rig({ bare: true, cryptography });
  await r.aside.apply(Site, { ...named('demo'), spec: endpoint('demo.example.com') });
  await r.connect();
  await r.apply(Cluster, { ...named('demo'), spec: { infrastructureRef: ref(Site, 'demo'), ...spec } });
  const config = (name, own = {}) => r.aside.apply(KubeadmConfig, { ...named(name), spec: own });
  const add = async (name, own, metadata, machine = {}) => {
    await config(name, own);
    await r.machine(name, { bootstrap: { configRef: configRef(name) }, ...machine }, metadata, { manual: true });
  };
  const token = async (name) =>
    (await r.get(KubeadmConfig, name)).spec.joinConfiguration.discovery.bootstrapToken.token;
  const tokenName = async (name) => `bootstrap-token-${(await token(name)).slice(0, 6)}`;
  return {
    ...r,
    token,
    tokenName,
    provision: () => r.status(Site, 'demo', PROVISIONED),
    worker: (name, own?, machine?) => add(name, own, {}, machine),
    member: (name, own?, machine?) => add(name, own, { labels: CONTROL_PLANE }, machine),
    async pool(name) {
      await config(name);
      await r.aside.apply(Farm, { ...named(name), spec: {} });
      const refs = { bootstrap: { configRef: configRef(name) }, infrastructureRef: ref(Farm, name) };
      await r.apply(MachinePool, {
        ...named(name),
        spec: { clusterName: 'demo', template: { spec: machineSpec(refs) } },
      });
    },
    /** Lets a Machine's host come up and become a Node. */
    boot: (name) => r.patch(Host, name, { spec: { manual: false } }),
    async growPool(name) {
      await r.workload.apply(Node, { ...named('pooled'), spec: { providerID: 'test://pooled' } });
      await r.patch(Farm, name, { spec: { providerIDList: ['test://pooled'] } });
      await r.status(Farm, name, { ready: true, replicas: 1 });
    },
    secret: (name, stringData) => r.apply(Secret, { ...named(name), stringData }),
    data: async (name) => unpack(textsOf(await r.get(Secret, name)).value),
    why: (name) => r.message(KubeadmConfig, name, 'DataSecretAvailable'),
    dataNameOf: async (name) => (await r.get(Machine, name)).spec.bootstrap.dataSecretName,
    holder: async () => (await r.get(ConfigMap, 'demo-lock'))?.data['lock-information'],
    async minutesLeft(name) {
      const { expiration } = textsOf(await r.workload.get(Secret, await tokenName(name), SYSTEM));
      return Math.round((Date.parse(expiration) - r.now()) / 60_000);
    },
  };
}

/** The same once it is up, with a control plane object and the authority that this has made. */
export async function runningBench() {
  const b = await bench({ controlPlaneRef: ref(Plane, 'demo') });
  await b.aside.apply(Plane, { ...named('demo'), spec: { version: 'v1.35.2' } });
  await b.secret('demo-ca', { 'tls.crt': SAMPLE.cert });
  await b.provision();
  await b.status(Plane, 'demo', { ...INITIALIZED, externalManagedControlPlane: true });
  return b;
}
