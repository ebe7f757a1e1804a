import { ConnectionError, type Transport } from '../client/transport.ts';
import type { Hooks } from '../manager/webhooks/hooks.ts';
import type { Cancel, Clock, Random } from '../model/clock.ts';
import { checkOptions } from '../model/options.ts';
import { createCelCompiler } from './cel/compile.ts';
import { Extensions } from './extensions.ts';
import { handle } from './handle.ts';
import { connectInProcess } from './in-process.ts';
import { BUILT_IN_SERVED } from './resources/built-in/built-in.ts';
import { Registry } from './resources/registry.ts';
import type { Resource } from './resources/resource.ts';
import { createMatcher } from './schema/patterns.ts';
import type { State } from './state.ts';
import type { Change } from './storage/collection.ts';
import { Store } from './storage/store.ts';
import type { HttpResponse, RawRequest } from './wire/exchange.ts';

/** What an embedded API server is given. */
export interface ApiServerOptions {
  readonly clock: Clock;
  /** The source of UIDs, generated names and Service addresses. */
  readonly random: Random;
  /** Marks Pods and Deployments ready, and finishes the graceful deletion of Pods. The default is false. */
  readonly standIns?: boolean;
  /**
   * Called once for each thing that the server accepts and does not act on, such as a CEL rule that it cannot evaluate.
   * The client also gets a Warning header each time.
   */
  readonly warn?: (message: string) => void;
  /** Called for every write, including the server's own, before the request is answered. */
  readonly onChange?: (change: Change) => void;
  /** The built-in kinds that discovery lists, here and in every copy. The default is all. */
  readonly lists?: (kind: Resource) => boolean;
}

/** A Kubernetes API server in memory, for development and tests. */
export interface ApiServer {
  /** A way to call it in process. Closing one leaves the others open. */
  connect(): Transport;
  /** Answers a request from a client that is already trusted. It throws a `ConnectionError` once the server is closed. */
  handle(request: RawRequest): HttpResponse;
  /** The kinds that it serves now, listed or not. */
  kinds(): readonly Resource[];
  /** The kind that it serves under a path. */
  find(group: string, version: string, plural: string): Resource | undefined;
  /** Makes this server and its copies call these webhooks and conversions. It returns a function that undoes that. */
  extend(hooks: Hooks): Cancel;
  /** Forgets the history of changes, so that every earlier resource version and continue token gets a 410. */
  compact(): void;
  /**
   * An independent copy with this server's objects, kinds and history. It is cheap, since nothing is parsed or compiled
   * again. Give it a different `random`, or UIDs will repeat.
   */
  copy(options: ApiServerOptions): ApiServer;
  /** Ends every watch, leaves no timer, and refuses further requests. */
  close(): void;
}

const NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];
/** Bounds the set of reported warnings, which can contain names from requests. */
const MAX_WARNINGS = 1000;

function open(options: ApiServerOptions, contents: Pick<State, 'store' | 'registry' | 'compilers'>): ApiServer {
  checkOptions('the embedded API server', options, ['clock', 'random', 'standIns', 'warn', 'onChange', 'lists']);
  const { store, registry, compilers } = contents;
  const said = new Set<string>();
  const warn = (message: string): void => {
    if (said.has(message) || said.size === MAX_WARNINGS) return;
    said.add(message);
    options.warn?.(message);
  };
  const state = {
    ...contents,
    clock: options.clock,
    random: options.random,
    standIns: options.standIns ?? false,
    warn,
    onChange: options.onChange,
  };
  let closed = false;
  const answer = (request: RawRequest): HttpResponse => {
    if (closed) throw new ConnectionError('the embedded API server is closed', { fault: 'refused', sent: false });
    return handle(state, request);
  };
  return {
    connect: () => connectInProcess(answer),
    handle: answer,
    kinds: () => registry.served(BUILT_IN_SERVED.values()),
    find: (group, version, plural) => registry.find(group, version, plural),
    extend: (hooks) => compilers.extensions.add(hooks),
    compact: () => store.compact(),
    copy: (own) => open(own, { store: store.copy(), registry: new Registry(registry), compilers }),
    close() {
      closed = true;
      store.endWatches();
    },
  };
}

/** Starts a server that has the built-in kinds and the four namespaces of a new cluster. */
export function createApiServer(options: ApiServerOptions): ApiServer {
  const matches = createMatcher();
  const server = open(options, {
    store: new Store(),
    registry: new Registry(undefined, options.lists),
    compilers: { matches, compileCel: createCelCompiler(matches), extensions: new Extensions() },
  });
  for (const name of NAMESPACES) {
    const body = JSON.stringify({ metadata: { name } });
    server.handle({ method: 'POST', path: '/api/v1/namespaces?fieldManager=kube-apiserver', headers: {}, body });
  }
  return server;
}
