import ipaddr from 'ipaddr.js';

/** Returns an empty list if the condition holds, and otherwise a list with the problem. */
export function unless(holds: unknown, problem: string): string[] {
  return holds ? [] : [problem];
}

/** Whether it is a range of addresses in CIDR notation. */
export function isRange(text: string): boolean {
  return ipaddr.IPv4.isValidCIDRFourPartDecimal(text) || ipaddr.IPv6.isValidCIDR(text);
}
