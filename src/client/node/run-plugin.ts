import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename, dirname, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { setImmediate as turn } from 'node:timers/promises';
import type { Plugin } from '../kubeconfig/profile.ts';
import type { CredentialDeps } from './environment.ts';
import { codeOf } from './read-text.ts';

const TIMEOUT = 60_000;
const MAX_OUTPUT = 2 ** 20;
const MAX_RELAYED = 4096;

/** Runs an exec plugin once, with no shell and no input, and gives its output. `env` is its whole environment. */
export async function runPlugin(
  plugin: Plugin,
  { clock, env, warn }: CredentialDeps,
  signal: AbortSignal,
): Promise<string> {
  signal.throwIfAborted();
  const child = start(plugin, env);
  const stopped = new AbortController();
  const stop = (problem: string): void => stopped.abort(new Error(problem));
  const close = (): void => stop('it is no longer needed');
  // Killed in the same tick, as the process may be about to exit.
  stopped.signal.addEventListener('abort', () => kill(child));
  signal.addEventListener('abort', close);
  const cancel = clock.after(TIMEOUT, () => stop(`it did not finish within ${TIMEOUT / 1000} s; run it by hand`));
  const flush = relayLines(child.stderr, (line) => warn(`exec plugin ${basename(plugin.command)}: ${line}`));
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    output += text;
    if (output.length > MAX_OUTPUT) stop('it printed more than 1 MiB; run it by hand');
  });
  try {
    // Do not wait for the child's 'close' event: a browser or an agent that it started may hold standard error open for
    // ever.
    await Promise.all([once(child, 'exit', stopped), once(child.stdout, 'close', stopped)]);
    await turn();
  } catch (error) {
    stopped.signal.throwIfAborted();
    throw startError(plugin, error);
  } finally {
    cancel();
    signal.removeEventListener('abort', close);
    flush();
    child.stdout.destroy();
    child.stderr.destroy();
  }
  if (child.exitCode === 0) return output;
  const end = child.signalCode ? `was ended by ${child.signalCode}` : `exited with status ${child.exitCode}`;
  throw new Error(`it ${end}; run it by hand`);
}

function start(plugin: Plugin, env: CredentialDeps['env']): ChildProcess & { stdout: Readable; stderr: Readable } {
  const { command, kubeconfig, args } = plugin;
  const program = basename(command) === command ? command : resolve(dirname(kubeconfig), command);
  try {
    // A process group of its own lets us end what a wrapper script has started.
    const detached = process.platform !== 'win32';
    return spawn(program, args, { env, detached, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
  } catch (error) {
    throw startError(plugin, error);
  }
}

/** Node's own message may quote the arguments or the environment. */
function startError({ installHint }: Plugin, error: unknown): Error {
  const code = codeOf(error);
  if (code !== 'ENOENT') return new Error(`it cannot be started (${code}); check its mode, args and env`);
  return new Error(`it is not installed; ${installHint?.trim().replaceAll(/\s+/g, ' ') ?? 'install it, or fix PATH'}`);
}

function kill(child: ChildProcess): void {
  try {
    if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
  } catch {
    child.kill('SIGKILL');
  }
}

/**
 * Relays the first lines of the plugin's standard error as they come, since they may ask for a login. Returns a
 * function that flushes an unfinished line. A verbose plugin prints its credential there, so long words that are not
 * URLs are hidden.
 */
function relayLines(stream: Readable, relay: (line: string) => void): () => void {
  let room = MAX_RELAYED;
  let rest = '';
  const pass = (line: string): void => {
    const shown = line.replaceAll(/https?:\/\/\S+|[\w+/=.~-]{32,}/g, (word) =>
      word.includes(':') ? word : '[hidden]',
    );
    if (shown.trim() !== '') relay(shown.trim());
  };
  stream.setEncoding('utf8').on('data', (text: string) => {
    const lines = (rest + text.slice(0, room)).split('\n');
    room = Math.max(0, room - text.length);
    rest = lines.pop() ?? '';
    lines.forEach(pass);
  });
  return () => pass(rest);
}
