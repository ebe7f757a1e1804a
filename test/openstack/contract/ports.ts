import { describe, expect, it } from 'vitest';
import { type NewRig, newSubnet, NO_SUCH_ID, outcome } from './rig.ts';

export function portsContract(newRig: NewRig): void {
  describe("Neutron's ports", () => {
    it('get an address and the default group, unless they are told otherwise', async () => {
      const rig = await newRig();
      const { ports, securityGroups } = rig.cloud;
      const { network_id, subnet } = await newSubnet(rig);
      const [usual] = await securityGroups.list({ name: 'default' });
      const fixed_ips = [{ subnet_id: subnet.id, ip_address: '10.6.0.9' }];
      const allowed_address_pairs = [{ ip_address: '10.9.0.0/16' }];
      const chosen = await ports.create({ network_id, fixed_ips, security_groups: [], allowed_address_pairs });
      expect(chosen).toMatchObject({
        fixed_ips,
        security_groups: [],
        allowed_address_pairs: [{ mac_address: chosen.mac_address }],
      });
      expect(await ports.create({ network_id, name: 'p' })).toMatchObject({
        status: 'DOWN',
        device_id: '',
        security_groups: [usual.id],
        fixed_ips: [{ subnet_id: subnet.id, ip_address: expect.stringMatching(/^10\.6\.0\./) }],
      });
      expect(await ports.list({ network_id, name: 'p' })).toHaveLength(1);
      const open = { network_id, port_security_enabled: false };
      expect((await ports.create(open)).security_groups).toEqual([]);
      expect({
        taken: await outcome(ports.create({ network_id, fixed_ips })),
        group: await outcome(ports.create({ network_id, security_groups: [NO_SUCH_ID] })),
        guarded: await outcome(ports.create({ ...open, security_groups: [usual.id] })),
        pairs: await outcome(ports.create({ ...open, allowed_address_pairs })),
      }).toEqual({
        taken: 'conflict IpAddressAlreadyAllocated',
        group: 'not-found SecurityGroupNotFound',
        guarded: 'invalid PortSecurityAndIPRequiredForSecurityGroups',
        pairs: 'conflict AddressPairAndPortSecurityRequired',
      });
      await rig.setQuota('ports', 3);
      expect(await outcome(ports.create({ network_id }))).toBe('quota OverQuota');
    });

    it('have one trunk at most, and stay while they have it', async () => {
      const rig = await newRig();
      const { ports, trunks } = rig.cloud;
      const { id: port_id } = await ports.create({ network_id: (await newSubnet(rig)).network_id });
      const trunk = await trunks.create({ port_id, name: 't', description: 'ours' });
      await trunks.setTags(trunk.id, ['x']);
      expect(await trunks.list({ port_id })).toMatchObject([
        { name: 't', description: 'ours', tags: ['x'], sub_ports: [] },
      ]);
      expect(await outcome(trunks.create({ port_id }))).toBe('conflict ParentPortInUse');
      expect(await outcome(ports.delete(port_id))).toBe('conflict PortInUseAsTrunkParent');
      await trunks.delete(trunk.id);
      await ports.delete(port_id);
      expect(await ports.get(port_id)).toBeUndefined();
    });
  });

  describe("Neutron's security groups", () => {
    it('begin with all egress, and refuse a rule that they have or that makes no sense', async () => {
      const { securityGroups: groups, securityGroupRules: rules } = (await newRig()).cloud;
      const group = await groups.create({ name: 'g' });
      const security_group_id = group.id;
      expect(
        group.security_group_rules.map((rule) => `${rule.direction} ${rule.ethertype} ${rule.description}`).sort(),
      ).toEqual(['egress IPv4 ', 'egress IPv6 ']);
      const ssh = { security_group_id, direction: 'ingress', protocol: 'tcp', port_range_min: 22, port_range_max: 22 };
      expect(await rules.create(ssh)).toMatchObject({ ...ssh, ethertype: 'IPv4', remote_ip_prefix: undefined });
      const whole = await rules.create({ ...ssh, protocol: 'UDP', port_range_min: 1, port_range_max: 65_535 });
      expect(whole).toMatchObject({ protocol: 'udp', port_range_min: undefined, port_range_max: undefined });
      const web = { ...ssh, port_range_min: 80, port_range_max: 80 };
      expect({
        described: await outcome(rules.create({ ...ssh, description: 'again' })),
        anywhere: await outcome(rules.create({ ...ssh, remote_ip_prefix: '0.0.0.0/0' })),
        egress: await outcome(rules.create({ security_group_id, direction: 'egress' })),
        bulk: await outcome(rules.createAll([web, ssh])),
        range: await outcome(rules.create({ ...ssh, port_range_min: 23 })),
        protocol: await outcome(rules.create({ ...ssh, protocol: undefined })),
        family: await outcome(rules.create({ ...ssh, remote_ip_prefix: 'fd00::/8' })),
        remote: await outcome(rules.create({ ...ssh, remote_group_id: NO_SUCH_ID })),
      }).toEqual({
        described: 'conflict SecurityGroupRuleExists',
        anywhere: 'conflict SecurityGroupRuleExists',
        egress: 'conflict SecurityGroupRuleExists',
        bulk: 'conflict SecurityGroupRuleExists',
        range: 'invalid SecurityGroupInvalidPortRange',
        protocol: 'invalid SecurityGroupProtocolRequiredWithPorts',
        family: 'invalid SecurityGroupRuleParameterConflict',
        remote: 'not-found SecurityGroupNotFound',
      });
      expect(await rules.list({ security_group_id })).toHaveLength(4);
      expect(await rules.createAll([web, { ...web, protocol: 'udp' }])).toHaveLength(2);
    });

    it('stay while a port has them, and take along the rules that name them', async () => {
      const rig = await newRig();
      const { securityGroups: groups, securityGroupRules: rules, ports } = rig.cloud;
      const [one, other] = [await groups.create({ name: 'one' }), await groups.create({ name: 'other' })];
      await rules.create({ security_group_id: other.id, direction: 'ingress', remote_group_id: one.id });
      const port = await ports.create({ network_id: (await newSubnet(rig)).network_id, security_groups: [one.id] });
      expect(await outcome(groups.delete(one.id))).toBe('conflict SecurityGroupInUse');
      await ports.update(port.id, { security_groups: [] });
      await groups.delete(one.id);
      expect((await groups.get(other.id)).security_group_rules).toHaveLength(2);
    });
  });
}
