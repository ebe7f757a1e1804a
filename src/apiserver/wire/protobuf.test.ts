import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { embedded } from '../../../test/support/embedded.ts';

const PODS = '/api/v1/namespaces/default/pods?dryRun=All';
const HEADERS = { 'content-type': 'application/vnd.kubernetes.protobuf' };

/** A field of under 128 bytes, or a number under 128. */
function field(number, ...parts) {
  if (typeof parts[0] === 'number') return Buffer.from([number << 3, parts[0]]);
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([(number << 3) | 2, content.length]), content]);
}

const probe = field(10, field(1, field(3, field(1, field(1, 1), field(3, 'http')))));
const limits = field(8, field(1, field(1, 'cpu'), field(2, field(1, '500m'))));
const container = field(2, field(1, 'web'), field(2, 'web:1'), limits, probe);
const POD = Buffer.concat([
  Buffer.from('k8s\0'),
  field(1, field(1, 'v1'), field(2, 'Pod')),
  field(2, field(1, field(1, 'a'), field(8, '')), field(2, container, field(4, 0))),
]);

describe('a protobuf body', () => {
  test('is read with its maps, inlined structs, quantities and zeros', () => {
    expect(embedded().call('POST', PODS, POD, HEADERS).body.spec).toMatchObject({
      terminationGracePeriodSeconds: 0,
      containers: [
        { name: 'web', resources: { limits: { cpu: '500m' } }, livenessProbe: { tcpSocket: { port: 'http' } } },
      ],
    });
  });

  test('that is damaged anywhere is refused or read, and never breaks the server', () => {
    const { call, warnings } = embedded();
    const statuses = new Set();
    const damage = fc.property(fc.nat(POD.length - 1), fc.nat(255), fc.boolean(), (place, byte, cut) => {
      statuses.add(call('POST', PODS, cut ? POD.subarray(0, place) : POD.with(place, byte), HEADERS).status);
    });
    fc.assert(damage, { seed: 1, numRuns: 1000 });
    expect(statuses).toEqual(new Set([201, 400, 422]));
    expect(warnings).toEqual([]);
  });
});
