import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { AdmissionRequest, Frozen, Webhook } from 'evenkeel';
import { IPAddress, IPAddressClaim } from '../../api/ipam.ts';
import { defineKindWebhook } from './define-kind-webhook.ts';

/** No field of either spec can be changed, added or removed. */
function changedFields(spec: object, old: object): string[] {
  const [after, before] = [new Map(Object.entries(spec)), new Map(Object.entries(old))];
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((field) => !isDeepStrictEqual(before.get(field), after.get(field)))
    .map((field) => `spec.${field} cannot be changed`);
}

async function newAddressProblems(
  { spec }: Frozen<IPAddress>,
  request: AdmissionRequest<IPAddress>,
): Promise<string[]> {
  const problems = (['address', 'gateway'] as const)
    .filter((field) => spec[field] !== undefined && isIP(spec[field]) === 0)
    .map((field) => `spec.${field} must be an IPv4 or IPv6 address, without a prefix length`);
  if (isIP(spec.address) === 4 && spec.prefix > 32) problems.push('spec.prefix must be at most 32 for an IPv4 address');
  // The claim may not exist yet, as in a restore.
  const claim = await request.get(IPAddressClaim, spec.claimRef.name);
  if (claim && (['apiGroup', 'kind', 'name'] as const).some((key) => claim.spec.poolRef[key] !== spec.poolRef[key]))
    problems.push(`spec.poolRef must be the pool that the IPAddressClaim ${spec.claimRef.name} names`);
  return problems;
}

/** The validation of the IPAM kinds. */
export const ipamWebhooks: readonly Webhook[] = [
  defineKindWebhook(IPAddressClaim, { problems: ({ spec }, { old }) => (old ? changedFields(spec, old.spec) : []) }),
  defineKindWebhook(IPAddress, {
    problems: (address, request) =>
      request.old ? changedFields(address.spec, request.old.spec) : newAddressProblems(address, request),
  }),
];
