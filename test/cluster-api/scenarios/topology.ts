// A Cluster is made from a class. It gets another variable, is upgraded over two minor versions, and loses an entry.

import clusterApi, { Cluster, Machine, MachineDeployment, MachineSet } from 'evenkeel/cluster-api';
import { defineScenario } from 'evenkeel/testing';
import { conditionOf, isAvailable, isLiving, memory, whenever } from './invariants.ts';
import {
  cluster,
  clusterClass,
  entry,
  entryOf,
  from,
  OWNED,
  size,
  template,
  templates,
  v,
} from './topology-objects.ts';
import { BootTemplate, crds, Plane, PlaneTemplate, providerWith, ServerTemplate } from './topology-provider.ts';

const minorOf = (version: string) => Number(version.split('.')[1]);
const change = (topology) => (world) => world.patch(Cluster, 'demo', { spec: { topology } });
const groupsOf = (world) => [MachineDeployment, MachineSet].flatMap((kind) => world.list(kind));
const copiesOf = (world) => [ServerTemplate, BootTemplate].flatMap((kind) => world.list(kind, OWNED));

function isUsed({ kind, metadata }, world) {
  const refs = [
    ...world.list(Plane).map(({ spec }) => spec.machineTemplate.spec.infrastructureRef),
    ...groupsOf(world).flatMap(
      ({
        spec: {
          template: { spec },
        },
      }) => [spec.infrastructureRef, spec.bootstrap.configRef],
    ),
  ];
  return refs.some((ref) => ref.kind === kind && ref.name === metadata.name);
}

/** A copy is made before its holder, and deleted after it. So one may be unused while the operator is at work. */
function leaksNoTemplate(world) {
  const { notes } = world.outside;
  const unused = copiesOf(world).filter((copy) => !isUsed(copy, world));
  const since = new Map(unused.map(({ metadata: { uid } }) => [uid, notes.get('unused')?.get(uid) ?? world.now()]));
  notes.set('unused', since);
  return [...since.values()].every((time) => world.now() - time < 20 * 60_000);
}

export const invariants = {
  'no entry has a second MachineDeployment': (world) => {
    const entries = world.list(MachineDeployment).map(entryOf);
    return new Set(entries).size === entries.length;
  },
  'no template is leaked': leaksNoTemplate,
  'no template is deleted while it is used': whenever(
    ServerTemplate,
    'doomed',
    (copy, world) => !isUsed(copy, world) || world.faults().includes('delete') || !isLiving(world.get(Cluster, 'demo')),
  ),
  'workers are never ahead of the control plane': (world) =>
    world.list(Plane).every(({ spec, status }) => {
      const versions = groupsOf(world).map((group) => group.spec.template.spec.version);
      return versions.every((version) => minorOf(version) <= minorOf(status?.version ?? spec.version));
    }),
  'the control plane skips no minor version': (world) =>
    world
      .list(Plane)
      .every(({ spec, status }) => minorOf(spec.version) - minorOf(status?.version ?? spec.version) <= 1),
};

// By default a Node is left behind once its cluster has been down for 10 s.
const a = (replicas: number) => entry('a', { replicas, deletion: { nodeDeletionTimeoutSeconds: 0 } });
const REVISION = 'metadata.annotations.machinedeployment.clusters.x-k8s.io/revision';

/** A trial costs less without a Machine. */
export const topologyWith = (replicas: number) => ({
  operator: clusterApi,
  neighbours: [providerWith()],
  clusters: { demo: {} },
  standIns: false,
  outside: memory,
  objects: [
    ...crds,
    ...templates.filter(({ kind }) => kind !== PlaneTemplate.kind),
    template(PlaneTemplate, { seconds: 3 }),
    clusterClass({ controlPlane: { ...from(PlaneTemplate), machineInfrastructure: from(ServerTemplate) } }),
    cluster({ entries: [a(replicas), entry('b')] }),
  ],
  steps: [
    change({ variables: size('large') }),
    change({ version: v(32) }),
    change({ workers: { machineDeployments: [a(replicas)] } }),
  ],
  invariants,
  goal(world) {
    const machines = world.list(Machine);
    return (
      conditionOf(world.get(Cluster, 'demo'), 'TopologyReconciled').status === 'True' &&
      world.list(MachineDeployment).map(entryOf).join() === 'a' &&
      machines.length === replicas &&
      machines.every((machine) => isAvailable(machine) && machine.spec.version === v(32)) &&
      copiesOf(world).every((copy) => isUsed(copy, world))
    );
  },
  exempt: [MachineDeployment, MachineSet].map((kind) => ({ kind, field: REVISION })),
});

export default defineScenario(topologyWith(1));
