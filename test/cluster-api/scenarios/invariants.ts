// Each function gives invariants by name. Those that compare with the moment before need `outside: memory`.

import { Cluster, Machine, MachineDeployment, MachineHealthCheck, MachinePool, MachineSet } from 'evenkeel/cluster-api';
import { Node, Pod } from 'evenkeel/kinds';
import { Boot, Host } from './provider.ts';

export const memory = () => ({ notes: new Map() });

export const isLiving = (object) => object !== undefined && !object.metadata.deletionTimestamp;
export const conditionOf = (object, type: string) => object?.status?.conditions?.find((each) => each.type === type);
export const isAvailable = (machine) => isLiving(machine) && conditionOf(machine, 'Available')?.status === 'True';
const controllerOf = ({ metadata }) => metadata.ownerReferences?.find(({ controller }) => controller);
const groupOf = (world) => world.get(MachineDeployment, 'web') ?? world.get(MachinePool, 'web');
/** The user has deleted something, or is taking the workers down. */
const isMeddledWith = (world) => world.faults().includes('delete') || !isLiving(groupOf(world));

/** An invariant that is given its own notes on this trial. */
function remembering(invariant) {
  return (world) => {
    const { notes } = world.outside;
    if (!notes.has(invariant)) notes.set(invariant, {});
    return invariant(world, notes.get(invariant));
  };
}

/** An invariant that is asked of each object of a kind that the last write has made, or has begun to delete. */
export function whenever(kind, happens: 'made' | 'doomed', holds) {
  return remembering((world, notes) => {
    const [before, now] = [notes.living ?? [], world.list(kind).filter(isLiving)];
    notes.living = now;
    const [these, those] = happens === 'made' ? [now, before] : [before, now];
    return these
      .filter(({ metadata }) => !those.some((other) => other.metadata.uid === metadata.uid))
      .every((object) => holds(object, world, notes));
  });
}

export function inBounds({ surge, unavailable }) {
  return {
    'surge stays in bounds': remembering((world, notes) => {
      // Machines take time to go after a scale-down.
      notes.replicas = Math.max(notes.replicas ?? 0, groupOf(world)?.spec.replicas ?? 0);
      return world.list(Machine).length <= notes.replicas + surge;
    }),
    'unavailability stays in bounds': whenever(Machine, 'doomed', (machine, world) => {
      if (!isAvailable(machine) || isMeddledWith(world)) return true;
      return world.list(Machine).filter(isAvailable).length >= groupOf(world).spec.replicas - unavailable;
    }),
  };
}

/** `machines` is how many the steps call for in all. */
export function madeOnce({ machines }) {
  const withinTotal = (object, world, notes) => {
    notes.made = (notes.made ?? 0) + 1;
    return notes.made <= machines || world.faults().some((type) => type === 'delete' || type === 'recreate');
  };
  return {
    'no more Machines are made than the steps call for': whenever(Machine, 'made', withinTotal),
    'no more hosts are made than the steps call for': whenever(Host, 'made', withinTotal),
    'no host gets a second Machine': whenever(Machine, 'made', ({ spec }, world, notes) => {
      const { name } = spec.infrastructureRef;
      const host = world.get(Host, name)?.metadata.uid ?? notes[name];
      const isFirst = notes[name] === undefined || notes[name] !== host;
      notes[name] = host ?? 'gone';
      return isFirst;
    }),
    'no set has more Machines than it was ever asked for': remembering((world, asked) =>
      world.list(MachineSet).every(({ metadata: { uid }, spec }) => {
        asked[uid] = Math.max(asked[uid] ?? 0, spec.replicas);
        return world.list(Machine).filter((machine) => controllerOf(machine)?.uid === uid).length <= asked[uid];
      }),
    ),
    'no revision has two sets': (world) => {
      const sets = world.list(MachineSet).filter(isLiving);
      return new Set(sets.map(({ spec }) => spec.template.spec.version)).size === sets.length;
    },
  };
}

/** The simulator itself finds what is left in the end. These say that nothing is left even for a moment. */
export function nothingLeft() {
  return {
    'nothing outlives its controller': (world) => {
      const owners = [MachineDeployment, MachinePool, MachineSet, Machine].flatMap((kind) => world.list(kind));
      return [MachineSet, Machine, Host, Boot]
        .flatMap((kind) => world.list(kind))
        .map(controllerOf)
        .every((owner) => !owner || owners.some(({ metadata }) => metadata.uid === owner.uid));
    },
    'no Machine outlives its Cluster': (world) =>
      world.get(Cluster, 'demo') !== undefined || world.list(Machine).length === 0,
    'no Node outlives its Machine, unless the whole cluster goes': (world) =>
      !isLiving(world.get(Cluster, 'demo')) ||
      world
        .cluster('demo')
        .list(Node)
        .every(({ metadata }) => world.get(Machine, metadata.name) !== undefined),
  };
}

export function drainedFirst() {
  return {
    'a host goes only once its Node is cordoned and empty': whenever(
      Host,
      'doomed',
      ({ metadata: { name } }, world) => {
        const [node, pod] = [Node, Pod].map((kind) => world.cluster('demo').get(kind, name));
        // One that was still starting may have got its Pod after the drain.
        const hasServed = world.get(Machine, name)?.status?.nodeRef !== undefined;
        if (!hasServed || !isLiving(world.get(Cluster, 'demo')) || world.faults().includes('delete')) return true;
        return node.spec.unschedulable === true && pod === undefined;
      },
    ),
  };
}

/** The limit on unhealthy Machines is the health check's own, which a step may change. */
export function remediatesWithin({ inFlight }) {
  const hasFailed = ({ metadata }, world) =>
    conditionOf(world.cluster('demo').get(Node, metadata.name), 'Ready')?.status === 'False';
  const remedy = (holds) =>
    whenever(Machine, 'doomed', (machine, world) => isMeddledWith(world) || holds(machine, world));
  return {
    'a Machine is remediated only if its Node has failed': remedy(hasFailed),
    'none is remediated while too many are unhealthy': remedy((_, world) => {
      const { triggerIf } = world.get(MachineHealthCheck, 'web').spec.remediation;
      return (
        world.list(Machine).filter((each) => hasFailed(each, world)).length <= triggerIf.unhealthyLessThanOrEqualTo
      );
    }),
    'no more are remediated at once than maxInFlight': remedy(
      (_, world) => world.list(Machine).filter((each) => !isLiving(each)).length <= inFlight,
    ),
  };
}

/** The steps must wait a minute after they pause, since runs that are under way may finish. */
export function stillWhilePaused() {
  return {
    'nothing is made, resized or deleted during a pause': remembering((world, notes) => {
      notes.since = world.get(Cluster, 'demo')?.spec.paused ? (notes.since ?? world.now()) : undefined;
      const before = notes.shape;
      notes.shape = [MachineSet, Machine]
        .flatMap((kind) => world.list(kind))
        .map(({ metadata, spec }) => [metadata.uid, metadata.deletionTimestamp, spec.replicas])
        .join();
      return notes.shape === before || !(world.now() >= notes.since + 60_000);
    }),
  };
}

/** The goal that the workers are all there, available and at the version asked for, and that their owner says so. */
export function hasWorkers(world) {
  const [{ spec, status }, machines] = [groupOf(world), world.list(Machine)];
  const counts = [machines, machines.filter(isAvailable), world.list(Host), world.cluster('demo').list(Node)];
  return [...counts.map(({ length }) => length), status.availableReplicas, status.upToDateReplicas].every(
    (count) => count === spec.replicas,
  );
}
