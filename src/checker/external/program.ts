import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { split } from 'shlex';
import { messageOf, UsageError } from '../../model/errors.ts';

/** The program under test. */
export interface Program {
  /** An absolute path. */
  readonly file: string;
  readonly args: readonly string[];
  /** The variables that were asked for. */
  readonly env: Readonly<Record<string, string>>;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Finds a program as a shell would. */
export function findExecutable(name: string, path = process.env.PATH ?? ''): string | undefined {
  const candidates = name.includes('/') ? [name] : path.split(delimiter).map((folder) => join(folder, name));
  return candidates.map((file) => resolve(file)).find(isExecutable);
}

function wordsOf(command: string): string[] {
  try {
    return split(command);
  } catch (error) {
    throw new UsageError(`the command cannot be split into words: ${messageOf(error)}; close its quotes`);
  }
}

/** Splits a command into words, and finds its program. */
export function programOf(command: string | readonly string[], env: Program['env']): Program {
  const [name, ...args] = typeof command === 'string' ? wordsOf(command) : command;
  if (!name) throw new UsageError('the command is empty; name the program, as in ./bin/manager');
  const file = findExecutable(name, env.PATH);
  if (file) return { file, args, env };
  if (/^\w+=/.test(name))
    throw new UsageError(`the command is not run by a shell; give ${name.split('=')[0]} with --env NAME=VALUE`);
  const remedy = name.includes('/')
    ? 'build it, or correct its path'
    : 'install it, or give its path, as in ./bin/manager';
  throw new UsageError(`there is no executable program ${name}; ${remedy}`);
}
