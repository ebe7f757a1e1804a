import { Refresh } from '../../cache/refresh.ts';
import { retryUntilReachable } from '../../cache/retry-until-reachable.ts';
import type { Services } from '../../engine/services.ts';
import { sleep } from '../../model/clock.ts';
import { messageOf } from '../../model/errors.ts';
import { kind } from '../../model/kind.ts';
import type { OperatorDefinition } from '../define-operator.ts';
import type { WebhookTarget } from '../webhooks/configurations.ts';
import type { Replica } from './lease-format.ts';
import { ReleaseChecks } from './release-checks.ts';
import { ReleaseLease } from './release-lease.ts';
import { releaseOf, artifactsOf } from './release.ts';
import { StrandedFinalizers } from './stranded-finalizers.ts';

/** How a process records its operators' releases. */
export interface ReleaseOptions {
  /** Where their Leases are. */
  readonly namespace: string;
  /** Tells this process from the other replicas. */
  readonly identity: string;
  /** Where its webhooks are reached, as in `Release`. */
  readonly address: string;
}

export interface LeftoversOptions {
  readonly operators: readonly OperatorDefinition[];
  /** Without these, no request is made, and only the default finalizers of current controllers are checked. */
  readonly releases: ReleaseOptions | undefined;
  readonly target: WebhookTarget | undefined;
  readonly installs: boolean;
  leads(): boolean;
}

const ROUND = 10_000;
const DEPARTURE_POLL = 1000;
const NAMESPACE = kind('v1', 'Namespace');

/**
 * Reports finalizers, webhooks and fields that another release of the operator left in the cluster, and that no running
 * replica handles.
 */
export class Leftovers {
  readonly finalizers: StrandedFinalizers;
  readonly #services: Services;
  readonly #checks: readonly ReleaseChecks[];
  readonly #life = new AbortController();
  readonly #entering = new Refresh(() => this.#forEach((checks) => checks.enter()));
  #hasStarted = false;

  constructor(services: Services, options: LeftoversOptions) {
    const { operators, releases, target, installs } = options;
    const { http, namespaces } = services.home.deps;
    const recorded = operators.flatMap((operator) => {
      if (!releases) return [];
      const { address, ...where } = releases;
      const release = releaseOf(operator, namespaces.join(), address);
      const leads = (): boolean => options.leads();
      return {
        operator,
        release,
        lease: new ReleaseLease(http, services.clock, {
          ...where,
          operator: operator.name,
          release,
          traces: artifactsOf(operator, address),
          leads,
        }),
      };
    });
    this.#services = services;
    this.finalizers = new StrandedFinalizers(
      services,
      operators,
      recorded.map(({ lease }) => lease),
    );
    const shared = {
      here: new Map(recorded.map(({ operator, release }) => [operator.name, release])),
      controllers: operators.flatMap(({ controllers }) => controllers),
      finalizers: this.finalizers,
      target,
      installs,
    };
    this.#checks = recorded.map(({ operator, lease }) => new ReleaseChecks(services, lease, { ...shared, operator }));
  }

  /** Whether a finding may follow within a minute, once it is clear which replicas run. */
  get isUndecided(): boolean {
    return this.finalizers.isUndecided || this.#checks.some(({ isUndecided }) => isUndecided);
  }

  /** The other replicas of the process's operators. */
  get replicas(): Replica[] {
    return this.#checks.flatMap(({ lease }) => lease.replicas);
  }

  /** Records this process, and learns of the others. It waits for a cluster that is unreachable. */
  async enter(signal: AbortSignal): Promise<void> {
    if (this.#checks.length === 0) return;
    await retryUntilReachable(this.#services.home, NAMESPACE, signal, () => this.#entering.fresh());
  }

  /** Resolves after the first round of checks, whether or not that fails. Further ones follow until `stop`. */
  async start(): Promise<void> {
    if (this.#hasStarted || this.#checks.length === 0) return;
    this.#hasStarted = true;
    const { signal } = this.#life;
    const round = async (): Promise<void> => {
      await this.#entering.fresh();
      await this.#forEach((checks) => checks.check());
      this.finalizers.recheck();
    };
    const goOn = async (): Promise<void> => {
      while (!signal.aborted) {
        await this.#untilNextRound();
        await round();
      }
    };
    await round();
    void goOn();
  }

  /** Checks cached objects for fields that only a former controller owns. It makes no request. */
  checkFields(): void {
    for (const checks of this.#checks) checks.checkFields();
  }

  /** Ends the checks. The Lease goes on naming this process until `leave`. */
  stop(): void {
    this.#life.abort();
    this.finalizers.close();
    for (const checks of this.#checks) checks.close();
  }

  async leave(): Promise<void> {
    if (this.#checks.length === 0 || this.#services.home.reachability.outage !== undefined) return;
    // Wait for a renewal in flight, which would otherwise register this process again.
    await this.#entering.fresh();
    await Promise.allSettled(this.#checks.map(({ lease }) => lease.leave()));
  }

  /**
   * Sleeps until the next round, but polls for stopped replicas meanwhile, because a webhook without a replica blocks
   * writes at once.
   */
  async #untilNextRound(): Promise<void> {
    const { clock } = this.#services;
    const { signal } = this.#life;
    const end = clock.now() + ROUND;
    const isRelying = (): boolean => this.#checks.some(({ reliesOnReplicas }) => reliesOnReplicas);
    while (!signal.aborted && isRelying() && end - clock.now() > DEPARTURE_POLL) {
      await sleep(clock, DEPARTURE_POLL, signal);
      await this.#forEach((checks) => checks.checkDepartures());
    }
    await sleep(clock, Math.min(ROUND, Math.max(0, end - clock.now())), signal);
  }

  async #forEach(step: (checks: ReleaseChecks) => Promise<void>): Promise<void> {
    const { home, log } = this.#services;
    for (const checks of this.#checks) {
      if (this.#life.signal.aborted || home.reachability.outage !== undefined) return;
      await step(checks).catch((error: unknown) =>
        log.logger.debug('the check for leftovers of other releases failed, and is tried again', {
          cause: messageOf(error),
        }),
      );
    }
  }
}
