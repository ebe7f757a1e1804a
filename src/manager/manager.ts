import { Activity } from '../cache/activity.ts';
import { Cluster } from '../cache/cluster.ts';
import { Http } from '../client/http.ts';
import type { Transport } from '../client/transport.ts';
import { Engine, type KeyReport, type Load } from '../engine/engine.ts';
import type { BoundedLog } from '../engine/report/bounded-log.ts';
import { Events } from '../engine/report/events.ts';
import { Findings } from '../engine/report/findings.ts';
import type { Key } from '../engine/schedule/key.ts';
import type { Services } from '../engine/services.ts';
import { type ClusterReport, Fleet, type FleetOptions } from '../fleet/fleet.ts';
import { type Clock, type Random, sleep } from '../model/clock.ts';
import type { Finding } from '../model/finding.ts';
import { isSecret } from '../model/kind.ts';
import { converterFor } from '../model/resource.ts';
import { StorageMigration } from './install/storage-migration.ts';
import type { OperatorDefinition } from './define-operator.ts';
import { type Installable, Installer } from './installing.ts';
import { Election, type ElectionOptions } from './leader-election/election.ts';
import { Leftovers, type ReleaseOptions } from './releases/leftovers.ts';
import { reviewPermissions } from './review-permissions.ts';
import { configurationsOf } from './webhooks/configurations.ts';
import type { WebhookServer } from './webhooks/webhook-server.ts';

export interface ManagerOptions {
  readonly operators: readonly OperatorDefinition[];
  readonly transport: Transport;
  readonly fleet: FleetOptions;
  readonly clock: Clock;
  readonly random: Random;
  readonly log: BoundedLog;
  /** The only namespaces to reconcile, sorted. The default is all. */
  readonly namespaces?: readonly string[] | undefined;
  /** The namespace of objects to install that name none. */
  readonly defaultNamespace: string;
  readonly installCrds: boolean;
  /** As for `launch`. */
  readonly isInstallImplied?: boolean | undefined;
  /** The default is false. */
  readonly allowCrdNarrowing?: boolean | undefined;
  readonly objects: readonly Installable[];
  /** The default is to record and migrate nothing, and to check only what takes no request. */
  readonly releases?: ReleaseOptions | undefined;
  /** Aborted by `stop`. */
  readonly life: AbortController;
  /** The default is to serve none. */
  readonly webhooks?: Pick<WebhookServer, 'target' | 'connect' | 'certify'> | undefined;
  /** The default is to be the only replica. */
  readonly election?: ElectionOptions | undefined;
  readonly observer?: Services['observer'];
}

/** Runs get 10 s after their abort; this leaves time for their last writes, and stays within a Pod's usual 30 s. */
const SHUTDOWN_LIMIT = 20_000;
/** How long a shutdown flushes Events before it releases the Lease. */
const LAST_EVENTS = 300;
/** How long a shutdown tries to remove this replica from the releases Lease. Otherwise the entry expires. */
const LEAVE_LIMIT = 2000;

/**
 * The manager: installs CRDs, then runs the controllers, webhooks and leader election until it is stopped. The clock
 * and the transport are injected.
 */
export class Manager {
  /** Resolves when everything has been installed and the controllers have started. */
  readonly started: Promise<void>;
  readonly #options: ManagerOptions;
  readonly #services: Services;
  readonly #election: Election | undefined;
  readonly #leftovers: Leftovers;
  #engine: Engine | undefined;
  #stopped: Promise<void> | undefined;

