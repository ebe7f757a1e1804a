import { deleteVolume } from './cinder.ts';
import { checkLengths, refuse, type Row } from './http.ts';
import type { Store } from './store.ts';

function volumesOf(devices: Row[]): Row[] {
  return devices.filter(({ source_type }) => source_type === 'volume');
}

function check(store: Store, fields: Row): void {
  const { tables, settings } = store;
  const { block_device_mapping_v2: devices = [], availability_zone: zone, user_data = '', tags = [] } = fields;
  const bad = (message: string): never => refuse(400, 'badRequest', message);
  checkLengths(fields, 'name', 'description');
  if (user_data.length > 65_535 || !/^[\w+/=]*$/.test(user_data))
    bad(`Invalid input for field/attribute user_data. Value: ${user_data}. '${user_data}' is not valid`);
  if (tags.some((tag) => !/^[^,/]{1,60}$/.test(tag))) bad('Invalid input for field/attribute tags.');
  for (const [key, value] of Object.entries<string>(fields.metadata ?? {}))
    if (!/^[\w:. -]{1,255}$/.test(key) || value.length > 255) bad('Invalid input for field/attribute metadata.');
  if (zone && !settings.zones.includes(zone)) bad('The requested availability zone is not available');
  tables.flavors.need(fields.flavorRef, 400);
  if (fields.imageRef) tables.images.need(fields.imageRef, 400);
  else if (!devices.some(({ boot_index }) => boot_index === 0)) bad('Missing imageRef attribute');
  if (fields.key_name && !settings.keyPairs.includes(fields.key_name)) bad('Invalid key_name provided.');
  for (const { port } of fields.networks)
    if (tables.ports.need(port, 400).device_id) refuse(409, 'conflictingRequest', `Port ${port} is still in use.`);
  if (store.isFull('servers')) {
    const quota = settings.quotas.servers;
    refuse(
      403,
      'forbidden',
      `Quota exceeded for instances: Requested 1, but already used ${quota} of ${quota} instances`,
    );
  }
  for (const { uuid } of volumesOf(devices))
    if (tables.volumes.need(uuid, 400).status !== 'available')
      bad(`Invalid volume: volume ${uuid} status must be available`);
}

/** Nova takes the ports only as it builds. So a second create with the same ports is accepted, and ends in ERROR. */
function build(store: Store, server: Row): void {
  const { tables, settings } = store;
  const ports = server.networks.map(({ port }) => tables.ports.get(port));
  if (settings.broken.includes('servers') || ports.some((port) => !port || port.device_id)) {
    Object.assign(server, { status: 'ERROR', fault: { code: 500, message: 'No valid host was found. ' } });
    return;
  }
  const device_owner = `compute:${server.availability_zone}`;
  for (const port of ports) Object.assign(port, { device_id: server.id, device_owner, status: 'ACTIVE' });
  for (const { uuid } of server.volumes)
    Object.assign(tables.volumes.get(uuid) ?? {}, { status: 'in-use', attachments: [{ server_id: server.id }] });
  server.status = 'ACTIVE';
}

export function bootServer(store: Store, { server: fields, 'os:scheduler_hints': hints }: Row): Row {
  const { tables, settings } = store;
  check(store, fields);
  const group = hints?.group && tables.server_groups.need(hints.group, 400);
  const volumes = volumesOf(fields.block_device_mapping_v2 ?? []);
  const usual = { status: 'BUILD', task: null, availability_zone: settings.zones[0], metadata: {}, tags: [] };
  const server = store.add('servers', { ...usual, ...fields, volumes, hints });
  group?.members.push(server.id);
  for (const { uuid } of volumes) tables.volumes.get(uuid).status = 'reserved';
  store.later(() => server.status === 'BUILD' && !server.task && build(store, server));
  return server;
}

/** Its ports stay, and so do the volumes that were not to be deleted with it. */
export function dropServer(store: Store, { id, volumes }: Row): void {
  const { tables } = store;
  if (!tables.servers.delete(id)) return;
  for (const port of tables.ports.where('device_id', id))
    Object.assign(port, { device_id: '', device_owner: '', status: 'DOWN' });
  for (const group of tables.server_groups.values()) group.members = group.members.filter((member) => member !== id);
  for (const { uuid, delete_on_termination } of volumes) {
    const volume = tables.volumes.get(uuid);
    if (!volume) continue;
    Object.assign(volume, { status: 'available', attachments: [] });
    if (delete_on_termination) deleteVolume(store, volume);
  }
}

/** A soft-deleted server keeps its ports and its volumes. */
export function deleteServer(store: Store, server: Row, isForced = false): void {
  const isSoft = store.settings.softDeletes && !isForced && server.status === 'ACTIVE';
  server.task = isSoft ? 'soft-deleting' : 'deleting';
  store.later(() =>
    isSoft ? Object.assign(server, { status: 'SOFT_DELETED', task: null }) : dropServer(store, server),
  );
}

export function showServer({ tables }: Store, server: Row): Row {
  const addresses = {};
  for (const port of tables.ports.where('device_id', server.id)) {
    const entry = (addr: string, type: string): Row => ({
      addr,
      version: addr.includes(':') ? 6 : 4,
      'OS-EXT-IPS:type': type,
    });
    (addresses[tables.networks.get(port.network_id).name] ??= []).push(
      ...port.fixed_ips.map(({ ip_address }) => entry(ip_address, 'fixed')),
      ...tables.floatingips.where('port_id', port.id).map((ip) => entry(ip.floating_ip_address, 'floating')),
    );
  }
  const { id, name, description, status, metadata, tags, key_name, fault } = server;
  return {
    id,
    name,
    description,
    status,
    metadata,
    tags,
    key_name,
    fault,
    addresses,
    'OS-EXT-AZ:availability_zone': server.availability_zone,
    'OS-EXT-STS:task_state': server.task,
    'os-extended-volumes:volumes_attached': server.volumes.map(({ uuid }) => ({ id: uuid })),
  };
}
