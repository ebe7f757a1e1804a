// A control plane begins, grows to three, rolls to another version, loses a member, and shrinks to one.

import { KubeadmConfig, KubeadmControlPlane, Machine, MachineHealthCheck } from 'evenkeel/cluster-api';
import { Node, Secret } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';
import { createClusterApiOperator } from '../../../src/cluster-api/operator.ts';
import { Host, hosts, nodeConditions, outside, SYSTEM } from '../kubeadm-model/hosts.ts';
import { cluster, controlPlane, crds, madeFrom, object, template } from '../kubeadm-model/objects.ts';
import { standInCryptography } from '../rules/stand-in-cryptography.ts';

const isLiving = (it) => it !== undefined && !it.metadata.deletionTimestamp;
export const change = (spec) => (world) => world.patch(KubeadmControlPlane, 'demo', { spec });

/** Stops etcd's leader, and gives the name of its host. */
export function stopLeader({ outside: { etcd } }) {
  const name = etcd.leader;
  if (etcd.running.size < 3) throw new Error(`only ${etcd.running.size} members run`);
  etcd.stop(name);
  return name;
}

/** A real cluster deletes them as they expire. Their names are left to chance. */
export function expireTokens(world) {
  const workload = world.cluster('demo');
  for (const { metadata } of workload.list(Secret, SYSTEM)) workload.delete(Secret, metadata.name, SYSTEM);
}

function killLeader(world) {
  const name = stopLeader(world);
  const status = { conditions: nodeConditions('Unknown', world.now()) };
  world.cluster('demo').patch(Node, name, { status }, { subresource: 'status' });
}

export const invariants = {
  // The user kills one member of three, which leaves a quorum.
  'quorum is never broken by our own action': (world) =>
    world.outside.etcd.foundings === 0 ||
    world.outside.etcd.hasQuorum() ||
    !isLiving(world.get(KubeadmControlPlane, 'demo')),
  'the cluster is never initialized twice': (world) => world.outside.etcd.foundings <= 1,
  'no certificate authority is made again': (world) =>
    ['ca', 'sa', 'proxy', 'etcd'].every((purpose) => {
      const key = world.get(Secret, `demo-${purpose}`)?.data['tls.key'];
      const { authorities, etcd } = world.outside;
      // Until a host has it, an authority may go with its control plane and come again with the next.
      if (etcd.foundings === 0 || key === undefined) return true;
      return (authorities[purpose] ??= key) === key;
    }),
  'there is one Machine at most beyond the three': (world) => world.list(Machine).length <= 4,
  'a host goes only once its member is out': (world) =>
    !isLiving(world.get(KubeadmControlPlane, 'demo')) ||
    world.outside.etcd.members.every(({ host }) => isLiving(world.get(Host, host))),
};

// The stand-in counts on through a crash, so that a key that is made again differs.
export const options = {
  operator: (environment) => createClusterApiOperator(environment, environment.outside),
  neighbours: [hosts],
  clusters: { demo: {} },
  standIns: false,
  outside: () => ({ ...outside(), authorities: {}, cryptography: standInCryptography() }),
  objects: [
    ...crds,
    cluster(),
    template('host'),
    // By default a Node is left behind once its cluster has been down for 10 s.
    controlPlane({
      machineTemplate: {
        spec: { ...madeFrom('host').machineTemplate.spec, deletion: { nodeDeletionTimeoutSeconds: 0 } },
      },
    }),
    object(MachineHealthCheck, 'demo', {
      spec: {
        clusterName: 'demo',
        selector: { matchLabels: { 'cluster.x-k8s.io/control-plane': '' } },
        checks: { unhealthyNodeConditions: [{ type: 'Ready', status: 'Unknown', timeoutSeconds: 30 }] },
      },
    }),
  ],
  steps: [change({ replicas: 3 }), change({ version: 'v1.34.0' }), killLeader, change({ replicas: 1 }), expireTokens],
  invariants,
  // Keys and tokens are left to chance. An invariant watches over the authorities.
  exempt: [
    { kind: Secret, field: 'data' },
    { kind: KubeadmConfig, field: 'spec.joinConfiguration.discovery.bootstrapToken.token' },
  ],
  // A Cluster or a control plane that is made again is another cluster, and not what it was.
  without: ['recreate'],
  goal(world) {
    const [machines, { status }] = [world.list(Machine), world.get(KubeadmControlPlane, 'demo')];
    return (
      machines.length === 1 &&
      machines[0].spec.version === 'v1.34.0' &&
      world.outside.etcd.names().join() === machines[0].metadata.name &&
      status.conditions.some(({ type, status: is }) => type === 'Available' && is === 'True')
    );
  },
};

export default defineScenario(options);
