import { EtcdCluster } from 'evenkeel/etcd';
import { PersistentVolumeClaim, Pod, Service } from 'evenkeel/kinds';
import { conditionOf } from './model.ts';

const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

/** It is asked only of a cluster that lives and has let clients in, and whose parts the user has not deleted. */
const ofTheLiving = (holds) => (world) => {
  const cluster = world.get(EtcdCluster, 'demo');
  const etcd = world.outside.clusters.get(cluster?.metadata.uid);
  if (!etcd || cluster.metadata.deletionTimestamp || world.faults().includes('delete')) return true;
  return cluster.status?.phase === 'Creating' || holds(etcd, world, cluster);
};

/** `most` is how many members there may be at once. The user's victims are in `outside.killed`. */
export const invariantsFor = ({ most }) => ({
  'quorum is never lost by our own action': ofTheLiving((etcd) => etcd.hasQuorum()),
  'a cluster that has let clients in is never begun again': (world) => {
    const { uid } = world.get(Service, 'demo-client')?.metadata.ownerReferences[0] ?? {};
    const etcd = world.outside.clusters.get(uid);
    return !etcd || (etcd.foundingsWhenOpened ??= etcd.foundings) === etcd.foundings;
  },
  'no member is added twice': ofTheLiving(
    ({ members }) => members.length <= most && members.filter(({ isLearner }) => isLearner).length <= 1,
  ),
  'a voter keeps its Pod and its claim until it is out': ofTheLiving(({ members }, world) =>
    members.every(
      ({ host, isLearner }) =>
        isLearner ||
        world.outside.killed === host ||
        (world.get(Pod, host) !== undefined && world.get(PersistentVolumeClaim, host) !== undefined),
    ),
  ),
  'the leader hands over before it goes': ofTheLiving(
    ({ history }, { outside }) =>
      history.filter((entry) => entry.startsWith('elect')).length <= (outside.killed ? 1 : 0),
  ),
  'a quorum that holds is never reported lost': ofTheLiving(
    (_, __, cluster) => conditionOf(cluster, 'Available')?.reason !== 'QuorumLost',
  ),
});

/** There are so many members, all of that version, each with its Pod and its claim and with nothing left over. */
export function hasReached(world, size: number, version: string): boolean {
  const { members, running } = world.outside.etcd;
  const names = members.map(({ host }) => host).sort();
  const { status } = world.get(EtcdCluster, 'demo');
  const lists = [namesOf(world.list(Pod)), namesOf(world.list(PersistentVolumeClaim)), status.members.ready];
  return (
    members.length === size &&
    members.every((member) => member.version === version && !member.isLearner && running.has(member.host)) &&
    lists.every((list) => list.join() === names.join()) &&
    status.currentVersion === version &&
    conditionOf({ status }, 'Ready').status === 'True'
  );
}
