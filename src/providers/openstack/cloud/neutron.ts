import { z } from 'zod';
import { Collection, type Query, shape, type Shape } from './collection.ts';
import { ignoring } from './error.ts';
import type { Named } from './fields.ts';
import * as is from './neutron-resources.ts';
import type { Caller } from './session.ts';

const TAG_FILTERS = ['tags', 'tags-any', 'not-tags', 'not-tags-any'] as const;

type Scalar = string | number | boolean | undefined;

/** Any plain field, and the tags that a resource must have: all, any, not all, or none of them. */
export type NeutronFilter<T> = { readonly [K in keyof T as T[K] extends Scalar ? K : never]?: T[K] } & {
  readonly [K in (typeof TAG_FILTERS)[number]]?: readonly string[];
};

class Tagged<T extends { id: string }, New extends object, Change extends object> extends Collection<
  T,
  NeutronFilter<T>,
  New,
  Change
> {
  /** Replaces all tags. Neutron takes none in the call that creates a resource. */
  async setTags(id: string, tags: readonly string[]): Promise<void> {
    const { to, noun } = this.shape;
    const path = `${this.at(id)}/tags`;
    await this.call({ to, purpose: `tag the ${noun} ${id}`, method: 'PUT', path, body: { tags }, reply: z.unknown() });
  }

  protected override query(filter: NeutronFilter<T>): Query {
    const tags = TAG_FILTERS.map((key) => [key, filter[key]?.join(',') || undefined] as const);
    return { ...super.query(filter), ...Object.fromEntries(tags) };
  }
}

class Routers extends Tagged<is.Router, is.NewRouter, is.NewRouter> {
  /**
   * Adds a router interface. Doing so twice is `invalid`. The interface is a port whose `device_id` is the router's ID.
   */
  async addInterface(id: string, subnetId: string): Promise<void> {
    await this.#act(id, 'add_router_interface', subnetId, `join the router ${id} to the subnet ${subnetId}`);
  }

  /** Removing one that is gone succeeds. */
  async removeInterface(id: string, subnetId: string): Promise<void> {
    const purpose = `take the router ${id} off the subnet ${subnetId}`;
    await ignoring('not-found', this.#act(id, 'remove_router_interface', subnetId, purpose));
  }

  #act(id: string, action: string, subnet_id: string, purpose: string): Promise<unknown> {
    const path = `${this.at(id)}/${action}`;
    return this.call({ to: 'Neutron', purpose, method: 'PUT', path, body: { subnet_id }, reply: z.unknown() });
  }
}

class Rules extends Collection<is.SecurityGroupRule, Partial<is.SecurityGroupRule>, is.NewSecurityGroupRule, never> {
  /** Makes all or none, in one request. They must be of one group. */
  async createAll(rules: readonly is.NewSecurityGroupRule[]): Promise<is.SecurityGroupRule[]> {
    if (rules.length === 0) return [];
    const { to, path, page } = this.shape;
    const body = { security_group_rules: rules };
    return (await this.call({ to, purpose: 'create security group rules', method: 'POST', path, body, reply: page }))
      .items;
  }
}

function neutronShape<T>(noun: string, item: z.ZodType<T>, key = noun.replaceAll(' ', '_')): Shape<T> {
  return shape({ to: 'Neutron', noun, path: `${key.replaceAll('_', '-')}s`, key, item });
}

const NETWORK = neutronShape('network', is.network);
const SUBNET = neutronShape('subnet', is.subnet);
const ROUTER = neutronShape('router', is.router);
const GROUP = neutronShape('security group', is.securityGroup);
const RULE = neutronShape('security group rule', is.securityGroupRule);
const PORT = neutronShape('port', is.port);
const TRUNK = neutronShape('trunk', is.trunk);
const FLOATING_IP = neutronShape('floating IP', is.floatingIp, 'floatingip');

export interface Neutron {
  readonly networks: Tagged<is.Network, is.NewNetwork, is.NewNetwork>;
  readonly subnets: Tagged<is.Subnet, is.NewSubnet, is.SubnetChange>;
  readonly routers: Routers;
  readonly securityGroups: Tagged<is.SecurityGroup, Named, Named>;
  readonly securityGroupRules: Omit<Rules, 'update'>;
  readonly ports: Tagged<is.Port, is.NewPort, Named>;
  /** On a cloud without trunks, their list is `not-found`. */
  readonly trunks: Tagged<is.Trunk, is.NewTrunk, Named>;
  readonly floatingIps: Tagged<is.FloatingIp, is.NewFloatingIp, is.FloatingIpChange>;
}

export function neutron(call: Caller): Neutron {
  return {
    networks: new Tagged(call, NETWORK),
    subnets: new Tagged(call, SUBNET),
    routers: new Routers(call, ROUTER),
    securityGroups: new Tagged(call, GROUP),
    securityGroupRules: new Rules(call, RULE),
    ports: new Tagged(call, PORT),
    trunks: new Tagged(call, TRUNK),
    floatingIps: new Tagged(call, FLOATING_IP),
  };
}
