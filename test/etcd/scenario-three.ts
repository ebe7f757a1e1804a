// A cluster begins, grows to three, is upgraded in place, and loses its leader as it shrinks to one. Each Pod is
// called ready from its first moment and through its restart, so the operator must go by what etcd says.

import etcd, { EtcdCluster } from 'evenkeel/etcd';
import { Pod } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';
import { hasReached, invariantsFor } from './invariants.ts';
import { CLAIM, etcdCluster, kubelet, Machines } from './model.ts';

export const change = (spec) => (world) => world.patch(EtcdCluster, 'demo', { spec });

function killLeaderAndShrink(world) {
  const { outside } = world;
  if (!hasReached(world, 3, '3.6.5')) throw new Error('the upgrade has not ended');
  outside.killed = outside.etcd.leader;
  outside.etcd.stop(outside.killed);
  world.delete(Pod, outside.killed);
  change({ size: 1 })(world);
}

export const options = {
  operator: etcd,
  neighbours: [kubelet],
  outside: () => new Machines(),
  objects: [etcdCluster({ size: 3, version: '3.5.30', pod: { persistentVolumeClaimSpec: CLAIM } })],
  steps: [change({ version: '3.6.5' }), killLeaderAndShrink],
  invariants: invariantsFor({ most: 3 }),
  // The first member is started in a way of its own, and chance decides whether it is among the last.
  exempt: ['command', 'env'].map((field) => ({ kind: Pod, field: `spec.containers[etcd].${field}` })),
  goal: (world) => hasReached(world, 1, '3.6.5'),
};

export default defineScenario(options);
