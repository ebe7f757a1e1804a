import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';
import type { Endpoint } from '../host/address.ts';

// A listening socket stays in the network namespace where it was made, whichever process then holds it. So two
// processes, one on each side, exchange their sockets, and each passes on what it accepts to its own side.

/** Opens a listening socket to pass to the other process. Until then it closes every connection. */
export async function listenAt({ host, port }: Endpoint): Promise<Server> {
  const server = createServer((client) => client.destroy());
  await once(server.listen(port, host), 'listening');
  return server;
}

export function relay(server: Server, { host, port }: Endpoint): void {
  server.on('connection', (client: Socket) => {
    const target = connect({ host, port, noDelay: true });
    client
      .on('error', () => target.destroy())
      .pipe(target.on('error', () => client.destroy()))
      .pipe(client);
  });
}
