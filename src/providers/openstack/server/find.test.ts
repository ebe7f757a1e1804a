import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { keepOwnResources } from './find.ts';

const id = fc.constantFrom('s1', 's2', 's3');
const metadata = fc.constantFrom({}, { 'evenkeel-owner': 'a/prod/web' }, { 'evenkeel-owner': 'b/prod/web' });
const sameName = fc.record({
  servers: fc.uniqueArray(fc.record({ id, metadata, status: fc.constant('ACTIVE') }), {
    selector: (server) => server.id,
  }),
  ports: fc.array(fc.array(fc.record({ device_id: fc.oneof(id, fc.constant('')) }))),
});

describe('Of the namesakes of a server and its ports', () => {
  it("a machine takes each server with its marker, no other that lacks its port, and nothing of another owner's", () => {
    const property = fc.property(sameName, (found) => {
      const { servers, ports } = keepOwnResources('a/prod/web', found);
      const held = ports.flat().map(({ device_id }) => device_id);
      for (const server of found.servers) {
        const owner = server.metadata['evenkeel-owner'];
        expect(servers.includes(server)).toBe(owner === 'a/prod/web' || held.includes(server.id));
        if (owner === 'b/prod/web') expect(held).not.toContain(server.id);
      }
      expect(held.filter((device) => device === '')).toEqual(
        found.ports.flat().flatMap(({ device_id }) => (device_id ? [] : '')),
      );
    });
    fc.assert(property, { seed: 1 });
  });
});
