import { messageOf, UsageError } from '../../model/errors.ts';
import { withoutSecrets } from '../../model/redaction.ts';
import type { Fault } from '../faults/fault.ts';
import type { Plan } from '../faults/plans.ts';
import { Halt, HOME, OPERATOR, type Problem } from '../problem.ts';
import type { Exemption } from '../script.ts';
import { Trace } from '../trace.ts';
import { Activity, type Second } from './activity.ts';
import type { KnownStates } from './known-states.ts';
import { duplicateWatchOf, endlessChanges, spinOf } from './oracles/spin.ts';
import { CpuProbe } from './process/cpu-probe.ts';
import { ProgramOutput } from './process/program-output.ts';
import { ProgramProcess } from './process/program-process.ts';
import type { Sandbox } from './process/sandbox.ts';
import type { Program } from './program.ts';
import { ProgramError } from './program-error.ts';
import type { ApiRequest } from './proxy/api-request.ts';
import type { FaultProxy } from './proxy/fault-proxy.ts';
import type { Link } from './proxy/link.ts';
import { Rest } from './rest.ts';
import { TIMING } from './timing.ts';
import { TrialClusters } from './trial-clusters.ts';

/** What the trials of one program have learned about it. */
export interface Knowledge {
  readonly states: KnownStates;
  /** The scenario's exemptions, and those that the fault-free trials have added. */
  readonly exempt: Exemption[];
  /** The labels of the watches that it opens even in an empty cluster. */
  readonly startingWatches: Set<string>;
  /** What the user should know, and is no finding. */
  readonly notes: Set<string>;
  isBaselineOver: boolean;
  patience: Patience;
}

/** How long a trial waits for a change before it gives its verdict, in milliseconds. */
export interface Patience {
  /** Where no state is expected. */
  readonly unknown: number;
  readonly expected: number;
  /** The most that the user allows. */
  readonly full: number;
}

/** For so many seconds a program must spin: at first, and when the trial is repeated. */
const [SPIN, PATIENT_SPIN] = [4, 12];
/** A program that ends by itself more often than this, after the faults, is in a crash loop. */
const MOST_EXITS = 4;
const RESTART_DELAY = 300;
const MOST_LOG_ENTRIES = 300;

/** A program in one trial: its process, what it does as seen from outside, and the clusters that it reaches. */
export class ProgramTrial {
  readonly plan: Plan;
  readonly knowledge: Knowledge;
  readonly activity = new Activity();
  readonly rest: Rest;
  readonly clusters: TrialClusters;
  readonly trace = new Trace({
    get now() {
      return Math.round(performance.now());
    },
  });
  readonly links = new Map<string, Link>();
  readonly proxies: FaultProxy[] = [];
  /** Set by the trial that plays the scenario. */
  progress: { phase(): number; readonly fired: readonly Fault[] } = { phase: () => 0, fired: [] };
  /** Whether the present process has sent a request. */
  hasConnected = false;
  seemsToSpin = false;
  #judgedSecond: Second | undefined;
  readonly #sandbox: Sandbox;
  readonly #output = new ProgramOutput();
  /** The watches that the present process has yet to open, or to open again. */
  #missingWatches = new Set<string>();
  #process: ProgramProcess | undefined;
  #startedAt = 0;
  #hasWritten = false;
  #exits = 0;
  #logEntries = 0;

  constructor(sandbox: Sandbox, plan: Plan, knowledge: Knowledge) {
    this.plan = plan;
    this.knowledge = knowledge;
    this.#sandbox = sandbox;
    this.rest = new Rest(this.activity, new CpuProbe(sandbox.pid, sandbox.depth), this, () => this.#look());
    this.clusters = new TrialClusters(this.rest);
    this.clusters.onProgramWrite.add(() => (this.#hasWritten = true));
    sandbox.onOutput = (text) => this.#onOutput(text);
  }

  get problems(): Problem[] {
    return this.clusters.problems;
  }

  get failure(): TrialClusters['failure'] {
    return this.clusters.failure;
  }

  get exempt(): readonly Exemption[] {
    return this.knowledge.exempt;
  }

  get isBaseline(): boolean {
    return !this.knowledge.isBaselineOver;
  }

  get home(): Link {
    return this.links.get(HOME) as Link;
  }

  get isAlive(): boolean {
    return this.#process?.state === 'running';
  }

  /** Whether it runs, and has the watches that it is known to need. */
  get isReady(): boolean {
    return this.hasConnected && this.#missingWatches.size === 0;
  }

  get openWatches(): ApiRequest[] {
    return [...this.links.values()].flatMap(({ watches }) => Array.from(watches, ({ request }) => request));
  }

  /** The object for a finding that is about no object in particular. */
  get firstKey(): string {
    return [...this.clusters.keys][0] ?? OPERATOR;
  }

  /** Whether the clusters are in a state in which the program has come to rest without faults. */
  isAsExpected(): boolean {
    const { states, exempt, isBaselineOver } = this.knowledge;
    // The states after a user action come from impatient trials, which may have ended too soon.
    const fired = this.plan.isPatient ? [] : this.progress.fired;
    return isBaselineOver && states.includes(this.progress.phase(), fired, this.clusters, exempt);
  }

  start(program: Program): void {
    this.#process = new ProgramProcess(this.#sandbox, program, {
      onEnd: (how) => this.#onEnd(how),
      onError: (error) => {
        if (error instanceof Halt) return;
        const unstartable = (): Error =>
          this.#unusable(
            `cannot be started (${messageOf(error)}): its interpreter may be missing, or it may lie under /run`,
          );
        this.clusters.failure ??= { error: error instanceof UsageError ? error : unstartable() };
      },
    });
    this.#beginLife();
    this.#process.start();
  }

