import { createHash } from 'node:crypto';
import { cinder, type Cinder } from './cinder.ts';
import { type Identity, parseCredentials } from './credentials.ts';
import { glance, type Glance } from './glance.ts';
import type { HttpDependencies } from './http.ts';
import { neutron, type Neutron } from './neutron.ts';
import { nova, type Nova } from './nova.ts';
import { octavia, type Octavia } from './octavia.ts';
import { type Caller, Session } from './session.ts';

const MAX_SESSIONS = 256;

/** One project in one region, for one run. A call rejects with a `CloudError`, or with the reason of the signal. */
export interface Cloud extends Neutron, Nova, Glance, Cinder, Octavia {
  /** The keys of the cloud's entry in clouds.yaml that have no effect, for the caller to report. */
  readonly ignored: readonly string[];
  /** An administrator's lists span all projects, unless they are filtered by this. */
  projectId(): Promise<string>;
  /** The configured region, or else the only one. It rejects if the catalog has no such region. */
  region(): Promise<string>;
}

/** Connects to clouds, and caches their tokens. An operator has one instance. */
export class Clouds {
  readonly #deps: HttpDependencies;
  /** The least recently used comes first. */
  readonly #sessions = new Map<string, Session>();

  constructor(deps: HttpDependencies) {
    this.#deps = deps;
  }

  /**
   * It sends nothing, and throws a `credentials` error if the clouds.yaml is unfit. `trackCreate` wraps each POST.
   */
  connect(identity: Identity, signal: AbortSignal, trackCreate = <T>(create: () => Promise<T>) => create()): Cloud {
    const session = this.#session(identity);
    const call: Caller = (request) =>
      request.method === 'POST' ? trackCreate(() => session.call(request, signal)) : session.call(request, signal);
    return {
      ...neutron(call),
      ...nova(call),
      ...glance(call),
      ...cinder(call),
      ...octavia(call),
      ignored: session.credentials.ignored,
      projectId: async () => (await session.token(signal)).projectId,
      region: () => session.region(signal),
    };
  }

  /** The cache key includes the password, so that naming another tenant's user does not give that user's token. */
  #session(identity: Identity): Session {
    const { cloudsYaml, cacert, cloudName, region } = identity;
    const key = createHash('sha256')
      .update(JSON.stringify([cloudsYaml, cacert, cloudName, region]))
      .digest('base64');
    const session = this.#sessions.get(key) ?? new Session(this.#deps, parseCredentials(identity));
    this.#sessions.delete(key);
    this.#sessions.set(key, session);
    for (const oldest of this.#sessions.keys()) {
      if (this.#sessions.size <= MAX_SESSIONS) break;
      this.#sessions.delete(oldest);
    }
    return session;
  }
}
