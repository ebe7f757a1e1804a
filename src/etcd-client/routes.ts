// Connects to an etcd member, directly or through a port-forward.

import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import type { ClusterHandle, Fetch, Tunnel } from 'evenkeel';
import { EtcdClient, type EtcdLimits, type EtcdRoute } from './client.ts';

/** The authority that signed etcd's certificate, and a client's certificate and key, in PEM. */
export interface EtcdTls {
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

type DirectOptions = EtcdLimits & { readonly fetch: Fetch; readonly tls?: EtcdTls; readonly untrusted?: boolean };

const CLIENT_PORT = 2379;
const MAX_REPLY = 2 ** 20;

/** The member at an address. Without `tls`, the usual authorities are trusted and no certificate is shown. `untrusted` is as for `fetch`. */
export function etcdAt(url: string, { fetch, tls, untrusted, ...limits }: DirectOptions): EtcdClient {
  const title = `etcd at ${new URL(url).origin}`;
  const route: EtcdRoute = async (path, body, signal) => {
    const init = { ...tls, untrusted, method: 'POST', body, signal, redirect: 'error' } as const;
    const reply = await fetch(new URL(path, url), init).catch((error: unknown) => failed(title, error));
    return { status: reply.status, text: await textOf(reply.body ?? []) };
  };
  return new EtcdClient(title, route, limits);
}

/** The member in a Pod, by default of `kube-system`, through its cluster's API server. Its certificate must name `localhost`. */
export function etcdThrough(
  workload: ClusterHandle,
  pod: string,
  { tls, namespace = 'kube-system', ...limits }: EtcdLimits & { readonly tls: EtcdTls; readonly namespace?: string },
): EtcdClient {
  const title = `etcd in Pod ${namespace}/${pod}`;
  const route: EtcdRoute = (path, body, signal) =>
    workload.portForward({ pod, namespace, port: CLIENT_PORT }, async (tunnel) => {
      const secure = connect({ ...tls, socket: streamOf(tunnel), servername: 'localhost' });
      try {
        const options = { createConnection: () => secure, method: 'POST', path, signal };
        // An error after the response has begun is thrown when its body is read.
        const pending = request(options).on('error', () => undefined);
        const [reply] = (await once(pending.end(body), 'response')) as [IncomingMessage];
        return { status: reply.statusCode ?? 0, text: await textOf(reply) };
      } catch (error) {
        return failed(title, error);
      } finally {
        secure.destroy();
      }
    });
  return new EtcdClient(title, route, limits);
}

function streamOf(tunnel: Tunnel): Duplex {
  const incoming = tunnel[Symbol.asyncIterator]();
  return new Duplex({
    read() {
      incoming.next().then(
        ({ done, value }) => this.push(done ? null : value),
        (error: Error) => this.destroy(error),
      );
    },
    write: (bytes: Buffer, _, done) => void tunnel.write(bytes).then(() => done(), done),
  });
}

async function textOf(body: AsyncIterable<Uint8Array> | readonly Uint8Array[]): Promise<string> {
  let whole = Buffer.alloc(0);
  for await (const bytes of body) {
    whole = Buffer.concat([whole, bytes]);
    if (whole.length > MAX_REPLY) throw new Error("etcd's reply is over 1 MiB");
  }
  return whole.toString();
}

/** `fetch` hides the reason in the cause. */
function failed(title: string, error: unknown): never {
  const reason = error instanceof TypeError && error.cause instanceof Error ? error.cause : error;
  throw new Error(`cannot reach ${title}: ${reason instanceof Error ? reason.message : String(reason)}`, {
    cause: error,
  });
}
