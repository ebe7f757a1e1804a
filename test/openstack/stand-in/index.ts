import type { Clock, Random } from 'evenkeel';
import { cinder } from './cinder.ts';
import { glance } from './glance.ts';
import { type Answer, errorBody, noRoute, Refusal, type Row } from './http.ts';
import { ENDPOINTS, Keystone, ORIGIN } from './keystone.ts';
import { neutron } from './neutron.ts';
import { dropServer } from './nova-servers.ts';
import { nova } from './nova.ts';
import { octavia } from './octavia.ts';
import { stateOf } from './state.ts';
import { ADMIN_PROJECT, Settings, Store } from './store.ts';

export { ADMIN_PROJECT, PROJECT } from './store.ts';

const SERVICES = { network: neutron, compute: nova, image: glance, volumev3: cinder, 'load-balancer': octavia };

/** A clouds.yaml for the stand-in, with the cloud `evenkeel`. */
export function standInCloudsYaml(password = new Settings().password): string {
  const auth = {
    auth_url: `${ORIGIN}/identity/v3`,
    username: 'evenkeel',
    password,
    project_name: 'evenkeel',
    domain_name: 'Default',
  };
  return JSON.stringify({ clouds: { evenkeel: { auth, region_name: 'RegionOne' } } });
}

export interface Failure {
  /** Matched against the likes of `POST /network/v2.0/ports`. */
  readonly on: RegExp;
  readonly status: number;
  readonly message?: string;
  readonly headers?: Record<string, string>;
  /** The default is every time. */
  times?: number;
  /** The request takes effect all the same. */
  readonly afterwards?: boolean;
}

/**
 * An OpenStack cloud in memory, fit to be a scenario's `outside`. Like the one of scripts/openstack.sh, it has one
 * project, the external network `public`, the image `node` and the flavor `small`.
 */
export class StandInCloud {
  readonly #store: Store;
  readonly #keystone: Keystone;
  readonly tables: Store['tables'];
  readonly settings: Settings;
  failures: Failure[] = [];
  /** Each as `Failure.on` sees it. */
  readonly requests: string[] = [];

  constructor({ clock, random }: { clock: Clock; random: Random }, settings: Partial<Settings> = {}) {
    const store = (this.#store = new Store(clock, random));
    this.#keystone = new Keystone(store);
    this.tables = store.tables;
    const project_id = ADMIN_PROJECT;
    const network = this.create('networks', { project_id, name: 'public', 'router:external': true });
    this.create('subnets', {
      project_id,
      name: 'public',
      network_id: network.id,
      cidr: '198.18.0.0/16',
      ip_version: 4,
    });
    this.create('security_groups', { name: 'default', description: 'Default security group' });
    this.add('images', { name: 'node', status: 'active', tags: ['kubernetes'] });
    this.add('flavors', { name: 'small', vcpus: 1, ram: 512, disk: 1 });
    this.settings = Object.assign(store.settings, settings);
  }

  /** Makes one of Neutron's resources at once, as someone else would. It throws what Neutron would refuse. */
  create(table: string, fields: Row): Row {
    const key = table.slice(0, -1);
    return this.send('POST', `/network/v2.0/${table}`, { [key]: fields })[key];
  }

  /** Any request, answered at once and with no token. */
  send(method: string, path: string, body?: Row): Row {
    return this.#route(method, new URL(ORIGIN + path), body, 'compute 2.60').body;
  }

  /** Adds what only an administrator can. */
  add(table: 'images' | 'flavors', fields: Row): Row {
    return this.#store.add(table, { project_id: ADMIN_PROJECT, tags: [], ...fields });
  }

  /** Makes a server vanish at once. To give one another status, set that in its row of `tables.servers`. */
  removeServer(id: string): void {
    dropServer(this.#store, this.tables.servers.need(id));
  }

  revokeTokens(): void {
    this.#keystone.tokens.clear();
  }

  state(): Record<string, Row[]> {
    return stateOf(this.#store);
  }

  async fetch(request: Request): Promise<Response> {
    const text = request.body ? await request.text() : '';
    const { status, body, headers } = this.#answer(request, text ? JSON.parse(text) : undefined);
    return new Response(body === undefined ? null : JSON.stringify(body), { status, headers });
  }

  #answer({ method, url: href, headers }: Request, body: Row | undefined): Answer {
    const url = new URL(href);
    if (url.origin !== ORIGIN) throw new Error(`getaddrinfo ENOTFOUND ${url.hostname}`);
    const [, service] = url.pathname.split('/', 2);
    const what = `${method} ${url.pathname}`;
    this.requests.push(what);
    const failure = this.failures.find(({ on, times }) => times !== 0 && on.test(what));
    if (failure?.times) failure.times--;
    try {
      if (service !== 'identity') this.#keystone.check(headers.get('x-auth-token'));
      const serve = (): Answer => this.#route(method, url, body, headers.get('openstack-api-version'));
      if (!failure) return serve();
      if (failure.afterwards) serve();
      throw new Refusal(failure.status, 'Failure', failure.message ?? 'The request has failed.');
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { status: error.status, body: errorBody(service, error), headers: failure?.headers };
    }
  }

  #route(method: string, url: URL, body: Row | undefined, version: string | null): Answer {
    const steps = url.pathname.slice(1).split('/').map(decodeURIComponent);
    const [service] = steps;
    if (service === 'identity') return this.#keystone.serve({ method, path: steps.slice(2), url, body });
    if (!Object.hasOwn(SERVICES, service)) noRoute();
    return SERVICES[service](this.#store, { method, path: steps.slice(ENDPOINTS[service].depth), url, body }, version);
  }
}
