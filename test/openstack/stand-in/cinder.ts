import { type Answer, type Call, checkLengths, matching, noRoute, page, refuse, type Row } from './http.ts';
import type { Store } from './store.ts';

function createVolume(store: Store, fields: Row): Row {
  const { tables, settings } = store;
  const { size, imageRef, volume_type = '__DEFAULT__', availability_zone = settings.zones[0] } = fields;
  checkLengths(fields, 'name', 'description');
  if (!Number.isInteger(size) || size < 1)
    refuse(
      400,
      'badRequest',
      `Invalid input for field/attribute size. Value: ${size}. ${size} is less than the minimum of 1`,
    );
  if (!settings.volumeTypes.includes(volume_type))
    refuse(404, 'itemNotFound', `Volume type with name ${volume_type} could not be found.`);
  if (imageRef) tables.images.need(imageRef, 400);
  if (!settings.zones.includes(availability_zone))
    refuse(400, 'badRequest', `Availability zone '${availability_zone}' is invalid.`);
  if (store.isFull('volumes')) {
    const message = `Maximum number of volumes allowed (${settings.quotas.volumes}) exceeded for quota 'volumes'.`;
    refuse(413, 'overLimit', `VolumeLimitExceeded: ${message}`);
  }
  const usual = { status: 'creating', metadata: {}, attachments: [], volume_type, availability_zone };
  const volume = store.add('volumes', { ...usual, ...fields });
  store.later(() => (volume.status = settings.broken.includes('volumes') ? 'error' : 'available'));
  return volume;
}

export function deleteVolume(store: Store, volume: Row): void {
  if (volume.status !== 'available' && volume.status !== 'error')
    refuse(400, 'badRequest', 'Invalid volume: Volume status must be available or error, and it must not be attached.');
  volume.status = 'deleting';
  store.later(() => store.tables.volumes.delete(volume.id));
}

export function cinder(store: Store, { method, path: [collection, id], url, body }: Call): Answer {
  const { volumes } = store.tables;
  if (collection !== 'volumes') noRoute();
  if (method === 'POST') return { status: 202, body: { volume: createVolume(store, body.volume) } };
  if (id === 'detail') {
    const entries = Object.entries(JSON.parse(url.searchParams.get('metadata') ?? '{}'));
    const rows = matching(volumes.values(), url, ['metadata']).filter(({ metadata }) =>
      entries.every(([key, value]) => metadata[key] === value),
    );
    return page('volumes', rows.reverse(), url, store.settings.pageSize);
  }
  const volume = volumes.need(id);
  if (method !== 'DELETE') return { status: 200, body: { volume: Object.assign(volume, body?.volume) } };
  deleteVolume(store, volume);
  return { status: 202 };
}
