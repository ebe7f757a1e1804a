import type { Fetch } from '../../../client/node/outside-fetch.ts';
import type { LogSink } from '../../../engine/report/bounded-log.ts';
import type { Environment, OperatorDefinition } from '../../../manager/define-operator.ts';
import type { Installable } from '../../../manager/installing.ts';
import type { Manager } from '../../../manager/manager.ts';
import type { Cancel, Clock, Random } from '../../../model/clock.ts';
import { messageOf, UsageError } from '../../../model/errors.ts';
import type { Finding } from '../../../model/finding.ts';
import type { Kind } from '../../../model/kind.ts';
import { SecretData } from '../../clusters/secret-data.ts';
import { DURATIONS, type RequestFault, strikesAfterwards } from '../../faults/fault.ts';
import type { Injector } from '../../faults/injector.ts';
import { CallSite } from '../sandbox/call-site.ts';
import { OUTSIDE_REMEDY } from '../sandbox/sockets.ts';
import type { Outside, ScenarioDefinition, Setting } from '../scenario.ts';
import type { GlobalsProvider } from '../time/globals-provider.ts';
import { CombinedSignals } from '../time/combined-signals.ts';
import { below, seeded } from '../../seeded.ts';
import { Actor, Timeline } from '../time/timeline.ts';
import { Trace } from '../../trace.ts';
import { HOME, OPERATOR, OUTSIDE, type Problem } from '../../problem.ts';
import { Aliases } from '../../aliases.ts';
import type { Caller } from './caller.ts';
import { Collector } from '../../clusters/collector.ts';
import { NetworkState } from './network-state.ts';
import { traceWrites } from '../../describe-write.ts';
import { HiddenWrites } from './hidden-writes.ts';
import { SimulatedFetch } from './simulated-fetch.ts';
import { faultAtStart } from '../../clusters/pod-faults.ts';
import { StandInTimers } from './stand-in-timers.ts';
import { answerFromOutside, type PodRequest, refusalFor, statusReply } from './pod-answers.ts';
import { install } from '../../clusters/install.ts';
import type { StartingState } from './prepare.ts';
import { UserWrites } from '../../clusters/user-writes.ts';
import type { Reply } from '../../../client/transport.ts';
import { OperatorProcess } from './process.ts';
import { keyTitle, RunLog } from './run-log.ts';
import type { SimulatedCluster } from '../../clusters/simulated-cluster.ts';
import type { LogFields } from '../../../model/log.ts';
import type { ItemChange, Item, Author } from '../../item.ts';

export interface SimulationOptions {
  readonly scenario: ScenarioDefinition;
  readonly prepared: StartingState;
  readonly seed: number;
  readonly traced: boolean;
  /** False if one of the operators is the garbage collector. */
  readonly collects: boolean;
  /** Whether the simulation has settled only once its Jobs have ended. The default is false. */
  readonly waitsForJobs?: boolean;
  readonly pass: Injector['pass'];
  /** Replaces parts of what the operators' functions get. */
  readonly environment?: Partial<Environment>;
  /** Something has been written to an object, or a call to the outside has been answered. */
  readonly onWrite?: (subject: string, changes: readonly ItemChange[]) => void;
}

/** The runtime's finding, as a problem of a trial. */
export function problemOf(finding: Finding): Problem {
  return { finding: finding.finding, object: keyTitle(finding), message: finding.message, remedy: finding.remedy };
}

/** Clusters, operators and the outside world on one timeline. Nothing happens in it until its timers are fired. */
export class Simulation implements GlobalsProvider {
  readonly timeline: Timeline;
  /** Everything but the operators. */
  readonly world: Actor;
  readonly random: Random;
  readonly clusters = new Map<string, SimulatedCluster>();
  readonly networks = new Map<string, NetworkState>();
  readonly trace: Trace | undefined;
  readonly runs: RunLog;
  readonly standInTimers: StandInTimers;
  readonly userWrites = new UserWrites();
  outside: Outside | undefined;
  /** Problems that end the trial at once. */
  readonly problems: Problem[] = [];
  /** The `stall` findings of resyncs, which a later resync would clear. */
  readonly stalls: Problem[] = [];
  readonly warnings = new Set<string>();
  readonly secrets = new SecretData();
  readonly aliases = new Aliases();
  readonly signals = new CombinedSignals();
  readonly watched = new Map<string, { readonly cluster: string; readonly plural: string }>();
  /** The kinds that any operator has made a request about. */
  readonly asked = new Set<Kind<unknown>>();
  /** How many writes there have been. */
  writes = 0;
  /** The number of further runs before which a `clock` fault advances the time. */
  ticks = 0;
  /**
   * Until this time a `hang` finding is ignored, because an injected fault may be holding one of the run's requests.
   */
  stuckUntil = 0;
  /** An exception from the scenario or the operator's function. It is reported as an error, not as a finding. */
  failure: { readonly error: unknown } | undefined;
  /** There are none until `hideFromCache` is called. */
  hiddenWrites: HiddenWrites | undefined;
  #isHiding = false;
  readonly #options: SimulationOptions;
  /** The objects that were refused while a CRD was withheld. */
  readonly #refused: Installable[] = [];
  readonly #latency: () => number;
  readonly #collectors = new Map<string, Collector>();
  readonly #atExit = new Map<() => void, Actor | undefined>();
  #line: SimulatedFetch | undefined;
  #operator: OperatorProcess | undefined;
  #neighbours: OperatorProcess[] = [];
  #processCount = 0;

