// What is wrong with a spec by itself. The webhooks refuse it, and the controllers report one that was stored without
// them.

import { isIP } from 'node:net';
import { isRange, unless } from '../../../cluster-api/api/validation.ts';
import type { ClusterSpec, RuleSpec } from '../api/cluster.ts';
import type { MachineSpec } from '../api/machine.ts';
import { OWNER_KEY, serverIn } from '../api/names.ts';

const RULE_LISTS = [
  'allNodesSecurityGroupRules',
  'controlPlaneNodesSecurityGroupRules',
  'workerNodesSecurityGroupRules',
] as const;

/** The user's security group rules, each with its path. */
export function rulesIn({ managedSecurityGroups }: ClusterSpec): [string, RuleSpec][] {
  return RULE_LISTS.flatMap((list) =>
    (managedSecurityGroups?.[list] ?? []).map((rule, index): [string, RuleSpec] => [
      `spec.managedSecurityGroups.${list}[${index}]`,
      rule,
    ]),
  );
}

/** The fields of a port that it is found by, and so that `valueSpecs` may not set. */
const IDENTIFYING = ['name', 'description', 'network_id', 'project_id', 'tenant_id', 'device_id'];

export function machineProblems(path: string, spec: MachineSpec): string[] {
  const { ports = [], additionalBlockDevices: devices = [] } = spec;
  const suffixes = ports.map(({ nameSuffix }, index) => nameSuffix || String(index));
  return [
    ...unless(
      !spec.providerID || serverIn(spec.providerID),
      `${path}.providerID must be openstack:///SERVER or openstack://REGION/SERVER; leave it out, and it is set`,
    ),
    ...unless(
      !spec.serverMetadata?.some(({ key }) => key === OWNER_KEY),
      `${path}.serverMetadata may not have the key ${OWNER_KEY}, which marks the server as ours`,
    ),
    ...devices.flatMap(({ name, storage }, index) => [
      ...unless(
        name !== 'root' || !spec.rootVolume,
        `${path}.additionalBlockDevices[${index}] may not be named root beside rootVolume`,
      ),
      ...unless(
        storage.type === 'Volume' || (storage.type === 'Local' && !storage.volume),
        `${path}.additionalBlockDevices[${index}].storage.type must be Volume, or Local with no volume`,
      ),
    ]),
    ...ports.flatMap((port, index) => [
      ...unless(
        !port.disablePortSecurity || !port.securityGroups?.length,
        `${path}.ports[${index}] may not have securityGroups with disablePortSecurity`,
      ),
      ...unless(
        suffixes.indexOf(suffixes[index] ?? '') === index,
        `${path}.ports[${index}] would have the name of an earlier port; give it another nameSuffix`,
      ),
      ...unless(
        !port.valueSpecs?.some(({ key }) => IDENTIFYING.includes(key)),
        `${path}.ports[${index}].valueSpecs may not set ${IDENTIFYING.join(', ')}`,
      ),
    ]),
  ];
}

export function bastionProblems({ bastion }: ClusterSpec): string[] {
  return bastion?.spec ? machineProblems('spec.bastion.spec', bastion.spec) : [];
}

/** The problems of a cluster's spec, except the bastion's. Those block only the bastion. */
export function clusterProblems(spec: ClusterSpec): string[] {
  const { additionalPorts = [], allowedCIDRs = [] } = spec.apiServerLoadBalancer ?? {};
  return [
    ...(spec.managedSubnets ?? []).flatMap(({ cidr }) =>
      unless(isRange(cidr) && !cidr.includes(':'), 'spec.managedSubnets[0].cidr must be an IPv4 range, as 10.6.0.0/24'),
    ),
    ...unless(
      additionalPorts.every((port) => port >= 1 && port <= 65_535),
      'spec.apiServerLoadBalancer.additionalPorts must be from 1 to 65535',
    ),
    ...unless(
      allowedCIDRs.every((range) => isRange(range) || isIP(range)),
      'spec.apiServerLoadBalancer.allowedCIDRs must be addresses, or ranges such as 192.0.2.0/24',
    ),
    ...unless(
      !spec.apiServerFloatingIP || isIP(spec.apiServerFloatingIP) === 4,
      'spec.apiServerFloatingIP must be an IPv4 address',
    ),
    ...rulesIn(spec).flatMap(([path, rule]) =>
      unless(
        [rule.remoteManagedGroups?.length, rule.remoteGroupID, rule.remoteIPPrefix].filter(Boolean).length <= 1,
        `${path} may have only one of remoteManagedGroups, remoteGroupID and remoteIPPrefix`,
      ),
    ),
  ];
}
