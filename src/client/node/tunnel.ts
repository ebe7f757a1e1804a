import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { addressOf } from './address.ts';
import { http } from './node-http.ts';

/** Asks the proxy at the other end of `socket` to join it to the server. The proxy resolves the server's name. */
export function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const login = proxy.username ? { userId: unescape(proxy.username), password: unescape(proxy.password) } : undefined;
  return proxy.protocol.startsWith('socks')
    ? socksTunnel(socket, proxy, server, login)
    : httpTunnel(socket, server, login);
}

interface Login {
  readonly userId: string;
  readonly password: string;
}

function httpTunnel(socket: Socket, server: URL, login: Login | undefined): Promise<void> {
  const target = `${server.hostname}:${addressOf(server).port}`;
  const headers: Record<string, string> = { host: target, connection: 'keep-alive' };
  if (login)
    headers['proxy-authorization'] = `Basic ${Buffer.from(`${login.userId}:${login.password}`).toString('base64')}`;
  return new Promise((resolve, reject) => {
    http
      .request({ method: 'CONNECT', path: target, headers, createConnection: () => socket })
      .on('connect', ({ statusCode }: IncomingMessage) => {
        if (statusCode === 200) resolve();
        else reject(new Error(`it answered ${statusCode}${statusCode === 407 ? '; check its user and password' : ''}`));
      })
      .on('error', reject)
      .end();
  });
}

async function socksTunnel(socket: Socket, proxy: URL, server: URL, login: Login | undefined): Promise<void> {
  const { SocksClient } = await import('socks');
  if (socket.destroyed) throw new Error('it closed the connection');
  try {
    await SocksClient.createConnection({
      command: 'connect',
      existing_socket: socket,
      proxy: { type: 5, ...addressOf(proxy), ...login },
      destination: addressOf(server),
    });
  } catch (error) {
    // The library's error includes its options, and so the password. Keep only the message.
    throw new Error(error instanceof Error ? error.message : 'it refused');
  }
}
