import { isIP } from 'node:net';

/** The problem, as a list that is empty if all is well. */
export function unless(holds: unknown, problem: string): string[] {
  return holds ? [] : [problem];
}

/** Whether it is a range of addresses in CIDR notation. */
export function isRange(text: string): boolean {
  const [, address = '', bits] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  return isIP(address) > 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}
