import { createHash } from 'node:crypto';
import { type Cinder, cinder } from './cinder.ts';
import { type Identity, parseCredentials } from './credentials.ts';
import { isFault } from './error.ts';
import { type Glance, glance } from './glance.ts';
import { type Neutron, neutron } from './neutron.ts';
import { type Nova, nova } from './nova.ts';
import { type Octavia, octavia } from './octavia.ts';
import { type Caller, Session } from './session.ts';
import type { Surroundings } from './wire.ts';

const MAX_SESSIONS = 256;

/** One project in one region, for one run. A call rejects with a `CloudError`, or with the reason of the signal. */
export interface Cloud extends Neutron, Nova, Glance, Cinder, Octavia {
  /** The keys of the cloud's entry in clouds.yaml that have no effect, for the caller to report. */
  readonly ignored: readonly string[];
  /** An administrator's lists span all projects, unless they are filtered by this. */
  projectId(): Promise<string>;
  /** The one that is named, or else the only one. It rejects if the catalog has no such region. */
  region(): Promise<string>;
}

/** The way to every cloud. An operator makes one, which keeps the tokens. */
export class Clouds {
  readonly #surroundings: Surroundings;
  /** The least recently used comes first. */
  readonly #sessions = new Map<string, Session>();

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  /**
   * It sends nothing, and throws a `credentials` error if the clouds.yaml is unfit. `onDoubt` is called when a create
   * ends with no answer, so that the cloud may still be at work on it.
   */
  connect(identity: Identity, signal: AbortSignal, onDoubt?: () => void): Cloud {
    const session = this.#session(identity);
    const call: Caller = (request) =>
      session.call(request, signal).catch((error: unknown) => {
        if (request.method === 'POST' && (signal.aborted || isFault(error, 'unknown-outcome'))) onDoubt?.();
        throw error;
      });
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

  /** The key covers the secret too, so that nobody gets a token by naming another's user. */
  #session(identity: Identity): Session {
    const { cloudsYaml, cacert, cloudName, region } = identity;
    const key = createHash('sha256')
      .update(JSON.stringify([cloudsYaml, cacert, cloudName, region]))
      .digest('base64');
    const session = this.#sessions.get(key) ?? new Session(this.#surroundings, parseCredentials(identity));
    this.#sessions.delete(key);
    this.#sessions.set(key, session);
    for (const oldest of this.#sessions.keys()) {
      if (this.#sessions.size <= MAX_SESSIONS) break;
      this.#sessions.delete(oldest);
    }
    return session;
  }
}
