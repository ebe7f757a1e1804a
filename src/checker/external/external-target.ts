import pLimit, { type LimitFunction } from 'p-limit';
import { STAND_IN_KINDS, type StandInChoice } from '../../apiserver/stand-ins/stand-ins.ts';
import { UsageError } from '../../model/errors.ts';
import { groupOf, kindId } from '../../model/kind.ts';
import { faultFreePlan, type Plan } from '../faults/plans.ts';
import { Halt, some } from '../problem.ts';
import type { Script } from '../script.ts';
import type { Target, UseEnvironment } from '../target.ts';
import type { TrialResult } from '../trial.ts';
import type { Change } from './changes.ts';
import { KnownStates, type Rested } from './known-states.ts';
import { type OpenTrial, openTrial, type TrialOrder } from './open-trial.ts';
import { Sandbox } from './process/sandbox.ts';
import type { Program } from './program.ts';
import { environmentOf, observeWrites } from './program-environment.ts';
import type { ProgramScenario } from './program-scenario.ts';
import { type Knowledge, ProgramTrial } from './program-trial.ts';
import type { Credentials } from './proxy/credentials.ts';
import type { OpenCluster } from './servers.ts';
import { TIMING } from './timing.ts';
import { UsedAccess } from './used-access.ts';

export interface ExternalOptions {
  readonly program: Program;
  readonly credentials: Credentials;
  readonly openCluster: OpenCluster;
  readonly isIsolated: boolean;
  /** How many trials run at once. */
  readonly jobs: number;
  /** In milliseconds. */
  readonly patience: number;
}

/** Runs a program in any language on real time, behind proxies that inject the faults. */
export class ExternalTarget implements Target {
  readonly script: Script;
  readonly isRealTime = true;
  readonly resync = 0;
  readonly reconciles = true;
  readonly access = new UsedAccess();
  readonly #scenario: ProgramScenario;
  readonly #options: ExternalOptions;
  readonly #knowledge: Knowledge;
  readonly #limit: LimitFunction;
  readonly #sandboxes: Promise<Sandbox>[] = [];
  readonly #free: Sandbox[] = [];
  readonly #trials = new Map<ProgramTrial, Promise<unknown>>();
  #standIns: StandInChoice;
  #isClosed = false;

