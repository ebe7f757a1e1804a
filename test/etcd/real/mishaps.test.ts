import { rmSync } from 'node:fs';
import { EtcdCluster } from 'evenkeel/etcd';
import { Event, PersistentVolumeClaim, Pod } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { CLAIM } from '../model.ts';
import { lacksEtcd, rig } from './rig.ts';

async function running(size: number, pod = {}) {
  const world = await rig({ isSecure: false });
  await world.admin.create(EtcdCluster, 'demo', { spec: { size, version: world.older, pod } });
  await world.until('Available', { status: 'True' });
  world.beginWriting();
  const members = await world.reaches(size, world.older);
  world.changes.length = 0;
  return { ...world, members };
}

describe.skipIf(lacksEtcd())('A cluster of real etcd, without TLS', { tags: ['long'], timeout: 400_000 }, () => {
  it('is upgraded with one member by a second, which leads before the first is removed', async () => {
    const { change, reaches, newer, members, changes } = await running(1);
    await change({ version: newer });
    expect(await reaches(1, newer)).not.toEqual(members);
    expect(changes.map(({ call }) => call)).toEqual(['add', 'promote', 'moveleader', 'remove']);
  });

  it('keeps a member whose process is killed', async () => {
    const { workers, leader, reaches, older, members, changes } = await running(3);
    const worker = workers.get(await leader());
    worker.process.child.kill('SIGKILL');
    await expect.poll(() => worker.restarts).toBe(1);
    expect(await reaches(3, older)).toEqual(members);
    expect(changes).toEqual([]);
  });

  it('keeps a member whose new image does not exist, and starts it on its data when that is undone', async () => {
    const { admin, change, until, reaches, older, members, changes } = await running(3, {
      persistentVolumeClaimSpec: CLAIM,
    });
    await change({ version: `${older}99` });
    for (const reason of ['ImagePullBackOff', 'CrashLoopBackOff'])
      await until('Ready', { message: expect.stringMatching(`${reason}.*it is kept`) });
    await change({ version: older });
    expect(await reaches(3, older)).toEqual(members);
    expect([changes, await admin.names(PersistentVolumeClaim)]).toEqual([[], members]);
  });

  it('reports a lost quorum, and gets it back from its claims when told to', async () => {
    const { admin, until, reaches, older, members, changes } = await running(3, { persistentVolumeClaimSpec: CLAIM });
    // Otherwise the first may be removed in good order before the second has gone.
    await admin.patch(EtcdCluster, 'demo', { spec: { paused: true } });
    await until('Ready', { reason: 'Paused' });
    for (const name of members.slice(1)) await admin.delete(Pod, name);
    await expect.poll(() => admin.names(Pod)).toEqual([members[0]]);
    await admin.patch(EtcdCluster, 'demo', { spec: { paused: false } });
    await until('Ready', { reason: 'QuorumLost' });
    await until('Available', { status: 'False', reason: 'QuorumLost' });
    expect([await admin.names(Pod), await admin.names(PersistentVolumeClaim)]).toEqual([[members[0]], members]);
    await expect.poll(() => admin.list(Event, { fieldSelector: 'reason=QuorumLost' })).not.toEqual([]);

    await admin.patch(EtcdCluster, 'demo', { metadata: { annotations: { 'evenkeel/restart-from-volumes': 'true' } } });
    expect(await reaches(3, older)).toEqual(members);
    expect(changes).toEqual([]);
  });

  it('is not begun again by a first member that restarts with no data', async () => {
    const { workers, host, until, members } = await running(1);
    const worker = workers.get(members[0]);
    worker.process.child.kill('SIGKILL');
    rmSync(`${host.folderOf(worker.pod, worker.pod.spec.volumes[0])}/data`, { recursive: true });
    await expect.poll(() => worker.restarts).toBeGreaterThan(1);
    await until('Available', { reason: 'QuorumLost', message: expect.stringContaining('CrashLoopBackOff') });
  });

  it('reports that it is out of space', async () => {
    const { ask, until, members } = await running(1);
    const { header } = await ask(members[0], 'maintenance/status');
    const alarm = { memberID: header.member_id, alarm: 'NOSPACE' };
    await ask(members[0], 'maintenance/alarm', { ...alarm, action: 'ACTIVATE' });
    await until('Available', { status: 'False', reason: 'Alarm', message: 'etcd takes no writes: NOSPACE' });
    await ask(members[0], 'maintenance/alarm', { ...alarm, action: 'DEACTIVATE' });
    await until('Ready', { status: 'True' });
  });
});
