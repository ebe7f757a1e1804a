import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../test/support/assets.ts';

/** The path of a maintained etcd, with which the API server streams its lists. */
export function currentEtcd(): string {
  const path = join(projectRoot, '.assets/etcd-3.6/bin/etcd');
  if (!existsSync(path)) throw new Error('this needs etcd 3.6; build it with: scripts/install-assets.sh etcd');
  return path;
}
