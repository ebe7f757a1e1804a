import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { projectRoot } from '../support/assets.ts';

/** Builds the benchmark's controller on controller-runtime, and gives the flags that check one of its works. */
export async function peerFlags(work: string, way = 'advised'): Promise<string[]> {
  const program = join(projectRoot, '.assets/peers/controller-runtime');
  await promisify(execFile)('go', ['build', '-C', join(projectRoot, 'bench/peers/controller-runtime'), '-o', program]);
  const scenario = join(import.meta.dirname, 'peer-scenario.ts');
  return ['check', scenario, '--exec', program, '--env', `WORK=${work}`, '--env', `WAY=${way}`];
}
