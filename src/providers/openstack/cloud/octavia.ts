import { z } from 'zod';
import { Collection, segment, shape, type Shape } from './collection.ts';
import { type ByName, id, listOf, type Named, optional, text, texts } from './fields.ts';
import type { Caller } from './session.ts';

/** `provisioning_status` is `ACTIVE`, `ERROR`, `PENDING_CREATE`, `PENDING_UPDATE` or `PENDING_DELETE`. */
const common = { id, name: text, provisioning_status: z.string(), tags: texts };
const references = listOf(z.object({ id }));

interface Labelled {
  readonly name?: string;
  readonly tags?: readonly string[];
}

const loadBalancer = z.object({
  ...common,
  description: text,
  provider: text,
  vip_address: text,
  vip_port_id: text,
  vip_subnet_id: text,
  vip_network_id: text,
  listeners: references,
  pools: references,
});
export type LoadBalancer = z.infer<typeof loadBalancer>;
export interface NewLoadBalancer extends Labelled, Named {
  readonly vip_subnet_id?: string;
  readonly vip_address?: string;
  readonly provider?: string;
  readonly flavor_id?: string;
  readonly availability_zone?: string;
}

const listener = z.object({
  ...common,
  description: text,
  protocol: z.string(),
  protocol_port: z.number(),
  default_pool_id: optional(z.string()),
  allowed_cidrs: texts,
  loadbalancers: references,
});
export type Listener = z.infer<typeof listener>;
export interface ListenerChange extends Labelled, Named {
  readonly allowed_cidrs?: readonly string[];
}
export interface NewListener extends ListenerChange {
  readonly loadbalancer_id: string;
  readonly protocol: 'TCP';
  readonly protocol_port: number;
}

const pool = z.object({
  ...common,
  description: text,
  protocol: z.string(),
  lb_algorithm: z.string(),
  healthmonitor_id: optional(z.string()),
  loadbalancers: references,
  listeners: references,
  members: references,
});
export type Pool = z.infer<typeof pool>;
export interface NewPool extends Labelled, Named {
  readonly listener_id: string;
  readonly protocol: 'TCP';
  readonly lb_algorithm: 'ROUND_ROBIN' | 'SOURCE_IP_PORT';
}

const timing = { delay: z.number(), timeout: z.number(), max_retries: z.number(), max_retries_down: z.number() };
const monitor = z.object({ ...common, ...timing, type: z.string(), pools: references });
export type Monitor = z.infer<typeof monitor>;
export type MonitorChange = Labelled & Partial<Pick<Monitor, keyof typeof timing>>;
export type NewMonitor = MonitorChange &
  Pick<Monitor, 'delay' | 'timeout' | 'max_retries'> & { readonly pool_id: string; readonly type: 'TCP' };

const member = z.object({ ...common, address: z.string(), protocol_port: z.number(), subnet_id: text });
export type Member = z.infer<typeof member>;
export interface NewMember extends Labelled {
  readonly address: string;
  readonly protocol_port: number;
  readonly subnet_id?: string;
}

const flavor = z.object({ id, name: text });

function octaviaShape<T>(noun: string, item: z.ZodType<T>, key = noun.replace(' ', '')): Shape<T> {
  return shape({ to: 'Octavia', noun, path: `lbaas/${key}s`, key, item });
}

const LOAD_BALANCER = octaviaShape('load balancer', loadBalancer);
const LISTENER = octaviaShape('listener', listener);
const POOL = octaviaShape('pool', pool);
const MONITOR = octaviaShape('health monitor', monitor);
const MEMBER = octaviaShape('member', member);
const FLAVOR = octaviaShape('flavor', flavor);

type InProject = Named & { readonly project_id?: string };
type Below = Named & { readonly loadbalancer_id?: string };

/** After each write to a load balancer or a part of it, the next is a `conflict` until it is `ACTIVE` again. */
export interface Octavia {
  readonly loadBalancers: Collection<LoadBalancer, InProject, NewLoadBalancer, Labelled>;
  readonly listeners: Collection<Listener, Below, NewListener, ListenerChange>;
  readonly pools: Collection<Pool, Below, NewPool, Labelled>;
  readonly monitors: Collection<Monitor, ByName & { readonly pool_id?: string }, NewMonitor, MonitorChange>;
  members(poolId: string): Collection<Member, ByName, NewMember, Labelled>;
  readonly loadBalancerFlavors: { list(filter?: ByName): Promise<{ id: string; name: string }[]> };
}

export function octavia(call: Caller): Octavia {
  return {
    loadBalancers: new Collection(call, LOAD_BALANCER),
    listeners: new Collection(call, LISTENER),
    pools: new Collection(call, POOL),
    monitors: new Collection(call, MONITOR),
    members(poolId) {
      const path = `lbaas/pools/${segment(poolId)}/members`;
      return new Collection(call, { ...MEMBER, path, listPath: path });
    },
    loadBalancerFlavors: new Collection(call, FLAVOR),
  };
}
