import { connect, type Server, type Socket } from 'node:net';
import type { Endpoint } from '../host/address.ts';

// A listening socket stays in the network namespace where it was made, whichever process then holds it. So two
// processes, one on each side, exchange their sockets, and each passes on what it accepts to its own side.

export function relay(server: Server, { host, port }: Endpoint): void {
  server.on('connection', (client: Socket) => {
    const target = connect({ host, port, noDelay: true });
    client
      .on('error', () => target.destroy())
      .pipe(target.on('error', () => client.destroy()))
      .pipe(client);
  });
}
