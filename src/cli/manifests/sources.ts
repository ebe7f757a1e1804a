import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { fileProblem } from '../../client/node/read-text.ts';
import { UsageError } from '../../model/errors.ts';

/** The files that one `-f` stands for: itself, or a folder's YAML and JSON files by name, without its subfolders. */
export async function filesOf(source: string): Promise<string[]> {
  if (source === '') throw new UsageError('-f is empty; name a file, a folder, or - for standard input');
  if (/^https?:\/\//.test(source)) throw new UsageError('-f takes no URL; download the file, or pipe it to "-f -"');
  if (!(await isFolder(source))) return [source];
  const names = await readdir(source).catch((error: unknown) => {
    throw new UsageError(`${source}: ${fileProblem(error)}`);
  });
  if (names.some((name) => /^kustomization\.ya?ml$/.test(name)))
    throw new UsageError(
      `${source}: -f does not build a kustomization; name the files, or give -f <(kubectl kustomize ${source})`,
    );
  const files: string[] = [];
  for (const name of names.toSorted()) {
    const file = join(source, name);
    if (/\.(?:json|ya?ml)$/.test(name) && !(await isFolder(file))) files.push(file);
  }
  if (files.length > 0) return files;
  throw new UsageError(`${source}: this folder has no .yaml, .yml or .json file; name each subfolder with its own -f`);
}

/** A path that cannot be examined counts as a file, and reading it will say what is wrong. */
function isFolder(path: string): Promise<boolean> {
  return stat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );
}
