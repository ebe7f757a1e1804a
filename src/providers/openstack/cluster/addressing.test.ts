import { BlockList } from 'node:net';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { allowedRanges, rangeKey } from './addressing.ts';

describe('Two ranges of one length', () => {
  it.each([
    ['ipv4', fc.ipV4(), 32],
    ['ipv6', fc.ipV6(), 128],
  ])('have the same key just if each holds the other (%s)', (family, address, width) => {
    const length = fc.oneof(fc.nat(3), fc.nat(width));
    const property = fc.property(address, address, length, (a, b, bits) => {
      const range = new BlockList();
      range.addSubnet(a, bits, family);
      expect(rangeKey(`${a}/${bits}`) === rangeKey(`${b}/${bits}`)).toBe(range.check(b, family));
      expect(rangeKey(a)).toBe(rangeKey(`${a}/${width}`));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('have keys even if they are none', () => {
    expect(['', 'all', '10.0.0.0/99', '1:2/x', '::1]/[', 'fe80::1%eth0'].map((text) => typeof rangeKey(text))).toEqual(
      Array(6).fill('string'),
    );
  });
});

describe('Those who may reach the load balancer', () => {
  const status = {
    network: { subnets: [{ cidr: '10.6.0.0/24' }, { cidr: '2001:db8::/64' }] },
    router: { ips: ['198.18.0.2'] },
  };

  it("are anyone, or those who are named and the cluster's own of that family, each once", () => {
    expect(allowedRanges([], status, 4)).toEqual([]);
    expect(allowedRanges(['198.18.0.2', '10.6.0.7/24'], status, 4)).toEqual(['10.6.0.0/24', '198.18.0.2/32']);
  });
});
