import { describe, expect, it } from 'vitest';
import { names, type NewRig, newRoutedSubnet, newSubnet, NO_SUCH_ID, outcome, paging } from './rig.ts';

export function loadBalancersContract(newRig: NewRig): void {
  describe('Octavia', () => {
    it('builds a load balancer one change at a time, and deletes it with its parts and its port', async () => {
      const rig = await newRig();
      const { loadBalancers, listeners, pools, monitors, ports, floatingIps, networks } = rig.cloud;
      const { subnet, network_id, floating_network_id } = await newRoutedSubnet(rig);
      const balancer = await loadBalancers.create({
        name: 'lb',
        description: 'ours',
        tags: ['x'],
        vip_subnet_id: subnet.id,
      });
      expect(balancer).toMatchObject({
        provisioning_status: 'PENDING_CREATE',
        vip_network_id: network_id,
        provider: 'noop',
      });
      const loadbalancer_id = balancer.id;
      async function settled<T>(change?: Promise<T>): Promise<T> {
        const result = await change;
        await rig.until(async () => (await loadBalancers.get(loadbalancer_id)).provisioning_status === 'ACTIVE');
        return result;
      }
      await settled();
      expect(await ports.get(balancer.vip_port_id)).toMatchObject({
        name: `octavia-lb-${balancer.id}`,
        device_owner: 'Octavia',
        fixed_ips: [{ ip_address: balancer.vip_address }],
      });
      const floating = await floatingIps.create({ floating_network_id, port_id: balancer.vip_port_id });

      const newListener = { name: 'l', loadbalancer_id, protocol: 'TCP', protocol_port: 6443 } as const;
      const listener = await settled(listeners.create(newListener));
      const newPool = { name: 'p', listener_id: listener.id, protocol: 'TCP', lb_algorithm: 'ROUND_ROBIN' } as const;
      const { id: pool_id } = await settled(pools.create(newPool));
      const newMonitor = { name: 'h', pool_id, type: 'TCP', delay: 10, timeout: 5, max_retries: 5 } as const;
      const monitor = await settled(monitors.create(newMonitor));
      const members = rig.cloud.members(pool_id);
      const newMember = { name: 'm', address: '10.6.0.9', protocol_port: 6443 };
      const member = await settled(members.create(newMember));
      await settled(members.create({ ...newMember, name: 'n', address: '10.6.0.10' }));
      expect([
        await outcome(listeners.create(newListener)),
        await outcome(pools.create(newPool)),
        await outcome(monitors.create(newMonitor)),
        await outcome(members.create(newMember)),
        await outcome(loadBalancers.delete(loadbalancer_id)),
      ]).toEqual(['conflict', 'conflict', 'conflict', 'conflict', 'invalid']);

      await settled(listeners.update(listener.id, { allowed_cidrs: ['192.0.2.0/24'] }));
      await settled(monitors.update(monitor.id, { delay: 20 }));
      expect(await listeners.list({ loadbalancer_id })).toMatchObject([
        { default_pool_id: pool_id, allowed_cidrs: ['192.0.2.0/24'] },
      ]);
      expect(await pools.list({ loadbalancer_id, name: 'p' })).toMatchObject([{ healthmonitor_id: monitor.id }]);
      expect(await monitors.list({ pool_id })).toMatchObject([
        { delay: 20, max_retries_down: 3, pools: [{ id: pool_id }] },
      ]);
      expect([
        await listeners.list({ loadbalancer_id: NO_SUCH_ID }),
        await pools.list({ loadbalancer_id: NO_SUCH_ID }),
      ]).toEqual([[], []]);
      expect(names(await paging(rig).cloud.members(pool_id).list())).toEqual(['m', 'n']);
      await settled(members.delete(member.id));
      expect(names(await members.list())).toEqual(['n']);
      expect(await loadBalancers.list({ name: 'lb' })).toMatchObject([
        { description: 'ours', tags: ['x'], pools: [{ id: pool_id }] },
      ]);
      expect(await outcome(networks.delete(network_id))).toBe('conflict NetworkInUse');

      await loadBalancers.delete(loadbalancer_id, { cascade: true });
      await rig.until(async () => !(await loadBalancers.get(loadbalancer_id)));
      for (const collection of [loadBalancers, listeners, pools, monitors]) expect(await collection.list()).toEqual([]);
      expect(await outcome(members.list())).toBe('not-found');
      await members.delete(member.id);
      expect(await ports.get(balancer.vip_port_id)).toBeUndefined();
      expect(await floatingIps.get(floating.id)).toMatchObject({ port_id: undefined });
    });

    it('refuses a change while another is pending', async () => {
      const rig = await newRig();
      const { loadBalancers, listeners } = rig.cloud;
      const { id } = await loadBalancers.create({ vip_subnet_id: (await newSubnet(rig)).subnet.id });
      await rig.until(async () => (await loadBalancers.get(id)).provisioning_status === 'ACTIVE');
      const both = [1, 2].map((protocol_port) =>
        outcome(listeners.create({ loadbalancer_id: id, protocol: 'TCP', protocol_port })),
      );
      expect((await Promise.all(both)).sort()).toEqual(['conflict', 'success']);
    });

    it('refuses bad input and what is over the quota', async () => {
      const rig = await newRig();
      const { loadBalancers, loadBalancerFlavors } = rig.cloud;
      const vip_subnet_id = (await newSubnet(rig)).subnet.id;
      expect(await loadBalancerFlavors.list({ name: 'big' })).toEqual([]);
      expect(await outcome(loadBalancers.create({ vip_subnet_id: NO_SUCH_ID }))).toBe('invalid');
      expect(await outcome(loadBalancers.create({ vip_subnet_id, provider: 'none' }))).toBe('invalid');
      await rig.setQuota('loadbalancers', 0);
      expect(await outcome(loadBalancers.create({ vip_subnet_id }))).toBe('quota');
    });
  });
}
