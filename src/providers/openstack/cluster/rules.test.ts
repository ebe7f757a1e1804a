import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { meaningOf, ruleChanges, wantedRules } from './rules.ts';

const GROUPS = { controlplane: 'cp', worker: 'w', bastion: 'b' };
const role = fc.constantFrom('controlplane', 'worker', 'bastion');
const rule = fc
  .tuple(
    fc.record({
      name: fc.string(),
      direction: fc.constantFrom('ingress', 'egress'),
      protocol: fc.constantFrom('tcp', 'TCP', '6', 'udp', ''),
    }),
    fc.constantFrom({}, { portRangeMin: 1, portRangeMax: 65_535 }, { portRangeMin: 6443, portRangeMax: 6443 }),
    fc.oneof(
      fc.record({ remoteIPPrefix: fc.constantFrom('', '0.0.0.0/0', '192.0.2.1', '192.0.2.1/32', '2001:db8:0::/32') }),
      fc.record({ remoteManagedGroups: fc.uniqueArray(role) }),
    ),
  )
  .map((parts) => Object.assign({}, ...parts));
const spec = fc.record({
  managedSecurityGroups: fc.record({
    allowAllInClusterTraffic: fc.boolean(),
    allNodesSecurityGroupRules: fc.array(rule),
  }),
});

describe('The rules of a managed group', () => {
  it('are reached from any others by one round of changes, which adds no duplicate', () => {
    const property = fc.property(role, spec, spec, (whose, before, after) => {
      const [existing, wanted] = [before, after].map((each) => wantedRules(whose, each, GROUPS, ['10.6.0.0/24']));
      const { surplus, missing } = ruleChanges(existing, wanted);
      const result = [...existing.filter((one) => !surplus.includes(one)), ...missing];
      expect(new Set(result.map(meaningOf)).size).toBe(result.length);
      expect(ruleChanges(result, wanted)).toEqual({ surplus: [], missing: [] });
    });
    fc.assert(property, { seed: 1 });
  });

  it('never open a port to all for want of the group that it is for', () => {
    const ssh = {
      name: 'a',
      direction: 'ingress',
      protocol: 'tcp',
      portRangeMin: 23,
      portRangeMax: 23,
      remoteManagedGroups: ['bastion'],
    };
    const rules = wantedRules(
      'worker',
      { managedSecurityGroups: { allNodesSecurityGroupRules: [ssh] } },
      { controlplane: 'cp', worker: 'w' },
      [],
    );
    expect(rules.filter((one) => one.direction === 'ingress' && !one.remote_group_id)).toEqual([]);
  });

  it.each([
    [{ protocol: 'TCP' }, { protocol: '6' }, true],
    [{ protocol: 'tcp', port_range_min: 1, port_range_max: 65_535 }, { protocol: 'tcp' }, true],
    [{ ethertype: 'IPv6', protocol: 'icmp' }, { ethertype: 'IPv6', protocol: 'ipv6-icmp' }, true],
    [{ remote_ip_prefix: '0.0.0.0/0' }, { description: 'Anyone' }, true],
    [{ protocol: 'icmp', port_range_min: 0 }, { protocol: 'icmp' }, false],
    [{ protocol: 'tcp' }, { protocol: 'udp' }, false],
    [{ remote_ip_prefix: '192.0.2.0/24' }, { remote_ip_prefix: '192.0.2.0/25' }, false],
  ])('take %j and %j for the same: %s', (a, b, isSame) => {
    const [first, second] = [a, b].map((fields) => meaningOf({ direction: 'ingress', ethertype: 'IPv4', ...fields }));
    expect(first === second).toBe(isSame);
  });
});
