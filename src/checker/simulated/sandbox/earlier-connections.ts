import http2, { type ClientHttp2Session, type Http2Stream } from 'node:http2';
import net, { type Socket } from 'node:net';
import { http } from '../../../client/node/node-http.ts';
import { CallSite } from './call-site.ts';
import { intercept } from './confinement.ts';
import { refusal } from './refusals.ts';

/** Keeps confined code from sending anything on a connection that was opened before the simulation. */
export function refuseEarlierConnections(): void {
  intercept(http.Agent.prototype, 'addRequest', ({ freeSockets }, _, real) => {
    for (const socket of Object.values(freeSockets).flat()) socket?.destroy();
    return real();
  });
  intercept(net.Socket.prototype, '_writeGeneric', (socket, args, real) =>
    isProcessChannel(socket) ? real() : failWrite(args, socket),
  );
  refuseHttp2Sessions();
}

/**
 * Whether a socket is a standard stream or a pipe to the parent process. Node does not distinguish pipes from Unix
 * sockets, but it opens stdout and stderr write-only.
 */
function isProcessChannel(socket: Socket): boolean {
  if (socket.remoteAddress !== undefined) return false;
  const { _isStdio, _readableState } = socket as { _isStdio?: boolean; _readableState?: { readable?: boolean } };
  // tsx tells its parent process of each module that it loads, over a Unix socket.
  return _isStdio === true || _readableState?.readable === false || new CallSite().nearestPackage === 'tsx';
}

/** A session writes to its socket from native code, so it has to be stopped at its own methods. */
function refuseHttp2Sessions(): void {
  const prototypes = http2Prototypes();
  // Sessions opened inside the simulation. Their sockets are in memory, and are refused when they send HTTP/2.
  const diverted = new WeakSet<object>();
  intercept(http2, 'connect', (_, __, real) => {
    const session = real() as ClientHttp2Session;
    diverted.add(session);
    return session;
  });
  intercept(prototypes.session, 'request', (session, _, real) => {
    if (diverted.has(session) || session.destroyed) return real();
    throw refusalOf(session.socket);
  });
  for (const name of ['_write', '_writev', '_final']) {
    intercept(prototypes.stream, name, ({ session }, args, real) =>
      !session || diverted.has(session) || session.destroyed ? real() : failWrite(args, session.socket),
    );
  }
}

/** Node does not export these classes, so take them from a dummy session whose socket never connects. */
function http2Prototypes(): { session: ClientHttp2Session; stream: Http2Stream } {
  const createConnection = (): Socket => Object.assign(new net.Socket(), { connecting: true });
  const session = http2.connect('http://localhost', { createConnection }).on('error', () => undefined);
  const stream = session.request({}, { endStream: false }).on('error', () => undefined);
  session.destroy();
  return {
    session: Object.getPrototypeOf(session) as ClientHttp2Session,
    // The base class, which a server's streams have too.
    stream: Object.getPrototypeOf(Object.getPrototypeOf(stream)) as Http2Stream,
  };
}

function failWrite(args: unknown[], socket: Socket): void {
  const done = args.at(-1) as (error: Error) => void;
  done(refusalOf(socket));
}

function refusalOf({ remoteAddress, remotePort }: Socket): Error {
  const peer = remoteAddress === undefined ? 'a local socket' : `${remoteAddress}:${remotePort}`;
  return refusal(`uses the network to reach ${peer}, on a connection that it opened before`);
}
