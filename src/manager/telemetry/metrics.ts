import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { Transport } from '../../client/transport.ts';
import type { ControllerDefinition } from '../../engine/define-controller.ts';
import type { Observer } from '../../engine/observer.ts';
import type { Clock } from '../../model/clock.ts';
import type { Manager } from '../manager.ts';
import type { Meter } from '../webhooks/endpoint.ts';
import { observeRuns } from './run-metrics.ts';
import { describeState } from './state-metrics.ts';

/** The metrics of one manager, in a registry of their own. */
export class Metrics {
  readonly observer: Observer;
  readonly #registry: Registry;
  readonly #requests: Counter;

  /** The registry may hold the operators' own metrics. */
  constructor(clock: Clock, controllers: readonly ControllerDefinition[], registry: Registry) {
    this.#registry = registry;
    const registers = [this.#registry];
    this.observer = observeRuns(this.#registry, clock, controllers);
    this.#requests = new Counter({
      name: 'rest_client_requests_total',
      help: 'Requests to API servers',
      labelNames: ['code', 'method', 'host'],
      registers,
    });
    // prom-client's default process metrics start monitors that cannot be stopped, so these are made by hand.
    let counted = 0;
    new Counter({
      name: 'process_cpu_seconds_total',
      help: 'The CPU time of this process',
      registers,
      collect() {
        const { user, system } = process.cpuUsage();
        this.inc((user + system - counted) / 1e6);
        counted = user + system;
      },
    });
    new Gauge({
      name: 'process_resident_memory_bytes',
      help: 'The resident size of this process',
      registers,
      collect() {
        this.set(process.memoryUsage.rss());
      },
    });
  }

  /** The same transport, whose requests are counted under this host. */
  counted(transport: Transport, host: string): Transport {
    return {
      dropIdle: () => transport.dropIdle(),
      close: () => transport.close(),
      send: async (request) => {
        let code = '<error>';
        try {
          const reply = await transport.send(request);
          code = String(reply.status);
          return reply;
        } finally {
          this.#requests.inc({ code, method: request.method, host });
        }
      },
    };
  }

  meterFor(paths: readonly string[]): Meter {
    const common = { registers: [this.#registry], labelNames: ['webhook'] };
    const latency = new Histogram({
      name: 'controller_runtime_webhook_latency_seconds',
      help: 'How long reviews took',
      ...common,
    });
    const inFlight = new Gauge({
      name: 'controller_runtime_webhook_requests_in_flight',
      help: 'The reviews under way',
      ...common,
    });
    const total = new Counter({
      name: 'controller_runtime_webhook_requests_total',
      help: 'Reviews, by the status of the reply',
      ...common,
      labelNames: ['webhook', 'code'],
    });
    for (const webhook of paths) {
      latency.zero({ webhook });
      inFlight.set({ webhook }, 0);
      for (const code of [200, 500]) total.inc({ webhook, code }, 0);
    }
    return (webhook) => {
      const stop = latency.startTimer({ webhook });
      inFlight.inc({ webhook });
      return (code) => {
        stop();
        inFlight.dec({ webhook });
        total.inc({ webhook, code });
      };
    };
  }

  describe(manager: Manager): void {
    describeState(this.#registry, manager);
  }

  /** All metrics, in Prometheus' text format. */
  async scrape(): Promise<{ type: string; text: string }> {
    return { type: this.#registry.contentType, text: await this.#registry.metrics() };
  }
}
