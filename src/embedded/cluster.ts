import { type ApiServer, createApiServer } from '../apiserver/api-server.ts';
import type { HttpsFront } from '../apiserver/https-front.ts';
import { systemClock } from '../client/node/system-clock.ts';
import type { Transport } from '../client/transport.ts';
import type { OperatorExport } from '../manager/define-operator.ts';
import type { Installable } from '../manager/installing.ts';
import type { LogOptions } from '../manager/log-sink.ts';
import {
  launch,
  type Launched,
  type LaunchOptions,
  type RunningOperator,
  type StartOptions,
  startWith,
} from '../manager/start.ts';
import type { Clock, Random } from '../model/clock.ts';
import { UsageError } from '../model/errors.ts';
import { member, textAt } from '../model/json.ts';
import type { Kind } from '../model/kind.ts';
import { checkOptions } from '../model/options.ts';
import garbageCollector from '../garbage-collector/index.ts';

/** The options of `startEmbedded`. The log options are the garbage collector's, which logs only warnings by default. */
export interface EmbeddedOptions extends LogOptions {
  /** Run stand-ins for Kubernetes' controllers and kubelets: all, or those of some kinds. The default is false. */
  readonly standIns?: boolean | readonly Kind<unknown>[];
  /** The default is true. */
  readonly garbageCollector?: boolean;
  /** Operators that are started on the cluster use it too. The default is real time. */
  readonly clock?: Clock;
  /** Operators that are started on the cluster use it too. The default is `Math.random`. */
  readonly random?: Random;
}

/** An API server in this process. It stores nothing, and runs no containers. */
export interface EmbeddedCluster {
  /** Runs an operator against it, with no socket between them. It is settled only when the garbage collector is too. */
  start(operator: OperatorExport, options?: Omit<StartOptions, 'context'>): Promise<RunningOperator>;
  /** Serves it over HTTPS on loopback, for kubectl and other clients. By default any free port is taken. */
  serve(options?: { readonly port?: number }): Promise<HttpsFront>;
  /** Stops its operators, its listeners and itself. */
  stop(): Promise<void>;
}

/** Starts an embedded API server, with its garbage collector. */
export function startEmbedded(options: EmbeddedOptions = {}): Promise<EmbeddedCluster> {
  return Embedded.open(options);
}

const REQUESTS_BETWEEN_BREAKS = 32;

/**
 * Makes a transport yield to the event loop now and then. In-process requests need no I/O, so many in a row would
 * starve timers, signals and kubectl.
 */
function withBreaks(transport: Transport, clock: Clock): Transport {
  let count = 0;
  return {
    ...transport,
    async send(request) {
      if (++count % REQUESTS_BETWEEN_BREAKS === 0) await new Promise<void>((resolve) => clock.after(0, resolve));
      return transport.send(request);
    },
  };
}

export class Embedded implements EmbeddedCluster {
  readonly server: ApiServer;
  readonly #defaults: { readonly clock: Clock; readonly random: Random };
  readonly #launched: Launched[] = [];
  readonly #fronts: HttpsFront[] = [];
  collector: Launched | undefined;

  private constructor(server: ApiServer, defaults: { clock: Clock; random: Random }) {
    this.server = server;
    this.#defaults = defaults;
  }

  static async open(options: EmbeddedOptions): Promise<Embedded> {
    checkOptions('startEmbedded', options, [
      'standIns',
      'garbageCollector',
      'clock',
      'random',
      'logLevel',
      'logFormat',
      'logDestination',
    ]);
    const {
      standIns,
      garbageCollector: collects = true,
      clock = systemClock,
      random = Math.random,
      logLevel = 'warn',
      ...log
    } = options;
    const embedded = new Embedded(createApiServer({ clock, random, standIns }), { clock, random });
    if (collects) embedded.collector = await embedded.launch([garbageCollector], { ...log, logLevel }, []);
    return embedded;
  }

  start(operator: OperatorExport, options: StartOptions = {}): Promise<RunningOperator> {
    return startWith(options, () => this.launch([operator], options, []));
  }

  async launch(
    operators: readonly OperatorExport[],
    options: LaunchOptions,
    objects: readonly Installable[],
  ): Promise<Launched> {
    // A kubeconfig is then only where the allowed contexts are.
    if (options.context !== undefined || (options.kubeconfig !== undefined && !options.allowContext?.length)) {
      throw new UsageError(
        'the embedded server takes no kubeconfig or context; leave those out, or run against that cluster',
      );
    }
    const launched = await launch(operators, { ...this.#defaults, ...options }, objects, {
      transport: withBreaks(this.server.connect(), this.#defaults.clock),
      extend: (hooks) => this.server.extend(hooks),
    });
    this.#launched.push(launched);
    return { ...launched, settled: () => this.#settle(launched) };
  }

  async serve(options: { readonly port?: number } = {}): Promise<HttpsFront> {
    const { serve } = await import('../apiserver/https-front.ts');
    const front = await serve(this.server, options);
    this.#fronts.push(front);
    return front;
  }

  async stop(): Promise<void> {
    await Promise.all(this.#launched.splice(0).map((launched) => launched.stop()));
    await Promise.all(this.#fronts.splice(0).map((front) => front.close()));
    this.server.close();
  }

  /** The operator and the collector may each give the other work, so both must be settled with no write in between. */
  async #settle(launched: Launched): Promise<void> {
    for (let before = '', now = this.#version(); now !== before; [before, now] = [now, this.#version()]) {
      await launched.settled();
      await this.collector?.manager.settled();
    }
  }

  #version(): string {
    const { body } = this.server.handle({
      method: 'GET',
      path: '/api/v1/namespaces?limit=1',
      headers: {},
      body: undefined,
    });
    return textAt(member(typeof body === 'string' ? JSON.parse(body) : undefined, 'metadata'), 'resourceVersion');
  }
}
