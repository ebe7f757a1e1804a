import { once } from 'node:events';
import { createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Environment } from 'evenkeel';
import { issueCertificate, type KeyPair } from '../../cluster-api/api/x509.ts';
import { EtcdCluster } from './etcd-cluster.ts';
import { LOOPBACK } from './serving.ts';

/** One member: its name, the UID of the host that it runs on, and its cluster's UID and authority. */
export interface MemberSpec {
  readonly name: string;
  readonly host: string;
  readonly cluster: string;
  readonly authority: KeyPair;
}

interface Member {
  readonly cluster: string;
  readonly url: string;
  stop(): void;
}

async function respond(etcd: EtcdCluster, name: string, request: Http2ServerRequest, response: Http2ServerResponse) {
  const { decode, encode } = await import('../../etcd-client/messages.ts');
  const [method, body] = [request.url.replace('/etcdserverpb.', ''), await buffer(request)];
  // Only the two calls that name a member have a request that matters, and theirs are alike.
  const { id } = (decode('Cluster/MemberRemove', 'requestType', body) ?? {}) as { id?: string };
  const answer = etcd.answer(name, method, id);
  const { code, message } = 'reply' in answer ? { code: 0, message: '' } : answer;
  response.setHeader('content-type', 'application/grpc');
  response.addTrailers({ 'grpc-status': code, 'grpc-message': encodeURIComponent(message) });
  response.end('reply' in answer ? encode(method as Parameters<typeof encode>[0], 'responseType', answer.reply) : '');
}

/** The stand-in etcd members of this process, by the UID of their host. Each serves gRPC on a port of its own. */
export class EtcdMembers {
  readonly #members = new Map<string, Member>();
  readonly #clusters = new Map<string, EtcdCluster>();
  readonly #signal: AbortSignal;

  constructor({ signal }: Environment) {
    this.#signal = signal;
    signal.addEventListener('abort', () => this.#members.forEach((_, host) => this.stop(host)));
  }

  /** Returns the member's URL. It joins only once, so one that has been removed stays out. */
  async start({ name, host, cluster, authority }: MemberSpec): Promise<string> {
    const running = this.#members.get(host);
    if (running) return running.url;
    const pair = await issueCertificate(authority, { subject: [{ CN: [name] }], address: LOOPBACK });
    const server = createSecureServer({ ...pair, ca: authority.cert, requestCert: true, rejectUnauthorized: true });
    await once(server.listen(0, LOOPBACK), 'listening');

    const etcd = this.#clusters.get(cluster) ?? new EtcdCluster(cluster);
    const sockets = new Set<Socket>();
    server.on('connection', (socket: Socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
    server.on(
      'request',
      (request, response) => void respond(etcd, name, request, response).catch(() => request.destroy()),
    );
    const url = `https://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
    const stop = () => {
      etcd.stop(name);
      server.close();
      for (const socket of sockets) socket.destroy();
    };
    etcd.join(name);
    this.#clusters.set(cluster, etcd);
    this.#members.set(host, { cluster, url, stop });
    if (this.#signal.aborted) this.stop(host);
    return url;
  }

  stop(host: string): void {
    const member = this.#members.get(host);
    if (!member) return;
    member.stop();
    this.#members.delete(host);
    if (![...this.#members.values()].some(({ cluster }) => cluster === member.cluster))
      this.#clusters.delete(member.cluster);
  }
}
