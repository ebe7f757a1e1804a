import { describe, expect, it, onTestFinished } from 'vitest';
import { inMemoryCluster, machinesOf } from './in-memory-cluster.ts';
import { Management } from './management.ts';
import { lacksUpstream } from './programs.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.1'];
const CLUSTERS = ['east', 'west'];
const CORE = 'cluster.x-k8s.io/v1beta2';

/** Has a Machine replaced once its Node has the condition `Broken`. */
const healthCheck = (name) => ({
  apiVersion: CORE,
  kind: 'MachineHealthCheck',
  metadata: { name, namespace: 'default' },
  spec: {
    clusterName: name,
    selector: { matchLabels: { 'cluster.x-k8s.io/cluster-name': name } },
    checks: { unhealthyNodeConditions: [{ type: 'Broken', status: 'True', timeoutSeconds: 1 }] },
  },
});

/** Takes one cluster through its life. Upstream's kubectl, not our client, says what is in the workload cluster. */
async function live(management: Management, name: string) {
  const machines = () => machinesOf(management.admin, name);
  const patch = (kind, object, spec) =>
    management.kubectl(['patch', kind, object, '--type=merge', '-p', JSON.stringify({ spec })]);
  const inWorkload = (...args) => management.workloadKubectl(name, args);
  const nodes = async () => JSON.parse(await inWorkload('get', '--raw', '/api/v1/nodes')).items;

  /** Waits for these numbers of ready Machines, each with its Node, and for a Cluster that has nothing left to do. */
  async function settled(controlPlanes, workers, version) {
    const wanted = (role, count) => Array(count).fill(`${role} ${version} ready`);
    const state = async () => {
      const all = await machines();
      const { status } = await management.admin.get({ apiVersion: CORE, kind: 'Cluster' }, name);
      return {
        machines: all.map((it) => `${it.role} ${it.version} ${it.ready ? 'ready' : 'not ready'}`).sort(),
        conditions: Object.fromEntries((status?.conditions ?? []).map((it) => [it.type, it.status])),
      };
    };
    await expect.poll(state, { message: name }).toMatchObject({
      machines: [...wanted('control-plane', controlPlanes), ...wanted('worker', workers)],
      conditions: {
        Available: 'True',
        RollingOut: 'False',
        ScalingUp: 'False',
        ScalingDown: 'False',
        Remediating: 'False',
      },
    });
    const names = (await machines()).map((it) => it.name);
    const kubelets = (await nodes()).map((it) => `${it.metadata.name} ${it.status.nodeInfo.kubeletVersion}`);
    expect(kubelets.sort()).toEqual(names.map((it) => `${it} ${version}`).sort());
    return names;
  }

  await management.apply([...inMemoryCluster(name, { version: OLD }), healthCheck(name)]);
  const created = await settled(3, 2, OLD);

  await patch('kubeadmcontrolplane', name, { replicas: 5 });
  await patch('machinedeployment', `${name}-workers`, { replicas: 4 });
  expect(await settled(5, 4, OLD)).toEqual(expect.arrayContaining(created));
  await patch('kubeadmcontrolplane', name, { replicas: 3 });
  await patch('machinedeployment', `${name}-workers`, { replicas: 2 });
  await settled(3, 2, OLD);

  await patch('kubeadmcontrolplane', name, { version: NEW });
  await patch('machinedeployment', `${name}-workers`, { template: { spec: { version: NEW } } });
  let before = await settled(3, 2, NEW);
  const system = async (path) => inWorkload('get', '--raw', path.replace('*', 'v1/namespaces/kube-system'));
  expect(await system('/api/*/configmaps/kubeadm-config')).toContain(`kubernetesVersion: ${NEW}`);
  await expect.poll(() => system('/apis/apps/*/daemonsets/kube-proxy')).toContain(`kube-proxy:${NEW}`);

  for (const role of ['control-plane', 'worker']) {
    const { name: victim } = (await machines()).find((it) => it.role === role);
    const { status } = (await nodes()).find(({ metadata }) => metadata.name === victim);
    const conditions = [...status.conditions, { type: 'Broken', status: 'True', lastTransitionTime: new Date() }];
    await inWorkload('patch', 'node', victim, '--type=merge', '-p', JSON.stringify({ status: { conditions } }));
    await expect.poll(async () => (await machines()).map((it) => it.name), { message: name }).not.toContain(victim);
    const after = await settled(3, 2, NEW);
    expect(before.filter((it) => !after.includes(it))).toEqual([victim]);
    before = after;
  }

  await management.kubectl(['delete', 'cluster', name, '--timeout=300s']);
}

describe.skipIf(lacksUpstream('test-provider'))("Upstream's in-memory provider, under our core", () => {
  it('takes clusters of 3 + 2 Machines through create, scale, upgrade, both remediations and deletion', async () => {
    const management = await Management.create();
    onTestFinished(() => management.close());
    await management.install(['test-provider']);
    await management.start('cluster-api');
    await Promise.all([management.start('test-provider'), management.start('garbage-collector')]);

    await Promise.all(CLUSTERS.map((name) => live(management, name)));

    const kinds = 'machines,machinesets,kubeadmconfigs,kubeadmcontrolplanes,devmachines,devclusters,secrets';
    const left = () => management.kubectl(['get', kinds, '-l', 'cluster.x-k8s.io/cluster-name', '-o', 'name']);
    await expect.poll(left).toBe('');
    const entries = management
      .log('cluster-api')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(entries.filter(({ level, finding }) => level === 'error' || finding)).toEqual([]);
  });
});
