// The default check of a small controller on controller-runtime, which applies a ConfigMap and sets a status.

import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { peerFlags } from '../test/exec/peer.ts';
import { projectRoot } from '../test/support/assets.ts';
import { round } from './figures.ts';

export async function benchExec(): Promise<void> {
  const args = [join(projectRoot, 'dist/cli/main.js'), ...(await peerFlags('items')), '--json'];
  const began = performance.now();
  const { stdout } = await promisify(execFile)(process.execPath, args);
  const seconds = (performance.now() - began) / 1000;
  const { runs } = JSON.parse(stdout) as { runs: number };
  console.log('\nThe default check of a Go controller');
  console.table([{ trials: runs, seconds: round(seconds), 'trials a minute': round((runs * 60) / seconds) }]);
}