  /** Kills the program, which starts again at once. */
  crash(): void {
    this.#process?.kill();
    this.#beginLife();
  }

  async stop(): Promise<void> {
    this.rest.stop();
    const stopped = this.#process?.stop();
    for (const proxy of this.proxies) proxy.close();
    await stopped;
  }

  /** Ends the trial with a problem, unless it has one already. */
  report(problem: Problem | undefined): void {
    if (problem && this.problems.length === 0) this.problems.push(problem);
  }

  noteRequest({ cluster, plural, sort }: ApiRequest): void {
    if (!this.hasConnected) this.activity.beginAnew();
    this.hasConnected = true;
    if (sort === 'read') this.clusters.read.add(`${cluster} ${plural}`);
  }

  noteWatch({ label, cluster, plural }: ApiRequest): void {
    if (this.#missingWatches.delete(label)) this.activity.stillFor = 0;
    this.clusters.watched.set(`${cluster} ${plural}`, { cluster, plural });
  }

  /** A fault has ended these watches, so the program is not ready until it has opened them again. */
  expectWatches(link: Link): void {
    for (const { request } of link.watches) this.#missingWatches.add(request.label);
  }

  #beginLife(): void {
    for (const proxy of this.proxies) proxy.disconnect();
    this.hasConnected = false;
    this.#missingWatches = new Set(this.knowledge.startingWatches);
    this.#startedAt = performance.now();
    this.activity.beginAnew();
  }

  async #onEnd(how: string | undefined): Promise<void> {
    this.#beginLife();
    if (how !== undefined) {
      // Its last words may still be in the pipe.
      await this.rest.sleep(RESTART_DELAY);
      this.#judgeExit(how);
    }
    await this.clusters.releaseLeases();
  }

  #judgeExit(how: string): void {
    const hasFaults = this.progress.fired.length > 0;
    this.trace.add('failure', OPERATOR, `the operator exits with ${how}`);
    if (!hasFaults && !this.#hasWritten && this.progress.phase() === 0)
      throw this.#unusable(`exits at once, with ${how}`);
    // To exit after an error, and be restarted, is one way to retry.
    if (hasFaults && (this.activity.hasTasks || ++this.#exits <= MOST_EXITS)) return;
    this.report({
      finding: 'failing',
      object: OPERATOR,
      message: `it exits with ${how}, ${hasFaults ? 'each time that it is started' : 'though nothing has failed'}: ${this.#output.cause ?? 'it prints nothing'}`,
      remedy: 'return an error or skip the object there; its output is in the report',
    });
  }

  #unusable(what: string): ProgramError {
    return new ProgramError(
      what,
      this.#output.lastLines.map((line) => withoutSecrets(line, this.clusters.secrets.texts)),
    );
  }

  #onOutput(text: string): void {
    const lines = this.#output.add(text);
    this.activity.noteLog(lines.length);
    for (const line of lines.slice(0, MOST_LOG_ENTRIES - this.#logEntries)) {
      this.#logEntries++;
      this.trace.add('log', OPERATOR, line);
    }
  }

  /** Applies the oracles that hold at every moment. */
  #look(): void {
    const { activity, clusters } = this;
    if (!this.hasConnected) {
      const isOverdue =
        activity.idleFor >= Math.min(TIMING.connect, this.knowledge.patience.full) ||
        activity.stillFor >= 2 * TIMING.connect ||
        performance.now() - this.#startedAt > TIMING.connectAtMost;
      if (isOverdue && this.#process) clusters.failure ??= { error: this.#unusable('never connects to the cluster') };
      return;
    }
    if (activity.endless) this.report(endlessChanges(activity.endless));
    const window = this.plan.isPatient ? PATIENT_SPIN : SPIN;
    // The first second began before the last progress.
    const seconds = activity.seconds.slice(1).slice(-window);
    if (seconds.at(-1) === this.#judgedSecond) return;
    this.#judgedSecond = seconds.at(-1);
    // Scrub it before it is cut, since a part of a value would not be recognised.
    const lastLogLine = withoutSecrets(this.#output.lastLines.at(-1) ?? '', clusters.secrets.texts).slice(0, 200);
    const spin =
      seconds[0] &&
      spinOf({ seconds, cpu: activity.cpu, repeated: activity.heartbeats, keys: [...clusters.keys], lastLogLine });
    this.seemsToSpin = spin !== undefined;
    if (seconds.length === window) this.report(spin);
    this.report(duplicateWatchOf(this.openWatches, clusters.items.length));
  }
}