  constructor(scenario: ProgramScenario, options: ExternalOptions) {
    const { jobs, patience: full } = options;
    const exempt = [...scenario.script.exempt];
    this.script = { ...scenario.script, exempt };
    this.#scenario = scenario;
    this.#options = options;
    const patience = {
      unknown: Math.min(TIMING.unknownState, full),
      expected: Math.min(TIMING.expectedState, full),
      full,
    };
    this.#knowledge = {
      patience,
      states: new KnownStates(),
      exempt,
      startingWatches: new Set(),
      notes: new Set(),
      isBaselineOver: false,
    };
    this.#limit = pLimit(jobs);
    this.#standIns = scenario.options.standIns ?? true;
  }

  get notes(): string[] {
    return [...this.#knowledge.notes];
  }

  note(text: string): void {
    this.#knowledge.notes.add(text);
  }

  /** The program has proved slower than a first try allows, so every later trial waits as long as the user allows. */
  bePatient(): void {
    const { full } = this.#knowledge.patience;
    this.#knowledge.patience = { unknown: full, expected: full, full };
  }

  exclusively<T>(work: (elapsed: () => number) => Promise<T>): Promise<T> {
    const began = performance.now();
    return work(() => performance.now() - began);
  }

  /** Learns what the program does in an empty cluster, and which stand-ins would do its work. */
  async survey(): Promise<void> {
    const hasWorkloads = [...this.#scenario.objects.values()]
      .flat()
      .some(({ object }) => STAND_IN_KINDS.some((kind) => kindId(kind) === kindId(object) && kind.kind !== 'Service'));
    await Promise.all([this.#surveyEmpty(), hasWorkloads && this.#standIns === true && this.#surveyStandIns()]);
  }

  baselineEnded(): void {
    this.#knowledge.isBaselineOver = true;
  }

  withEnvironment(plan: Plan, _: boolean, use: UseEnvironment): Promise<TrialResult> {
    return this.#withTrial(plan, {}, async (trial, opened) => {
      const rests = new Map<number, Rested>();
      const onVolatile = (change: Change): void => this.#exemptFields(change);
      const options = { program: this.#options.program, onVolatile, rests };
      const result = await use((hooks) => environmentOf(trial, opened, hooks, options));
      if (result.problems.length === 0) this.#knowledge.states.learn(result.fired, rests);
      return result;
    });
  }

  /** Ends every trial and every process. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const trial of this.#trials.keys()) trial.clusters.failure ??= { error: new Error('the check has ended') };
    await Promise.allSettled(this.#trials.values());
    await Promise.allSettled(this.#sandboxes.map(async (sandbox) => (await sandbox).close()));
  }

  async #surveyEmpty(): Promise<void> {
    await this.#runUntilStill({ hasObjects: false }, (trial) => {
      for (const { label } of trial.openWatches) this.#knowledge.startingWatches.add(label);
      const own = trial.clusters.items.filter(({ madeBy }) => madeBy === 'operator');
      for (const { object } of own) {
        const kind = { apiVersion: object.apiVersion, kind: object.kind };
        this.#knowledge.exempt.push({ kind, name: trial.clusters.aliases.of(object.metadata) });
      }
      if (own.length > 0)
        this.#knowledge.notes.add(
          `it makes ${some(own.map(({ alias }) => alias))} even in an empty cluster, so that is exempt`,
        );
    });
  }

  async #surveyStandIns(): Promise<void> {
    const kinds = new Set<string>();
    const standIns = STAND_IN_KINDS.filter(({ kind }) => kind === 'Pod');
    const onAnswer: TrialOrder['onAnswer'] = ({ group, plural, subresource, sort }) => {
      if (sort === 'write' && subresource === 'status') kinds.add(`${group}/${plural}`);
    };
    await this.#runUntilStill({ standIns, onAnswer }, ({ home }) => {
      const own = STAND_IN_KINDS.filter((kind) =>
        kinds.has(`${groupOf(kind.apiVersion)}/${home.cluster.served(kind)?.plural}`),
      );
      this.#standIns = STAND_IN_KINDS.filter((kind) => !own.includes(kind));
      for (const { kind } of own)
        this.#knowledge.notes.add(`the stand-in for ${kind}s is off, since the program writes their status`);
    });
  }

  /** Runs the program with no scenario. If it fails, it may need the user's objects, and the baseline will tell. */
  #runUntilStill(order: Partial<TrialOrder>, look: (trial: ProgramTrial) => void): Promise<void> {
    return this.#withTrial({ ...faultFreePlan(0), isPatient: true }, order, async (trial, { objects, env }) => {
      const { program } = this.#options;
      let hasConnected = false;
      trial.home.onRequest.add(() => (hasConnected = true));
      trial.clusters.onWrites = (changes, by) => observeWrites(trial, changes, by);
      for (const [name, starting] of objects) trial.clusters.install(name, starting.objects);
      trial.start({ ...program, env: { ...env, ...program.env } });
      try {
        await trial.rest.until({ stillFor: Math.min(TIMING.afterRestart, this.#knowledge.patience.full) });
        look(trial);
      } catch (error) {
        if (!(error instanceof Halt || (error instanceof UsageError && hasConnected))) throw error;
      }
    });
  }

  #exemptFields({ item: { object, alias }, fields }: Change): void {
    if (this.#knowledge.isBaselineOver) return;
    const kind = { apiVersion: object.apiVersion, kind: object.kind };
    for (const field of fields) {
      this.#knowledge.exempt.push({ kind, field });
      this.#knowledge.notes.add(`${field} of ${alias} changes at every start or as a heartbeat, so it is exempt`);
    }
  }

  #withTrial<T>(
    plan: Plan,
    special: Partial<TrialOrder>,
    use: (trial: ProgramTrial, opened: OpenTrial) => Promise<T>,
  ): Promise<T> {
    const { credentials, openCluster, isIsolated } = this.#options;
    return this.#limit(async () => {
      if (this.#free.length === 0 && !this.#isClosed) this.#sandboxes.push(Sandbox.open(isIsolated));
      const sandbox = this.#free.pop() ?? (await this.#sandboxes.at(-1));
      if (!sandbox || this.#isClosed) throw new Error('the check has ended');
      const trial = new ProgramTrial(sandbox, plan, this.#knowledge);
      const [ended, closers] = [new AbortController(), new Set<() => unknown>()];
      const onAnswer: TrialOrder['onAnswer'] = (request, status) => this.access.note(request, status);
      const order = {
        scenario: this.#scenario,
        credentials,
        openCluster,
        standIns: this.#standIns,
        hasObjects: true,
        onAnswer,
        ...special,
      };
      const running = openTrial(trial, sandbox, order, ended.signal, (close) => closers.add(close))
        .then((opened) => use(trial, opened))
        .finally(async () => {
          ended.abort();
          await trial.stop();
          await Promise.all([...closers].map((close) => close()));
          this.#trials.delete(trial);
          this.#free.push(sandbox);
        });
      this.#trials.set(trial, running);
      return running;
    });
  }
}
