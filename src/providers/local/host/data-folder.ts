import { existsSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { HostError } from '../host-error.ts';
import { readJson, writeJson } from './json-file.ts';

/**
 * The data folder's format number. Raise it whenever an older evenkeel would misread a file there, or fail to recognize
 * a process.
 */
const FORMAT = 1;
const FORMAT_FILE = 'format.json';
/** The subfolder into which the user installs programs. It may exist before the data folder is initialized. */
export const PROGRAMS = 'programs';

export function dataFolderOf(given: string | undefined, env = process.env): string {
  const usual = join(env.XDG_DATA_HOME || join(homedir(), '.local/share'), 'evenkeel');
  return resolve(given ?? (env.EVENKEEL_DATA_DIR || usual));
}

/** Makes the folder if need be, and checks its format. It gives the real path, by which processes are recognized. */
export function openDataFolder(path: string): string {
  const refusal = (problem: string): HostError =>
    new HostError('UnusableDataFolder', `the data folder ${path} ${problem}`);
  if (process.platform !== 'linux') throw new HostError('NotSupported', 'local clusters need Linux');
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    const file = join(path, FORMAT_FILE);
    if (!existsSync(file)) {
      if (readdirSync(path).some((name) => name !== PROGRAMS && name !== 'images' && !name.startsWith(FORMAT_FILE)))
        throw refusal('holds files that evenkeel did not make; choose an empty or a new one');
      writeJson(file, { format: FORMAT });
    }
    const format = readJson<{ format?: unknown } | null>(file)?.format;
    if (format !== FORMAT) {
      throw refusal(
        `has format ${JSON.stringify(format)}, and this evenkeel reads format ${FORMAT}; use the evenkeel that made it, or another folder`,
      );
    }
    return realpathSync(path);
  } catch (error) {
    if (error instanceof HostError || !(error instanceof Error)) throw error;
    throw refusal(`cannot be used: ${error.message}`);
  }
}
