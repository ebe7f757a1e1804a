import etcd, { EtcdCluster } from 'evenkeel/etcd';
import { Pod } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { inject, onTestFinished } from 'vitest';
import { uniqueName } from '../support/world.ts';
import { conditionOf, etcdCluster, kubelet, Machines, podStatus } from './model.ts';

/** The operator with the modelled etcd, on the embedded API server or on the real one. */
export async function modelled({ isReal = false, operator = etcd } = {}) {
  const namespace = uniqueName('etcd');
  const cluster = await startTestCluster({
    operator,
    neighbours: [kubelet],
    outside: () => new Machines(),
    namespace,
    standIns: false,
    kubeconfig: isReal ? inject('server').kubeconfig : undefined,
  });
  onTestFinished(() => cluster.stop());
  const get = (name = 'demo') => cluster.get(EtcdCluster, name);
  const pass = async (duration = '10s') => {
    await cluster.advance(duration);
    await cluster.settle();
  };
  return {
    cluster,
    namespace,
    outside: cluster.outside,
    pass,
    status: async () => (await get()).status,
    condition: async (type = 'Ready', name = 'demo') => conditionOf(await get(name), type),
    names: async (kind = Pod) => (await cluster.list(kind)).map(({ metadata }) => metadata.name),
    /** The changes in etcd since this was last asked. */
    history: () => cluster.outside.etcd.history.splice(0),
    create: async (spec, name = 'demo') => {
      await cluster.apply(EtcdCluster, etcdCluster(spec, name));
      await pass();
    },
    change: async (spec, duration?: string) => {
      await cluster.patch(EtcdCluster, 'demo', { spec });
      await pass(duration);
    },
    /** Its process ends and does not come up again, and its Pod says so. */
    crash: async (name: string, waiting = 'CrashLoopBackOff') => {
      cluster.outside.etcd.stop(name);
      await cluster.patch(Pod, name, { status: podStatus(cluster.now(), waiting, 1) }, { subresource: 'status' });
    },
    recover: async (name: string) => {
      cluster.outside.etcd.start(name, cluster.outside.etcd.memberOn(name).version);
      await cluster.patch(Pod, name, { status: podStatus(cluster.now()) }, { subresource: 'status' });
    },
  };
}
