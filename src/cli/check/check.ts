import { writeFile } from 'node:fs/promises';
import { escapeControlCharacters } from '../../manager/log-sink.ts';
import { UsageError } from '../../model/errors.ts';
import type { CheckResult } from '../../checker/check.ts';
import { htmlReport } from '../../checker/report/html.ts';
import { readConfig, readManifests } from '../manifests/read.ts';
import { checkReportPath } from '../report-path.ts';
import { shellWord } from '../summary.ts';
import type { Subject } from './load-scenario.ts';
import { accessLines, type AccessReport } from './access-report.ts';
import { ScenarioDefinition } from '../../checker/simulated/scenario.ts';
import { formatDuration } from '../../model/duration.ts';
import { PipedInputs } from './piped-inputs.ts';
import { type Progress, progressOn } from './progress.ts';
import { verdictText } from './verdict.ts';

export interface CheckFlags {
  readonly filename?: string[];
  readonly config?: string;
  readonly runs?: number;
  readonly seed?: number;
  readonly jobs?: number;
  readonly json?: boolean;
  readonly report?: string;
  readonly exec?: string;
  readonly env?: string[];
  readonly role?: string[];
  readonly patience?: number;
  readonly sandbox?: boolean;
  readonly realServer?: string;
}

export interface Outcome {
  readonly result: CheckResult;
  /** Only of a command. */
  readonly access?: AccessReport;
}

/** The flags that only a command takes. */
function commandFlags({ exec, env = [], patience, sandbox, realServer }: CheckFlags): string[] {
  return [
    ...(exec === undefined ? [] : ['--exec', exec]),
    ...env.flatMap((variable) => ['--env', variable]),
    ...(patience === undefined ? [] : ['--patience', formatDuration(patience)]),
    ...(sandbox === false ? ['--no-sandbox'] : []),
    ...(realServer === undefined ? [] : ['--real-server', realServer]),
  ];
}

function replayCommand(module: string | undefined, flags: CheckFlags, seed: number, piped: PipedInputs): string {
  const { filename = [], config } = flags;
  const words = [
    ...(module === undefined ? [] : [module]),
    ...commandFlags(flags),
    ...filename.flatMap((path) => ['-f', piped.pathOf(path)]),
    ...(config === undefined ? [] : ['--config', piped.pathOf(config)]),
  ];
  return `npx evenkeel check ${words.map(shellWord).join(' ')} --seed ${seed} --runs 1`;
}

async function outcomeOf(
  module: string | undefined,
  input: Omit<Subject, 'module'>,
  flags: CheckFlags,
  progress: Progress,
): Promise<Outcome> {
  const subject = { ...input, module: module ?? '' };
  const scenario =
    module === undefined ? undefined : await (await import('./load-scenario.ts')).loadAnyScenario(subject);
  if (!(scenario instanceof ScenarioDefinition))
    return (await import('./exec.ts')).checkCommand(scenario, input.objects, flags, progress);
  const [misplaced] = [...commandFlags(flags), ...(flags.role ? ['--role'] : [])];
  if (misplaced)
    throw new UsageError(`${misplaced} is for a command, and ${module} has an operator; leave out one of them`);
  return { result: await (await import('./simulate.ts')).simulate(scenario, subject, flags, progress) };
}

/** `evenkeel check`. */
export async function check(module: string | undefined, flags: CheckFlags): Promise<number> {
  const { filename, json, report } = flags;
  if (module === undefined && flags.exec === undefined)
    throw new UsageError(
      'there is nothing to check; name a module with an operator or a scenario, or a program with --exec',
    );
  if (report !== undefined) checkReportPath(report);
  const piped = new PipedInputs();
  const documents = filename ? await readManifests(filename, process.stdin, piped.onRead) : [];
  const input = {
    objects: documents.map(({ object, file, line }) => ({ object, origin: `${file}:${line}` })),
    config: flags.config === undefined ? undefined : await readConfig(flags.config, piped.onRead),
  };

  const progress = progressOn(process.stderr, () => performance.now());
  const { result: checked, access } = await outcomeOf(module, input, flags, progress).finally(() => progress.end());

  const showsReplay = report !== undefined || (!json && checked.findings.length > 0);
  const replay = showsReplay ? replayCommand(module, flags, checked.seed, piped) : '';
  const result = { ...checked, notes: [...checked.notes, ...piped.notes] };
  if (json) {
    const findings = result.findings.map(({ finding, seed, message, recurrence }) => ({
      finding,
      seed,
      message,
      recurrence,
    }));
    // `escapeControlCharacters` produces valid JSON escapes, so the output still parses to the same text.
    process.stdout.write(`${escapeControlCharacters(JSON.stringify({ runs: result.runs, findings, rbac: access }))}\n`);
    for (const note of result.notes) process.stderr.write(`Note: ${escapeControlCharacters(note)}\n`);
  } else process.stdout.write(verdictText(result, replay, access && accessLines(access)));
  if (report !== undefined) await writeFile(report, htmlReport(flags.exec ?? module ?? '', result, replay));
  return result.findings.length > 0 ? 1 : 0;
}
