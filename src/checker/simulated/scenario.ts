import { checkStandIns } from '../../apiserver/stand-ins/stand-ins.ts';
import type { ExecResult } from '../../client/exec.ts';
import type { Tunnel } from '../../client/transport.ts';
import type { Environment, Operator, OperatorExport } from '../../manager/define-operator.ts';
import { OperatorDefinition } from '../../manager/define-operator.ts';
import type { Installable } from '../../manager/installing.ts';
import type { Clock, Random } from '../../model/clock.ts';
import { type Duration, milliseconds } from '../../model/duration.ts';
import { UsageError } from '../../model/errors.ts';
import { isList, isRecord, member, textAt } from '../../model/json.ts';
import { isKind, type Kind } from '../../model/kind.ts';
import { checkOptions } from '../../model/options.ts';
import { FAULT_TYPES, type FaultType } from '../faults/fault.ts';
import { HOME } from '../problem.ts';
import type { OperatorSpy } from './operator-spy.ts';
import type { Exemption } from '../script.ts';
import type { World } from '../world.ts';

/** An object as a manifest has it. One that names no namespace goes to `default`. */
export interface ScenarioObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string; readonly [field: string]: unknown };
  readonly [field: string]: unknown;
}

/** The container that an operator calls into. `cluster` is `home`, or a name from the scenario's `clusters`. */
export interface PodCall {
  readonly cluster: string;
  readonly namespace: string;
  readonly pod: string;
  readonly container: string;
}

/** What a command prints, and its exit status. A string is its standard output. The default is a silent success. */
export type ExecAnswer = string | Partial<ExecResult> | void;

/** Stands in for all that is not Kubernetes. It may have any other members, for steps, invariants and the goal. */
export interface Outside {
  /** Answers the operator's `fetch`, the global one too. By default a call is a `nondeterministic` finding. */
  fetch?(request: Request): Response | Promise<Response>;
  /** Answers `ctx.exec` for a Pod that is running. By default a call is a `nondeterministic` finding. */
  exec?(
    call: PodCall & { readonly command: readonly string[]; readonly stdin: string },
  ): ExecAnswer | Promise<ExecAnswer>;
  /** Answers `ctx.logs` with a container's whole log. By default a call is a `nondeterministic` finding. */
  logs?(call: PodCall & { readonly previous: boolean }): string | Promise<string>;
  /** Serves one connection of `ctx.portForward`, which is closed when it returns. By default the answer is 404. */
  portForward?(call: PodCall & { readonly port: number }, connection: Tunnel): void | Promise<void>;
  /** What exists there now, as JSON. The oracles treat it as they do the objects. By default they do not look. */
  state?(): unknown;
}

/** A further cluster. The home cluster gets its kubeconfig, in the Secret `NAME-kubeconfig`. */
export interface ScenarioCluster {
  /** The labels of the kubeconfig Secret. The default is none. */
  readonly labels?: Readonly<Record<string, string>>;
  /** The namespace of the kubeconfig Secret. The default is `default`. */
  readonly namespace?: string;
  /** What the cluster holds at the start. The default is nothing. */
  readonly objects?: readonly ScenarioObject[];
}

/** What a simulation starts with, in a scenario and in a test cluster. */
export interface Setting<O = undefined> {
  /** The operator, as its module exports it. A function is called again at each restart, and also gets `outside`. */
  readonly operator: Operator | ((environment: Environment & { readonly outside: O }) => Operator | Promise<Operator>);
  /** Given to an operator that is a function. The default is none. */
  readonly config?: unknown;
  /** What the cluster holds at the start, CRDs too. The operator's own CRDs are added. The default is nothing. */
  readonly objects?: readonly ScenarioObject[];
  /** Further clusters, by name. The default is none. */
  readonly clusters?: Readonly<Record<string, ScenarioCluster>>;
  /** Makes the stand-in for the outside world, anew for each trial. It outlives crashes. The default is none. */
  readonly outside?: (surroundings: { readonly clock: Clock; readonly random: Random }) => O & Outside;
  /**
   * Other operators in the cluster. No faults are injected into them, and they get no findings. The default is none.
   */
  readonly neighbours?: readonly OperatorExport[];
  /**
   * Run stand-ins for Kubernetes' controllers and kubelets. A list has the only kinds to run them for. The default is
   * true: for every kind whose work the scenario does not do itself.
   */
  readonly standIns?: boolean | readonly Kind<unknown>[];
  /** The only built-in kinds that discovery lists, which speeds up an operator of every kind. The default is all. */
  readonly kinds?: readonly Kind<unknown>[];
}

/** The options of `defineScenario`. */
export interface ScenarioOptions<O = undefined> extends Setting<O> {
  /** The user's steps. Each runs after the operator has settled. A duration is a wait. The default is none. */
  readonly steps?: readonly (((world: World<O>) => void) | Duration)[];
  /** What must hold after every write, by name. Each fails by returning false or by throwing. The default is none. */
  readonly invariants?: Readonly<Record<string, (world: World<O>) => boolean | void>>;
  /** What must hold at the end, before the teardown. It must return true. The default is none. */
  readonly goal?: (world: World<O>) => boolean | undefined;
  /** What may differ from a fault-free trial. By default, only what already differs between fault-free trials. */
  readonly exempt?: readonly Exemption[];
  /** Kinds of fault to leave out. The default is none. */
  readonly without?: readonly FaultType[];
}

