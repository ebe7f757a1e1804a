import type { OperatorDefinition } from '../manager/define-operator.ts';
import { messageOf, UsageError } from '../model/errors.ts';
import { formatDuration } from '../model/duration.ts';
import { withoutSecrets } from '../model/redaction.ts';
import { describeFault } from './faults/describe.ts';
import { enact } from './faults/enact.ts';
import type { Fault, Point } from './faults/fault.ts';
import { Injector } from './faults/injector.ts';
import { breachOf, brokenInvariants } from './oracles/claims.ts';
import { type EndState, endState, outsideTree } from './oracles/end-state.ts';
import { judgeForcedRun } from './oracles/forced-run.ts';
import { isStuck, leftovers } from './oracles/leaks.ts';
import type { StaleDecisions } from './oracles/stale-deletion.ts';
import type { Tree } from './oracles/tree.ts';
import { watchForEscapes } from './simulated/time/escapes.ts';
import { ESCAPE_REMEDY } from './simulated/sandbox/refusals.ts';
import type { ScenarioDefinition } from './scenario.ts';
import type { Stage } from './simulated/time/stage.ts';
import type { OpenEntry } from './trace.ts';
import { OPERATOR, type Problem } from './verdict.ts';
import { Driver, Halt } from './simulated/world/driver.ts';
import type { Prepared } from './simulated/world/prepare.ts';
import { keyTitle } from './simulated/world/run-log.ts';
import type { Item, ItemChange } from './simulated/world/simulated-cluster.ts';
import { Simulation } from './simulated/world/simulation.ts';
import { User } from './simulated/world/user.ts';

/** All that decides one trial. */
export interface Plan {
  /** The source of every latency, UID and random number. */
  readonly seed: number;
  readonly faults: readonly Fault[];
  /** How many resync periods go by before the end state is taken. */
  readonly linger: number;
}

/** What every trial of a scenario shares. */
export interface Ground {
  readonly scenario: ScenarioDefinition;
  /** The operator, and then its neighbours. */
  readonly operators: readonly OperatorDefinition[];
  preparedFor(plan: Plan): Prepared;
}

/** What came of a trial, before it is compared with any other. */
export interface Result {
  /** Nothing, if it went well. */
  readonly problems: readonly Problem[];
  /** There is none if it ended before the deletion. */
  readonly end: EndState | undefined;
  /** Empty unless it was traced. */
  readonly entries: readonly OpenEntry[];
  /** How many of the entries came before the deletion. */
  readonly entriesAtEnd: number;
  readonly fired: readonly Fault[];
  readonly points: readonly Point[];
  /** The objects at the start of each phase, and at the end. */
  readonly stock: readonly (readonly Item[])[];
  /** The first phase whose step depends on what the operator has done. */
  readonly firstDependent: number;
  /** How many writes the user made in each step, by the step's phase. */
  readonly writesOfSteps: ReadonlyMap<number, number>;
  /** What the operator asked to delete before the end state was taken, as `Point.deletes` names it. */
  readonly deletions: readonly string[];
  /** There are none unless a `stale-cache` fault hid a write. */
  readonly staleDecisions: StaleDecisions | undefined;
  /** The keys that were parked at the end, each with what it waited for. */
  readonly parked: readonly string[];
  readonly simulation: Simulation;
}

/** How long timers are followed before the user's next step. */
const REST = 300_000;
const QUIET_REMEDY = 'look for an early return that rests on something saved before the work was done';

/** One whole simulation, from its first objects to the verdict. */
class Trial {
  readonly #ground: Ground;
  readonly #plan: Plan;
  readonly #prepared: Prepared;
  readonly #injector: Injector;
  readonly #simulation: Simulation;
  readonly #driver: Driver;
  readonly #user: User;
  readonly #stock: Item[][] = [];
  readonly #writesOfSteps = new Map<number, number>();
  readonly #deletions: string[] = [];
  /** Which writes of the next step a `stale-cache` fault hides: all of them, or the one with this index. */
  #hiddenInStep: number | 'all' | undefined;
  #firstDependent = Infinity;
  #end: EndState | undefined;
  #entriesAtEnd = 0;
  #parked: string[] = [];

