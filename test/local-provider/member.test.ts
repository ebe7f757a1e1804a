import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import clusterApi, { Cluster, KubeadmConfig, Machine } from 'evenkeel/cluster-api';
import { startEmbedded } from 'evenkeel/embedded';
import { Secret } from 'evenkeel/kinds';
import localProvider, { LocalCluster, LocalMachine } from 'evenkeel/local-provider';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createFetch } from '../../src/client/node/outside-fetch.ts';
import { killAll, scan } from '../../src/providers/local/host/processes.ts';
import { Api } from '../clusters/api.ts';
import { Admin } from '../support/admin.ts';
import { asset, lacks } from '../support/assets.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

const VERSION = 'v1.34.3';
const SLOWLY = { interval: 200, timeout: 120_000 };

async function setUp() {
  const scratch = scratchFolder();
  const processes = () => scan((folder) => folder.startsWith(scratch()));
  onTestFinished(async () => {
    for (const { folder } of processes()) await killAll(folder);
  });
  const embedded = await startEmbedded();
  onTestFinished(() => embedded.stop());
  const options = {
    installCrds: true,
    logLevel: 'error',
    config: { localProvider: { dataDir: scratch('data'), programs: [asset('')] } },
  };
  await embedded.start(clusterApi, options);
  let provider = await embedded.start(localProvider, options);
  const home = new Admin(await embedded.serve(), 'default');
  const ref = ({ apiVersion, kind }, name) => ({ apiGroup: apiVersion.split('/')[0], kind, name });
  await home.create(LocalCluster, 'east', { spec: {} });
  await home.create(Cluster, 'east', { spec: { infrastructureRef: ref(LocalCluster, 'east') } });
  return {
    scratch,
    home,
    processes,
    addMachine: async (
      name,
      { config, labels = {}, version = VERSION, bootstrap = { configRef: ref(KubeadmConfig, name) } },
    ) => {
      if (config) await home.create(KubeadmConfig, name, { spec: config });
      await home.create(LocalMachine, name, { spec: {} });
      const spec = { clusterName: 'east', version, bootstrap, infrastructureRef: ref(LocalMachine, name) };
      await home.create(Machine, name, { metadata: { labels }, spec });
    },
    condition: async (kind, name, type = 'Ready') =>
      (await home.get(kind, name)).status?.conditions?.find((each) => each.type === type) ?? {},
    restart: async (meanwhile, settings = {}) => {
      await provider.stop();
      await meanwhile();
      const config = { localProvider: { ...options.config.localProvider, ...settings } };
      provider = await embedded.start(localProvider, { ...options, config });
    },
  };
}

/** The addresses that a process listens on, as the kernel writes them: 127.1.2.3 is 0302017F. */
function listenersOf(pid) {
  const sockets = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return [];
    }
  });
  return ['tcp', 'tcp6']
    .flatMap((table) =>
      existsSync(`/proc/net/${table}`) ? readFileSync(`/proc/net/${table}`, 'utf8').split('\n') : [],
    )
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === '0A' && sockets.includes(`socket:[${fields[9]}]`))
    .map((fields) => fields[1].split(':')[0]);
}

