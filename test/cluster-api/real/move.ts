import { Cluster } from 'evenkeel/cluster-api';
import { ConfigMap, Node, Secret } from 'evenkeel/kinds';
import { expect } from 'vitest';
import { sampled } from '../../support/sampled.ts';
import { addAddOn } from './add-ons.ts';
import { CORE_KINDS } from './planes.ts';
import { stageWithCluster } from './stage.ts';
import { conditionsOf, nameOf, ownersOf } from './wire.ts';

async function everything({ w, kinds }) {
  const all = [...CORE_KINDS, ...Object.values(kinds), Secret, ConfigMap];
  const lists = all.map(async (kind) => (await w.list(kind)).map((object) => ({ kind, object })));
  return (await Promise.all(lists)).flat();
}

/** Every object, less what a move may change: identities, times, generations and the order of conditions. */
async function picture(s) {
  const entries = (await everything(s)).map(({ kind, object }) => {
    const { labels, annotations, finalizers } = object.metadata;
    const { conditions: _, observedGeneration: __, lastUpdated: ___, ...status } = object.status ?? {};
    for (const condition of status.deprecated?.v1beta1?.conditions ?? []) delete condition.lastTransitionTime;
    const facts = { labels, annotations, finalizers, owners: ownersOf(object), spec: object.spec, status };
    return [`${kind.kind}/${nameOf(object)}`, { ...facts, conditions: conditionsOf(object) }];
  });
  return { ...Object.fromEntries(entries), nodes: await s.workload.list(Node) };
}

/** Does as `clusterctl move` does, with a new operator for the new home: owners first, with new UIDs and no status. */
async function moveAll(s) {
  const { w } = s;
  const waiting = await everything(s);
  await w.stop();
  for (const { kind, object } of waiting) {
    await w.aside.patch(kind, nameOf(object), { metadata: { finalizers: null } });
    await w.aside.delete(kind, nameOf(object));
  }
  await s.start();
  const uids = new Map();
  while (waiting.length > 0) {
    const next = waiting.findIndex(({ object }) =>
      (object.metadata.ownerReferences ?? []).every(({ uid }) => uids.has(uid)),
    );
    const [{ kind, object }] = waiting.splice(next, 1);
    const { status: _, metadata, ...fields } = object;
    const { name, labels, annotations, finalizers } = metadata;
    const ownerReferences = metadata.ownerReferences?.map((owner) => ({ ...owner, uid: uids.get(owner.uid) }));
    const made = await w.create(
      kind,
      name,
      { ...fields, metadata: { labels, annotations, finalizers, ownerReferences } },
      'clusterctl',
    );
    uids.set(metadata.uid, made.metadata.uid);
  }
}

export function move(contract) {
  sampled([['with', true]], [['without', false]])(
    'rebuilds all status, and creates and deletes nothing, with a pool %s Machines',
    async (_, withMachines) => {
      const s = await stageWithCluster(contract);
      await s.addDeployment({ replicas: 2 });
      await s.addPool({ replicas: 2, withMachines });
      await s.addCheck({ checks: { nodeStartupTimeoutSeconds: 30 } });
      await addAddOn(s, 'network');
      await s.workload.delete(ConfigMap, 'network');
      await s.edit(Cluster, 'prod', { spec: { paused: false } });
      const before = await picture(s);

      const changes = s.recordComingsAndGoings();
      await s.edit(Cluster, 'prod', { spec: { paused: true } });
      await moveAll(s);
      // The provider is slow to rebuild its own status: that of the hosts takes longer than a Node has to start.
      s.provider.holds.add('Config').add('InfraMachine').add('InfraPool');
      await s.edit(Cluster, 'prod', { spec: { paused: false } });
      await s.pass(35_000);
      expect(changes()).toEqual([]);
      s.provider.holds.clear();
      await s.settle();
      expect(changes()).toEqual([]);
      expect(await picture(s)).toEqual(before);
    },
  );

  sampled(['machines'], ['machinesets'])(
    'makes nothing twice while the watch of %s has yet to bring them',
    async (plural) => {
      const s = await stageWithCluster(contract);
      await s.addDeployment({ replicas: 2 });
      await s.edit(Cluster, 'prod', { spec: { paused: true } });
      const changes = s.recordComingsAndGoings();
      const catchUp = s.w.proxy.lag(plural);
      await moveAll(s);
      await s.edit(Cluster, 'prod', { spec: { paused: false } });
      catchUp();
      await s.pass(1000);
      expect(changes()).toEqual([]);
    },
  );
}
