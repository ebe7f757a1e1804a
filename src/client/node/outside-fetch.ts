import { setMaxListeners } from 'node:events';
import type { Agent } from 'undici';
import { type Route, routedAgent } from './fetch-agent.ts';

/**
 * The standard `fetch`, which also takes PEM: `ca` to trust in place of the usual authorities, and `cert` with `key`.
 * With `insecure`, the server's certificate is not checked. Pass `untrusted` when a tenant chose the URL: link-local
 * addresses are then refused, and so is plain HTTP without `--allow-plain-http`.
 */
export type Fetch = (
  url: string | URL,
  init?: RequestInit & { ca?: string; cert?: string; key?: string; insecure?: boolean; untrusted?: boolean },
) => Promise<Response>;

/** How many sets of certificates keep their connections for reuse. */
const MAX_AGENTS = 64;

/** A `fetch` with connections of its own. `close` ends them and every request, and later calls reject. */
export function createFetch(route: Route = {}): { fetch: Fetch; close: () => Promise<void> } {
  /** The least recently used comes first. */
  const agents = new Map<string, Agent>();
  const draining = new Set<Agent>();
  // An agent that is destroyed leaves alone the sockets that are still connecting; this ends them.
  const closed = new AbortController();
  setMaxListeners(Infinity, closed.signal);

  function keep(id: string, agent: Agent): void {
    agents.delete(id);
    agents.set(id, agent);
    for (const [oldestId, oldest] of agents) {
      if (agents.size <= MAX_AGENTS) return;
      agents.delete(oldestId);
      draining.add(oldest);
      oldest.close(() => draining.delete(oldest));
    }
  }

  return {
    async fetch(url, { ca, cert, key, insecure = false, untrusted = false, ...init } = {}) {
      if (!cert !== !key) throw new TypeError('fetch takes cert and key together; give both or neither');
      const undici = await import('undici');
      closed.signal.throwIfAborted();
      const id = JSON.stringify([ca, cert, key, insecure, untrusted]);
      const trust = insecure ? { rejectUnauthorized: false } : { ca, allowPartialTrustChain: Boolean(ca) };
      const connect = { ...trust, cert, key, signal: closed.signal };
      const agent = agents.get(id) ?? routedAgent(undici, connect, untrusted, route);
      keep(id, agent);
      // Node's own fetch, so that its Response, Headers and FormData are the ones that the caller knows.
      return fetch(url, { ...init, dispatcher: agent as unknown as RequestInit['dispatcher'] });
    },
    async close() {
      const all = [...agents.values(), ...draining];
      agents.clear();
      const destroyed = all.map((agent) => agent.destroy());
      closed.abort(new Error('fetch is closed, since the operator has stopped'));
      await Promise.all(destroyed);
    },
  };
}
