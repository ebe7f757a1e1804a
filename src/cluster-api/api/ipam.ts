import { type Column, defineResource, type ObjectOf } from 'evenkeel';
import { z } from 'zod';
import { CORE } from './parts.ts';
import { fields, opaque, optional, text } from './schema.ts';

const IPAM = { ...CORE, apiVersion: 'ipam.cluster.x-k8s.io/v1beta2' };
const poolRef = fields({ apiGroup: text, kind: text, name: text });
const poolColumns: Column[] = [
  { name: 'Pool Name', jsonPath: '.spec.poolRef.name' },
  { name: 'Pool Kind', jsonPath: '.spec.poolRef.kind' },
];

/** Asks an IPAM provider for an address from one of its pools. */
export const IPAddressClaim = defineResource({
  ...IPAM,
  kind: 'IPAddressClaim',
  spec: fields({ poolRef }, { clusterName: text.max(63) }),
  status: optional({ addressRef: fields({ name: text }), deprecated: opaque }),
  columns: poolColumns,
});
export type IPAddressClaim = ObjectOf<typeof IPAddressClaim>;

/** The address that an IPAM provider gave to a claim. */
export const IPAddress = defineResource({
  ...IPAM,
  kind: 'IPAddress',
  spec: fields(
    { claimRef: fields({ name: text }), poolRef, address: text.max(39), prefix: z.int32().min(0).max(128) },
    { gateway: text.max(39) },
  ),
  columns: [{ name: 'Address', jsonPath: '.spec.address' }, ...poolColumns],
});
export type IPAddress = ObjectOf<typeof IPAddress>;
