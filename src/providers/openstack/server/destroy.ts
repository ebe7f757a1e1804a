import type { Scope } from '../common/cloud-access.ts';
import { inProgress } from '../common/steps.ts';
import { knownPortsOf, type ServerSpec, type ServerRecord } from './server-spec.ts';
import { deletePort } from './ports.ts';
import { isGone, isMarked, findServerAndPorts } from './find.ts';
import { deleteVolumes } from './volumes.ts';

/**
 * Deletes a server and its trunks, ports and volumes, even those that the status lacks. Throws `CloudWait` while the
 * server or a volume remains.
 */
export async function destroyServer(
  scope: Scope,
  serverSpec: ServerSpec,
  save: (record: ServerRecord) => Promise<unknown>,
): Promise<void> {
  const { cloud } = scope;
  const { knownId } = serverSpec;
  const { servers, ports } = await findServerAndPorts(scope, serverSpec);
  // A list by name misses a renamed server, and one whose Nova cell is down, so also get it by ID.
  const known = knownId && !servers.some(({ id }) => id === knownId) ? await cloud.servers.get(knownId) : undefined;
  if (known?.status === 'UNKNOWN')
    throw inProgress('Deleting', `Nova does not know the state of the server ${known.id}`);
  const all = known && !isGone(known) && isMarked(scope, serverSpec, known) ? [...servers, known] : servers;
  // Record the ports first. Once they are detached from the server, nothing else may show that they are ours.
  if (all[0] && !serverSpec.record.resolved && !serverSpec.record.resources)
    await save({ resources: { ports: ports.flat().map(({ id }) => ({ id })) } });
  for (const server of all) if (server['OS-EXT-STS:task_state'] !== 'deleting') await cloud.servers.delete(server.id);
  if (all[0]) throw inProgress('Deleting', `waiting for the server ${all[0].id} to go`);

  for (const [index, { trunk = serverSpec.spec.trunk ?? false }] of knownPortsOf(serverSpec).entries())
    for (const port of ports[index] ?? []) await deletePort(scope, port, trunk);
  await deleteVolumes(scope, serverSpec);
}
