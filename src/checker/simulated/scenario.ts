import { checkStandIns } from '../../apiserver/stand-ins/stand-ins.ts';
import type { ExecResult } from '../../client/exec.ts';
import type { Tunnel } from '../../client/transport.ts';
import type { Environment, Operator, OperatorExport } from '../../manager/define-operator.ts';
import { OperatorDefinition } from '../../manager/define-operator.ts';
import type { Installable } from '../../manager/installing.ts';
import type { Clock, Random } from '../../model/clock.ts';
import { isList } from '../../model/json.ts';
import { isKind, type Kind } from '../../model/kind.ts';
import { checkOptions } from '../../model/options.ts';
import type { OperatorSpy } from './operator-spy.ts';
import { ensure, isFunction, type Script, SCRIPT_OPTIONS, scriptOf, type ScriptOptions } from '../script.ts';
import { objectsByCluster, type ScenarioCluster, type ScenarioObject } from '../clusters/scenario-objects.ts';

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
export interface ScenarioOptions<O = undefined> extends Setting<O>, ScriptOptions<O> {}

/** An operator, a world for it, and what is to be true there. */
export interface Scenario {
  /** Tells the compiler that `defineScenario` made it; it is never set. */
  readonly '~scenario'?: true;
}

export const SETTING = ['operator', 'config', 'objects', 'clusters', 'outside', 'neighbours', 'standIns', 'kinds'];

function isOperator(value: unknown): boolean {
  return value instanceof OperatorDefinition || isFunction(value);
}

/** A scenario's options, checked and with their defaults. */
export class ScenarioDefinition implements Scenario {
  declare readonly '~scenario'?: true;
  readonly options: ScenarioOptions<unknown>;
  readonly namespace: string;
  /** The objects of each cluster, the home first. */
  readonly objects: ReadonlyMap<string, readonly Installable[]>;
  readonly script: Script;
  spy: OperatorSpy | undefined;

  /**
   * `more` are objects for the home cluster that come from files. `namespace` is the default namespace of that
   * cluster's objects.
   */
  constructor(options: ScenarioOptions<unknown>, more: readonly Installable[] = [], namespace = 'default') {
    checkOptions('it', options ?? null, [...SETTING, ...SCRIPT_OPTIONS]);
    const { operator, neighbours = [], kinds = [], standIns = true } = options;
    ensure(isOperator(operator), '"operator" must be the result of defineOperator, or a function that returns one');
    ensure(
      options.config === undefined || isFunction(operator),
      'a config was given, but the operator takes none; make it a function of { config }',
    );
    ensure(isList(neighbours) && neighbours.every(isOperator), '"neighbours" must be a list of operators');
    ensure(isList(kinds) && kinds.every(isKind), '"kinds" must be a list of kinds');
    checkStandIns(standIns);
    ensure(options.outside === undefined || isFunction(options.outside), '"outside" must be a function');
    this.options = options;
    this.objects = objectsByCluster(options, more);
    this.namespace = namespace;
    this.script = scriptOf(options);
  }
}
