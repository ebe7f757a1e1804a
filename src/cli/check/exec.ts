import { checkProgram } from '../../checker/external/check-program.ts';
import { ProgramScenario } from '../../checker/external/program-scenario.ts';
import type { Installable } from '../../manager/installing.ts';
import { UsageError } from '../../model/errors.ts';
import { readManifests } from '../manifests/read.ts';
import { accessReport, grantsOf } from './access-report.ts';
import type { CheckFlags, Outcome } from './check.ts';
import type { Progress } from './progress.ts';

/** The variables of `--env`. One without a value has that of this process. */
function variablesOf(flags: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    flags.map((flag) => {
      const [, name = '', value = process.env[name]] = /^([^=]*)(?:=(.*))?$/s.exec(flag) ?? [];
      if (name === '') throw new UsageError('--env takes NAME or NAME=VALUE');
      if (value === undefined)
        throw new UsageError(`--env ${name}: that variable is not set; set it, or write ${name}=VALUE`);
      return [name, value];
    }),
  );
}

/** Checks the command of `--exec`, or of a scenario. */
export async function checkCommand(
  given: ProgramScenario | undefined,
  objects: readonly Installable[],
  flags: CheckFlags,
  progress: Progress,
): Promise<Outcome> {
  const {
    exec: command = given?.options.command ?? '',
    env = [],
    role,
    runs,
    seed,
    jobs,
    patience,
    sandbox,
    realServer,
  } = flags;
  if (flags.config !== undefined)
    throw new UsageError(
      '--config is for an operator of this runtime; give a command its settings as arguments, or with --env',
    );
  const granted = role && grantsOf(await readManifests(role, process.stdin));
  const scenario = new ProgramScenario(
    { ...given?.options, command, env: { ...given?.options.env, ...variablesOf(env) } },
    objects,
  );
  const { access, ...result } = await checkProgram(scenario, {
    runs,
    seed,
    jobs,
    patience,
    sandbox,
    realServer,
    onProgress: (done, total) => progress.update(done, total),
    onStage: (stage) => progress.announce(stage),
  });
  return { result, access: accessReport(access, granted) };
}