  constructor(options: SimulationOptions) {
    const { prepared, seed } = options;
    this.#options = options;
    this.timeline = new Timeline(prepared.time);
    this.world = new Actor(this.timeline);
    this.standInTimers = new StandInTimers(this.world, options.waitsForJobs ?? false);
    this.random = seeded(seed, 'globals');
    this.trace = options.traced ? new Trace(this.timeline) : undefined;
    const network = seeded(seed, 'network');
    // Most messages are quick and a few are not, so that any of them may overtake any other.
    this.#latency = () => 1 + below(network() < 0.15 ? 40 : 4, network);
    this.runs = new RunLog(this.trace, {
      onBegin: (key, controller) => this.#beforeRun(key, controller),
      onPossibleRequest: (request) => options.scenario.spy?.onPossibleRequest(request),
      onResyncWrite: () => this.stalls.push(...this.findings.filter(({ finding }) => finding === 'stall')),
    });
    for (const original of prepared.clusters) {
      const { name } = original;
      const cluster = original.copy({
        aliases: this.aliases,
        clock: this.world,
        random: seeded(seed, `server ${name}`),
        standIns: prepared.standIns,
        after: this.standInTimers.after,
        onPodStart: (pod, by) => faultAtStart(pod, this.cluster(name), by, options.pass),
        warn: (message) => this.warnings.add(message),
        onWrites: (changes, by) => this.#onWrites(name, changes, by),
        onWebhookRead: (webhook, request) => options.scenario.spy?.onRequest(name, request, webhook),
      });
      this.clusters.set(name, cluster);
      this.networks.set(name, new NetworkState(cluster, this.world));
      if (options.collects) this.#collectors.set(name, new Collector(cluster, this.world, network));
      for (const item of cluster.items) this.secrets.note(item);
    }
  }

  get clock(): Clock {
    return (this.timeline.running ?? this.world).userClock;
  }