  constructor(ground: Ground, plan: Plan, stage: Stage, traced: boolean, poll?: () => void) {
    this.#ground = ground;
    this.#plan = plan;
    this.#prepared = ground.preparedFor(plan);
    this.#injector = new Injector(plan.faults, (fault) => this.#onFault(fault));
    this.#simulation = new Simulation({
      scenario: ground.scenario,
      prepared: this.#prepared,
      seed: plan.seed,
      traced,
      collects: collects(ground.operators),
      pass: (sort, label, request, deletes) => {
        if (deletes !== undefined && !this.#end) {
          this.#deletions.push(deletes);
          this.#simulation.hiddenWrites?.noteDeletion(deletes, this.#simulation.timeline.now);
        }
        return this.#injector.pass(sort, label, request, deletes);
      },
      onWrite: (subject, changes) => this.#onWrite(subject, changes),
    });
    this.#driver = new Driver(this.#simulation, stage, poll);
    this.#user = new User(this.#simulation, this.#injector.fired);
  }

  get simulation(): Simulation {
    return this.#simulation;
  }

  async run(): Promise<Result> {
    const simulation = this.#simulation;
    let problems: readonly Problem[];
    try {
      simulation.start();
      const outsideAtStart = this.#outside();
      await this.#live();
      problems = await this.#judge();
      if (problems.length === 0) problems = await this.#tearDown(outsideAtStart);
    } catch (error) {
      if (!(error instanceof Halt)) throw error;
      ({ problems } = error);
    }
    return {
      problems,
      end: this.#end,
      entries: simulation.trace?.entries ?? [],
      entriesAtEnd: this.#entriesAtEnd,
      fired: this.#injector.fired,
      points: this.#injector.points,
      stock: this.#stock,
      firstDependent: this.#firstDependent,
      writesOfSteps: this.#writesOfSteps,
      deletions: this.#deletions,
      staleDecisions: simulation.hiddenWrites,
      parked: this.#parked,
      simulation,
    };
  }

  get #resync(): number {
    return Math.max(...(this.#ground.operators[0]?.controllers.map(({ resync }) => resync) ?? []));
  }

  /** The user's steps, each once the last has had its effect, and then a long quiet. */
  async #live(): Promise<void> {
    const [injector, driver] = [this.#injector, this.#driver];
    const { steps } = this.#ground.scenario;
    this.#stock.push(this.#simulation.items);
    this.#pass('start', 'the start');
    for (;;) {
      await driver.follow(REST);
      const { length } = injector.fired;
      this.#pass('rest', 'the quiet afterwards');
      if (injector.fired.length > length) await driver.follow(REST);
      if (this.#user.isRecreating) await driver.follow(this.#resync, () => !this.#user.isRecreating);
      const step = steps[injector.phase];
      if (step === undefined) break;
      this.#takeStep();
      if (typeof step === 'number') await this.#wait(step);
    }
    await this.#wait(this.#resync * this.#plan.linger);
  }

  #takeStep(): void {
    const [injector, user] = [this.#injector, this.#user];
    const step = this.#ground.scenario.steps[injector.phase];
    injector.nextPhase();
    const name = `step ${injector.phase}`;
    if (typeof step === 'function') {
      this.#pass('step', name);
      try {
        const hidden = this.#hiddenInStep;
        this.#hiddenInStep = undefined;
        const { isDependent, writes } = user.take(step, (index) => hidden === 'all' || hidden === index);
        this.#writesOfSteps.set(injector.phase, writes);
        if (isDependent) this.#firstDependent = Math.min(this.#firstDependent, injector.phase);
      } catch (error) {
        // Without a fault, it is the step that is wrong. With one, the world is not as the step had a right to expect.
        if (injector.fired.length === 0)
          throw new UsageError(
            `${name} of the scenario: ${withoutSecrets(messageOf(error), this.#simulation.secrets)}`,
          );
        const message = `${name} fails, as it does not without faults: ${messageOf(error)}`;
        this.#simulation.problems.push({ finding: 'goal', object: this.#firstKey(), message, remedy: QUIET_REMEDY });
      }
    }
    this.#stock.push(this.#simulation.items);
    this.#pass('start', `what follows ${name}`);
  }

  async #wait(duration: number): Promise<void> {
    await this.#driver.settle();
    this.#simulation.trace?.add('note', 'the simulator', `${formatDuration(duration)} go by`);
    this.#injector.counts = 'writes';
    const { length } = this.#injector.fired;
    await this.#driver.wait(duration);
    this.#injector.counts = 'nothing';
    if (this.#injector.fired.length > length) await this.#driver.follow(REST);
    this.#injector.counts = 'all';
  }

  /** Faults have stopped. The oracles that need no other trial. */
  async #judge(): Promise<readonly Problem[]> {
    const simulation = this.#simulation;
    const { goal, exempt = [] } = this.#ground.scenario.options;
    this.#injector.counts = 'nothing';
    simulation.ticks = 0;
    const held = simulation.findings;
    const outside = (): string =>
      JSON.stringify(this.#outside(), (_, value: unknown) => (value instanceof Map ? [...value] : value));
    const rewrites = await judgeForcedRun(simulation, this.#driver, outside);
    if (rewrites.length + held.length > 0) return rewrites.length > 0 ? rewrites : held;

    const parked = simulation.manager?.keys().filter(({ state }) => state === 'parked') ?? [];
    this.#parked = parked.map((key) =>
      withoutSecrets(`${keyTitle(key)} stays parked: ${key.waitsFor}`, simulation.secrets),
    );
    const isMoot = this.#injector.fired.some((fault) => fault.is === 'delete' && this.#isUsers(fault.target));
    const breach = goal && !isMoot ? breachOf('the goal', goal, this.#user.eyes, { mustAffirm: true }) : undefined;
    if (breach !== undefined) {
      const message = `all is quiet, and the goal is not reached${breach}${parked[0] ? `; it is parked: ${parked[0].waitsFor}` : ''}`;
      return [
        { finding: 'goal', object: parked[0] ? keyTitle(parked[0]) : this.#firstKey(), message, remedy: QUIET_REMEDY },
      ];
    }
    this.#end = endState(simulation.items, simulation.outside?.state?.(), simulation.aliases, exempt);
    this.#entriesAtEnd = simulation.trace?.entries.length ?? 0;
    this.#stock.push(simulation.items);
    return [];
  }

  /** The oracle that deletion finishes and leaves nothing behind. Faults strike until all has been deleted. */
  async #tearDown(outsideAtStart: Tree): Promise<readonly Problem[]> {
    const [simulation, driver, injector] = [this.#simulation, this.#driver, this.#injector];
    const { exempt = [] } = this.#ground.scenario.options;
    injector.nextPhase();
    injector.counts = 'all';
    simulation.trace?.add('note', 'the simulator', 'the user deletes everything');
    const isDone = (): boolean => !simulation.items.some(isStuck);
    const remove = async (items: readonly Item[]): Promise<void> => {
      if (items[0]) this.#pass('step', `the deletion of ${items[0].alias}`);
      for (const item of items) this.#user.delete(item);
      await driver.follow(REST, isDone);
    };
    // A finalizer may need what its object used, such as credentials.
    const { reconciled, used } = this.#user.belongings;
    for (const item of reconciled) await remove([item]);
    await driver.follow(this.#resync, isDone);
    await remove(used);
    injector.counts = 'nothing';
    const left = (): Problem[] =>
      leftovers(simulation.items, { before: outsideAtStart, after: this.#outside() }, exempt);
    // What is left may yet go by a timer, or be named by the runtime's own finding.
    if (left().length > 0) await driver.wait(Math.max(this.#resync, 2 * REST));
    return simulation.findings.length > 0 ? simulation.findings : left();
  }

  #outside(): Tree {
    return outsideTree(this.#simulation.outside?.state?.(), this.#ground.scenario.options.exempt ?? []);
  }

  #isUsers(alias: string): boolean {
    return this.#stock.some((items) => items.some((item) => item.alias === alias && item.madeBy === 'user'));
  }

  /** The object to name when the trouble is the whole world's: the one that a fault struck, or else the first key. */
  #firstKey(): string {
    const all = [...this.#simulation.runs.keys];
    const keys = [...all.filter((key) => this.#isUsers(key)), ...all];
    return keys.find((key) => this.#injector.fired.some(({ at }) => at.label.endsWith(key))) ?? keys[0] ?? OPERATOR;
  }

  #pass(sort: Point['sort'], label: string): void {
    if (this.#injector.pass(sort, label)) this.#simulation.crash();
  }

  #onWrite(subject: string, changes: readonly ItemChange[]): void {
    const simulation = this.#simulation;
    const { invariants = {} } = this.#ground.scenario.options;
    this.#user.notice(changes);
    try {
      if (simulation.problems.length === 0)
        simulation.problems.push(...brokenInvariants(invariants, this.#user.eyes, subject));
    } catch (error) {
      // Thrown from here, it would reach the writer.
      simulation.failure ??= { error };
    }
  }

  #onFault(fault: Fault): void {
    this.#simulation.trace?.add('fault', 'faults', describeFault(fault));
    this.#driver.lastFault = this.#simulation.timeline.now;
    const write = fault.is === 'stale-cache' ? fault.write : undefined;
    if (write && write.is !== 'recreate') this.#hiddenInStep = write.is === 'step' ? write.index : 'all';
    if (fault.is === 'hurry' || write?.is === 'hurry') this.#takeStep();
    else enact(fault, this.#simulation, this.#user, this.#prepared);
  }
}

/** Whether the simulator has to do the garbage collector's work. */
export function collects(operators: readonly OperatorDefinition[]): boolean {
  return !operators.some(({ name }) => name === 'garbage-collector');
}

/** Runs one trial. A traced one is slower: it keeps a record, and watches for escapes to real I/O. */
export async function runTrial(ground: Ground, plan: Plan, stage: Stage, traced = false): Promise<Result> {
  const trial = new Trial(ground, plan, stage, traced, () => escapes?.poll());
  const escapes = traced ? watchForEscapes((what) => trial.simulation.escaped(what, ESCAPE_REMEDY)) : undefined;
  // Errors are many, and nobody will read their stacks.
  const { stackTraceLimit } = Error;
  if (!traced) Error.stackTraceLimit = 0;
  try {
    return await trial.run();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
    escapes?.stop();
    trial.simulation.end();
  }
}
