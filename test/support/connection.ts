import { once } from 'node:events';
import { type AddressInfo, connect as connectTcp, createServer, type Server, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { connect, type ConnectOptions } from '../../src/client/node/connect.ts';
import type { Request } from '../../src/client/transport.ts';
import { ManualClock } from './manual-clock.ts';
import { scratchFolder } from './scratch-folder.ts';

/** Serves on loopback until the current test ends. `sockets` are those open now, and `accepted` counts all. */
export async function serveOnLoopback(server: Server) {
  const state = { port: 0, accepted: 0, sockets: new Set<Socket>() };
  server.on('connection', (socket) => {
    state.accepted++;
    state.sockets.add(socket);
    socket.on('error', () => undefined).on('close', () => state.sockets.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of state.sockets) socket.destroy();
  });
  state.port = (server.address() as AddressInfo).port;
  return state;
}

/** Like `serveOnLoopback`, for a relay to another port. After `unpipe`, one of its sockets passes nothing on. */
export function relayTo(port: number) {
  return serveOnLoopback(
    createServer((socket) => {
      const onward = connectTcp(port, '127.0.0.1').on('error', () => socket.destroy());
      socket
        .on('close', () => onward.destroy())
        .pipe(onward)
        .pipe(socket);
    }),
  );
}

/** A kubeconfig of one context, with one field on each line. */
export function kubeconfigOf(cluster: object, user: object = {}, context: object = {}): string {
  const config = {
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u', ...context } }],
    clusters: [{ name: 'c', cluster }],
    users: [{ name: 'u', user }],
  };
  return JSON.stringify(config, null, 1);
}

/** Connects until the current test ends, on a manual clock and with none of this machine's settings. */
export async function connectForTest(options: Partial<ConnectOptions>) {
  const clock = new ManualClock();
  const warnings: string[] = [];
  const env = { HOME: scratchFolder()(), PATH: process.env.PATH, ...options.env };
  const connection = await connect({ clock, warn: (message) => warnings.push(message), ...options, env });
  onTestFinished(() => connection.transport.close());
  const send = (request: Partial<Request> = {}) =>
    connection.transport.send({
      method: 'GET',
      path: '/',
      headers: {},
      signal: new AbortController().signal,
      ...request,
    });
  async function ask(request?: Partial<Request>) {
    const { status, body } = await send(request);
    let text = '';
    for await (const piece of body) text += piece;
    return { status, text };
  }
  return { ...connection, clock, warnings, send, ask };
}

/** Connects with a kubeconfig of one context, which has `files` beside it. */
export async function connectWith(cluster: object, user: object = {}, files = {}, env = {}) {
  const path = scratchFolder({ ...files, config: kubeconfigOf(cluster, user) });
  return { ...(await connectForTest({ kubeconfig: path('config'), env })), path };
}
