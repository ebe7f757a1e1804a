import ipaddr from 'ipaddr.js';

/** The problem, as a list that is empty if all is well. */
export function unless(holds: unknown, problem: string): string[] {
  return holds ? [] : [problem];
}

/** Whether it is a range of addresses in CIDR notation. */
export function isRange(text: string): boolean {
  return ipaddr.IPv4.isValidCIDRFourPartDecimal(text) || ipaddr.IPv6.isValidCIDR(text);
}
