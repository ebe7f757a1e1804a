import clusterApi, { MachineHealthCheck } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';
import { hasWorkers, inBounds, madeOnce, memory, nothingLeft, remediatesWithin } from './invariants.ts';
import { cluster, deployment, object } from './objects.ts';
import { hosts, nodeConditions } from './provider.ts';

const tolerating = (count: number) => ({ remediation: { triggerIf: { unhealthyLessThanOrEqualTo: count } } });

function failNodes(world) {
  const workload = world.cluster('demo');
  const status = { conditions: nodeConditions('False', world.now()) };
  for (const { metadata } of workload.list(Node))
    workload.patch(Node, metadata.name, { status }, { subresource: 'status' });
}

/** Both Nodes fail, which is more than the health check tolerates. Once it does, they are replaced one at a time. */
export const remediation = {
  operator: clusterApi,
  neighbours: [hosts],
  clusters: { demo: {} },
  outside: memory,
  objects: [
    ...cluster,
    object(MachineHealthCheck, 'web', {
      spec: {
        clusterName: 'demo',
        selector: { matchLabels: { 'cluster.x-k8s.io/deployment-name': 'web' } },
        checks: { unhealthyNodeConditions: [{ type: 'Ready', status: 'False', timeoutSeconds: 60 }] },
        ...tolerating(1),
      },
    }),
    ...deployment({ replicas: 2, remediation: { maxInFlight: 1 } }),
  ],
  steps: [
    failNodes,
    (world) => world.patch(MachineHealthCheck, 'web', { spec: tolerating(2) }),
    // The user's deletions come after the last step. A check that goes halfway through its work leaves half of it done.
    '1m',
  ],
  invariants: {
    ...inBounds({ surge: 0, unavailable: 0 }),
    ...madeOnce({ machines: 4 }),
    ...nothingLeft(),
    ...remediatesWithin({ inFlight: 1 }),
  },
  goal: (world) => hasWorkers(world) && world.get(MachineHealthCheck, 'web').status.currentHealthy === 2,
};

export default defineScenario(remediation);
