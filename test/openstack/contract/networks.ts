import { describe, expect, it } from 'vitest';
import { names, type NewRig, newRoutedSubnet, newSubnet, NO_SUCH_ID, outcome, paging } from './rig.ts';

export function networksContract(newRig: NewRig): void {
  describe("Neutron's networks", () => {
    it('may share a name, and are filtered by exact fields, by tags and in pages', async () => {
      const rig = await newRig();
      const { networks } = rig.cloud;
      const odd = 'a&b=c, é+%';
      const first = await networks.create({ name: odd, description: 'ours', mtu: 1400 });
      const second = await networks.create({ name: odd, port_security_enabled: false });
      await networks.create({ name: 'a' });
      expect(first).toMatchObject({ status: 'ACTIVE', tags: [], subnets: [], mtu: 1400, 'router:external': false });
      await networks.setTags(first.id, ['x', 'y']);
      await networks.setTags(second.id, ['z']);
      await networks.setTags(second.id, ['x']);
      const ids = async (filter) => (await networks.list({ name: odd, ...filter })).map(({ id }) => id).sort();
      const both = [first.id, second.id].sort();
      expect(await ids({ tags: [] })).toEqual(both);
      expect(await ids({ description: 'ours' })).toEqual([first.id]);
      expect(await ids({ tags: ['x', 'y'] })).toEqual([first.id]);
      expect(await ids({ 'tags-any': ['x', 'z'] })).toEqual(both);
      expect(await ids({ 'not-tags': ['x', 'y'] })).toEqual([second.id]);
      expect(await ids({ 'not-tags-any': ['x', 'z'] })).toEqual([]);
      expect(names(await networks.list())).toEqual(['a', odd, odd, 'public']);

      const { cloud, seen } = paging(rig);
      expect(names(await cloud.networks.list({ project_id: await cloud.projectId() }))).toEqual(['a', odd, odd]);
      expect(seen.pages).toBeGreaterThanOrEqual(3);
    });

    it('refuse bad input, what is absent, and what is over the quota', async () => {
      const rig = await newRig();
      const { networks, subnets } = rig.cloud;
      const { network_id } = await newSubnet(rig);
      const [external] = await networks.list({ 'router:external': true });
      await rig.setQuota('networks', 1);
      expect(await outcome(networks.create({ name: 'more' }))).toBe('quota OverQuota');
      await rig.setQuota('networks', 5);
      const subnet = (fields) => subnets.create({ network_id, ip_version: 4, cidr: '10.7.0.0/24', ...fields });
      expect({
        tags: await outcome(networks.create({ tags: ['x'] })),
        name: await outcome(networks.create({ name: 'x'.repeat(256) })),
        mtu: await outcome(networks.create({ mtu: 9000 })),
        twice: await outcome(networks.setTags(network_id, ['x', 'x'])),
        cidr: await outcome(subnet({ cidr: '10.7.0.0/33' })),
        overlap: await outcome(subnet({ cidr: '10.6.0.0/16' })),
        dns: await outcome(subnet({ dns_nameservers: ['no address'] })),
        network: await outcome(subnet({ network_id: NO_SUCH_ID })),
        foreign: await outcome(networks.delete(external.id)),
        gone: await outcome(networks.delete(NO_SUCH_ID)),
      }).toEqual({
        tags: 'invalid HTTPBadRequest',
        name: 'invalid HTTPBadRequest',
        mtu: 'invalid InvalidInput',
        twice: 'invalid InvalidInput',
        cidr: 'invalid InvalidInput',
        overlap: 'invalid InvalidInput',
        dns: 'invalid HTTPBadRequest',
        network: 'not-found NetworkNotFound',
        foreign: 'forbidden PolicyNotAuthorized',
        gone: 'success',
      });
      expect(await networks.get(NO_SUCH_ID)).toBeUndefined();
    });

    it('take their subnets along, but stay while they have a port', async () => {
      const rig = await newRig();
      const { networks, subnets, ports } = rig.cloud;
      const { network_id, subnet } = await newSubnet(rig);
      expect(subnet).toMatchObject({
        gateway_ip: '10.6.0.1',
        allocation_pools: [{ start: '10.6.0.2', end: '10.6.0.254' }],
      });
      const dns_nameservers = ['192.0.2.9', '192.0.2.1'];
      await subnets.update(subnet.id, { dns_nameservers });
      expect(await subnets.list({ network_id, cidr: '10.6.0.0/24' })).toMatchObject([
        { id: subnet.id, dns_nameservers },
      ]);
      expect((await networks.get(network_id)).subnets).toEqual([subnet.id]);
      const port = await ports.create({ network_id });
      expect(await outcome(networks.delete(network_id))).toBe('conflict NetworkInUse');
      expect(await outcome(subnets.delete(subnet.id))).toBe('conflict SubnetInUse');
      await ports.delete(port.id);
      await networks.delete(network_id);
      expect(await subnets.list()).toEqual([]);
    });
  });

  describe("Neutron's routers", () => {
    it('have an interface as a port that only the router can remove', async () => {
      const rig = await newRig();
      const { routers, ports, networks } = rig.cloud;
      const { router, subnet, network_id, floating_network_id } = await newRoutedSubnet(rig);
      expect(router.external_gateway_info).toMatchObject({
        network_id: floating_network_id,
        external_fixed_ips: [{ ip_address: expect.stringMatching(/^198\.18\./) }],
      });
      const found = await ports.list({ device_id: router.id });
      expect(found).toMatchObject([
        { device_owner: 'network:router_interface', fixed_ips: [{ subnet_id: subnet.id, ip_address: '10.6.0.1' }] },
      ]);
      const external_fixed_ips = [{ ip_address: '198.18.200.1' }];
      expect({
        again: await outcome(routers.addInterface(router.id, subnet.id)),
        port: await outcome(ports.delete(found[0].id)),
        router: await outcome(routers.delete(router.id)),
        network: await outcome(networks.delete(network_id)),
        inner: await outcome(routers.create({ external_gateway_info: { network_id } })),
        chosen: await outcome(
          routers.create({ external_gateway_info: { network_id: floating_network_id, external_fixed_ips } }),
        ),
      }).toEqual({
        again: 'invalid BadRequest',
        port: 'conflict ServicePortInUse',
        router: 'conflict RouterInUse',
        network: 'conflict NetworkInUse',
        inner: 'invalid BadRequest',
        chosen: 'forbidden PolicyNotAuthorized',
      });
      await routers.removeInterface(router.id, subnet.id);
      await routers.removeInterface(router.id, subnet.id);
      await routers.delete(router.id);
      expect([await routers.list(), await ports.list()]).toEqual([[], []]);
    });

    it('carry floating IPs, which are found by their description and outlive their port', async () => {
      const rig = await newRig();
      const { routers, ports, floatingIps } = rig.cloud;
      const { router, subnet, network_id, floating_network_id } = await newRoutedSubnet(rig);
      const port = await ports.create({ network_id });
      const attached = await floatingIps.create({ floating_network_id, description: 'one', port_id: port.id });
      const spare = await floatingIps.create({ floating_network_id, description: 'two' });
      expect(attached.fixed_ip_address).toBe(port.fixed_ips[0].ip_address);
      expect(await floatingIps.list({ description: 'two' })).toMatchObject([{ id: spare.id, port_id: undefined }]);
      expect(await floatingIps.list({ port_id: port.id })).toMatchObject([{ id: attached.id }]);
      expect(await floatingIps.list({ floating_ip_address: spare.floating_ip_address })).toHaveLength(1);
      expect({
        second: await outcome(floatingIps.update(spare.id, { port_id: port.id })),
        same: await outcome(floatingIps.update(attached.id, { port_id: port.id })),
        unplug: await outcome(routers.removeInterface(router.id, subnet.id)),
        chosen: await outcome(floatingIps.create({ floating_network_id, floating_ip_address: '198.18.200.2' })),
      }).toEqual({
        second: 'conflict FloatingIPPortAlreadyAssociated',
        same: 'success',
        unplug: 'conflict RouterInterfaceInUseByFloatingIP',
        chosen: 'forbidden PolicyNotAuthorized',
      });
      await ports.delete(port.id);
      expect(await floatingIps.get(attached.id)).toMatchObject({ port_id: undefined });
      await routers.removeInterface(router.id, subnet.id);
      const cutOff = await ports.create({ network_id });
      expect(await outcome(floatingIps.update(spare.id, { port_id: cutOff.id }))).toBe(
        'not-found ExternalGatewayForFloatingIPNotFound',
      );
      await rig.setQuota('floatingips', 2);
      expect(await outcome(floatingIps.create({ floating_network_id }))).toBe('quota OverQuota');
    });
  });
}
