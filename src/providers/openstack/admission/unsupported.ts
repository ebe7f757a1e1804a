// The fields that the schemas take and that the controllers do not act on.

import { unless } from '../../../cluster-api/api/validation.ts';
import type { ClusterSpec } from '../api/cluster.ts';
import type { MachineSpec } from '../api/machine.ts';
import { rulesIn } from './problems.ts';

export function unsupportedIdentity(path: string, { identityRef }: Pick<MachineSpec, 'identityRef'>): string[] {
  return unless(
    identityRef?.type !== 'ClusterIdentity',
    `${path}.identityRef.type: ClusterIdentity is not supported; name a Secret in this namespace`,
  );
}

/** The unsupported fields of a machine. Nothing is created while one is set. */
export function unsupportedOfMachine(path: string, spec: MachineSpec): string[] {
  return [
    ...unsupportedIdentity(path, spec),
    ...unless(!spec.image.imageRef, `${path}.image.imageRef is not supported; give the image's id or a filter`),
    ...unless(!spec.floatingIPPoolRef, `${path}.floatingIPPoolRef is not supported; remove it`),
  ];
}

export function unsupportedOfBastion({ bastion }: ClusterSpec): string[] {
  if (!bastion?.enabled || !bastion.spec) return [];
  const { identityRef, providerID, ...rest } = bastion.spec;
  return [
    ...unsupportedOfMachine('spec.bastion.spec', rest),
    ...unless(!identityRef, "spec.bastion.spec.identityRef is not supported; remove it, and the cluster's is used"),
    ...unless(!providerID, 'spec.bastion.spec.providerID is not supported; remove it'),
  ];
}

export function ignoredMachineFields(path: string, { flavor, flavorID }: MachineSpec): string[] {
  return unless(!flavor || !flavorID, `${path}.flavor has no effect with flavorID`);
}

function ignoredBalancerFields({ apiServerLoadBalancer }: ClusterSpec): string[] {
  const { enabled, ...rest } = apiServerLoadBalancer ?? {};
  const unused = apiServerLoadBalancer?.subnets?.slice(1) ?? [];
  const fields = Object.keys(rest).sort();
  const idle = enabled
    ? unused.map((_, index) => `subnets[${index + 1}] has no effect after the first`)
    : fields.map((field) => `${field} has no effect while it is not enabled`);
  return idle.map((text) => `spec.apiServerLoadBalancer.${text}`);
}

/** Warnings for fields that have no effect because of other fields. They do not block the cluster. */
export function ignoredFields(spec: ClusterSpec): string[] {
  const idle = (when: unknown, why: string, ...fields: (keyof ClusterSpec)[]): string[] =>
    fields.flatMap((field) => unless(!when || !spec[field], `spec.${field} has no effect ${why}`));
  const isManaged = spec.managedSubnets?.length;
  const hasBalancer = spec.apiServerLoadBalancer?.enabled;
  // The controller copies apiServerFixedIP and apiServerPort to the endpoint, so warn only if they differ from it.
  const { host, port } = spec.controlPlaneEndpoint ?? {};
  const hasOtherHost = host && host !== spec.apiServerFixedIP;
  return [
    ...idle(isManaged, 'with managedSubnets', 'network', 'subnets'),
    ...idle(!isManaged, 'without managedSubnets', 'networkMTU', 'disablePortSecurity', 'externalRouterIPs'),
    ...idle(isManaged && spec.router, 'with router', 'externalRouterIPs'),
    ...idle(spec.disableExternalNetwork, 'with disableExternalNetwork', 'externalNetwork', 'externalRouterIPs'),
    ...idle(spec.disableAPIServerFloatingIP, 'with disableAPIServerFloatingIP', 'apiServerFloatingIP'),
    ...idle(!hasBalancer && !spec.disableAPIServerFloatingIP, 'without disableAPIServerFloatingIP', 'apiServerFixedIP'),
    ...idle(
      !hasBalancer && spec.disableAPIServerFloatingIP && hasOtherHost,
      'with controlPlaneEndpoint.host',
      'apiServerFixedIP',
    ),
    ...idle(port && port !== spec.apiServerPort, 'with controlPlaneEndpoint.port', 'apiServerPort'),
    ...idle(
      spec.controlPlaneAvailabilityZones?.length,
      'with controlPlaneAvailabilityZones',
      'controlPlaneOmitAvailabilityZone',
    ),
    ...ignoredBalancerFields(spec),
    ...(spec.bastion?.enabled && spec.bastion.spec ? ignoredMachineFields('spec.bastion.spec', spec.bastion.spec) : []),
    ...rulesIn(spec).flatMap(([path, { remoteManagedGroups }]) =>
      unless(
        spec.bastion?.enabled || !remoteManagedGroups?.includes('bastion'),
        `${path}.remoteManagedGroups: bastion has no effect without a bastion`,
      ),
    ),
  ];
}
