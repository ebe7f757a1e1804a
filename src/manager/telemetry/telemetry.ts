import { Http } from '../../client/http.ts';
import type { Transport } from '../../client/transport.ts';
import type { ControllerDefinition } from '../../engine/define-controller.ts';
import { type Observer, combineObservers } from '../../engine/observer.ts';
import type { Clock } from '../../model/clock.ts';
import { UsageError } from '../../model/errors.ts';
import type { Logger } from '../../model/log.ts';
import type { Manager } from '../manager.ts';
import { type BindAddress, bindAddress, type Listener } from '../serving/listen.ts';
import type { MetricsEndpoint } from '../serving/metrics-endpoint.ts';
import type { Meter } from '../webhooks/endpoint.ts';
import type { Metrics } from './metrics.ts';
import { OperatorRegistry } from './operator-metrics.ts';

/** What an operator serves about itself. By default it listens on nothing. */
export interface TelemetryOptions {
  /** Where to serve `/metrics`, such as `:8443`. The default is `0`, for nowhere. */
  readonly metricsBindAddress?: string;
  /** Serve them over TLS, and only to those who may get `/metrics` in the cluster. The default is true. */
  readonly metricsSecure?: boolean;
  /** A folder with `tls.crt` and `tls.key` for that, which are reread. The default is a self-signed certificate. */
  readonly metricsCertPath?: string;
  /** Where to serve `/healthz` and `/readyz`, such as `:8081`. The default is `0`, for nowhere. */
  readonly healthProbeBindAddress?: string;
  /** Where to serve the live page and `evenkeel why`. Without a host, as in `:8082`, on loopback. The default is `0`, for nowhere. */
  readonly debugBindAddress?: string;
}

/** Where an OpenTelemetry SDK registers itself. */
const OPENTELEMETRY = Symbol.for('opentelemetry.js.api.1');

/** The metrics, probes, traces and live page of one manager. Each is loaded only if it is wanted. */
export class Telemetry {
  observer: Observer | undefined;
  /** The address of the live page, with its token. */
  debugUrl: string | undefined;
  /** The operators' own metrics. */
  readonly operators = new OperatorRegistry();
  readonly #deps: { readonly clock: Clock; readonly log: Logger };
  readonly #listeners: Listener[] = [];
  #metrics: Metrics | undefined;
  #manager: Manager | undefined;

  constructor(clock: Clock, log: Logger) {
    this.#deps = { clock, log };
  }

  /** Begins to listen. A taken port or a missing certificate fails with a `UsageError`. */
  async open(
    options: TelemetryOptions & { readonly debugToken?: string },
    controllers: readonly ControllerDefinition[],
    home: Transport,
  ): Promise<void> {
    const { clock, log } = this.#deps;
    const endpoint = metricsEndpointOf(options, log);
    const probes = bindAddress('--health-probe-bind-address', options.healthProbeBindAddress);
    const debug = bindAddress('--debug-bind-address', options.debugBindAddress);
    if (probes) {
      const { serveProbes } = await import('../serving/probes.ts');
      this.#serving('the health probes', 'http', await serveProbes(probes, () => this.#manager?.ready ?? false));
    }
    if (endpoint) {
      const [{ Metrics }, { serveMetrics }] = [
        await import('./metrics.ts'),
        await import('../serving/metrics-endpoint.ts'),
      ];
      this.#metrics = new Metrics(clock, controllers, this.operators.registry);
      const listener = await serveMetrics(endpoint, this.#metrics, { clock, log, http: new Http(home, clock, log) });
      this.#serving('the metrics', endpoint.secure ? 'https' : 'http', listener);
    }
    const tracing = OPENTELEMETRY in globalThis ? (await import('./tracing.ts')).traceRuns() : undefined;
    this.observer = combineObservers(
      this.#metrics?.observer,
      tracing,
      debug && (await this.#record(debug, options.debugToken)),
    );
  }

  counted(transport: Transport, host: string): Transport {
    return this.#metrics?.counted(transport, host) ?? transport;
  }

  readonly meterFor = (paths: readonly string[]): Meter | undefined => this.#metrics?.meterFor(paths);

  describe(manager: Manager): void {
    this.#manager = manager;
    this.#metrics?.describe(manager);
  }

  async close(): Promise<void> {
    await Promise.all(this.#listeners.splice(0).map((listener) => listener.close()));
  }

  async #record(address: BindAddress, token: string | undefined): Promise<Observer> {
    const { clock, log } = this.#deps;
    const [{ Recorder }, { Snapshot }, { serveDebug }] = await Promise.all([
      import('../debug/recorder.ts'),
      import('../debug/snapshot.ts'),
      import('../debug/debug-server.ts'),
    ]);
    const recorder = new Recorder(clock);
    const listener = await serveDebug(
      address,
      () => this.#manager && new Snapshot(this.#manager, recorder, clock.now()),
      token,
    );
    this.#listeners.push(listener);
    this.debugUrl = listener.url;
    log.info('serving the live page', { url: listener.url });
    return recorder;
  }

  #serving(what: string, scheme: string, listener: Listener): void {
    this.#listeners.push(listener);
    this.#deps.log.info(`serving ${what}`, { address: `${scheme}://${listener.address}` });
  }
}

function metricsEndpointOf(options: TelemetryOptions, log: Logger): MetricsEndpoint | undefined {
  const { metricsSecure: secure = true, metricsCertPath: certPath } = options;
  const address = bindAddress('--metrics-bind-address', options.metricsBindAddress);
  if (typeof secure !== 'boolean') throw new UsageError('"metricsSecure" must be true or false');
  // Charts pass these whatever the address is, so they are no error.
  if (!address && (options.metricsSecure ?? certPath) !== undefined)
    log.warn('--metrics-secure and --metrics-cert-path have no effect without --metrics-bind-address');
  else if (!secure && certPath !== undefined) log.warn('--metrics-cert-path has no effect with --metrics-secure=false');
  return address && { address, secure, certPath };
}
