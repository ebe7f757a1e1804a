import net, { type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import tls, { TLSSocket } from 'node:tls';
import type { Cancel } from '../../../model/clock.ts';
import { CallSite } from './call-site.ts';
import { asEndedProcess, currentSimulation, intercept } from './confinement.ts';
import { serveHttp } from './http-bridge.ts';
import { refusal } from './refusals.ts';

/** The remedy for a network call in a scenario that has no `outside`. */
export const OUTSIDE_REMEDY = 'give the scenario an "outside" whose fetch answers it';

interface Destination {
  readonly host?: string;
  readonly port?: number | string;
  readonly path?: string;
  readonly servername?: string;
  readonly timeout?: number;
}

/** What `setTimeout` has set on each socket, on virtual time. */
const idleTimers = new WeakMap<Socket, { restart(): void; cancel: Cancel }>();

/**
 * Redirects every connection of confined code to the scenario's `outside`. No real connection or DNS lookup is made.
 */
export function divertSockets(): void {
  intercept(net.Socket.prototype, 'connect', (socket, args) => {
    const { destination, onConnect } = parseConnect(args);
    // Code that saved the original `tls.connect` has a real TLSSocket, which would start a real handshake.
    if (socket instanceof TLSSocket) return socket.destroy(refusal(`uses the network to reach ${nameOf(destination)}`));
    if (onConnect) socket.once('connect', onConnect);
    return connect(socket, destination, 'http:');
  });
  intercept(tls, 'connect', (_, args) => {
    const { destination, onConnect } = parseConnect(args);
    const socket = Object.assign(new net.Socket(), { encrypted: true, authorized: true, alpnProtocol: false });
    Object.assign(socket, {
      getPeerCertificate: () => ({}),
      getSession: () => undefined,
      isSessionReused: () => false,
    });
    if (onConnect) socket.once('secureConnect', onConnect);
    if (destination.timeout) socket.setTimeout(destination.timeout);
    return connect(socket, destination, 'https:');
  });
  intercept(net.Socket.prototype, 'setTimeout', (socket, [delay, onTimeout]) => {
    if (typeof onTimeout === 'function') socket[delay ? 'once' : 'off']('timeout', onTimeout as () => void);
    return setIdleTimer(socket, Number(delay));
  });
}

/** The arguments are `(options)`, `(port, host?, options?)` or `(path, options?)`, and then a callback. Node wraps its own in a list. */
function parseConnect(given: unknown[]): { destination: Destination; onConnect: (() => void) | undefined } {
  const args = given.flat();
  const [first, second] = args;
  const place = Number.isNaN(Number(typeof first === 'object' ? 0 : first)) ? { path: first } : { port: first };
  const positional = typeof first === 'object' ? {} : { ...place, ...(typeof second === 'string' && { host: second }) };
  return {
    destination: { ...args.find((arg) => typeof arg === 'object'), ...positional } as Destination,
    onConnect: args.find((arg) => typeof arg === 'function') as (() => void) | undefined,
  };
}

function nameOf({ host, servername, port, path }: Destination): string {
  return path || `${host || servername || 'localhost'}:${port ?? 443}`;
}

function setIdleTimer(socket: Socket, delay: number): Socket {
  const clock = currentSimulation()?.clock;
  idleTimers.get(socket)?.cancel();
  idleTimers.delete(socket);
  Object.assign(socket, { timeout: delay });
  if (!clock || !(delay > 0) || socket.destroyed) return socket;
  const timer = {
    cancel: (): void => undefined,
    restart(): void {
      timer.cancel();
      timer.cancel = clock.after(delay, () => socket.emit('timeout'));
    },
  };
  timer.restart();
  idleTimers.set(socket, timer);
  return socket;
}

/**
 * Removes a socket from its HTTP agent, without notifying the request. A global agent would otherwise keep the sockets
 * of crashed processes for ever.
 */
function abandon(socket: Socket): void {
  asEndedProcess(() => socket.emit('agentRemove'));
}

function connect(socket: Socket, destination: Destination, protocol: 'http:' | 'https:'): Socket {
  const simulation = currentSimulation();
  const site = new CallSite();
  const what = `uses the network to reach ${nameOf(destination)}`;
  const far = farEndOf(socket);
  Object.assign(socket, { connecting: true });
  if (!simulation) {
    process.nextTick(abandon, socket);
    return socket;
  }
  const forget = simulation.atExit(() => abandon(socket));
  socket.once('close', () => {
    forget();
    idleTimers.get(socket)?.cancel();
    far.destroy();
  });
  if (!simulation.hasOutside) {
    const error = refusal(what, site, OUTSIDE_REMEDY);
    process.nextTick(() => socket.destroy(error));
    return socket;
  }
  const refuse = (): void => void socket.destroy(refusal(`${what} with another protocol than HTTP/1`, site));
  // A pool calls `unref` on an idle connection. Such a connection is closed quietly, and is not reported.
  let isSpare = false;
  Object.assign(socket, { ref: () => ((isSpare = false), socket), unref: () => ((isSpare = true), socket) });
  serveHttp(far, protocol, simulation, {
    onFailure: (error) => socket.destroy(error),
    onOtherProtocol: refuse,
    onSilence: () => (isSpare ? socket.destroy() : refuse()),
  });
  process.nextTick(() => {
    if (socket.destroyed) return;
    Object.assign(socket, { connecting: false });
    for (const event of ['connect', 'ready', ...(protocol === 'https:' ? ['secureConnect'] : [])]) socket.emit(event);
  });
  return socket;
}

/** Connects a socket to an in-memory stream, and returns the server's end. */
function farEndOf(socket: Socket): Duplex {
  const carryTo = (end: () => Duplex) => ({
    write: (chunk: Buffer | string, encoding: BufferEncoding, done: () => void): void => {
      idleTimers.get(socket)?.restart();
      const bytes = typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk;
      process.nextTick(() => {
        end().push(bytes);
        done();
      });
    },
    final: (done: () => void): void => {
      end().push(null);
      done();
    },
  });
  const far: Duplex = new Duplex({ read: () => undefined, ...carryTo(() => socket) });
  const { write, final } = carryTo(() => far);
  Object.assign(socket, { _read: () => undefined, _write: write, _writev: undefined, _final: final });
  return far;
}
