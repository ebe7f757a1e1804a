import { refuse, type Row } from './http.ts';
import { ports } from './neutron-ports.ts';
import type { Store, TableName } from './store.ts';

const references = (rows: Row[]): Row[] => rows.map(({ id }) => ({ id }));

function unique(others: Row[], message: string): Row {
  return others.length > 0 ? refuse(409, 'Conflict', message) : {};
}

export function balancerOf({ tables }: Store, row: Row): Row {
  return tables.loadbalancers.get(row.loadbalancer_id ?? row.id);
}

/** What goes with a load balancer or a pool, as table and ID. */
export function partsBelow({ tables }: Store, name: TableName, { id }: Row): [TableName, string][] {
  const key = name === 'loadbalancers' ? 'loadbalancer_id' : 'pool_id';
  return (['listeners', 'pools', 'healthmonitors', 'members'] as const).flatMap((table) =>
    tables[table].where(key, id).map((row): [TableName, string] => [table, row.id]),
  );
}

/** For each kind: what it is added to, its checks and further fields, and its links to the others. */
export const PARTS = {
  loadbalancers: {
    prepare(store: Store, { id, vip_subnet_id, vip_network_id, vip_address, provider }: Row): Row {
      const { tables, settings } = store;
      if (provider && !settings.providers.includes(provider))
        refuse(400, 'BadRequest', `Provider '${provider}' is not enabled.`);
      const subnet = tables.subnets.need(
        vip_subnet_id ?? tables.subnets.where('network_id', vip_network_id)[0]?.id,
        400,
      );
      const port = ports.create(store, {
        name: `octavia-lb-${id}`,
        device_id: `lb-${id}`,
        device_owner: 'Octavia',
        network_id: subnet.network_id,
        fixed_ips: [{ subnet_id: subnet.id, ip_address: vip_address }],
      });
      return {
        provider: provider ?? settings.providers[0],
        vip_port_id: port.id,
        vip_address: port.fixed_ips[0].ip_address,
        vip_subnet_id: subnet.id,
        vip_network_id: subnet.network_id,
      };
    },
    links: ({ tables }: Store, { id }: Row) => ({
      listeners: references(tables.listeners.where('loadbalancer_id', id)),
      pools: references(tables.pools.where('loadbalancer_id', id)),
    }),
  },
  listeners: {
    parent: ({ tables }: Store, fields: Row) => tables.loadbalancers.need(fields.loadbalancer_id),
    prepare: ({ tables }: Store, { loadbalancer_id, protocol_port }: Row) =>
      unique(
        tables.listeners
          .where('loadbalancer_id', loadbalancer_id)
          .filter((other) => other.protocol_port === protocol_port),
        `Another Listener on this Load Balancer is already using protocol TCP and protocol_port ${protocol_port}`,
      ),
    links: ({ tables }: Store, { id, loadbalancer_id }: Row) => ({
      loadbalancers: [{ id: loadbalancer_id }],
      default_pool_id: tables.pools.where('listener_id', id)[0]?.id ?? null,
    }),
  },
  pools: {
    parent: ({ tables }: Store, fields: Row) => tables.listeners.need(fields.listener_id),
    prepare: ({ tables }: Store, { listener_id }: Row) =>
      unique(tables.pools.where('listener_id', listener_id), 'This listener already has a default pool'),
    links: ({ tables }: Store, { id, loadbalancer_id, listener_id }: Row) => ({
      loadbalancers: [{ id: loadbalancer_id }],
      listeners: references(tables.listeners.where('id', listener_id)),
      members: references(tables.members.where('pool_id', id)),
      healthmonitor_id: tables.healthmonitors.where('pool_id', id)[0]?.id ?? null,
    }),
  },
  healthmonitors: {
    parent: ({ tables }: Store, fields: Row) => tables.pools.need(fields.pool_id),
    prepare: ({ tables }: Store, { pool_id, max_retries_down = 3 }: Row) => ({
      ...unique(tables.healthmonitors.where('pool_id', pool_id), 'This pool already has a health monitor'),
      max_retries_down,
    }),
    links: (_store: Store, { pool_id }: Row) => ({ pools: [{ id: pool_id }] }),
  },
  members: {
    parent: ({ tables }: Store, fields: Row) => tables.pools.need(fields.pool_id),
    prepare: ({ tables }: Store, { pool_id, address, protocol_port }: Row) =>
      unique(
        tables.members
          .where('pool_id', pool_id)
          .filter((other) => other.address === address && other.protocol_port === protocol_port),
        `Another member on this pool is already using ip ${address} on protocol_port ${protocol_port}`,
      ),
  },
};
