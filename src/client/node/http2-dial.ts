import { once } from 'node:events';
import { isIP } from 'node:net';
import { Duplex } from 'node:stream';
import { checkServerIdentity, connect, type ConnectionOptions } from 'node:tls';
import type { Tunnel } from '../transport.ts';
import { addressOf } from './address.ts';
import { proxyFromEnvironment } from './choose-proxy.ts';
import { dial } from './dial.ts';
import { checkUntrusted, type Route } from './fetch-agent.ts';

/** How one request is to reach its server. */
export interface Http2Options {
  /** Requests may share a connection only if this is the same. It stands for `tls` and `untrusted`. */
  readonly id: string;
  readonly tls: ConnectionOptions;
  readonly untrusted: boolean;
  readonly tunnel: Tunnel | undefined;
}

/** Connects to a server by the rules of `fetch`, or through a tunnel, and does the TLS handshake for `https:`. */
export async function dialHttp2(
  server: URL,
  options: Http2Options,
  route: Route,
  signal: AbortSignal,
): Promise<Duplex> {
  const { tls, tunnel, untrusted } = options;
  const socket = tunnel ? streamOf(tunnel) : await dialTcp(server, untrusted, route, signal);
  if (server.protocol === 'http:') return socket;
  const { host } = addressOf(server);
  const secure = connect({
    ...tls,
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    ALPNProtocols: ['h2'],
    // A port-forward connects to the Pod's own loopback address.
    checkServerIdentity: (name, certificate) =>
      tunnel && !checkServerIdentity('localhost', certificate) ? undefined : checkServerIdentity(name, certificate),
  });
  // Whoever uses the connection notices that it has closed.
  secure.on('error', () => undefined).on('close', () => socket.destroy());
  try {
    await once(secure, 'secureConnect', { signal });
    return secure;
  } catch (error) {
    secure.destroy();
    socket.destroy();
    throw error;
  }
}

async function dialTcp(server: URL, untrusted: boolean, route: Route, signal: AbortSignal): Promise<Duplex> {
  const { allowPlainHttp, env = process.env, lookup } = route;
  if (untrusted) checkUntrusted(server, allowPlainHttp);
  const cluster = {
    server,
    proxy: proxyFromEnvironment(server, env),
    untrusted: untrusted ? ('server' as const) : undefined,
  };
  const attempt = dial(cluster, { tunnelOnly: true, lookup });
  const cancel = (): void => attempt.cancel();
  signal.addEventListener('abort', cancel);
  return attempt.socket.finally(() => signal.removeEventListener('abort', cancel));
}

function streamOf(tunnel: Tunnel): Duplex {
  const incoming = tunnel[Symbol.asyncIterator]();
  return new Duplex({
    allowHalfOpen: false,
    read() {
      incoming.next().then(
        ({ done, value }) => this.push(done ? null : value),
        (error: Error) => this.destroy(error),
      );
    },
    write: (bytes: Buffer, _, done) => void tunnel.write(bytes).then(() => done(), done),
    destroy(error, done) {
      tunnel.close();
      done(error);
    },
  });
}
