// Which rules each managed security group is to have, and whether one that exists is among them.

import type { ClusterSpec, Role, RuleSpec } from '../api/cluster.ts';
import type { NewSecurityGroupRule } from '../cloud/index.ts';
import { apiPortsOf, rangeKey } from './addressing.ts';

/** A rule in Neutron's terms. */
export type Rule = Omit<NewSecurityGroupRule, 'security_group_id'>;

type RuleTemplate = Omit<RuleSpec, 'name'>;

const NODES: Role[] = ['controlplane', 'worker'];
const PROTOCOLS = new Map(
  Object.entries({
    icmp: 1,
    igmp: 2,
    ipip: 4,
    tcp: 6,
    egp: 8,
    udp: 17,
    dccp: 33,
    'ipv6-encap': 41,
    'ipv6-route': 43,
    'ipv6-frag': 44,
    rsvp: 46,
    gre: 47,
    esp: 50,
    ah: 51,
    icmpv6: 58,
    'ipv6-icmp': 58,
    'ipv6-nonxt': 59,
    'ipv6-opts': 60,
    ospf: 89,
    vrrp: 112,
    pgm: 113,
    sctp: 132,
    udplite: 136,
  }),
);

function admit(description: string, [min, max = min]: number[], from: Partial<RuleTemplate> = {}): RuleTemplate {
  return { description, direction: 'ingress', protocol: 'tcp', portRangeMin: min, portRangeMax: max, ...from };
}

function ruleTemplatesOf(role: Role, spec: ClusterSpec, subnets: readonly string[]): RuleTemplate[] {
  const egress = (['IPv4', 'IPv6'] as const).map((etherType): RuleTemplate => ({ direction: 'egress', etherType }));
  if (role === 'bastion') return [...egress, admit('SSH', [22])];

  const managed = spec.managedSecurityGroups;
  const isOpen = managed?.allowAllInClusterTraffic;
  const ofAll: RuleTemplate[] = [
    ...egress,
    isOpen
      ? { description: 'In-cluster traffic', direction: 'ingress', remoteManagedGroups: NODES }
      : admit('Kubelet API', [10_250], { remoteManagedGroups: NODES }),
    admit('SSH', [22], { remoteManagedGroups: ['bastion'] }),
    ...(managed?.allNodesSecurityGroupRules ?? []),
  ];
  if (role === 'controlplane')
    return [
      ...ofAll,
      ...[6443, ...apiPortsOf(spec)].map((port) => admit('Kubernetes API', [port])),
      ...(isOpen ? [] : [admit('etcd', [2379, 2380], { remoteManagedGroups: ['controlplane'] })]),
      ...(managed?.controlPlaneNodesSecurityGroupRules ?? []),
    ];

  const sources = [
    { remoteManagedGroups: NODES },
    ...subnets.filter((cidr) => !cidr.includes(':')).map((remoteIPPrefix) => ({ remoteIPPrefix })),
  ];
  return [
    ...ofAll,
    ...['tcp', 'udp'].flatMap((protocol) =>
      sources.map((from) => admit('NodePort Services', [30_000, 32_767], { ...from, protocol })),
    ),
    ...(managed?.workerNodesSecurityGroupRules ?? []),
  ];
}

/** The rules of a group, each once. `groups` has the IDs of the managed groups, and `subnets` the cluster's ranges. */
export function wantedRules(
  role: Role,
  spec: ClusterSpec,
  groups: Partial<Record<Role, string>>,
  subnets: readonly string[],
): Rule[] {
  const all = ruleTemplatesOf(role, spec, subnets).flatMap((template) => {
    const remotes = template.remoteManagedGroups?.length
      ? template.remoteManagedGroups.flatMap((remote) => groups[remote] ?? [])
      : [template.remoteGroupID || undefined];
    // For ICMP these are a type and a code, which may be 0.
    const bound = (port: number | undefined) =>
      port === 0 && !/icmp|^(?:1|58)$/i.test(template.protocol ?? '') ? undefined : port;
    return remotes.map((remote_group_id): Rule => ({
      description: template.description,
      direction: template.direction,
      ethertype: template.etherType ?? (template.remoteIPPrefix?.includes(':') ? 'IPv6' : 'IPv4'),
      protocol: template.protocol || undefined,
      port_range_min: bound(template.portRangeMin),
      port_range_max: bound(template.portRangeMax),
      remote_ip_prefix: template.remoteIPPrefix || undefined,
      remote_group_id,
    }));
  });
  return [...new Map(all.map((rule) => [meaningOf(rule), rule])).values()];
}

/** Equal for two rules that Neutron takes for the same. It respells some of what it is given, and refuses a duplicate. */
export function meaningOf(rule: Rule): string {
  const name = rule.protocol?.toLowerCase() ?? '';
  const number = PROTOCOLS.get(name) ?? name;
  const protocol = rule.ethertype === 'IPv6' && String(number) === '1' ? 58 : number;
  const isEveryPort = rule.port_range_min === 1 && rule.port_range_max === 65_535;
  const ports = isEveryPort ? [null, null] : [rule.port_range_min, rule.port_range_max];
  const range = rule.remote_ip_prefix?.endsWith('/0') ? '' : rule.remote_ip_prefix && rangeKey(rule.remote_ip_prefix);
  return [rule.direction, rule.ethertype, protocol, ...ports, rule.remote_group_id, range].join(' ');
}

/** The rules to create and to delete, so that a security group has exactly the wanted ones. */
export function ruleChanges<Existing extends Rule>(
  existing: readonly Existing[],
  wanted: readonly Rule[],
): { surplus: Existing[]; missing: Rule[] } {
  const [has, wants] = [new Set(existing.map(meaningOf)), new Set(wanted.map(meaningOf))];
  return {
    surplus: existing.filter((rule) => !wants.has(meaningOf(rule))),
    missing: wanted.filter((rule) => !has.has(meaningOf(rule))),
  };
}
