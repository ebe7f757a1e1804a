import { describe, expect, it } from 'vitest';
import { isApplied } from './managed-fields.ts';

/** How often the items of a keyed list are read, in finding that it is applied already. */
function readsFor(length: number): number {
  let reads = 0;
  const counted = { get: (item, key) => (reads++, item[key]) };
  const ports = Array.from({ length }, (_, index) => index + 1);
  const objectWith = (more) => ({
    apiVersion: 'v1',
    metadata: {},
    ports: ports.map((port) => new Proxy({ port, ...more }, counted)),
  });
  const owned = Object.fromEntries(
    ports.map((port) => [`k:{"port":${port},"protocol":"TCP"}`, { '.': {}, 'f:port': {} }]),
  );
  expect(isApplied(objectWith({}), objectWith({ protocol: 'TCP' }), { 'f:ports': owned })).toBe(true);
  return reads;
}

describe('isApplied', () => {
  it('reads ten times as much of a keyed list that is ten times as long', () => {
    expect(readsFor(1000)).toBeLessThanOrEqual(11 * readsFor(100));
  });
});
