import type { Clock, Fetch } from 'evenkeel';
import { type Cloud, Clouds, type Identity } from '../../../src/providers/openstack/cloud/index.ts';

/** An empty project, on the stand-in or on the real services. */
export interface Ground {
  readonly identity: Identity;
  readonly fetch: Fetch;
  readonly clock: Clock;
  /** Lets time pass until the result is truthy. */
  readonly until: <T>(look: () => Promise<T>) => Promise<T>;
  setQuota(kind: string, limit: number): Promise<void>;
  revoke(token: string): Promise<void>;
  applicationCredential(): Promise<{ id: string; secret: string }>;
}

export interface Rig extends Ground {
  readonly cloud: Cloud;
  connect(identity: Identity, fetch?: Fetch): Cloud;
}

export type NewRig = () => Promise<Rig>;

export const NO_SUCH_ID = '5d0c1a9e-0000-4000-8000-000000000000';

export function rigOn(ground: Ground): Rig {
  const { signal } = new AbortController();
  const connect = (identity: Identity, fetch = ground.fetch): Cloud =>
    new Clouds({ fetch, clock: ground.clock, random: () => 0.5, signal }).connect(identity, signal);
  return { ...ground, connect, cloud: connect(ground.identity) };
}

/** How a call fails, such as `conflict NetworkInUse`. Only Neutron names a type. */
export function outcome(call: Promise<unknown>): Promise<string> {
  return call.then(
    () => 'success',
    (error) => (error.fault ? `${error.fault} ${error.type ?? ''}`.trim() : Promise.reject(error)),
  );
}

export function names(list: { name: string }[]): string[] {
  return list.map(({ name }) => name).sort();
}

export async function newSubnet({ cloud }: Rig) {
  const network = await cloud.networks.create({ name: 'net' });
  const subnet = await cloud.subnets.create({
    name: 'sub',
    network_id: network.id,
    cidr: '10.6.0.0/24',
    ip_version: 4,
  });
  return { network_id: network.id, subnet };
}

/** A subnet with a router to the external network. */
export async function newRoutedSubnet(rig: Rig) {
  const made = await newSubnet(rig);
  const [external] = await rig.cloud.networks.list({ 'router:external': true });
  const router = await rig.cloud.routers.create({ name: 'out', external_gateway_info: { network_id: external.id } });
  await rig.cloud.routers.addInterface(router.id, made.subnet.id);
  return { ...made, router, floating_network_id: external.id };
}

export async function bootable({ cloud }: Rig) {
  const [[image], [flavor]] = [await cloud.images.list({ name: 'node' }), await cloud.flavors.list({ name: 'small' })];
  return { imageRef: image.id, flavorRef: flavor.id };
}

/** A client whose lists ask for one item a page, and the number of pages that it has asked for. */
export function paging(rig: Rig) {
  const seen = { pages: 0 };
  const cloud = rig.connect(rig.identity, (href, init) => {
    const url = new URL(href);
    if (init.method === 'GET' && !url.pathname.endsWith('/')) {
      url.searchParams.set('limit', '1');
      seen.pages++;
    }
    return rig.fetch(url, init);
  });
  return { cloud, seen };
}
