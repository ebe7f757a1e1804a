import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Endpoint } from '../test/support/server.ts';

/** A network between a client and an API server. It passes bytes, so TLS and HTTP/2 work as they would without it. */
export class Relay {
  /** How many bytes the server has sent. */
  downloaded = 0;
  /** The most connections that were open at once. */
  peakConnections = 0;
  readonly #target: Endpoint;
  readonly #server = createServer({ noDelay: true }, (socket) => this.#join(socket));
  readonly #sockets = new Set<Socket>();
  readonly #stranded = new WeakSet<Socket>();
  #port = 0;
  #isFrozen = false;

  constructor(target: Endpoint) {
    this.#target = target;
  }

  get endpoint(): Endpoint {
    return { url: `https://127.0.0.1:${this.#port}`, ca: this.#target.ca, token: this.#target.token };
  }

  /** After `close`, it has the same port again. */
  async listen(): Promise<this> {
    await once(this.#server.listen(this.#port, '127.0.0.1'), 'listening');
    this.#port = (this.#server.address() as AddressInfo).port;
    return this;
  }

  cut(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  /** No byte passes, on old connections or on new ones, and nothing says so. */
  freeze(): void {
    this.#isFrozen = true;
    for (const socket of this.#sockets) socket.pause();
  }

  /** The connections that are open stay silent for good, as when a router forgets them. New ones work. */
  strand(): void {
    for (const socket of this.#sockets) this.#stranded.add(socket);
  }

  /** What was held back arrives late. */
  thaw(): void {
    this.#isFrozen = false;
    for (const socket of this.#sockets) socket.resume();
  }

  close(): void {
    this.#server.close();
    this.cut();
  }

  #join(client: Socket): void {
    const server = connect({ port: Number(new URL(this.#target.url).port), host: '127.0.0.1', noDelay: true });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      this.#sockets.add(from);
      from.on('data', (chunk) => this.#stranded.has(from) || to.write(chunk)).on('error', () => undefined);
      from.on('close', () => {
        this.#sockets.delete(from);
        if (!this.#stranded.has(to)) to.destroySoon();
      });
      if (this.#isFrozen) from.pause();
    }
    server.on('data', (chunk) => (this.downloaded += chunk.length));
    this.peakConnections = Math.max(this.peakConnections, Math.ceil(this.#sockets.size / 2));
  }
}
