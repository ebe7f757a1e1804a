import type { Fetch } from '../../../client/node/outside-fetch.ts';
import type { Observer } from '../../../engine/observer.ts';
import { BoundedLog, type LogSink } from '../../../engine/report/bounded-log.ts';
import type { Environment, OperatorDefinition } from '../../../manager/define-operator.ts';
import { Manager } from '../../../manager/manager.ts';
import { operatorOf } from '../../../manager/start.ts';
import { OperatorRegistry } from '../../../manager/telemetry/operator-metrics.ts';
import type { Random } from '../../../model/clock.ts';
import type { Setting } from '../scenario.ts';
import type { Actor } from '../time/timeline.ts';
import { HOME } from '../../problem.ts';
import type { Caller } from './caller.ts';
import type { NetworkState } from './network-state.ts';
import { hostOf } from '../../clusters/kubeconfig.ts';
import { SimulatedTransport } from './simulated-transport.ts';

export interface ProcessOptions {
  readonly operator: Setting<unknown>['operator'];
  readonly config: unknown;
  readonly outside: unknown;
  /** Replaces parts of what the operator's function gets. */
  readonly environment?: Partial<Environment> | undefined;
  readonly caller: Caller;
  /** The network state of each cluster, by the cluster's name. */
  readonly networks: ReadonlyMap<string, NetworkState>;
  readonly fetch: Fetch;
  readonly random: Random;
  readonly sink: LogSink;
  readonly observer?: Observer;
  readonly onFailure: (error: unknown) => void;
}

/**
 * One process of an operator, from its start to its crash: the production manager with a simulated clock, random source
 * and network.
 */
export class OperatorProcess {
  readonly actor: Actor;
  readonly fetch: Fetch;
  /** Undefined until the operator's function has returned. */
  manager: Manager | undefined;
  definition: OperatorDefinition | undefined;
  readonly #links: SimulatedTransport[] = [];

  /** It starts after `delay`. */
  constructor(options: ProcessOptions, delay: number) {
    this.actor = options.caller.actor;
    this.fetch = options.fetch;
    this.actor.soon(delay, () => void this.#start(options).catch(options.onFailure));
  }

  get busy(): boolean {
    return this.actor.busy || (this.manager?.busy ?? true);
  }

  /** Kills the process like SIGKILL: no timer fires, no reply arrives, and no handler runs. */
  kill(): void {
    this.actor.alive = false;
    for (const link of this.#links) link.sever();
  }

  async #start(options: ProcessOptions): Promise<void> {
    const { operator, config, outside, caller, networks, random, sink, observer } = options;
    const { actor: clock, fetch } = this;
    const life = new AbortController();
    const environment = {
      config,
      outside,
      namespace: undefined,
      namespaces: undefined,
      metrics: new OperatorRegistry().metrics,
      clock: clock.userClock,
      random,
      fetch,
      signal: life.signal,
      ...options.environment,
    };
    this.definition = await operatorOf(operator as never, environment satisfies Environment);
    const linkTo = (network: NetworkState): SimulatedTransport => {
      const link = new SimulatedTransport(network, caller);
      this.#links.push(link);
      return link;
    };
    this.manager = new Manager({
      operators: [this.definition],
      transport: linkTo(networks.get(HOME) as NetworkState),
      clock,
      random,
      log: new BoundedLog(sink, clock),

      defaultNamespace: 'default',
      installCrds: false,
      objects: [],
      life,
      observer,
      fleet: {
        dial: async ({ cluster: { server } }) => {
          const network = [...networks].find(([name]) => name !== HOME && hostOf(name) === server.host)?.[1];
          if (network) return linkTo(network);
          throw new Error(
            'its server is not in the simulation; add a cluster to the scenario\'s "clusters", which makes the Secret',
          );
        },
      },
    });
    await this.manager.started;
  }
}
