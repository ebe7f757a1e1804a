import { type Answer, type Call, noRoute, page, refuse } from './http.ts';
import { bootServer, deleteServer, showServer } from './nova-servers.ts';
import type { Store } from './store.ts';

function servers(store: Store, { method, path: [, id, action], url, body }: Call): Answer {
  const { tables, settings } = store;
  if (action) {
    if (!('forceDelete' in body)) noRoute();
    deleteServer(store, tables.servers.need(id), true);
    return { status: 202 };
  }
  if (method === 'POST') return { status: 202, body: { server: { id: bootServer(store, body).id } } };
  if (id === 'detail') {
    const pattern = new RegExp(url.searchParams.get('name') ?? '');
    const found = tables.servers.all().filter(({ name, status }) => pattern.test(name) && status !== 'SOFT_DELETED');
    return page('servers', found.map((server) => showServer(store, server)).reverse(), url, settings.pageSize);
  }
  const server = tables.servers.need(id);
  if (method === 'GET') return { status: 200, body: { server: showServer(store, server) } };
  deleteServer(store, server);
  return { status: 204 };
}

function serverGroups(store: Store, { method, path: [, id], body }: Call): Answer {
  const groups = store.tables.server_groups;
  if (method === 'POST')
    return { status: 200, body: { server_group: store.add('server_groups', { ...body.server_group, members: [] }) } };
  if (id === undefined) return { status: 200, body: { server_groups: groups.all() } };
  const server_group = groups.need(id);
  if (method === 'GET') return { status: 200, body: { server_group } };
  groups.delete(id);
  return { status: 204 };
}

export function nova(store: Store, call: Call, version: string | null): Answer {
  const { tables, settings } = store;
  const { min, max } = settings.microversions;
  const [collection, id] = call.path;
  if (!collection)
    return { status: 200, body: { version: { id: 'v2.1', min_version: `2.${min}`, version: `2.${max}` } } };
  const minor = Number(version?.split('.')[1] ?? 1);
  if (minor < min || minor > max)
    refuse(
      406,
      'computeFault',
      `Version 2.${minor} is not supported by the API. Minimum is 2.${min} and maximum is 2.${max}.`,
    );
  if (minor < 52 && call.body?.server?.tags)
    refuse(400, 'badRequest', "Additional properties are not allowed ('tags' was unexpected)");

  if (collection === 'servers') return servers(store, call);
  if (collection === 'os-server-groups') return serverGroups(store, call);
  if (collection === 'flavors' && id === 'detail')
    return page('flavors', tables.flavors.all(), call.url, settings.pageSize);
  if (collection === 'flavors') return { status: 200, body: { flavor: tables.flavors.need(id) } };
  if (collection !== 'os-availability-zone') noRoute();
  const availabilityZoneInfo = settings.zones.map((zoneName) => ({ zoneName, zoneState: { available: true } }));
  return { status: 200, body: { availabilityZoneInfo } };
}
