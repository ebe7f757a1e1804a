import { z } from 'zod';
import { id, listOf, type Named, optional, text, texts } from './fields.ts';

const common = { id, project_id: text, description: text, tags: texts };
const named = { ...common, name: text };
const fixedIp = z.object({ subnet_id: id, ip_address: z.string() });

export const network = z.object({
  ...named,
  status: text,
  subnets: texts,
  'router:external': optional(z.boolean()),
  mtu: optional(z.number()),
  port_security_enabled: optional(z.boolean()),
});
export type Network = z.infer<typeof network>;
export interface NewNetwork extends Named {
  readonly mtu?: number;
  readonly port_security_enabled?: boolean;
}

export const subnet = z.object({
  ...named,
  network_id: id,
  cidr: z.string(),
  ip_version: z.number(),
  gateway_ip: text,
  dns_nameservers: texts,
  allocation_pools: listOf(z.object({ start: z.string(), end: z.string() })),
});
export type Subnet = z.infer<typeof subnet>;
export interface SubnetChange extends Named {
  readonly dns_nameservers?: readonly string[];
  readonly allocation_pools?: readonly { readonly start: string; readonly end: string }[];
}
export interface NewSubnet extends SubnetChange {
  readonly network_id: string;
  readonly cidr: string;
  readonly ip_version: 4 | 6;
}

export interface WantedIp {
  readonly subnet_id?: string;
  readonly ip_address?: string;
}

export const router = z.object({
  ...named,
  status: text,
  external_gateway_info: optional(z.object({ network_id: id, external_fixed_ips: listOf(fixedIp) })),
});
export type Router = z.infer<typeof router>;
export interface NewRouter extends Named {
  readonly external_gateway_info?: { readonly network_id: string; readonly external_fixed_ips?: readonly WantedIp[] };
}

export const securityGroupRule = z.object({
  id,
  description: text,
  security_group_id: id,
  direction: z.string(),
  ethertype: z.string(),
  protocol: optional(z.string()),
  port_range_min: optional(z.number()),
  port_range_max: optional(z.number()),
  remote_group_id: optional(z.string()),
  remote_ip_prefix: optional(z.string()),
});
export type SecurityGroupRule = z.infer<typeof securityGroupRule>;
export type NewSecurityGroupRule = Pick<SecurityGroupRule, 'security_group_id' | 'direction'> &
  Partial<Omit<SecurityGroupRule, 'id'>>;

export const securityGroup = z.object({ ...named, security_group_rules: listOf(securityGroupRule) });
export type SecurityGroup = z.infer<typeof securityGroup>;

export const port = z.object({
  ...named,
  network_id: id,
  status: text,
  mac_address: text,
  fixed_ips: listOf(fixedIp),
  device_id: text,
  device_owner: text,
  security_groups: texts,
  port_security_enabled: optional(z.boolean()),
  allowed_address_pairs: listOf(z.object({ ip_address: z.string(), mac_address: text })),
});
export type Port = z.infer<typeof port>;
export interface NewPort extends Named {
  readonly network_id: string;
  readonly admin_state_up?: boolean;
  readonly fixed_ips?: readonly WantedIp[];
  readonly security_groups?: readonly string[];
  readonly port_security_enabled?: boolean;
  readonly allowed_address_pairs?: readonly { readonly ip_address: string; readonly mac_address?: string }[];
  readonly mac_address?: string;
  readonly propagate_uplink_status?: boolean;
  readonly 'binding:host_id'?: string;
  readonly 'binding:vnic_type'?: string;
  readonly 'binding:profile'?: Readonly<Record<string, unknown>>;
}

export const trunk = z.object({ ...named, port_id: id, sub_ports: listOf(z.object({ port_id: id })) });
export type Trunk = z.infer<typeof trunk>;
export interface NewTrunk extends Named {
  readonly port_id: string;
}

export const floatingIp = z.object({
  ...common,
  status: text,
  floating_ip_address: z.string(),
  floating_network_id: id,
  port_id: optional(z.string()),
  fixed_ip_address: optional(z.string()),
});
export type FloatingIp = z.infer<typeof floatingIp>;
export interface FloatingIpChange {
  readonly description?: string;
  /** `null` takes it off its port. */
  readonly port_id?: string | null;
}
export interface NewFloatingIp extends FloatingIpChange {
  readonly floating_network_id: string;
  /** By default, only an administrator may choose it. */
  readonly floating_ip_address?: string;
}
