import { ConnectionError, type Transport } from '../client/transport.ts';
import type { Hooks } from '../manager/webhooks/hooks.ts';
import type { Cancel, Clock, Random } from '../model/clock.ts';
import { checkOptions } from '../model/options.ts';
import { createCelCompiler } from './cel/compile.ts';
import { Extensions } from './extensions.ts';
import { handle } from './handle.ts';
import { connectInProcess } from './in-process.ts';
import { BUILT_IN } from './resources/built-in/built-in.ts';
import { Registry } from './resources/registry.ts';
import type { Resource } from './resources/resource.ts';
import { createMatcher } from './schema/patterns.ts';
import type { State } from './state.ts';
import type { Change } from './storage/collection.ts';
import { Store } from './storage/store.ts';
import type { Answer, RawRequest } from './wire/exchange.ts';

/** What an embedded API server is given. */
export interface ApiServerOptions {
  readonly clock: Clock;
  /** The source of UIDs, generated names and Service addresses. */
  readonly random: Random;
  /** Marks Pods and Deployments ready, and finishes the graceful deletion of Pods. The default is false. */
  readonly standIns?: boolean;
  /**
   * Hears once of each thing that the server accepts and does not act on, such as a CEL rule that it cannot evaluate.
   * The client gets a Warning header each time. By default nobody else is told.
   */
  readonly warn?: (message: string) => void;
  /** Hears of every write, the server's own too, before its request is answered. By default nobody does. */
  readonly onChange?: (change: Change) => void;
  /** The built-in kinds that discovery lists, here and in every copy. The default is all. */
  readonly lists?: (kind: Resource) => boolean;
}

/** A Kubernetes API server in memory, for development and tests. */
export interface ApiServer {
  /** A way to call it in process. Closing one leaves the others open. */
  connect(): Transport;
  /** Answers a request from a client that is already trusted. It throws a `ConnectionError` once the server is closed. */
  handle(request: RawRequest): Answer;
  /** The kinds that it serves now, listed or not. */
  kinds(): readonly Resource[];
  /** The kind that it serves under a path. */
  find(group: string, version: string, plural: string): Resource | undefined;
  /** Has it, and every copy of it, call these webhooks and conversions, until the result is called. */
  extend(hooks: Hooks): Cancel;
  /** Forgets the history of changes, so that every earlier resource version and continue token gets a 410. */
  compact(): void;
  /**
   * A server that starts with this one's objects, kinds and history, and goes its own way. It parses and compiles
   * nothing again. Give it a `random` that does not repeat this one's numbers, or UIDs will repeat.
   */
  copy(options: ApiServerOptions): ApiServer;
  /** Ends every watch, leaves no timer, and refuses further requests. */
  close(): void;
}

const NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];
/** Messages can hold names from requests, so there is no end to them. */
const MAX_WARNINGS = 1000;

function open(options: ApiServerOptions, contents: Pick<State, 'store' | 'registry' | 'toolbox'>): ApiServer {
  checkOptions('the embedded API server', options, ['clock', 'random', 'standIns', 'warn', 'onChange', 'lists']);
  const { store, registry, toolbox } = contents;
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
  const answer = (request: RawRequest): Answer => {
    if (closed) throw new ConnectionError('the embedded API server is closed', { fault: 'refused', sent: false });
    return handle(state, request);
  };
  return {
    connect: () => connectInProcess(answer),
    handle: answer,
    kinds: () => registry.served(BUILT_IN.values()),
    find: (group, version, plural) => registry.find(group, version, plural),
    extend: (hooks) => toolbox.extensions.add(hooks),
    compact: () => store.compact(),
    copy: (own) => open(own, { store: store.copy(), registry: new Registry(registry), toolbox }),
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
    toolbox: { matches, compileCel: createCelCompiler(matches), extensions: new Extensions() },
  });
  for (const name of NAMESPACES) {
    const body = JSON.stringify({ metadata: { name } });
    server.handle({ method: 'POST', path: '/api/v1/namespaces?fieldManager=kube-apiserver', headers: {}, body });
  }
  return server;
}
