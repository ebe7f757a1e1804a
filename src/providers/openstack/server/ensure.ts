import { isDeepStrictEqual } from 'node:util';
import { OWNER_KEY } from '../api/names.ts';
import { isFault, type Server } from '../cloud/index.ts';
import type { Site } from '../common/access.ts';
import { atMostOne } from '../common/finding.ts';
import { Hold, underWay } from '../common/steps.ts';
import { distinct, type Plot, type ServerRecord } from './plot.ts';
import { ensurePort } from './ports.ts';
import { type Inheritance, resolve, resolveServer } from './resolve.ts';
import { isGone, isMarked, type Survey, survey } from './survey.ts';
import { ensureDisks } from './volumes.ts';

export interface Order extends Inheritance {
  /** Base64. It is asked for only when a server is about to be made. */
  readonly userData?: () => Promise<string | undefined>;
  readonly save: (record: ServerRecord) => Promise<unknown>;
}

/**
 * Adopts the server, or works towards it. It gives nothing after saving the ports: that write wakes the key, and the
 * next run goes on from there.
 */
export async function ensureServer(site: Site, plot: Plot, order: Order): Promise<Server | undefined> {
  const { name, record } = plot;
  let found = await survey(site, plot);
  const server = atMostOne(found.servers, `the server ${name}`);
  if (server) {
    if (!record.resources) await order.save(portsHeld(found, server));
    return server;
  }

  if (!record.resolved) {
    const resolved = await resolve(site, plot, order).catch(blameSpec);
    await order.save({ resolved });
    plot = { ...plot, record: { ...record, resolved } };
    found = {
      ...found,
      ports: found.ports.map((some, index) =>
        some.filter(({ network_id }) => network_id === resolved.ports?.[index]?.networkID),
      ),
    };
  }

  const ports = [];
  for (const [index, wanted] of (plot.record.resolved?.ports ?? []).entries()) {
    const existing = atMostOne(
      found.ports[index] ?? [],
      `the port ${wanted.name}`,
      record.resources?.ports?.[index]?.id,
    );
    ports.push({ id: (await ensurePort(site, wanted, existing)).id });
  }
  if (!isDeepStrictEqual(ports, record.resources?.ports)) {
    await order.save({ resources: { ports } });
    return undefined;
  }

  const { id } = await boot(site, plot, order).catch(async (error: unknown) => {
    // An image, a flavor or a group may have been replaced since it was resolved. The ports stay where they are.
    if (isFault(error, 'invalid', 'not-found'))
      await order.save({
        resolved: { ...plot.record.resolved, ...(await resolveServer(site, plot).catch(blameSpec)) },
      });
    throw error;
  });
  const made = await site.cloud.servers.get(id);
  if (!made) throw underWay('InstanceNotReady', `the server ${id} does not show yet`);
  return made;
}

/** The server that a machine has had, if it still exists. */
export async function recognize(site: Site, plot: Plot, id: string, save: Order['save']): Promise<Server | undefined> {
  const server = await site.cloud.servers.get(id);
  if (!server || isGone(server)) return undefined;
  // While its cell is down, it shows no marker.
  if (server.status === 'UNKNOWN' || (isMarked(site, plot, server) && plot.record.resources)) return server;
  const found = await survey(site, plot);
  if (!isMarked(site, plot, server) && !found.servers.some((ours) => ours.id === id))
    throw new Hold(`the server ${id} was not made for this machine, so it is left alone`, 'InvalidMachineSpec');
  await save(portsHeld(found, server));
  return server;
}

function blameSpec(error: unknown): never {
  throw error instanceof Hold ? new Hold(error.message, 'InvalidMachineSpec') : error;
}

function portsHeld({ ports }: Survey, server: Server): ServerRecord {
  const held = ports.flat().filter(({ device_id }) => device_id === server.id);
  return held.length > 0 ? { resources: { ports: held.map(({ id }) => ({ id })) } } : {};
}

async function boot(site: Site, plot: Plot, order: Order): Promise<{ id: string }> {
  const { name, spec, zone, record } = plot;
  const { imageID, flavorID = '', serverGroupID } = record.resolved ?? {};
  const disks = await ensureDisks(site, plot, imageID);
  const tags = distinct(spec.tags, order.tags);
  const hints = (spec.schedulerHintAdditionalProperties ?? []).map(
    ({ name, value }) => [name, value.bool ?? value.number ?? value.string] as const,
  );
  return site.cloud.servers.create({
    name,
    metadata: {
      ...Object.fromEntries((spec.serverMetadata ?? []).map(({ key, value }) => [key, value])),
      [OWNER_KEY]: site.names.owner(name),
    },
    flavorRef: flavorID,
    imageRef: spec.rootVolume ? undefined : imageID,
    block_device_mapping_v2: disks.length > 0 ? disks : undefined,
    networks: (record.resources?.ports ?? []).map(({ id }) => ({ port: id })),
    availability_zone: zone || undefined,
    key_name: spec.sshKeyName || undefined,
    config_drive: spec.configDrive,
    tags: tags.length > 0 ? tags : undefined,
    user_data: await order.userData?.(),
    schedulerHints:
      serverGroupID || hints.length > 0 ? { group: serverGroupID, ...Object.fromEntries(hints) } : undefined,
  });
}
