import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { projectRoot } from './assets.ts';

export const EVENKEEL = join(projectRoot, 'dist/cli/main.js');

/** Starts a program, which is killed if it outlives the current test. Awaiting `ended` gives its status and output. */
export function launch(program: string, args: readonly string[], { cwd = projectRoot, input = '', env = {} } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, KUBECONFIG: '', ...env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (output.stdout += String(chunk)));
  child.stderr.on('data', (chunk) => (output.stderr += String(chunk)));
  child.stdin.on('error', () => undefined).end(input);
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, output, ended: once(child, 'close').then(() => ({ status: child.exitCode, ...output })) };
}

/** Runs the built command line to its end. */
export function evenkeel(args: readonly string[], options = {}) {
  return launch(process.execPath, [EVENKEEL, ...args], options).ended;
}
