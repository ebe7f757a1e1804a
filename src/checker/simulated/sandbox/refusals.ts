import childProcess from 'node:child_process';
import dgram from 'node:dgram';
import dns from 'node:dns';
import fs from 'node:fs';
import net from 'node:net';
import { basename } from 'node:path';
import workerThreads from 'node:worker_threads';
import { member } from '../../../model/json.ts';
import { CallSite } from './call-site.ts';
import { currentSimulation, intercept } from './confinement.ts';

/** The remedy for a finding about real I/O. */
export const ESCAPE_REMEDY =
  'reach the outside over HTTP, or through something that its function is given, and let a scenario stand in for it';

const FILE_CHANGES = [
  'writeFile',
  'appendFile',
  'copyFile',
  'cp',
  'mkdir',
  'mkdtemp',
  'rename',
  'rm',
  'rmdir',
  'unlink',
  'truncate',
  'link',
  'symlink',
  'chmod',
  'chown',
  'utimes',
];
const FILE_READS = ['readFile', 'readdir', 'stat', 'lstat', 'access', 'realpath'] as const;

/** Reports what the calling code tried, and gives the error for it. */
export function refusal(what: string, site = new CallSite(), remedy = ESCAPE_REMEDY): Error {
  currentSimulation()?.escaped(`${what}${site.toString()}`, remedy);
  return Object.assign(new Error(`a simulation refuses code that ${what}`), { code: 'EPERM' });
}

function refuse(holder: object, names: readonly string[], what: (args: unknown[]) => string): void {
  for (const name of names) {
    intercept(holder, name, (_, args) => {
      throw refusal(what(args));
    });
  }
}

/** Makes every way to start a process or a thread fail for confined code. */
export function refuseProcesses(): void {
  // The arguments are left out, since they may hold a credential.
  const starts = (file: unknown): string =>
    `starts a process or a thread${typeof file === 'string' ? ` (${basename(file)})` : ''}`;
  refuse(childProcess.ChildProcess.prototype, ['spawn'], ([options]) => starts(member(options, 'file')));
  refuse(childProcess, ['execSync', 'execFileSync', 'spawnSync'], () => starts(undefined));
  refuse(workerThreads, ['Worker'], () => starts(undefined));
  // A module that was loaded before this one may have kept `execSync`. All three end in this binding.
  const { binding } = process as { binding?: (name: string) => object };
  try {
    if (binding) refuse(binding('spawn_sync'), ['spawn'], () => starts(undefined));
  } catch {
    // Node's permission model forbids bindings, and processes with them.
  }
}

/** Makes DNS lookups, datagrams and listening fail for confined code. */
export function refuseNetwork(): void {
  for (const holder of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype]) {
    const queries = Object.getOwnPropertyNames(holder).filter((name) => /^(?:lookup|resolve|reverse)/.test(name));
    refuse(holder, queries, ([host]) => `uses the network to look up ${String(host)}`);
  }
  refuse(dgram.Socket.prototype, ['bind', 'connect', 'send'], () => 'uses the network to send datagrams');
  refuse(net.Server.prototype, ['listen'], () => 'uses the network to listen on a port');
}

/** Makes changes to files fail for confined code. */
export function refuseFileChanges(): void {
  const what = (): string => 'uses the file system';
  refuse(fs, [...FILE_CHANGES.flatMap((name) => [name, `${name}Sync`]), 'createWriteStream'], what);
  refuse(fs.promises, FILE_CHANGES, what);
  const openToRead = (_: unknown, [, flags]: unknown[], real: () => unknown): unknown => {
    const { O_WRONLY, O_RDWR } = fs.constants;
    if (typeof flags === 'number' ? flags & (O_WRONLY | O_RDWR) : typeof flags === 'string' && /[wa+]/.test(flags))
      throw refusal(what());
    return real();
  };
  for (const name of ['open', 'openSync']) intercept(fs, name, openToRead);
  intercept(fs.promises, 'open', openToRead);
}

/**
 * Makes packages' file reads and WebAssembly compilation synchronous. SDKs do both before their first request, and the
 * real event loop does not run during a simulation.
 */
export function loadAtOnce(): void {
  const isForPackage = (): boolean => currentSimulation() !== undefined && new CallSite().isInPackage;
  for (const name of FILE_READS) {
    const read = async (args: unknown[]): Promise<unknown> => Reflect.apply(fs[`${name}Sync`], fs, args) as unknown;
    intercept(fs.promises, name, (_, args, real) => (isForPackage() ? read(args) : real()));
    intercept(fs, name, (_, args, real) => {
      const done = args.at(-1) as (error: unknown, result?: unknown) => void;
      return isForPackage() ? void read(args.slice(0, -1)).then((result) => done(null, result), done) : real();
    });
  }
  const wasm = Reflect.get(globalThis, 'WebAssembly') as Record<
    'Module' | 'Instance',
    new (...args: unknown[]) => object
  >;
  intercept(wasm, 'compile', async (_, [bytes]) => new wasm.Module(bytes));
  intercept(wasm, 'instantiate', async (_, [source, imports]) => {
    if (source instanceof wasm.Module) return new wasm.Instance(source, imports);
    const module = new wasm.Module(source);
    return { module, instance: new wasm.Instance(module, imports) };
  });
}
