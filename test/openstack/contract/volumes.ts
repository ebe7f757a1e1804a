import { describe, expect, it } from 'vitest';
import { bootable, names, type NewRig, newSubnet, NO_SUCH_ID, outcome, paging } from './rig.ts';
import { built } from './servers.ts';

export function volumesContract(newRig: NewRig): void {
  describe('Cinder', () => {
    it('makes volumes that a server takes, and that go with it if it is told so', async () => {
      const rig = await newRig();
      const { volumes, servers, ports } = rig.cloud;
      const { imageRef, flavorRef } = await bootable(rig);
      const marks = { name: 'root', description: 'ours', metadata: { a: 'b' }, size: 1 };
      const root = await volumes.create({ ...marks, imageRef, availability_zone: 'nova' });
      expect(root).toMatchObject({ ...marks, status: 'creating' });
      const data = await volumes.create({ name: 'root-data', size: 2 });
      await rig.until(async () => (await volumes.list()).every(({ status }) => status === 'available'));
      expect(await volumes.list({ name: 'root' })).toMatchObject([{ ...marks, volume_type: '__DEFAULT__' }]);
      expect(names(await paging(rig).cloud.volumes.list())).toEqual(['root', 'root-data']);

      const port = await ports.create({ network_id: (await newSubnet(rig)).network_id });
      const device = { source_type: 'volume', destination_type: 'volume' } as const;
      const block_device_mapping_v2 = [
        { ...device, uuid: root.id, boot_index: 0, delete_on_termination: true },
        { ...device, uuid: data.id, boot_index: -1 },
      ];
      const { id } = await servers.boot({
        name: 's',
        flavorRef,
        networks: [{ port: port.id }],
        block_device_mapping_v2,
      });
      const server = await built(rig, id);
      expect([server.status, server['os-extended-volumes:volumes_attached'].length]).toEqual(['ACTIVE', 2]);
      expect(await volumes.get(root.id)).toMatchObject({ status: 'in-use', attachments: [{ server_id: id }] });
      expect(await outcome(volumes.delete(root.id))).toBe('invalid');

      await servers.delete(id);
      await rig.until(async () => !(await servers.get(id)) && !(await volumes.get(root.id)));
      expect(await volumes.list()).toMatchObject([{ id: data.id, status: 'available', attachments: [] }]);
      await volumes.delete(data.id);
      await rig.until(async () => !(await volumes.get(data.id)));
    });

    it('refuses bad input and what is over the quota', async () => {
      const rig = await newRig();
      const { volumes } = rig.cloud;
      expect({
        size: await outcome(volumes.create({ size: 0 })),
        image: await outcome(volumes.create({ size: 1, imageRef: NO_SUCH_ID })),
        zone: await outcome(volumes.create({ size: 1, availability_zone: 'none' })),
        type: await outcome(volumes.create({ size: 1, volume_type: 'none' })),
      }).toEqual({ size: 'invalid', image: 'invalid', zone: 'invalid', type: 'not-found' });
      await rig.setQuota('volumes', 0);
      await expect(volumes.create({ size: 1 })).rejects.toMatchObject({ fault: 'quota', status: 413 });
      expect(await volumes.list()).toEqual([]);
    });
  });
}
