import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../test/support/assets.ts';

/** The path of a maintained etcd, with which the API server streams its lists. Without one, the usual etcd serves. */
export function currentEtcd(): string | undefined {
  const path = join(projectRoot, '.assets/etcd-3.6/bin/etcd');
  if (existsSync(path)) return path;
  console.log('Using etcd 3.4, so lists come in pages. To build 3.6 with Go, run: scripts/install-assets.sh etcd');
  return undefined;
}
