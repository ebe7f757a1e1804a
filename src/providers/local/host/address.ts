import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, isIPv4, type Server } from 'node:net';

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

export const API_PORT = 6443;

/** Derives a loopback address from a seed. Each host has its own address, so all hosts can use the standard ports. */
export function addressOf(seed: string): string {
  const [a = 0, b = 0, c = 0] = createHash('sha256').update(seed).digest();
  return [127, 16 + (a % 239), b, 1 + (c % 254)].join('.');
}

export function isLoopback(host: string): boolean {
  return isIPv4(host) && host.startsWith('127.');
}

export function etcdUrls(address: string): Readonly<Record<'client' | 'peer' | 'metrics', string>> {
  return { client: `https://${address}:2379`, peer: `https://${address}:2380`, metrics: `http://${address}:2381` };
}

/** Opens a listening socket, to test a port or to pass to another process. Until then it closes every connection. */
export async function listenAt({ host, port }: Endpoint): Promise<Server> {
  const server = createServer((client) => client.destroy());
  await once(server.listen(port, host), 'listening');
  return server;
}