  constructor(options: ManagerOptions) {
    const { transport, clock, random, log, namespaces = [''] } = options;
    const http = new Http(transport, clock, log.logger);
    const activity = new Activity(clock);
    const deps = { http, clock, random, log: log.logger, activity, namespaces };
    const election =
      options.election &&
      new Election(deps, options.election, {
        onGain() {
          // The watches may not have delivered the previous leader's last writes yet.
          home.reshard('more');
          home.invalidateAll();
          fleet.invalidateAll();
        },
        onLoss: () => home.reshard('fewer'),
      });
    const home = new Cluster({ ...deps, inShards: options.election?.shards ? election?.concerns : undefined });
    const fleet = new Fleet(home, options.fleet);
    const events = new Events();
    options.webhooks?.connect(home);
    this.#options = options;
    this.#election = election;
    this.#services = {
      clock,
      random,
      activity,
      home,
      fleet,
      log,
      events,
      findings: new Findings(clock, log, events),
      leadership: election,
      observer: options.observer,
      onObject: (origin, id) => this.#leftovers.finalizers.notice(origin, id),
    };
    this.#leftovers = new Leftovers(this.#services, {
      operators: options.operators,
      releases: options.releases,
      target: options.webhooks?.target,
      installs: options.installCrds,
      leads: () => this.#leads,
    });
    this.started = activity.during(this.#start());
  }

  /** Why the cluster is unreachable, while it is. */
  get outage(): string | undefined {
    return this.#services.home.reachability.outage?.message;
  }

  /** The plurals of the operators' own resources. */
  get plurals(): string[] {
    return this.#options.operators.flatMap(({ resources }) => resources.map(({ crd }) => crd.spec.names.plural));
  }

  async settled(): Promise<void> {
    await this.started;
    await this.#services.activity.idle();
    if (this.#stopped) throw new Error('the operator was stopped before it settled');
    this.#leftovers.checkFields();
  }

  /** Whether a `leftover` finding may follow within a minute, once it is clear which replicas run. */
  get isUndecided(): boolean {
    return this.#leftovers.isUndecided;
  }

  /** Whether it has work to do at this very moment. */
  get busy(): boolean {
    return this.#services.activity.busy > 0;
  }

  /** Like `busy`, but keys that only wait out a backoff or a pause do not count. */
  get working(): boolean {
    const paused = this.keys().filter(({ state, due }) => state === 'busy' && due.paused);
    return this.#services.activity.busy > paused.length;
  }

  /** Runs every key once more, though nothing has changed. */
  rerun(): void {
    this.#engine?.rerun();
  }

  /** Lists every watched kind again, so that `settled` waits for what the watches have yet to bring. */
  catchUp(): void {
    this.#services.home.invalidateAll();
  }

  findings(): Finding[] {
    return this.#services.findings.list();
  }

  load(): Load[] {
    return this.#engine?.load() ?? [];
  }

  /** Whether the controllers have started, and have not been told to stop. A standby is ready too. */
  get ready(): boolean {
    return this.#engine !== undefined && !this.#stopped;
  }

  leases(): Election['leases'] {
    return this.#election?.leases ?? [];
  }

  /** How many objects of our own cluster are cached, by kind. */
  objectCounts(): ReturnType<Cluster['objectCounts']> {
    return this.#services.home.objectCounts();
  }

  clusters(): ClusterReport[] {
    return this.#services.fleet.report();
  }

  keys(): KeyReport[] {
    return this.#engine?.keys() ?? [];
  }

  /** All current keys, for the live page and the checker. */
  liveKeys(): Key[] {
    return this.#engine?.liveKeys() ?? [];
  }

  /** Another cluster while it is connected, or without a name our own. */
  cluster(name?: string): Cluster | undefined {
    return name === undefined ? this.#services.home : this.#services.fleet.connected(name);
  }

  /** The Secrets that are cached now, in any cluster. */
  secrets(): unknown[] {
    return [this.cluster(), ...this.clusters().map(({ name }) => this.cluster(name))]
      .flatMap((cluster) => cluster?.informers.filter((informer) => isSecret(informer.kind)) ?? [])
      .flatMap((informer) => Array.from(informer.allCached(), ([, { object }]) => object));
  }

  stop(): Promise<void> {
    return (this.#stopped ??= this.#stop());
  }

  get #leads(): boolean {
    return this.#election?.leases.some(({ held }) => held) ?? true;
  }

  async #start(): Promise<void> {
    const {
      operators,
      installCrds,
      allowCrdNarrowing = false,
      objects,
      defaultNamespace,
      life,
      log,
      webhooks,
    } = this.#options;
    const { home: cluster, activity } = this.#services;
    const leftovers = this.#leftovers;
    const replicas = (): Leftovers['replicas'] => leftovers.replicas;
    const installer = new Installer(cluster, {
      namespace: defaultNamespace,
      allowCrdNarrowing,
      replicas,
      signal: life.signal,
    });
    // Other replicas must know of this one before they see what it installs, or they would take that for a leftover.
    if (installCrds || objects.length > 0) await leftovers.enter(life.signal);
    if (installCrds) {
      for (const operator of operators) await this.#install(operator, installer);
      // This removes the webhooks that nobody serves, which could refuse the writes below.
      await leftovers.start();
    }
    await webhooks?.certify(cluster, life.signal);
    await installer.applyAll(objects);
    await this.#election?.start(life.signal);
    life.signal.throwIfAborted();
    const controllers = operators.flatMap((operator) => operator.controllers);
    this.#engine = new Engine(this.#services, controllers);
    void activity.during(leftovers.start());
    log.logger.info('started', {
      controllers: controllers.map(({ name }) => name),
      namespace: this.#options.namespaces?.join(),
    });
    const needed = operators.flatMap(({ permissions }) => permissions);
    void activity.during(reviewPermissions(cluster, needed, life.signal));
    const versioned = this.#options.releases
      ? operators.flatMap(({ resources }) => resources.filter(converterFor))
      : [];
    for (const resource of versioned) void new StorageMigration(cluster, resource, life.signal).run(() => this.#leads);
  }

  async #install(operator: OperatorDefinition, installer: Installer): Promise<void> {
    const { log, webhooks } = this.#options;
    const { name, resources } = operator;
    const target = webhooks?.target;
    const configurations = target ? configurationsOf(operator, target) : [];
    if (resources.length + configurations.length === 0 && !this.#options.isInstallImplied)
      log.logger.warn(`${name} defines no resources, so there are no CRDs to install`);
    const origin = this.#options.isInstallImplied
      ? 'a CRD cannot be updated; for a new apiVersion or scope, restart'
      : '--install-crds';
    for (const resource of resources) await installer.installCrd(name, resource, target, origin);
    await installer.applyAll(configurations.map((object) => ({ object, origin: '--install-crds' })));
  }

  async #stop(): Promise<void> {
    const { clock, activity, home, fleet, events, log } = this.#services;
    this.#options.life.abort(new Error('the operator is stopping'));
    this.#leftovers.stop();
    const waiting = new AbortController();
    const drain = async (): Promise<void> => {
      this.#election?.withdraw();
      await this.#engine?.stop();
      await Promise.race([events.sent(home), ...(this.#election ? [sleep(clock, LAST_EVENTS, waiting.signal)] : [])]);
      const left = Promise.race([this.#leftovers.leave(), sleep(clock, LEAVE_LIMIT, waiting.signal)]);
      await Promise.all([this.#election?.resign(), left]);
    };
    await Promise.race([drain(), sleep(clock, SHUTDOWN_LIMIT, waiting.signal)]);
    waiting.abort();
    log.close();
    this.#election?.close();
    fleet.close();
    home.close();
    activity.close();
  }
}
