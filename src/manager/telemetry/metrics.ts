import { Counter, Gauge, Registry } from 'prom-client';
import type { Transport } from '../../client/transport.ts';
import type { ControllerDefinition } from '../../engine/define-controller.ts';
import type { Observer } from '../../engine/observer.ts';
import type { Clock } from '../../model/clock.ts';
import type { Manager } from '../manager.ts';
import { observeRuns } from './run-metrics.ts';
import { describeState } from './state-metrics.ts';

/** The metrics of one manager, in a registry of their own. */
export class Metrics {
  readonly observer: Observer;
  readonly #registry = new Registry();
  readonly #requests: Counter;

  constructor(clock: Clock, controllers: readonly ControllerDefinition[]) {
    const registers = [this.#registry];
    this.observer = observeRuns(this.#registry, clock, controllers);
    this.#requests = new Counter({
      name: 'rest_client_requests_total',
      help: 'Requests to API servers',
      labelNames: ['code', 'method', 'host'],
      registers,
    });
    // The library's own set of these starts monitors that nothing can stop.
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

  describe(manager: Manager): void {
    describeState(this.#registry, manager);
  }

  /** All of them, in Prometheus' text format. */
  async scrape(): Promise<{ type: string; text: string }> {
    return { type: this.#registry.contentType, text: await this.#registry.metrics() };
  }
}
