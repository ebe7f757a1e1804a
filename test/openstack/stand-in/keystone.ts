import { type Answer, type Call, noRoute, refuse } from './http.ts';
import { PROJECT, type Store } from './store.ts';

export const ORIGIN = 'https://cloud.test';

/** By catalog type: the endpoint's path, and how many steps come before a collection's name. */
export const ENDPOINTS = {
  network: { path: '/network', depth: 2 },
  compute: { path: '/compute/v2.1', depth: 2 },
  image: { path: '/image', depth: 2 },
  volumev3: { path: `/volumev3/v3/${PROJECT}`, depth: 3 },
  'load-balancer': { path: '/load-balancer', depth: 3 },
};

function unauthorized(): never {
  refuse(401, 'Unauthorized', 'The request you have made requires authentication.');
}

/** It knows the user, the project and the application credential `evenkeel`, which share one secret. */
export class Keystone {
  /** When each expires. */
  readonly tokens = new Map<string, number>();
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  check(token: string | null): void {
    if (!(this.tokens.get(token) > this.#store.clock.now())) unauthorized();
  }

  serve({ method, path, body }: Call): Answer {
    if (method !== 'POST' || path.join('/') !== 'auth/tokens') noRoute();
    const { settings, clock } = this.#store;
    const { identity, scope } = body.auth;
    const application = identity.application_credential;
    const { id, name, secret, password } = application ?? identity.password.user;
    if ((id ?? name) !== 'evenkeel' || (secret ?? password) !== settings.password) unauthorized();
    if (scope && (application || (scope.project.id !== PROJECT && scope.project.name !== 'evenkeel'))) unauthorized();

    const text = `gAAAAA${this.#store.newId()}`;
    this.tokens.set(text, clock.now() + settings.tokenLife);
    const catalog = Object.entries(ENDPOINTS)
      .filter(([type]) => !settings.without.includes(type))
      .map(([type, endpoint]) => ({
        type,
        endpoints: settings.regions.flatMap((region_id) =>
          ['public', 'internal'].map((face) => ({ interface: face, region_id, url: ORIGIN + endpoint.path })),
        ),
      }));
    const token = {
      issued_at: new Date(clock.now()).toISOString(),
      expires_at: new Date(this.tokens.get(text)).toISOString(),
      ...((scope || application) && { project: { id: PROJECT, name: 'evenkeel' }, catalog }),
    };
    return { status: 201, headers: { 'x-subject-token': text }, body: { token } };
  }
}