describe.skipIf(lacks(asset('kubeadm'), asset('etcd')))('The local provider', () => {
  it(
    'runs a real member from its bootstrap data, tells the truth about it, and leaves nothing',
    { timeout: 400_000 },
    async () => {
      const { scratch, home, processes, addMachine, condition, restart } = await setUp();
      const pidOf = (name) => processes().find((each) => each.name === name)?.pid;
      await addMachine('first', {
        labels: { 'cluster.x-k8s.io/control-plane': '' },
        config: {
          preKubeadmCommands: [`touch ${scratch('ran')}`],
          files: [
            { path: `/../../../..${scratch('file')}`, content: 'text', permissions: '0755' },
            {
              path: '/etc/audit.yaml',
              content: 'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{ level: Metadata, verbs: [delete] }]',
            },
          ],
          initConfiguration: { nodeRegistration: { name: 'node-{{ ds.meta_data.local_hostname }}' } },
          clusterConfiguration: {
            encryptionAlgorithm: 'ECDSA-P256',
            certificatesDir: scratch('pki'),
            etcd: { local: { dataDir: scratch('etcd') } },
            apiServer: {
              extraArgs: [
                { name: 'audit-log-path', value: scratch('audit') },
                { name: 'audit-policy-file', value: '/etc/audit.yaml' },
              ],
            },
            // Fewer controllers save this test some CPU.
            controllerManager: {
              extraArgs: [
                { name: 'bind-address', value: '127.0.0.1' },
                { name: 'controllers', value: 'serviceaccount-controller' },
              ],
            },
          },
        },
      });
      await addMachine('worker', {
        config: {
          joinConfiguration: { nodeRegistration: { kubeletExtraArgs: [{ name: 'node-labels', value: 'pool=a' }] } },
        },
      });
      for (const [kind, name] of [
        [LocalMachine, 'first'],
        [Machine, 'first'],
        [Machine, 'worker'],
      ])
        await expect.poll(() => condition(kind, name), SLOWLY).toSatisfy(({ status }) => status === 'True');

      // It has run no command, written only in its folder, and listens only on a loopback address of its own.
      const { folder } = (await home.get(LocalMachine, 'first')).status;
      expect(readdirSync(scratch())).toEqual(['data']);
      expect(readdirSync(join(folder, 'root', scratch())).sort()).toEqual(['audit', 'etcd', 'file', 'pki']);
      expect(statSync(join(folder, 'root', scratch('file'))).mode & 0o777).toBe(0o600);
      expect(await condition(LocalMachine, 'first', 'BootstrapDataApplied')).toMatchObject({
        status: 'False',
        message: expect.stringMatching(
          /left out: 1 shell command in runcmd, --bind-address of kube-controller-manager$/,
        ),
      });
      expect(processes()).toHaveLength(5);
      for (const { pid, name } of processes()) {
        expect([...new Set(listenersOf(pid))], name).toEqual([expect.stringMatching(/^(?!0100007F).{6}7F$/)]);
        expect(readFileSync(`/proc/${pid}/cmdline`, 'utf8')).not.toContain('203.0.113.1');
      }

      const outside = createFetch();
      onTestFinished(() => outside.close());
      const api = new Api(atob((await home.get(Secret, 'east-kubeconfig')).data.value), outside.fetch);
      const stored = await api.call('GET', '/api/v1/namespaces/kube-system/configmaps/kubeadm-config');
      expect(stored.data.ClusterConfiguration).toContain(`certificatesDir: ${scratch('pki')}`);
      const [node, worker] = await api.list('/api/v1/nodes');
      expect([
        node.metadata.name,
        node.metadata.labels['evenkeel/stand-in'],
        node.status.nodeInfo.kubeletVersion,
      ]).toEqual(['node-first', undefined, VERSION]);
      expect(worker.metadata.labels).toMatchObject({ 'evenkeel/stand-in': 'true', pool: 'a' });

      // The endpoint outlives the operator, which then finds its processes, and starts again the one that has ended.
      const scheduler = async () =>
        (await api.call('GET', '/api/v1/namespaces/kube-system/pods/kube-scheduler-node-first')).status
          .containerStatuses[0];
      const others = () => processes().filter(({ name }) => name !== 'kube-scheduler');
      const before = others();
      await restart(async () => {
        await killAll(folder, 'kube-scheduler');
        expect((await api.call('GET', '/version')).gitVersion).toBe(VERSION);
      });
      await expect.poll(scheduler, SLOWLY).toMatchObject({ ready: true, restartCount: 1 });
      expect((await scheduler()).containerID).toBe(`process://${pidOf('kube-scheduler')}`);
      expect(others()).toEqual(before);

      // A Pod that was forced onto a stand-in does not hold up its drain.
      const spec = { nodeName: 'worker', containers: [{ name: 'web', image: 'localhost/web' }] };
      await expect
        .poll(() => api.call('POST', '/api/v1/namespaces/default/pods', { metadata: { name: 'web' }, spec }), SLOWLY)
        .toBeDefined();
      await home.delete(Machine, 'worker');
      await expect.poll(async () => (await api.list('/api/v1/nodes')).length, SLOWLY).toBe(1);
      expect(await api.list('/api/v1/namespaces/default/pods')).toEqual([]);

      // A program that has moved is found again. One that cannot start is named, and the Pod shows it all the same.
      const moveScheduler = (program) => {
        const plan = JSON.parse(readFileSync(join(folder, 'plan.json'), 'utf8'));
        plan.member.components['kube-scheduler'].program = program;
        writeFileSync(join(folder, 'plan.json'), JSON.stringify(plan));
      };
      await restart(async () => {
        moveScheduler(join(folder, 'plan.json'));
        await killAll(folder, 'kube-scheduler');
      });
      await expect.poll(() => condition(LocalMachine, 'first'), SLOWLY).toMatchObject({ reason: 'CannotStart' });
      expect(await scheduler()).toMatchObject({ ready: false });
      moveScheduler(scratch('gone'));
      await expect.poll(scheduler, SLOWLY).toMatchObject({ ready: true, restartCount: 2 });

      // A host whose files are lost, or whose name is taken, says so, and the first one's Node too.
      await addMachine('twin', { config: { joinConfiguration: { nodeRegistration: { name: 'node-first' } } } });
      await addMachine('lost', { config: { format: 'cloud-config' } });
      await expect.poll(() => condition(LocalMachine, 'twin'), SLOWLY).toMatchObject({ reason: 'NodeNameTaken' });
      await expect.poll(() => condition(Machine, 'lost'), SLOWLY).toMatchObject({ status: 'True' });
      await restart(async () => rmSync((await home.get(LocalMachine, 'lost')).status.folder, { recursive: true }));
      await expect.poll(() => condition(Machine, 'lost', 'NodeReady'), SLOWLY).toMatchObject({ status: 'False' });

      // A member that is killed stays dead, until it is switched on, or this machine has rebooted.
      await killAll(folder);
      await expect
        .poll(() => condition(LocalMachine, 'first'), SLOWLY)
        .toMatchObject({ status: 'False', reason: 'Dead' });
      expect(processes().map(({ name }) => name)).toEqual(['endpoint']);
      await home.patch(LocalMachine, 'first', { metadata: { annotations: { 'evenkeel/power-on': '1' } } });
      await expect.poll(() => processes().length, SLOWLY).toBe(5);
      await restart(async () => {
        await killAll(folder);
        const file = join(folder, 'progress.json');
        writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), boot: 'an earlier one' }));
      });
      await expect.poll(() => pidOf('kube-apiserver'), SLOWLY).toBeDefined();

      process.kill(pidOf('kube-apiserver'), 'SIGSTOP');
      await home.delete(Cluster, 'east');
      await expect.poll(() => home.list(Cluster), SLOWLY).toEqual([]);
      expect([processes(), readdirSync(scratch('data/hosts'))]).toEqual([[], []]);
    },
  );

  it('keeps a host that is in another data folder, and names a port that is taken', async () => {
    const { scratch, home, processes, condition, restart } = await setUp();
    await expect.poll(() => condition(LocalCluster, 'east')).toMatchObject({ status: 'True' });
    const { host, port } = (await home.get(LocalCluster, 'east')).spec.controlPlaneEndpoint;
    await home.create(LocalCluster, 'west', { spec: {} });
    const infrastructureRef = { apiGroup: 'infrastructure.cluster.x-k8s.io', kind: 'LocalCluster', name: 'west' };
    await home.create(Cluster, 'west', { spec: { infrastructureRef, controlPlaneEndpoint: { host, port } } });
    await expect.poll(() => condition(LocalCluster, 'west')).toMatchObject({ reason: 'CannotListen' });
    await home.delete(Cluster, 'west');
    await expect.poll(async () => (await home.list(Cluster)).length).toBe(1);

    await restart(() => home.delete(Cluster, 'east'), { dataDir: scratch('other') });
    await expect
      .poll(() => condition(LocalCluster, 'east'))
      .toMatchObject({ reason: 'UnusableDataFolder', message: expect.stringContaining(`dataDir: ${scratch('data')}`) });
    await restart(() => undefined);
    await expect.poll(() => home.list(Cluster)).toEqual([]);
    expect(processes()).toEqual([]);
  });

  it('says what keeps a host from being made, and ends the processes of an object that was forced away', async () => {
    const { scratch, home, processes, addMachine, condition, restart } = await setUp();
    await home.create(Secret, 'ignition', { stringData: { value: '{"ignition":{}}' } });
    await addMachine('odd', { bootstrap: { dataSecretName: 'ignition' } });
    await addMachine('old', {
      version: 'v1.32.99',
      labels: { 'cluster.x-k8s.io/control-plane': '' },
      config: { format: 'cloud-config' },
    });
    await expect.poll(() => condition(LocalMachine, 'odd')).toMatchObject({ reason: 'InvalidBootstrapData' });
    await expect
      .poll(() => condition(LocalMachine, 'old'))
      .toMatchObject({ reason: 'ProgramsMissing', message: expect.stringContaining('kubernetes-server=1.32.99') });
    await home.patch(Machine, 'old', { spec: { version: null } });
    await expect.poll(() => condition(LocalMachine, 'old')).toMatchObject({ reason: 'NoVersion' });
    await home.patch(LocalMachine, 'old', { spec: { providerID: 'local://default/old' } });
    await expect.poll(() => condition(LocalMachine, 'old')).toMatchObject({ reason: 'Lost' });
    await home.patch(LocalCluster, 'east', { spec: { controlPlaneEndpoint: { port: 7443 } } });
    await expect.poll(() => condition(LocalCluster, 'east')).toMatchObject({ reason: 'EndpointDiffers' });
    await home.patch(LocalCluster, 'east', { spec: { controlPlaneEndpoint: { host: '::1', port: 6443 } } });
    await expect.poll(() => condition(LocalCluster, 'east')).toMatchObject({ reason: 'NotLoopback' });

    expect(processes().map(({ name }) => name)).toEqual(['endpoint']);
    await restart(async () => {
      await home.patch(LocalCluster, 'east', { metadata: { finalizers: null } });
      await home.delete(LocalCluster, 'east');
    });
    await expect
      .poll(() => readdirSync(scratch('data/hosts')).map((name) => name.split('_')[0]))
      .toEqual(['odd', 'old']);
    expect(processes()).toEqual([]);
  });
});
