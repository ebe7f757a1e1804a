import { randomBytes } from 'node:crypto';
import { lstatSync, readFileSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, UsageError } from '../../model/errors.ts';
import { exists } from './new-files.ts';

/** What a generator writes into a folder, by paths in it. */
export interface Generated {
  /** Text near the start of each of `files`. A file without it is the user's. */
  readonly mark: string;
  /** These are written anew each time. One that is `undefined` is removed, if an earlier run wrote it. */
  readonly files: ReadonlyMap<string, string | undefined>;
  /** These are for the user to edit, and are written only where there is none. The default is none. */
  readonly starters?: ReadonlyMap<string, string>;
}

/** Writes generated files. If one would replace a file that the generator did not make, it writes nothing. */
export async function writeGenerated(
  folder: string,
  { mark, files, starters = new Map<string, string>() }: Generated,
): Promise<void> {
  const needed = [...files].filter((entry): entry is [string, string] => entry[1] !== undefined);
  const present = (paths: string[]): string[] => paths.map((path) => join(folder, path)).filter(exists);
  const foreign = present(needed.map(([path]) => path)).filter((file) => !hasMark(file, mark));
  const obsolete = present([...files.keys()].filter((path) => files.get(path) === undefined)).filter((file) =>
    hasMark(file, mark),
  );
  if (foreign.length > 0) {
    throw new UsageError(
      `${foreign.join(', ')}: this command did not make that, and will not overwrite it; move it, or choose another --output`,
    );
  }
  const wanted = [...needed, ...[...starters].filter(([path]) => !exists(join(folder, path)))];
  // All are written before any is replaced, so that a full disk leaves the earlier ones whole.
  const suffix = `.${randomBytes(6).toString('hex')}`;
  const staged: string[] = [];
  try {
    for (const [path, text] of wanted) {
      const file = join(folder, path);
      await mkdir(dirname(file), { recursive: true });
      staged.push(file);
      await writeFile(file + suffix, text, { flag: 'wx' });
    }
    for (const file of staged) await rename(file + suffix, file);
    for (const file of obsolete) await rm(file);
  } catch (error) {
    for (const file of staged) await rm(file + suffix, { force: true });
    throw new UsageError(`${folder}: it cannot be written: ${messageOf(error)}; choose another --output`);
  }
}

function hasMark(file: string, mark: string): boolean {
  return lstatSync(file).isFile() && readFileSync(file).subarray(0, 200).includes(mark);
}
