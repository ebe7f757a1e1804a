import { describe, expect, it } from 'vitest';
import {
  bootable,
  names,
  type NewRig,
  newRoutedSubnet,
  newSubnet,
  NO_SUCH_ID,
  outcome,
  paging,
  type Rig,
} from './rig.ts';

export async function built({ cloud, until }: Rig, id: string) {
  await until(async () => (await cloud.servers.get(id)).status !== 'BUILD');
  return cloud.servers.get(id);
}

export function serversContract(newRig: NewRig): void {
  describe('Glance', () => {
    it('finds images by name, tags and ID', async () => {
      const rig = await newRig();
      const { images } = rig.cloud;
      const found = await paging(rig).cloud.images.list({ name: 'node', tags: ['kubernetes'] });
      expect(found).toMatchObject([{ name: 'node', status: 'active' }]);
      expect(await images.get(found[0].id)).toEqual(found[0]);
      for (const filter of [{ name: 'nod' }, { name: 'in:node' }, { name: 'node:1' }, { tags: ['kubernetes', 'more'] }])
        expect(await images.list(filter)).toEqual([]);
      expect([await images.get(NO_SUCH_ID), await images.get('node')]).toEqual([undefined, undefined]);
    });
  });

  describe('Nova', () => {
    it('has flavors and zones', async () => {
      const { flavors, zones } = (await newRig()).cloud;
      const [small] = await flavors.list({ name: 'small' });
      expect(await flavors.get(small.id)).toEqual({ id: small.id, name: 'small', vcpus: 1, ram: 512, disk: 1 });
      expect([await flavors.list({ name: 'smal' }), await flavors.get('small')]).toEqual([[], undefined]);
      expect(await zones.list()).toEqual([{ name: 'nova', available: true }]);
    });

    it('builds a server on a port, and leaves the port when the server is deleted', async () => {
      const rig = await newRig();
      const { servers, ports, floatingIps, serverGroups, trunks } = rig.cloud;
      const { network_id, floating_network_id } = await newRoutedSubnet(rig);
      const port = await ports.create({ network_id });
      const trunk = await trunks.create({ port_id: port.id });
      const floating = await floatingIps.create({ floating_network_id, port_id: port.id });
      const group = await serverGroups.create({ name: 'apart', policies: ['soft-anti-affinity'] });
      const marks = { name: 'web', description: 'ours', metadata: { a: 'b' }, tags: ['x'] };
      const fields = { ...marks, ...(await bootable(rig)), networks: [{ port: port.id }], availability_zone: 'nova' };
      const { id } = await servers.boot({
        ...fields,
        user_data: 'aGk=',
        config_drive: true,
        schedulerHints: { group: group.id },
      });
      expect(await servers.list({ name: 'web' })).toMatchObject([{ id, ...marks }]);

      expect(await built(rig, id)).toMatchObject({ status: 'ACTIVE', 'OS-EXT-AZ:availability_zone': 'nova' });
      expect((await servers.get(id)).addresses).toEqual({
        net: [
          { addr: port.fixed_ips[0].ip_address, version: 4, 'OS-EXT-IPS:type': 'fixed' },
          { addr: floating.floating_ip_address, version: 4, 'OS-EXT-IPS:type': 'floating' },
        ],
      });
      expect(await ports.get(port.id)).toMatchObject({ status: 'ACTIVE', device_id: id, device_owner: 'compute:nova' });
      expect(await serverGroups.list({ name: 'apart' })).toMatchObject([{ members: [id] }]);
      expect(await outcome(servers.boot(fields))).toBe('conflict');
      expect(await outcome(trunks.delete(trunk.id))).toBe('conflict TrunkInUse');

      await servers.delete(id);
      await rig.until(async () => !(await servers.get(id)));
      await servers.delete(id);
      expect(await ports.get(port.id)).toMatchObject({ device_id: '', device_owner: '' });
      expect(await floatingIps.get(floating.id)).toMatchObject({ port_id: port.id });
    });

    it('lets servers share a name, and takes a name in a list for a pattern', async () => {
      const rig = await newRig();
      const { servers, ports } = rig.cloud;
      const [{ network_id }, boot] = [await newSubnet(rig), await bootable(rig)];
      const all = ['a.1', 'a.1', 'a.1+(x', 'ab1'];
      for (const name of all) {
        const { id } = await servers.boot({
          name,
          ...boot,
          networks: [{ port: (await ports.create({ network_id })).id }],
        });
        await built(rig, id);
      }
      expect(names(await servers.list({ name: 'a.1' }))).toEqual(['a.1', 'a.1']);
      expect(names(await servers.list({ name: 'a.1+(x' }))).toEqual(['a.1+(x']);
      let raw;
      const spy = rig.connect(rig.identity, async (url, init) => {
        const response = await rig.fetch(String(url).replace(/name=.*/, 'name=.1$'), init);
        raw = await response.clone().json();
        return response;
      });
      await spy.servers.list({ name: 'any' });
      expect(names(raw.servers)).toEqual(['a.1', 'a.1', 'ab1']);
      const { cloud, seen } = paging(rig);
      expect([names(await cloud.servers.list()), seen.pages]).toEqual([all, 5]);
    });

    it('refuses bad input and what is over the quota, and makes nothing', async () => {
      const rig = await newRig();
      const { servers, ports } = rig.cloud;
      const port = await ports.create({ network_id: (await newSubnet(rig)).network_id });
      const sound = { name: 's', ...(await bootable(rig)), networks: [{ port: port.id }] };
      for (const wrong of [
        { flavorRef: 'none' },
        { imageRef: NO_SUCH_ID },
        { imageRef: undefined },
        { networks: [{ port: NO_SUCH_ID }] },
        { availability_zone: 'none' },
        { key_name: 'none' },
        { tags: ['a/b'] },
        { metadata: { 'a/b': 'c' } },
        { schedulerHints: { group: NO_SUCH_ID } },
      ])
        expect([wrong, await outcome(servers.boot({ ...sound, ...wrong }))]).toEqual([wrong, 'invalid']);
      const tooLong = await servers.boot({ ...sound, user_data: 'c2VjcmV0'.repeat(9000) }).catch((error) => error);
      expect(tooLong.message).toMatch(/user_data\. Value: \*\*\*/);
      expect(tooLong.message).not.toContain('c2Vj');
      await rig.setQuota('servers', 0);
      await expect(servers.boot(sound)).rejects.toMatchObject({
        fault: 'quota',
        message: expect.stringContaining('Nova refuses to create the server: Quota exceeded for instances'),
      });
      expect(await servers.list()).toEqual([]);
    });
  });
}
