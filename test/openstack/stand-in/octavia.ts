import { type Answer, type Call, checkLengths, matching, noRoute, page, refuse, type Row } from './http.ts';
import { dropPort } from './neutron-ports.ts';
import { balancerOf, PARTS, partsBelow } from './octavia-parts.ts';
import type { Store, TableName } from './store.ts';

/** A load balancer takes one change at a time. */
function lock(balancer: Row, ...from: string[]): void {
  if (['ACTIVE', ...from].includes(balancer.provisioning_status)) return;
  refuse(409, 'Conflict', `Load Balancer ${balancer.id} is immutable and cannot be updated.`);
}

function begin(store: Store, row: Row, status: string, finish?: () => void): void {
  const balancer = balancerOf(store, row);
  balancer.provisioning_status = 'PENDING_UPDATE';
  row.provisioning_status = status;
  store.later(() => {
    const fails = row === balancer && status === 'PENDING_CREATE' && store.settings.broken.includes('loadbalancers');
    row.provisioning_status = balancer.provisioning_status = fails ? 'ERROR' : 'ACTIVE';
    finish?.();
  });
}

function create(store: Store, name: TableName, fields: Row): Row {
  checkLengths(fields, 'name', 'description');
  const { parent, prepare } = PARTS[name];
  const loadbalancer_id = parent && balancerOf(store, parent(store, fields)).id;
  if (loadbalancer_id) lock(store.tables.loadbalancers.get(loadbalancer_id));
  if (store.isFull(name)) refuse(403, 'Forbidden', `Quota has been met for resources: ${name}`);
  const id = store.newId();
  const row = store.add(name, {
    id,
    name: '',
    tags: [],
    ...fields,
    loadbalancer_id,
    ...prepare(store, { ...fields, id, loadbalancer_id }),
  });
  begin(store, row, 'PENDING_CREATE');
  return row;
}

function remove(store: Store, name: TableName, row: Row, cascade: boolean): void {
  const isBalancer = name === 'loadbalancers';
  if (isBalancer && !cascade && partsBelow(store, name, row).length > 0)
    refuse(400, 'BadRequest', `Validation failure: Cannot delete Load Balancer ${row.id} with children`);
  lock(balancerOf(store, row), ...(isBalancer ? ['ERROR'] : []));
  begin(store, row, 'PENDING_DELETE', () => {
    for (const [table, id] of [...partsBelow(store, name, row), [name, row.id]]) store.tables[table].delete(id);
    if (isBalancer) dropPort(store, row.vip_port_id);
  });
}

export function octavia(store: Store, { method, path, url, body }: Call): Answer {
  const { tables, settings } = store;
  const pool_id = path[2] === 'members' ? path[1] : undefined;
  if (pool_id && !tables.pools.has(pool_id)) refuse(404, 'NoPoolForMembers', `Pool ${pool_id} not found.`);
  const [name, id] = (pool_id ? path.slice(2) : path) as [TableName, string?];
  if (name === 'flavors') return page(name, matching(settings.loadBalancerFlavors, url), url, settings.pageSize);
  if (!Object.hasOwn(PARTS, name)) noRoute();
  const key = name.slice(0, -1);
  const show = (row: Row): Row => ({ ...row, ...PARTS[name].links?.(store, row) });

  if (method === 'POST') return { status: 201, body: { [key]: show(create(store, name, { pool_id, ...body[key] })) } };
  if (id === undefined) {
    const rows = pool_id ? tables[name].where('pool_id', pool_id) : tables[name].all();
    return page(name, matching(rows, url).map(show), url, settings.pageSize);
  }
  const row = tables[name].need(id);
  if (method === 'DELETE') {
    remove(store, name, row, url.searchParams.get('cascade') === 'true');
    return { status: 204 };
  }
  if (method === 'PUT') {
    lock(balancerOf(store, row));
    begin(store, row, 'PENDING_UPDATE');
    Object.assign(row, body[key]);
  }
  return { status: 200, body: { [key]: show(row) } };
}
