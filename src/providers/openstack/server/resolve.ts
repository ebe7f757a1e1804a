import type { Resolved, ResolvedPort } from '../api/machine.ts';
import type { Site } from '../common/access.ts';
import { exactlyOne, lookUp, matching, type NeutronReference } from '../common/finding.ts';
import { Hold } from '../common/steps.ts';
import { distinct, isOnClusterNetwork, type Plot, portsOf } from './plot.ts';

/** What a server gets from its cluster. */
export interface Inheritance {
  readonly tags: readonly string[] | undefined;
  /** The managed security group for its role. */
  readonly group: string | undefined;
}

/** Turns every reference of a spec into an ID. It makes nothing. */
export async function resolve(site: Site, plot: Plot, inherited: Inheritance): Promise<Resolved> {
  return { ...(await resolveServer(site, plot)), ports: await resolvePorts(site, plot, inherited) };
}

/** The same without the ports. */
export async function resolveServer({ cloud }: Site, { path, spec }: Plot): Promise<Resolved> {
  const { image, flavor, flavorID, serverGroup } = spec;
  const images = await matching(cloud.images, image.id, {
    name: image.filter?.name || undefined,
    tags: image.filter?.tags,
  });
  const imageID = exactlyOne(images, `${path}.image`).id;
  const flavors = await matching(cloud.flavors, flavorID, { name: flavor });
  const groups =
    serverGroup && (await matching(cloud.serverGroups, serverGroup.id, { name: serverGroup.filter?.name }));
  return {
    imageID,
    flavorID: exactlyOne(flavors, `${path}.${flavorID ? 'flavorID' : 'flavor'}`).id,
    serverGroupID: groups && exactlyOne(groups, `${path}.serverGroup`).id,
  };
}

async function groupIds({ cloud }: Site, path: string, references: readonly NeutronReference[] = []) {
  const ids = [];
  for (const [index, reference] of references.entries())
    ids.push((await lookUp(cloud.securityGroups, `${path}.securityGroups[${index}]`, reference)).id);
  return ids;
}

async function resolvePorts(site: Site, plot: Plot, inherited: Inheritance): Promise<ResolvedPort[]> {
  const { spec } = plot;
  const ofAll = await groupIds(site, plot.path, spec.securityGroups);
  const ports = [];
  for (const [index, port] of portsOf(plot).entries()) {
    const path = `${plot.path}.ports[${index}]`;
    const { nameSuffix, network, fixedIPs, securityGroups, ...settings } = port;
    const own = await groupIds(site, path, securityGroups);
    const base = own.length === 0 && inherited.group ? [inherited.group] : own;
    ports.push({
      ...settings,
      ...(await placeOf(site, plot, path, port)),
      description: port.description || site.names.description,
      securityGroups: port.disablePortSecurity ? [] : distinct(base, ofAll),
      tags: distinct(spec.tags, inherited.tags, port.tags),
      trunk: port.trunk ?? spec.trunk ?? false,
    });
  }
  return ports;
}

/** A port's network, and its addresses there. */
export async function placeOf(
  { cloud }: Site,
  { network: home }: Plot,
  path: string,
  port: ReturnType<typeof portsOf>[number],
): Promise<Pick<ResolvedPort, 'networkID' | 'fixedIPs'>> {
  let networkID = port.network && (await lookUp(cloud.networks, `${path}.network`, port.network)).id;
  const fixedIPs = [];
  for (const [index, { ipAddress, subnet: reference }] of (port.fixedIPs ?? []).entries()) {
    const how = { within: { network_id: networkID } };
    const subnet = reference && (await lookUp(cloud.subnets, `${path}.fixedIPs[${index}].subnet`, reference, how));
    networkID ??= subnet?.network_id;
    fixedIPs.push({ ipAddress, subnet: subnet?.id });
  }
  networkID ??= home?.id;
  if (!networkID) throw new Hold(`${path} needs a network, since the OpenStackCluster's status names none`);
  const takesAll = isOnClusterNetwork(port) && fixedIPs.length === 0;
  return { networkID, fixedIPs: takesAll ? (home?.subnets ?? []).map(({ id }) => ({ subnet: id })) : fixedIPs };
}
