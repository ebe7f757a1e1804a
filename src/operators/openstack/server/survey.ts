import { OWNER_KEY } from '../api/names.ts';
import type { Port, Server } from '../cloud/index.ts';
import type { Site } from '../common/access.ts';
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
 * Which of some namesakes are ours. A server that upstream made has no marker, and is known by holding our port. A
 * port's marker does not tell the namespace, so one that another's server holds is that one's.
 */
export function sortOut(owner: string, { servers, ports }: Survey): Survey {
  const held = new Set(ports.flat().map(({ device_id }) => device_id));
  const isOurs = ({ id, metadata }: Server) =>
    metadata[OWNER_KEY] === undefined ? held.has(id) : metadata[OWNER_KEY] === owner;
  const strangers = servers.filter((server) => !isOurs(server)).map(({ id }) => id);
  return {
    servers: servers.filter((server) => isOurs(server) && !isGone(server)),
    ports: ports.map((some) => some.filter(({ device_id }) => !strangers.includes(device_id))),
  };
}

/** What exists of a server and its ports. */
export async function survey(site: Site, plot: Plot): Promise<Survey> {
  const servers = await site.cloud.servers.list({ name: plot.name });
  return sortOut(site.names.owner(plot.name), { servers, ports: await findPorts(site, plot) });
}
