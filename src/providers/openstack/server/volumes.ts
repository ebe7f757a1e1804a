import { OWNER_KEY } from '../api/names.ts';
import type { BlockDevice, Volume } from '../cloud/index.ts';
import type { Site } from '../common/access.ts';
import { atMostOne, noneIf, noneIfAbsent } from '../common/finding.ts';
import { Hold, underWay } from '../common/steps.ts';
import type { Plot } from './plot.ts';

function descriptionsOf(server: string) {
  return { root: `Root volume for ${server}`, other: `Additional block device for ${server}` };
}

/** The volumes that a server is to have, the root first. */
export function volumesOf({ name, spec: { rootVolume, additionalBlockDevices = [] } }: Plot) {
  const others = additionalBlockDevices
    .filter(({ storage }) => storage.type === 'Volume')
    .map(({ name: tag, sizeGiB, storage }) => ({
      ...storage.volume,
      sizeGiB,
      tag,
      name: `${name}-${tag}`,
      description: descriptionsOf(name).other,
    }));
  const root = rootVolume && {
    ...rootVolume,
    tag: undefined,
    name: `${name}-root`,
    description: descriptionsOf(name).root,
  };
  return root ? [root, ...others] : others;
}

type Wanted = ReturnType<typeof volumesOf>[number];

/** Upstream's have the description, and no owner. A cluster of the same name may have made those too. */
async function findVolumes(
  { cloud, names, hasNamesake }: Site,
  plot: Plot,
  { name, description }: Wanted,
): Promise<Volume[]> {
  const owner = names.owner(plot.name);
  const alike = (await cloud.volumes.list({ name })).filter((volume) => volume.description === description);
  const unowned = alike.filter(({ metadata }) => metadata[OWNER_KEY] === undefined);
  const owned = alike.filter(({ metadata }) => metadata[OWNER_KEY] === owner);
  return unowned.length === 0 || (await hasNamesake()) ? owned : [...owned, ...unowned];
}

/** Makes the volumes, and gives all of a server's disks once those are available. */
export async function ensureDisks(site: Site, plot: Plot, image: string | undefined): Promise<BlockDevice[]> {
  const volumes: [Wanted, Volume][] = [];
  for (const wanted of volumesOf(plot)) {
    const { name, description, sizeGiB, type, availabilityZone: zone, tag } = wanted;
    const found = await findVolumes(site, plot, wanted);
    await site.recordUse('Cinder');
    const volume =
      atMostOne(found, `the volume ${name}`) ??
      (await site.cloud.volumes.create({
        name,
        description,
        metadata: { [OWNER_KEY]: site.names.owner(plot.name) },
        size: sizeGiB,
        imageRef: tag === undefined ? image : undefined,
        volume_type: type || undefined,
        availability_zone: (zone?.from === 'Machine' ? plot.zone : zone?.name) || undefined,
      }));
    volumes.push([wanted, volume]);
  }
  for (const [, { id, status }] of volumes) {
    if (status.startsWith('error')) throw new Hold(`the volume ${id} is in ${status}; delete it, and it is made again`);
    if (status !== 'available') throw underWay('WaitingForVolumes', `waiting for the volume ${id} to be available`);
  }

  const onVolumes = volumes.map(([{ tag }, { id }]) => disk('volume', tag, { destination_type: 'volume', uuid: id }));
  const local = (plot.spec.additionalBlockDevices ?? [])
    .filter(({ storage }) => storage.type === 'Local')
    .map(({ name, sizeGiB }) => disk('blank', name, { destination_type: 'local', volume_size: sizeGiB }));
  const others = [...onVolumes, ...local];
  if (plot.spec.rootVolume || others.length === 0) return others;
  return [disk('image', undefined, { destination_type: 'local', uuid: image }), ...others];
}

/** The one with no tag is the root. */
function disk(
  source_type: BlockDevice['source_type'],
  tag: string | undefined,
  rest: Pick<BlockDevice, 'destination_type' | 'uuid' | 'volume_size'>,
): BlockDevice {
  return { source_type, tag, boot_index: tag === undefined ? 0 : -1, delete_on_termination: true, ...rest };
}

/** A server takes its volumes along, but not if it never came to be. This ends only when all are gone. */
export async function deleteVolumes(site: Site, plot: Plot): Promise<void> {
  const found = await markedVolumes(site, plot);
  for (const wanted of volumesOf(plot))
    found.push(...(await noneIfAbsent(site.hasUsed('Cinder'), findVolumes(site, plot, wanted))));
  for (const { id, status } of new Map(found.map((volume) => [volume.id, volume])).values())
    if (['available', 'error'].includes(status)) await site.cloud.volumes.delete(id);
  const [left] = found;
  if (left) throw underWay('Deleting', `waiting for the volume ${left.id}, which is ${left.status}, to go`);
}

/** Those that were made for a server, whether or not its spec still has them. A copy may inherit the metadata. */
async function markedVolumes({ cloud, names, hasUsed }: Site, plot: Plot): Promise<Volume[]> {
  if (!hasUsed('Cinder')) return [];
  const owner = names.owner(plot.name);
  const all = await noneIf('invalid', cloud.volumes.list({ metadata: JSON.stringify({ [OWNER_KEY]: owner }) }));
  const descriptions = Object.values(descriptionsOf(plot.name));
  return all.filter(
    ({ name, description, metadata }) =>
      metadata[OWNER_KEY] === owner && name.startsWith(`${plot.name}-`) && descriptions.includes(description),
  );
}
