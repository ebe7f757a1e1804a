import { createHook } from 'node:async_hooks';
import { basename } from 'node:path';

/** What each of Node's asynchronous resources means that the code has done. */
const ESCAPES: readonly (readonly [RegExp, string])[] = [
  [/^(?:FSREQ|FILEHANDLE|FSEVENT|STATWATCHER)/, 'uses the file system'],
  [/^(?:TCP|UDP|PIPECONNECT|GETADDRINFO|GETNAMEINFO|QUERYWRAP|HTTP)/, 'uses the network'],
  [/^(?:PROCESSWRAP|WORKER)$/, 'starts a process or a thread'],
  [/^(?:Timeout|Immediate)$/, 'sets a real timer, with a function that it kept from before the simulation'],
];

/** The nearest caller that is neither Node nor this file, as ` at operator.ts:12`. */
function place(): string {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 40;
  const frames = new Error().stack?.matchAll(/^ +at (?:.*\()?(?!node:)([^()\n]*[/\\][^()\n]*):(\d+):\d+\)?$/gm) ?? [];
  Error.stackTraceLimit = limit;
  const [, file, line] = [...frames].find(([, path]) => !/^node:|[/\\]escapes\.[jt]s$/.test(path ?? '')) ?? [];
  return file ? `, at ${basename(file)}:${line}` : '';
}

/**
 * Calls back when code begins something that only the real event loop can end. That slows every promise, so it is not
 * for every trial. `poll` is for cryptography, which shows only afterwards whether it was asked to wait.
 */
export function watchForEscapes(onEscape: (what: string) => void): { poll(): void; stop(): void } {
  const jobs: { resource: object; where: string }[] = [];
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type === 'PROMISE' || type === 'TickObject') return;
      const [, what] = ESCAPES.find(([types]) => types.test(type)) ?? [];
      if (what) onEscape(what + place());
      else if (type.endsWith('REQUEST')) jobs.push({ resource, where: place() });
    },
  }).enable();
  return {
    poll() {
      const waiting = jobs.splice(0).find(({ resource }) => 'ondone' in resource);
      if (waiting) onEscape(`waits for cryptography on another thread${waiting.where}`);
    },
    stop: () => void hook.disable(),
  };
}
