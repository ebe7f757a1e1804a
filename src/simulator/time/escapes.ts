import { createHook } from 'node:async_hooks';
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { basename } from 'node:path';
import type { Substitute } from './ambient.ts';
import { install } from './stage.ts';

/** What each of Node's asynchronous resources means that the code has done. */
const ESCAPES: readonly (readonly [RegExp, string])[] = [
  [/^(?:FSREQ|FILEHANDLE|FSEVENT|STATWATCHER)/, 'uses the file system'],
  [/^(?:TCP|UDP|PIPECONNECT|GETADDRINFO|GETNAMEINFO|QUERYWRAP|HTTP)/, 'uses the network'],
  [/^(?:PROCESSWRAP|WORKER)$/, 'starts a process or a thread'],
  [/^(?:Timeout|Immediate)$/, 'sets a real timer, with a function that it kept from before the simulation'],
];

/** Calls that need no event loop, and change the machine. Reading a file is not among them, for modules are loaded so. */
const SYNCHRONOUS: readonly (readonly [object, readonly string[], string])[] = [
  [childProcess, ['execSync', 'execFileSync', 'spawnSync'], 'starts a process or a thread'],
  [
    fs,
    [
      'writeFileSync',
      'appendFileSync',
      'copyFileSync',
      'cpSync',
      'mkdirSync',
      'mkdtempSync',
      'renameSync',
      'rmSync',
      'unlinkSync',
    ],
    'uses the file system',
  ],
];

function stackHere(): string {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 40;
  const { stack = '' } = new Error();
  Error.stackTraceLimit = limit;
  return stack;
}

/** The nearest caller that is neither Node nor this file, as `, at operator.ts:12`. */
function placeIn(stack: string): string {
  const frames = stack.matchAll(/^ +at (?:.*\()?([^()\n]*[/\\][^()\n]*):(\d+):\d+\)?$/gm);
  const [, file, line] = [...frames].find(([, path]) => !/^node:|[/\\]escapes\.[jt]s$/.test(path ?? '')) ?? [];
  return file ? `, at ${basename(file)}:${line}` : '';
}

/**
 * Calls back when code begins something that only the real event loop can end. That slows every promise, so it is not
 * for every trial. `poll` is for cryptography, which shows only afterwards whether it was asked to wait.
 */
export function watchForEscapes(onEscape: (what: string) => void): { poll(): void; stop(): void } {
  const jobs: { resource: object; stack: string }[] = [];
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type === 'PROMISE' || type === 'TickObject') return;
      const [, what] = ESCAPES.find(([types]) => types.test(type)) ?? [];
      if (what) onEscape(what + placeIn(stackHere()));
      else if (type.endsWith('REQUEST')) jobs.push({ resource, stack: stackHere() });
    },
  }).enable();
  const reporting = ([holder, names, what]: (typeof SYNCHRONOUS)[number]): Substitute[] =>
    names.map((name) => {
      const real = Reflect.get(holder, name) as (...args: unknown[]) => unknown;
      const substitute = (...args: unknown[]): unknown => {
        onEscape(what + placeIn(stackHere()));
        return real(...args);
      };
      return [holder, name, substitute];
    });
  const restore = install(SYNCHRONOUS.flatMap(reporting));
  return {
    poll() {
      const waiting = jobs
        .splice(0)
        .find(({ resource, stack }) => 'ondone' in resource || stack.includes('node:internal/crypto/webcrypto'));
      if (waiting) onEscape(`waits for cryptography on another thread${placeIn(waiting.stack)}`);
    },
    stop() {
      hook.disable();
      restore();
    },
  };
}
