import type { Fetch } from '../../../client/node/outside-fetch.ts';
import type { Observer } from '../../../engine/observer.ts';
import { BoundedLog, type LogSink } from '../../../engine/report/bounded-log.ts';
import type { Environment, OperatorDefinition } from '../../../manager/define-operator.ts';
import { Manager } from '../../../manager/manager.ts';
import { operatorOf } from '../../../manager/start.ts';
import type { Random } from '../../../model/clock.ts';
import type { Setting } from '../../scenario.ts';
import type { Party } from '../time/timeline.ts';
import { HOME } from '../../verdict.ts';
import type { Caller } from './caller.ts';
import type { Conditions } from './conditions.ts';
import { hostOf } from './kubeconfig.ts';
import { Link } from './link.ts';

export interface ProcessOptions {
  readonly operator: Setting<unknown>['operator'];
  readonly config: unknown;
  readonly outside: unknown;
  readonly caller: Caller;
  /** The way to each cluster, by its name. */
  readonly ways: ReadonlyMap<string, Conditions>;
  readonly fetch: Fetch;
  readonly random: Random;
  readonly sink: LogSink;
  readonly observer?: Observer;
  readonly onFailure: (error: unknown) => void;
}

/** One life of an operator: the production manager, with a simulated clock, chance and network. */
export class OperatorProcess {
  readonly party: Party;
  readonly fetch: Fetch;
  /** There is none until the operator's function has returned. */
  manager: Manager | undefined;
  definition: OperatorDefinition | undefined;
  readonly #links: Link[] = [];

  /** It starts after `delay`. */
  constructor(options: ProcessOptions, delay: number) {
    this.party = options.caller.party;
    this.fetch = options.fetch;
    this.party.soon(delay, () => void this.#start(options).catch(options.onFailure));
  }

  get busy(): boolean {
    return this.party.busy || (this.manager?.busy ?? true);
  }

  /** Ends it as SIGKILL would: no timer fires, no reply arrives, and no code of it is told. */
  kill(): void {
    this.party.alive = false;
    for (const link of this.#links) link.sever();
  }

  async #start({ operator, config, outside, caller, ways, random, sink, observer }: ProcessOptions): Promise<void> {
    const { party: clock, fetch } = this;
    const life = new AbortController();
    const environment = {
      config,
      outside,
      namespace: undefined,
      clock: clock.userClock,
      random,
      fetch,
      signal: life.signal,
    };
    this.definition = await operatorOf(operator as never, environment satisfies Environment);
    const linkTo = (way: Conditions): Link => {
      const link = new Link(way, caller);
      this.#links.push(link);
      return link;
    };
    this.manager = new Manager({
      operators: [this.definition],
      transport: linkTo(ways.get(HOME) as Conditions),
      clock,
      random,
      log: new BoundedLog(sink, clock),
      namespace: '',
      defaultNamespace: 'default',
      installCrds: false,
      objects: [],
      life,
      observer,
      fleet: {
        dial: async ({ cluster: { server } }) => {
          const way = [...ways].find(([name]) => name !== HOME && hostOf(name) === server.host)?.[1];
          if (way) return linkTo(way);
          throw new Error(
            'its server is not in the simulation; add a cluster to the scenario\'s "clusters", which makes the Secret',
          );
        },
      },
    });
    await this.manager.started;
  }
}
