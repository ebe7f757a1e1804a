// Connects to an etcd member, directly or through a port-forward. The runtime keeps either connection between calls.

import type { ClusterHandle, Fetch } from 'evenkeel';
import { EtcdClient, type EtcdLimits, type EtcdRoute } from './client.ts';

/** The authority that signed etcd's certificate, and a client's certificate and key, in PEM. */
export interface EtcdTls {
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

type RouteOptions = EtcdLimits & { readonly fetch: Fetch; readonly tls?: EtcdTls };

const CLIENT_PORT = 2379;
/** Longer than the minute between two polls of a healthy cluster. */
const KEEP = '90s';

/** The member at an address. Without `tls`, the usual authorities are trusted and no certificate is shown. `untrusted` is as for `fetch`. */
export function etcdAt(
  url: string,
  { fetch, tls, untrusted, ...limits }: RouteOptions & { readonly untrusted?: boolean },
): EtcdClient {
  const title = `etcd at ${new URL(url).origin}`;
  const route: EtcdRoute = (path, init) =>
    fetch(new URL(path, url), { ...init, ...tls, untrusted, http2: true }).catch((error: unknown) => {
      throw unreachable(title, error);
    });
  return new EtcdClient(title, route, limits);
}

/**
 * The member in a Pod, by default of `kube-system`, through its cluster's API server. Its certificate must name
 * `localhost` or the Pod.
 */
export function etcdThrough(
  workload: ClusterHandle,
  pod: string,
  { fetch, tls, namespace = 'kube-system', ...limits }: RouteOptions & { readonly namespace?: string },
): EtcdClient {
  const title = `etcd in Pod ${namespace}/${pod}`;
  // Upstream too asks for the server by the Pod's name. A name that ends in a number is no valid host.
  const origin = URL.parse(`https://${pod}`)?.hostname === pod ? `https://${pod}` : 'https://localhost';
  const send: EtcdRoute = (path, init) =>
    workload.portForward({ pod, namespace, port: CLIENT_PORT, keep: KEEP }, (tunnel) =>
      fetch(new URL(path, origin), { ...init, ...tls, http2: true, tunnel }).catch((error: unknown) => {
        throw unreachable(title, error);
      }),
    );
  const route: EtcdRoute = (path, init) =>
    send(path, init).catch((error: unknown) => {
      // Nothing was sent, and the next call gets a new tunnel.
      if (isStaleTunnel(error)) return send(path, init);
      throw error;
    });
  return new EtcdClient(title, route, limits);
}

function isStaleTunnel(error: unknown): boolean {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause instanceof Error && 'code' in cause && cause.code === 'ERR_STALE_TUNNEL';
}

/** `fetch` hides the reason in the cause. */
function unreachable(title: string, error: unknown): Error {
  const cause = error instanceof TypeError && error.cause instanceof Error ? error.cause : error;
  const reason = cause instanceof Error ? cause.message : String(cause);
  return new Error(`cannot reach ${title}: ${reason}`, { cause });
}
