import { EtcdCluster } from 'evenkeel/etcd';
import { Event, PersistentVolumeClaim, Pod, Service } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { CLAIM } from '../model.ts';
import { TLS } from '../secrets.ts';
import { lacksEtcd, rig } from './rig.ts';

describe.skipIf(lacksEtcd())('A cluster of real etcd, with TLS and under writes', () => {
  it(
    'loses none as it goes 1, 3, 5, 3, loses its leader and is upgraded; and leaves nothing',
    { timeout: 400_000 },
    async () => {
      const { admin, workers, changes, older, newer, change, reaches, ...world } = await rig({ isSecure: true });
      const calls = () => changes.splice(0).map(({ call, isLearner }) => (isLearner ? 'add a learner' : call));
      const joins = ['add a learner', 'promote'];
      const pod = { persistentVolumeClaimSpec: CLAIM };
      await admin.create(EtcdCluster, 'demo', { spec: { size: 1, version: older, TLS, pod } });
      await world.until('Available', { status: 'True' });
      world.beginWriting();
      await reaches(1, older);

      for (const size of [3, 5]) {
        await change({ size });
        await reaches(size, older);
        expect(calls()).toEqual([...joins, ...joins]);
      }
      await change({ size: 3 });
      await reaches(3, older);
      expect(calls()).toEqual(['remove', 'remove']);

      // Its machine dies, and Kubernetes then gives up its Pod.
      const killed = await world.leader();
      await workers.get(killed).end('SIGKILL');
      await admin.patch(Pod, `${killed}/status`, { status: { phase: 'Failed' } });
      // Its Pod may go before the status does, which until then says that all is ready.
      await expect.poll(async () => (await world.cluster()).status.members.ready).not.toContain(killed);
      const members = await reaches(3, older);
      expect(calls()).toEqual(['remove', ...joins]);

      await change({ version: newer });
      expect(await reaches(3, newer)).toEqual(members);
      expect(new Set(calls())).toEqual(new Set(['moveleader']));
      expect(members.map((name) => workers.get(name).restarts)).toEqual([1, 1, 1]);
      expect(await admin.names(PersistentVolumeClaim)).toEqual(members);
      expect(world.findings()).toEqual([]);
      const reasons = ['NewMemberAdded', 'MemberRemoved', 'ReplacingDeadMember', 'MemberUpgraded', 'LeadershipMoved'];
      expect((await admin.list(Event)).map(({ reason }) => reason)).toEqual(expect.arrayContaining(reasons));

      await admin.delete(EtcdCluster, 'demo');
      for (const kind of [Pod, PersistentVolumeClaim, Service]) await expect.poll(() => admin.names(kind)).toEqual([]);
      expect(
        [...workers.values()].filter(({ process: { child } }) => child.exitCode === null && !child.signalCode),
      ).toEqual([]);
    },
  );
});
