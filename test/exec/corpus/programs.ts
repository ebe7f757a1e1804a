import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { projectRoot } from '../../support/assets.ts';

/** The library that a program of the corpus is written on. */
export type Language = 'controller-runtime' | 'kopf' | 'kube-rs';

interface Recipe {
  readonly tool: string;
  /** Runs in the folder of the build, with that of the source as `$1`. It does little if nothing has changed. */
  readonly script: string;
  readonly command: (built: string, source: string) => string[];
}

const RECIPES: Record<Language, Recipe> = {
  'controller-runtime': {
    tool: 'go',
    script: 'go build -C "$1" -o "$PWD/corpus" .',
    command: (built) => [join(built, 'corpus')],
  },
  kopf: {
    tool: 'python3',
    script: `cmp -s "$1/requirements.txt" requirements.txt && exit
      python3 -m venv --clear venv
      venv/bin/pip install --quiet --requirement "$1/requirements.txt"
      cp "$1/requirements.txt" .`,
    command: (built, source) => [join(built, 'venv/bin/python'), '-B', join(source, 'main.py')],
  },
  // A copy is built, so that Cargo's lockfile, which names its registry, stays out of the repository.
  'kube-rs': {
    tool: 'cargo',
    script: 'diff -rq "$1/src" src || cp -r "$1/src" .; cp "$1/Cargo.toml" . && cargo build --quiet',
    command: (built) => [join(built, 'target/debug/corpus')],
  },
};

const builds = new Map<Language, Promise<unknown>>();

/** Whether tests of a language must be skipped, since its tool is not installed. It says so; in CI it throws. */
export function lacksTool(language: Language): boolean {
  const { tool } = RECIPES[language];
  if (!spawnSync(tool, ['--help']).error) return false;
  const message = `${tool} is not on the PATH, so the programs on ${language} cannot be built`;
  if (process.env.CI) throw new Error(message);
  console.warn(`Skipping: ${message}`);
  return true;
}

/** Builds a language's program under `.assets/corpus`, and gives its command. Add the words `NAME faulty|fixed`. */
export async function programFor(language: Language): Promise<string[]> {
  const { script, command } = RECIPES[language];
  const [built, source] = [join(projectRoot, '.assets/corpus', language), join(import.meta.dirname, language)];
  if (!builds.has(language)) {
    mkdirSync(built, { recursive: true });
    // Several test files may ask at once.
    const locked = ['build.lock', 'nice', 'sh', '-ec', script, 'sh', source];
    builds.set(language, promisify(execFile)('flock', locked, { cwd: built }));
  }
  await builds.get(language);
  return command(built, source);
}

/** The command of one case's faulty controller, or of its twin. */
export async function commandOf(
  { language, name }: { readonly language: Language; readonly name: string },
  way: 'faulty' | 'fixed',
): Promise<string[]> {
  return [...(await programFor(language)), name, way];
}
