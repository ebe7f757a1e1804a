import { OWNER_KEY } from '../api/names.ts';
import type { Port, Server } from '../cloud/index.ts';
import type { Site } from '../common/access.ts';
import { Hold } from '../common/steps.ts';
import type { Plot } from './plot.ts';
import { findPorts } from './ports.ts';

export interface Survey {
  readonly servers: readonly Server[];
  /** By their place in the spec. */
  readonly ports: readonly (readonly Port[])[];
}

export function isGone({ status }: Server): boolean {
  return status === 'DELETED' || status === 'SOFT_DELETED';
}

export function isMarked({ names }: Site, { name }: Plot, { metadata }: Server): boolean {
  return metadata[OWNER_KEY] === names.owner(name);
}

/**
 * Which of some namesakes are ours. A server that upstream made has no marker, and is known by its name and by holding
 * our port. `holders` have one of the ports and another name. A port that another's server holds is that one's.
 */
export function sortOut(owner: string, { servers, ports }: Survey, holders: readonly Server[] = []): Survey {
  const held = new Set(ports.flat().map(({ device_id }) => device_id));
  const isOurs = (server: Server) =>
    server.metadata[OWNER_KEY] === undefined
      ? servers.includes(server) && held.has(server.id)
      : server.metadata[OWNER_KEY] === owner;
  const all = [...servers, ...holders];
  const strangers = all.filter((server) => !isOurs(server)).map(({ id }) => id);
  return {
    servers: all.filter((server) => isOurs(server) && !isGone(server)),
    ports: ports.map((some) => some.filter(({ device_id }) => !strangers.includes(device_id))),
  };
}

/** What exists of a server and its ports. */
export async function survey(site: Site, plot: Plot): Promise<Survey> {
  const servers = await site.cloud.servers.list({ name: plot.name });
  const marked = servers.filter((server) => isMarked(site, plot, server)).map(({ id }) => id);
  const ports = await findPorts(site, plot, marked);
  const holders = [];
  for (const id of new Set(ports.flat().map(({ device_id }) => device_id))) {
    const holder = id && !servers.some((server) => server.id === id) && (await site.cloud.servers.get(id));
    if (!holder || isGone(holder)) continue;
    // While its cell is down, it shows neither its name nor its marker.
    if (holder.status === 'UNKNOWN') throw new Hold(`Nova does not know the state of the server ${id}`);
    holders.push(holder);
  }
  return sortOut(site.names.owner(plot.name), { servers, ports }, holders);
}
