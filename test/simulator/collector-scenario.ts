import garbageCollector from 'evenkeel/garbage-collector';
import { ConfigMap } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';

const names = (world) => world.list(ConfigMap).map(({ metadata }) => metadata.name);

function add(world, name, ...owners) {
  const ownerReferences = owners.map(({ metadata: { name, uid } }) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    name,
    uid,
    blockOwnerDeletion: true,
  }));
  return world.apply(ConfigMap, { metadata: { name, ownerReferences } });
}

/** The garbage collector carries out a deletion of each policy. Discovery lists few kinds, for each would be watched. */
export default defineScenario({
  operator: garbageCollector,
  kinds: [ConfigMap],
  // The objects name each other's UIDs, so none can be made again alone.
  without: ['recreate'],
  steps: [
    (world) => {
      const [background, foreground, orphaning] = ['background', 'foreground', 'orphaning'].map((name) =>
        add(world, name),
      );
      add(world, 'grandchild', add(world, 'child', foreground));
      add(world, 'collected', background);
      add(world, 'shared', background, add(world, 'orphan', orphaning));
    },
    (world) => {
      world.delete(ConfigMap, 'background');
      world.delete(ConfigMap, 'foreground', { propagation: 'Foreground' });
      world.delete(ConfigMap, 'orphaning', { propagation: 'Orphan' });
    },
  ],
  invariants: {
    'an owner that is deleted in the foreground outlives its dependents': (world) =>
      names(world).includes('foreground') || !names(world).includes('child'),
  },
  goal: (world) =>
    world
      .list(ConfigMap)
      .map(({ metadata }) => `${metadata.name}:${metadata.ownerReferences?.length ?? 0}`)
      .join() === 'orphan:0,shared:1',
});
