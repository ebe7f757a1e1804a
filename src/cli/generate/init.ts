import { basename, resolve } from 'node:path';
import { namesOf, splitApiVersion } from '../../model/crd/names.ts';
import { UsageError } from '../../model/errors.ts';
import { shellWord } from '../summary.ts';
import { refuseTaken, writeNew } from './new-files.ts';
import { ownPackage, ownTarball } from './own-package.ts';
import { projectFiles } from './project-files.ts';

export interface InitFlags {
  readonly group?: string;
  readonly kind?: string;
}

/** `evenkeel init`. */
export async function init(folder: string, { group = 'example.com', kind = 'Greeting' }: InitFlags): Promise<void> {
  if (folder === '') throw new UsageError('the name of the folder is empty; give one, or leave it out for this folder');
  ensure(
    () => splitApiVersion(`${group}/v1`),
    '--group must be a domain of your own in lower case, such as example.com',
  );
  ensure(
    () => namesOf(group, kind, undefined, { shortNames: [], categories: [] }),
    '--kind must be up to 59 letters and digits with a capital first, such as Website',
  );
  if (kind === 'ConfigMap') throw new UsageError("--kind: the new operator uses Kubernetes' ConfigMap; choose another");
  if (kind === 'Object') throw new UsageError("--kind: the new operator needs JavaScript's Object; choose another");

  const name = nameFrom(basename(resolve(folder)));
  const own = await ownPackage();
  const tarball = `vendor/evenkeel-${own.version}.tgz`;
  const files = new Map<string, string | Uint8Array>(await projectFiles({ name, group, kind }, own, tarball));
  refuseTaken(folder, [...files.keys(), tarball]);
  await writeNew(folder, files.set(tarball, await ownTarball(own)));

  const enter = resolve(folder) === resolve() ? [] : [`cd ${shellWord(folder.replace(/^-/, './-'))}`];
  const steps = [...enter, 'npm install', 'npm test', 'npm start'].map((step) => `  ${step}\n`);
  process.stdout.write(`Made the operator ${name}, in src/operator.ts. Next:\n\n${steps.join('')}`);
}

function ensure(check: () => unknown, message: string): void {
  try {
    check();
  } catch (error) {
    throw new UsageError(message, { cause: error });
  }
}

/**
 * A name for the operator and for its package. npm lets no package depend on one of its own name, and the namespace
 * of `kube` would be `kube-system`.
 */
function nameFrom(folder: string): string {
  const words =
    folder
      .normalize('NFKD')
      .replaceAll(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  const name = words.join('-').slice(0, 50).replace(/-$/, '');
  if (name === '') return 'operator';
  return ['evenkeel', 'zod', 'typescript', 'vitest', 'kube'].includes(name) ? `${name}-operator` : name;
}
