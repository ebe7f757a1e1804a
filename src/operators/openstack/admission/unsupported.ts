// The fields that the schemas take and that the controllers do not act on.

import { unless } from '../../shared/problems.ts';
import type { ClusterSpec } from '../api/cluster.ts';
import type { MachineSpec } from '../api/machine.ts';
import { rulesIn } from './problems.ts';

export function unsupportedIdentity(path: string, { identityRef }: Pick<MachineSpec, 'identityRef'>): string[] {
  return unless(
    identityRef?.type !== 'ClusterIdentity',
    `${path}.identityRef.type: ClusterIdentity is not supported; name a Secret in this namespace`,
  );
}

/** Nothing is made for a spec that has one of these. */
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

/** The fields that others make idle. They do no harm, so the cluster is made all the same. */
export function idleFields(spec: ClusterSpec): string[] {
  const idle = (when: unknown, why: string, ...fields: (keyof ClusterSpec)[]): string[] =>
    fields.flatMap((field) => unless(!when || !spec[field], `spec.${field} has no effect ${why}`));
  const isManaged = spec.managedSubnets?.length;
  const hasBalancer = spec.apiServerLoadBalancer?.enabled;
  return [
    ...idle(isManaged, 'with managedSubnets', 'network', 'subnets'),
    ...idle(!isManaged, 'without managedSubnets', 'networkMTU', 'disablePortSecurity', 'externalRouterIPs'),
    ...idle(isManaged && spec.router, 'with router', 'externalRouterIPs'),
    ...idle(spec.disableExternalNetwork, 'with disableExternalNetwork', 'externalNetwork', 'externalRouterIPs'),
    ...idle(spec.disableAPIServerFloatingIP, 'with disableAPIServerFloatingIP', 'apiServerFloatingIP'),
    ...idle(!hasBalancer && !spec.disableAPIServerFloatingIP, 'without disableAPIServerFloatingIP', 'apiServerFixedIP'),
    ...rulesIn(spec).flatMap(([path, { remoteManagedGroups }]) =>
      unless(
        spec.bastion?.enabled || !remoteManagedGroups?.includes('bastion'),
        `${path}.remoteManagedGroups: bastion has no effect without a bastion`,
      ),
    ),
  ];
}
