import { parse } from 'yaml';
import type { Fetch } from '../../src/index.ts';

interface Kubeconfig {
  clusters: [{ cluster: Record<string, string> }];
  users: [{ user: Record<string, string> }];
}

/** Plain requests to the cluster of a kubeconfig that has a client certificate. */
export class Api {
  readonly url: string;
  readonly #tls: { ca: string; cert: string; key: string };
  readonly #fetch: Fetch;

  constructor(kubeconfig: string, fetch: Fetch) {
    const { clusters, users } = parse(kubeconfig) as Kubeconfig;
    const [{ cluster }, { user }] = [clusters[0], users[0]];
    this.url = cluster.server ?? '';
    this.#tls = {
      ca: atob(cluster['certificate-authority-data'] ?? ''),
      cert: atob(user['client-certificate-data'] ?? ''),
      key: atob(user['client-key-data'] ?? ''),
    };
    this.#fetch = fetch;
  }

  /** `path` may be a whole URL, for one server in particular. It throws unless the request succeeds. */
  async call<T>(method: string, path: string, body?: object): Promise<T> {
    const headers = { 'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json' };
    const init = { ...this.#tls, method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(30_000) };
    const reply = await this.#fetch(new URL(path, this.url), init);
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${text.slice(0, 300)}`);
    return JSON.parse(text) as T;
  }

  async list<T>(path: string): Promise<T[]> {
    return (await this.call<{ items: T[] }>('GET', path)).items;
  }
}
