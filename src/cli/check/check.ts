import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { dirname } from 'node:path';
import { escapeControlCharacters } from '../../manager/log-sink.ts';
import { UsageError } from '../../model/errors.ts';
import { checkWith } from '../../checker/check.ts';
import { htmlReport } from '../../checker/report/html.ts';
import { readConfig, readManifests } from '../manifests/read.ts';
import { shellWord } from '../summary.ts';
import { inParallel } from './in-parallel.ts';
import { loadScenario } from './load-scenario.ts';
import { PipedInputs } from './piped-inputs.ts';
import { progressOn } from './progress.ts';
import { verdictText } from './verdict.ts';
import { SimulatedTarget } from '../../checker/simulated/simulated-target.ts';

export interface CheckFlags {
  readonly filename?: string[];
  readonly config?: string;
  readonly runs?: number;
  readonly seed?: number;
  readonly jobs?: number;
  readonly json?: boolean;
  readonly report?: string;
}

/** Checks the report's path first, so that a typo does not waste a long check. */
function checkWritable(file: string): void {
  if (!/\.html?$/i.test(file))
    throw new UsageError(`--report ${file}: the report is a web page; end its name with .html`);
  try {
    if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) throw new Error('a folder');
    accessSync(existsSync(file) ? file : dirname(file), constants.W_OK);
  } catch {
    throw new UsageError(`--report ${file}: it cannot be written; name a file in a folder that exists and is yours`);
  }
}

function replayCommand(
  module: string,
  { filename = [], config }: CheckFlags,
  seed: number,
  piped: PipedInputs,
): string {
  const inputs = [
    ...filename.flatMap((path) => ['-f', piped.pathOf(path)]),
    ...(config === undefined ? [] : ['--config', piped.pathOf(config)]),
  ];
  return `npx evenkeel check ${[module, ...inputs].map(shellWord).join(' ')} --seed ${seed} --runs 1`;
}

/** `evenkeel check`. */
export async function check(module: string, flags: CheckFlags): Promise<number> {
  const { filename, runs, seed = 0, jobs, json, report } = flags;
  if (report !== undefined) checkWritable(report);
  const piped = new PipedInputs();
  const documents = filename ? await readManifests(filename, process.stdin, piped.onRead) : [];
  const subject = {
    module,
    objects: documents.map(({ object, file, line }) => ({ object, origin: `${file}:${line}` })),
    config: flags.config === undefined ? undefined : await readConfig(flags.config, piped.onRead),
  };
  const scenario = await loadScenario(subject);

  const progress = progressOn(process.stderr, () => performance.now());
  const checked = await checkWith(
    await SimulatedTarget.create(scenario),
    { runs, seed, onProgress: (done, total) => progress.update(done, total) },
    inParallel({ subject, seed }, jobs ?? availableParallelism(), jobs !== undefined),
  ).finally(() => progress.end());

  const showsReplay = report !== undefined || (!json && checked.findings.length > 0);
  const replay = showsReplay ? replayCommand(module, flags, checked.seed, piped) : '';
  const result = { ...checked, notes: [...checked.notes, ...piped.notes] };
  if (json) {
    const findings = result.findings.map(({ finding, seed: own, message }) => ({ finding, seed: own, message }));
    // `escapeControlCharacters` produces valid JSON escapes, so the output still parses to the same text.
    process.stdout.write(`${escapeControlCharacters(JSON.stringify({ runs: result.runs, findings }))}\n`);
    for (const note of result.notes) process.stderr.write(`Note: ${escapeControlCharacters(note)}\n`);
  } else process.stdout.write(verdictText(result, replay));
  if (report !== undefined) await writeFile(report, htmlReport(module, result, replay));
  return result.findings.length > 0 ? 1 : 0;
}
