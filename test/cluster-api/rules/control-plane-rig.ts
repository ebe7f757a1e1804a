import { setCondition } from 'evenkeel';
import { KubeadmControlPlane, Machine } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { onTestFinished } from 'vitest';
import { createClusterApiOperator } from '../../../src/cluster-api/operator.ts';
import { hosts, nodeConditions, outside } from '../kubeadm-model/hosts.ts';
import { cluster, controlPlane, crds, template } from '../kubeadm-model/objects.ts';
import { conditionOf, nameOf, says, withoutWebhooks } from './rig.ts';
import { standInCryptography } from './stand-in-cryptography.ts';

export const HOOK = 'pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup';
export const KCP = 'controlplane.cluster.x-k8s.io/';

/** The Cluster `demo` with a KubeadmControlPlane, on simulated servers, with modelled hosts and etcd. It has just begun. */
export async function planeRig(
  spec = {},
  { objects = [cluster(), template('host')], cryptography = standInCryptography(), neighbours = [] } = {},
) {
  const test = await startTestCluster({
    operator: (environment) => withoutWebhooks(createClusterApiOperator(environment, { cryptography })),
    objects: [...crds, ...objects, controlPlane(spec)],
    outside,
    neighbours: [hosts, ...neighbours],
    clusters: { demo: {} },
    standIns: false,
  });
  onTestFinished(() => test.stop());
  await test.settle();
  const [{ etcd }, workload] = [test.outside, test.cluster('demo')];
  const plane = () => test.get(KubeadmControlPlane, 'demo');
  /** The oldest first. */
  const machines = async () =>
    (await test.list(Machine)).toSorted((a, b) =>
      a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp),
    );
  return {
    ...test,
    etcd,
    workload,
    plane,
    machines,
    names: async () => (await machines()).map(nameOf),
    says: async (...types) => (await Promise.all(types.map(async (type) => says(await plane(), type)))).join(' '),
    message: async (type) => conditionOf(await plane(), type)?.message,
    machineSays: async (name, type) => says(await test.get(Machine, name), type),
    async change(changes, time = '1m', metadata = {}) {
      await test.patch(KubeadmControlPlane, 'demo', { spec: changes, metadata });
      await test.advance(time);
    },
    /** Does what a MachineHealthCheck would. */
    async condemn(name) {
      const draft = structuredClone(await test.get(Machine, name));
      for (const type of ['HealthCheckSucceeded', 'OwnerRemediated'])
        setCondition(draft, { type, status: false, reason: 'Told' }, test.now());
      await test.patch(Machine, name, { status: { conditions: draft.status.conditions } }, { subresource: 'status' });
      await test.settle();
    },
    async kill(name) {
      etcd.stop(name);
      await workload.patch(
        Node,
        name,
        { status: { conditions: nodeConditions('Unknown', test.now()) } },
        { subresource: 'status' },
      );
      await test.settle();
    },
  };
}