  readonly fetch: Fetch = (url, init) => {
    const process = this.#processes.find(({ actor }) => actor === this.timeline.running);
    if (process) return process.fetch(url, init);
    // A webhook also runs for the writes of the user and of the cluster's own controllers. Those meet no fault.
    const hasWebhooks = this.definitions?.some(({ webhooks }) => webhooks.length > 0) ?? true;
    if (this.#line && hasWebhooks) return this.#line.fetchFor(this.#callerFor('neighbour', this.world))(url, init);
    return Promise.reject(new UsageError('only an operator can call fetch here'));
  };

  get hasOutside(): boolean {
    return this.outside?.fetch !== undefined;
  }

  atExit(callback: () => void): Cancel {
    this.#atExit.set(callback, this.timeline.running);
    return () => void this.#atExit.delete(callback);
  }

  get manager(): Manager | undefined {
    return this.#operator?.manager;
  }

  /** The operator and then its neighbours, once all their functions have returned. */
  get definitions(): OperatorDefinition[] | undefined {
    const all = this.#processes.map(({ definition }) => definition);
    return all.every((definition) => definition !== undefined) ? all : undefined;
  }

  get findings(): Problem[] {
    return this.manager?.findings().map(problemOf) ?? [];
  }

  get keys(): ReadonlySet<string> {
    return this.runs.keys;
  }

  get items(): Item[] {
    return [...this.clusters.values()].flatMap(({ items }) => items);
  }

  /** Whether nothing is running or on its way. Parked keys and future timers do not count. */
  get atRest(): boolean {
    return (
      !this.world.busy &&
      !this.userWrites.isWaiting &&
      !this.#operator?.busy &&
      !this.#neighbours.some(({ busy }) => busy)
    );
  }

  /** When a timer is next due that a reconciler or a stand-in has asked for. */
  get nextUserTimer(): number {
    let first = this.world.nextUserTimer;
    for (const { actor, manager } of this.#processes) {
      first = Math.min(first, actor.nextUserTimer);
      for (const { due } of manager?.keys() ?? []) first = Math.min(first, due.at);
    }
    return first;
  }

  /** Makes the outside world and starts the operators. The globals must be this simulation's by now. */
  start(): void {
    const { scenario, seed } = this.#options;
    const { outside, neighbours = [] } = scenario.options;
    this.outside = outside?.({ clock: this.world.userClock, random: seeded(seed, 'outside') });
    this.#line = new SimulatedFetch(this.outside, this.world, {
      plain: (text) => this.aliases.plain(text),
      onCall: (what, answer) => this.#onCall(`${what} ${answer}`),
      onUnanswerable: (what) => this.escaped(`calls ${what}${new CallSite().toString()}`, OUTSIDE_REMEDY),
    });
    this.#operator = this.#launch('operator', scenario.options.operator, 0);
    this.#neighbours = neighbours.map((neighbour) => this.#launch('neighbour', neighbour, 0));
    const { unadmitted, withheld } = this.#options.prepared;
    this.#install(unadmitted, withheld.length > 0 ? this.#refused : undefined);
  }

  /** Installs the late CRD and its objects. The user then tries again what a webhook refused without them. */
  installWithheld(): void {
    this.#install([...this.#options.prepared.withheld, ...this.#refused]);
  }

  /** Writes objects of the scenario to the home cluster. A refusal fails the trial, unless `refused` collects it. */
  #install(objects: readonly Installable[], refused?: Installable[]): void {
    const { namespace } = this.#options.scenario;
    for (const object of objects) {
      const fail = (error: unknown): void => {
        if (refused) refused.push(object);
        else this.failure ??= { error };
      };
      this.userWrites.make(() => install(this.cluster(HOME), object, namespace), fail);
    }
  }

  cluster(name: string): SimulatedCluster {
    const cluster = this.clusters.get(name);
    if (cluster) return cluster;
    throw new UsageError(`there is no cluster ${JSON.stringify(name)}; add it to "clusters"`);
  }

  /** Kills the operator, which starts again after a while. */
  crash(): void {
    this.#operator?.kill();
    for (const [callback, actor] of this.#atExit) if (!actor?.alive && this.#atExit.delete(callback)) callback();
    this.runs.crashed();
    this.#operator = this.#launch('operator', this.#options.scenario.options.operator, DURATIONS.restart);
  }

  /** Calls `write`, and delays the watch events of its changes on their way to the operator. */
  hideFromCache<T>(write: () => T): T {
    this.hiddenWrites ??= new HiddenWrites(this.runs, this.timeline.now);
    this.#isHiding = true;
    try {
      return write();
    } finally {
      this.#isHiding = false;
    }
  }

  /** Releases what would keep the simulation in memory. No timer may be fired afterwards. */
  end(): void {
    this.signals.release();
    for (const callback of this.#atExit.keys()) if (this.#atExit.delete(callback)) callback();
  }

  print(text: () => string): void {
    this.trace?.add('log', OPERATOR, `console: ${text()}`);
  }

  escaped(what: string, remedy: string): void {
    if (this.problems.length > 0) return;
    const message = `it leaves the simulation: it ${what}`;
    this.problems.push({ finding: 'nondeterministic', object: this.runs.current ?? OPERATOR, message, remedy });
  }

  /** Fires the next timer. In production, an error that a timer throws fails its run, or ends the process if it has none. */
  step(): void {
    try {
      this.timeline.fire();
    } catch (error) {
      if (this.timeline.running !== this.#operator?.actor) this.failure ??= { error };
      else {
        const message = `a timer's callback throws: ${messageOf(error)}`;
        this.problems.push({ finding: 'failing', object: OPERATOR, message, remedy: 'catch the error there' });
      }
    }
  }

  get #processes(): OperatorProcess[] {
    return this.#operator ? [this.#operator, ...this.#neighbours] : [];
  }

  #callerFor(author: Author, actor: Actor): Caller {
    const { scenario, pass } = this.#options;
    const isJudged = author === 'operator';
    return {
      callPod: (cluster, request, fault) => this.#callPod(actor, cluster, request, fault),
      tookEffect: (fault) => this.#tookEffect(fault),
      actor,
      author,
      latency: this.#latency,
      pass: isJudged ? pass : () => undefined,
      // The stand-in may answer a call from a process that has crashed since. That must not crash the new process.
      crash: () => {
        if (actor.alive) this.crash();
      },
      onWatch: (cluster, plural) => {
        if (isJudged) this.watched.set(`${cluster} ${plural}`, { cluster, plural });
      },
      onRequest: (kind) => void this.asked.add(kind),
      spy: isJudged ? scenario.spy : undefined,
    };
  }

  #tookEffect(fault: RequestFault | undefined): void {
    if (strikesAfterwards(fault)) this.trace?.tookEffect(fault);
  }

  #callPod(actor: Actor, cluster: SimulatedCluster, request: PodRequest, fault: RequestFault | undefined): Reply {
    const sentAt = this.timeline.now;
    const { outside = {} } = this;
    const { method, namespace, pod: name } = request;
    const pod = cluster.item(cluster.need({ apiVersion: 'v1', kind: 'Pod' }), namespace, name)?.object;
    const refusal = refusalFor(request, pod);
    if (refusal) return refusal;
    if (method === 'portForward' && !outside.portForward)
      return statusReply(404, 'NotFound', `nothing listens; give the scenario's "outside" a method portForward`);
    if (!outside[method])
      this.escaped(`calls ${method} on Pod ${namespace}/${name}`, `give the scenario's "outside" a method ${method}`);
    return answerFromOutside(request, pod, {
      outside,
      cluster: cluster.name,
      // As the world's actor, so that the command goes on after a crash of the caller.
      run: (call) => void this.world.soon(0, call),
      deliver: (send) => void actor.soon(1, send),
      onAnswer: (what) => {
        this.#onCall(what);
        // A command that takes time ends after the fault has struck.
        if (this.timeline.now === sentAt) this.#tookEffect(fault);
      },
    });
  }

  #onCall(text: string): void {
    this.trace?.add('call', OUTSIDE, text);
    this.#options.onWrite?.(OUTSIDE, []);
  }

  #launch(author: Author, operator: Setting<unknown>['operator'], delay: number): OperatorProcess {
    const { scenario, seed, environment } = this.#options;
    const isJudged = author === 'operator';
    const caller = this.#callerFor(author, new Actor(this.timeline));
    const ownNetworks = [...this.clusters].map(
      ([name, cluster]) => [name, new NetworkState(cluster, this.world)] as const,
    );
    const sink: LogSink = {
      enabled: (level) => isJudged && (level === 'warn' || (level !== 'debug' && this.trace !== undefined)),
      write: (level, message, fields) => this.#onLog(level, message, fields),
    };
    const options = {
      operator,
      config: isJudged ? scenario.options.config : undefined,
      outside: this.outside,
      environment,
      caller,
      networks: isJudged ? this.networks : new Map(ownNetworks),
      fetch: (this.#line as SimulatedFetch).fetchFor(caller),
      random: seeded(seed, `life ${this.#processCount++}`),
      sink,
      observer: isJudged ? this.runs : undefined,
      onFailure: (error: unknown) => this.#onFailedStart(error),
    };
    return new OperatorProcess(options, delay);
  }

  /** If an injected fault makes the operator's function throw, the process restarts, as its Pod would. */
  #onFailedStart(error: unknown): void {
    this.trace?.add('failure', OPERATOR, `the operator does not start: ${messageOf(error)}`);
    if (this.timeline.running === this.#operator?.actor && this.outside?.fetch && this.#processCount < 100)
      this.crash();
    else this.failure ??= { error };
  }

  #beforeRun(key: string, controller: string): void {
    this.#options.scenario.spy?.onRun(controller);
    const requestFault = this.#options.pass('run', `a run of ${controller} for ${this.aliases.plain(key)}`);
    // The run has already begun, so crash at the next timer.
    if (requestFault) this.world.soon(0, () => this.crash());
    if (this.ticks <= 0) return;
    this.ticks--;
    this.timeline.jumpTo(this.timeline.now + DURATIONS.tick);
  }

  #onLog(level: string, message: string, fields: LogFields): void {
    this.trace?.add('log', OPERATOR, `${level}: ${message}`);
    if (level === 'warn' && fields.source === 'apiserver') this.warnings.add(message);
    if (fields.finding === undefined) return;
    // These findings fail the trial at once. Others are normal during a fault, and fail it only if they remain at the
    // end.
    const isFatal = ({ finding }: Problem): boolean =>
      finding === 'spin' || finding === 'fight' || (finding === 'hang' && this.timeline.now > this.stuckUntil);
    if (this.problems.length === 0) this.problems.push(...this.findings.filter(isFatal));
  }

  #onWrites(cluster: string, changes: readonly ItemChange[], by: Author): void {
    this.writes++;
    for (const change of changes) {
      const item = (change.after ?? change.before) as Item;
      this.secrets.note(item);
      if (this.#isHiding) {
        this.hiddenWrites?.add(change);
        this.networks.get(cluster)?.delayEventOf(change.revision);
      }
    }
    if (this.trace) traceWrites(this.trace, changes, by);
    this.#collectors.get(cluster)?.notice(changes);
    this.#options.onWrite?.((changes[0]?.after ?? changes[0]?.before)?.title ?? HOME, changes);
  }
}
