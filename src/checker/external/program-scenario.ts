import { checkStandIns } from '../../apiserver/stand-ins/stand-ins.ts';
import type { Installable } from '../../manager/installing.ts';
import { formatDuration } from '../../model/duration.ts';
import { isList, isRecord } from '../../model/json.ts';
import type { Kind } from '../../model/kind.ts';
import { checkOptions } from '../../model/options.ts';
import { objectsByCluster, type ScenarioCluster, type ScenarioObject } from '../clusters/scenario-objects.ts';
import { ensure, type Script, SCRIPT_OPTIONS, scriptOf, type ScriptOptions } from '../script.ts';

/** The options of `defineScenario` for a program in any language. */
export interface ProgramScenarioOptions extends ScriptOptions {
  /** The program and its arguments. A string is split into words as a shell would. No shell runs it. */
  readonly command: string | readonly string[];
  /** Its variables, beside `PATH` and those that lead it to the clusters. The default is none. */
  readonly env?: Readonly<Record<string, string>>;
  /** What the cluster holds at the start, with its CRDs and webhook configurations. The default is nothing. */
  readonly objects?: readonly ScenarioObject[];
  /** Further clusters. The variable `NAME_KUBECONFIG` also leads to each. The default is none. */
  readonly clusters?: Readonly<Record<string, ScenarioCluster>>;
  /**
   * Run stand-ins for Kubernetes' controllers and kubelets. A list has the only kinds to run them for. The default is
   * true: for every kind whose status the program does not write itself.
   */
  readonly standIns?: boolean | readonly Kind<unknown>[];
}

/** Every trial waits in real time. */
const LONGEST_WAIT = 300_000;

function isText(value: unknown): boolean {
  return typeof value === 'string' && !value.includes('\0');
}

/** The options of a scenario with a command, checked and with their defaults. */
export class ProgramScenario {
  declare readonly '~scenario'?: true;
  readonly options: ProgramScenarioOptions;
  /** The objects of each cluster, the home first. */
  readonly objects: ReadonlyMap<string, readonly Installable[]>;
  readonly script: Script;

  /** `more` are objects for the home cluster that come from files. */
  constructor(options: ProgramScenarioOptions, more: readonly Installable[] = []) {
    checkOptions('a scenario with a command', options, [
      'command',
      'env',
      'objects',
      'clusters',
      'standIns',
      ...SCRIPT_OPTIONS,
    ]);
    const { command, env = {}, standIns = true } = options;
    ensure(
      isList(command) ? command.every(isText) : isText(command),
      '"command" must be a string or a list of strings',
    );
    ensure(isRecord(env) && Object.entries(env).flat().every(isText), '"env" must map names to strings');
    checkStandIns(standIns);
    this.options = options;
    this.objects = objectsByCluster(options, more);
    this.script = scriptOf(options as ScriptOptions<unknown>);
    ensure(
      this.script.steps.every((step) => typeof step !== 'number' || step <= LONGEST_WAIT),
      `a command runs in real time, so a step can wait ${formatDuration(LONGEST_WAIT)} at most; shorten the program's own intervals for the check`,
    );
  }
}
