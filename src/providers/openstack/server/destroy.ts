import type { Site } from '../common/access.ts';
import { underWay } from '../common/steps.ts';
import { knownPortsOf, type Plot, type ServerRecord } from './plot.ts';
import { deletePort } from './ports.ts';
import { isGone, isMarked, survey } from './survey.ts';
import { deleteVolumes } from './volumes.ts';

/** Deletes a server with its trunks, ports and volumes, recorded or not. It ends only when all are gone. */
export async function destroyServer(
  site: Site,
  plot: Plot,
  save: (record: ServerRecord) => Promise<unknown>,
): Promise<void> {
  const { cloud } = site;
  const { knownId } = plot;
  const { servers, ports } = await survey(site, plot);
  // A list misses a server that was renamed, and one whose cell is down, which shows no marker either.
  const known = knownId && !servers.some(({ id }) => id === knownId) ? await cloud.servers.get(knownId) : undefined;
  if (known?.status === 'UNKNOWN') throw underWay('Deleting', `Nova does not know the state of the server ${known.id}`);
  const all = known && !isGone(known) && isMarked(site, plot, known) ? [...servers, known] : servers;
  // Once the server has let go of its ports, nothing else may show that they are ours.
  if (all[0] && !plot.record.resolved && !plot.record.resources)
    await save({ resources: { ports: ports.flat().map(({ id }) => ({ id })) } });
  for (const server of all) if (server['OS-EXT-STS:task_state'] !== 'deleting') await cloud.servers.delete(server.id);
  if (all[0]) throw underWay('Deleting', `waiting for the server ${all[0].id} to go`);

  for (const [index, { trunk = plot.spec.trunk ?? false }] of knownPortsOf(plot).entries())
    for (const port of ports[index] ?? []) await deletePort(site, port, trunk);
  await deleteVolumes(site, plot);
}