/** An operator, a world for it, and what is to be true there. */
export interface Scenario {
  /** Tells the compiler that `defineScenario` made it; it is never set. */
  readonly '~scenario'?: true;
}

export const SETTING = ['operator', 'config', 'objects', 'clusters', 'outside', 'neighbours', 'standIns', 'kinds'];
const JUDGING = ['steps', 'invariants', 'goal', 'exempt', 'without'];

function ensure(holds: boolean, otherwise: string): void {
  if (!holds) throw new UsageError(otherwise);
}

function isFunction(value: unknown): boolean {
  return typeof value === 'function';
}

function isOperator(value: unknown): boolean {
  return value instanceof OperatorDefinition || isFunction(value);
}

function installables(objects: readonly ScenarioObject[] | undefined = [], where: string): Installable[] {
  ensure(isList(objects), `"${where}" must be a list of objects`);
  return objects.map((object, index) => {
    const origin = `${where}[${index}]`;
    const isWhole = isKind(object) && textAt(member(object, 'metadata'), 'name') !== '';
    ensure(isWhole, `${origin} needs an apiVersion, a kind and metadata.name`);
    return { object, origin };
  });
}

/** A scenario's options, checked and with their defaults. */
export class ScenarioDefinition implements Scenario {
  declare readonly '~scenario'?: true;
  readonly options: ScenarioOptions<unknown>;
  readonly namespace: string;
  /** The objects of each cluster, the home first. */
  readonly objects: ReadonlyMap<string, readonly Installable[]>;
  readonly steps: readonly (((world: World<unknown>) => unknown) | number)[];
  spy: OperatorSpy | undefined;

  /**
   * `more` are objects for the home cluster that come from files. `namespace` is the default namespace of that
   * cluster's objects.
   */
  constructor(options: ScenarioOptions<unknown>, more: readonly Installable[] = [], namespace = 'default') {
    checkOptions('it', options ?? null, [...SETTING, ...JUDGING]);
    const {
      operator,
      clusters = {},
      neighbours = [],
      steps = [],
      invariants = {},
      exempt = [],
      without = [],
    } = options;
    const { kinds = [], standIns = true } = options;
    ensure(isOperator(operator), '"operator" must be the result of defineOperator, or a function that returns one');
    ensure(
      options.config === undefined || isFunction(operator),
      'a config was given, but the operator takes none; make it a function of { config }',
    );
    ensure(isList(neighbours) && neighbours.every(isOperator), '"neighbours" must be a list of operators');
    ensure(isList(kinds) && kinds.every(isKind), '"kinds" must be a list of kinds');
    checkStandIns(standIns);
    ensure(isList(steps), '"steps" must be a list of functions and durations');
    ensure(
      isRecord(invariants) && Object.values(invariants).every(isFunction),
      '"invariants" must map names to functions',
    );
    for (const name of ['outside', 'goal'] as const)
      ensure(options[name] === undefined || isFunction(options[name]), `"${name}" must be a function`);
    ensure(
      isList(without) && without.every((type) => FAULT_TYPES.includes(type)),
      `"without" must be a list of some of ${FAULT_TYPES.join(', ')}`,
    );
    ensure(isList(exempt), `"exempt" must list entries such as { kind: Website, field: 'status.attempts' }`);
    for (const exemption of exempt) {
      checkOptions(
        'an exemption',
        exemption ?? null,
        exemption?.kind === 'outside' ? ['kind', 'field'] : ['kind', 'name', 'field'],
      );
      ensure(
        exemption.kind === 'outside' || isKind(exemption.kind),
        `an exemption's "kind" must be a kind, or 'outside'`,
      );
      ensure(
        ['name', 'field'].every((key) => ['undefined', 'string'].includes(typeof member(exemption, key))),
        `an exemption's "name" and "field" must each be one string`,
      );
    }
    ensure(isRecord(clusters), '"clusters" must map names to clusters, as in { east: {} }');
    const objects = new Map([[HOME, [...installables(options.objects, 'objects'), ...more]]]);
    for (const [name, cluster] of Object.entries(clusters)) {
      ensure(
        name !== HOME && /^[a-z](?:[-a-z0-9]{0,50}[a-z0-9])?$/.test(name),
        `a cluster cannot be named ${JSON.stringify(name)}; use lower-case letters, digits and dashes, and not "${HOME}"`,
      );
      checkOptions(`cluster ${name}`, cluster ?? null, ['labels', 'namespace', 'objects']);
      objects.set(name, installables(cluster.objects, `clusters.${name}.objects`));
    }
    this.options = options;
    this.objects = objects;
    this.namespace = namespace;
    this.steps = steps.map((step) => (typeof step === 'function' ? step : milliseconds(step)));
  }
}

/** Defines a scenario, for `check` and as the default export of a module for `evenkeel check`. */
export function defineScenario<O = undefined>(options: ScenarioOptions<O>): Scenario {
  try {
    return Object.freeze(new ScenarioDefinition(options as ScenarioOptions<unknown>));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`defineScenario: ${error.message}`);
  }
}
