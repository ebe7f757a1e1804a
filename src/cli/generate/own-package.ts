import { execFile } from 'node:child_process';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../model/errors.ts';

/** The folder of the copy of evenkeel that is running. */
export const OWN_ROOT = resolve(import.meta.dirname, '../../..');

export interface OwnPackage {
  readonly version: string;
  readonly files: readonly string[];
  readonly exports: Readonly<Record<string, string | { readonly default: string }>>;
  readonly engines: object;
  readonly peerDependencies: Readonly<Record<string, string>>;
  readonly devDependencies: Readonly<Record<string, string>>;
}

export async function ownPackage(): Promise<OwnPackage> {
  return JSON.parse(await readFile(join(OWN_ROOT, 'package.json'), 'utf8')) as OwnPackage;
}

/** This copy of evenkeel, as a tarball that npm can install. */
export async function ownTarball(own: OwnPackage): Promise<Uint8Array> {
  const folder = await mkdtemp(join(tmpdir(), 'evenkeel-pack-'));
  try {
    // A copy without scripts is packed: npm would run `prepare`, which deletes what is running and needs the sources.
    for (const name of own.files) await cp(join(OWN_ROOT, name), join(folder, name), { recursive: true });
    await writeFile(join(folder, 'package.json'), JSON.stringify({ ...own, scripts: undefined }, null, 2));
    // `npm exec --dry-run` and the like pass their settings on, so those that matter are given.
    const args = ['pack', '--loglevel=error', '--dry-run=false', '--pack-destination=.'];
    await promisify(execFile)('npm', args, { cwd: folder, shell: process.platform === 'win32' });
    return await readFile(join(folder, `evenkeel-${own.version}.tgz`));
  } catch (error) {
    throw new Error(
      `evenkeel could not be packed for the project: ${messageOf(error)}; see that "npm" is on the PATH`,
      {
        cause: error,
      },
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
