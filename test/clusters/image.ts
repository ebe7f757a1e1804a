import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ARCHITECTURE } from '../../src/providers/local/names.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

interface Stage {
  readonly folder: string;
  readonly entry: string[];
  readonly user: string;
  readonly workdir: string;
}

/** Writes the last stage of a Dockerfile as `docker save` would, with this process's Node as its base image. */
export function saveImage(file: string, tag: string, { folder, entry, user, workdir }: Stage): void {
  const scratch = scratchFolder();
  const libraries = execFileSync('ldd', [process.execPath], { encoding: 'utf8' }).match(/\/\S+(?= \(0x)/g) ?? [];
  // Node stays at its own path, since it may find its libraries from there.
  for (const path of [process.execPath, ...libraries]) cpSync(realpathSync(path), join(scratch('root'), path));
  cpSync(folder, join(scratch('root'), workdir), { recursive: true });
  const tar = (...args: string[]) => execFileSync('tar', ['--mode=a+rX', ...args]);
  tar('-C', scratch('root'), '-cf', scratch('layer.tar'), '.');

  const digest = createHash('sha256')
    .update(readFileSync(scratch('layer.tar')))
    .digest('hex');
  const Env = [
    `PATH=${dirname(process.execPath)}`,
    `LD_LIBRARY_PATH=${[...new Set(libraries.map(dirname))].join(':')}`,
  ];
  const config = {
    architecture: ARCHITECTURE,
    os: 'linux',
    config: { Env, Entrypoint: entry, User: user, WorkingDir: workdir },
    rootfs: { type: 'layers', diff_ids: [`sha256:${digest}`] },
  };
  writeFileSync(scratch('config.json'), JSON.stringify(config));
  writeFileSync(
    scratch('manifest.json'),
    JSON.stringify([{ Config: 'config.json', RepoTags: [tag], Layers: ['layer.tar'] }]),
  );
  mkdirSync(dirname(file), { recursive: true });
  tar('-C', scratch(), '-cf', file, 'manifest.json', 'config.json', 'layer.tar');
}
