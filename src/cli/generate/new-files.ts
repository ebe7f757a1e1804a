import { lstatSync, statSync } from 'node:fs';
import { mkdir, open, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, UsageError } from '../../model/errors.ts';

/** Throws if anything is at one of these paths in a folder, a dangling link too, or where their folders have to be. */
export function refuseTaken(folder: string, paths: readonly string[]): void {
  const isNoFolder = (path: string): boolean =>
    exists(path) && !statSync(path, { throwIfNoEntry: false })?.isDirectory();
  if (isNoFolder(folder)) throw new UsageError(`${folder}: this is not a folder; name another`);
  const blocked = [...new Set(paths.map(dirname))].filter((path) => isNoFolder(join(folder, path)));
  const taken = [...blocked, ...paths.filter((path) => exists(join(folder, path)))];
  if (taken.length === 0) return;
  throw new UsageError(
    `${folder} already has ${taken.join(', ')}, and init overwrites nothing; move what is in the way, or name a new folder`,
  );
}

/** Writes all of these files or none, and never over one that has come since `refuseTaken`. */
export async function writeNew(folder: string, files: ReadonlyMap<string, string | Uint8Array>): Promise<void> {
  const written: string[] = [];
  try {
    for (const [path, content] of files) {
      const file = join(folder, path);
      await mkdir(dirname(file), { recursive: true });
      const handle = await open(file, 'wx');
      written.push(file);
      await handle.writeFile(content).finally(() => handle.close());
    }
  } catch (error) {
    for (const file of written) await rm(file, { force: true });
    throw new UsageError(`${folder}: it cannot be written: ${messageOf(error)}; name a folder that is yours`);
  }
}

/** A path that cannot be examined counts as free, and writing it will say what is wrong. */
export function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}
