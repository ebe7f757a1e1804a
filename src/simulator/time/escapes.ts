import { createHook } from 'node:async_hooks';
import { basename } from 'node:path';

/** What each of Node's asynchronous resources means that the code has done. */
const ESCAPES: readonly (readonly [RegExp, string])[] = [
  [/^(?:FSREQ|FILEHANDLE|FSEVENT|STATWATCHER)/, 'uses the file system'],
  [/^(?:TCP|UDP|PIPECONNECT|GETADDRINFO|GETNAMEINFO|QUERYWRAP|HTTP)/, 'uses the network'],
  [/^(?:PROCESSWRAP|WORKER)$/, 'starts a process or a thread'],
  [/^(?:Timeout|Immediate)$/, 'sets a real timer, with a function that it kept from before the simulation'],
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
  return {
    poll() {
      const waiting = jobs
        .splice(0)
        .find(({ resource, stack }) => 'ondone' in resource || stack.includes('node:internal/crypto/webcrypto'));
      if (waiting) onEscape(`waits for cryptography on another thread${placeIn(waiting.stack)}`);
    },
    stop: () => void hook.disable(),
  };
}
