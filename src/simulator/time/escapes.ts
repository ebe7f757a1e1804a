import { createHook } from 'node:async_hooks';
import { CallSite } from '../sandbox/call-site.ts';

/** What each of Node's asynchronous resources means that the code has done. */
const ESCAPES: readonly (readonly [RegExp, string])[] = [
  [/^(?:FSREQ|FILEHANDLE|FSEVENT|STATWATCHER)/, 'uses the file system'],
  [/^(?:GETADDRINFO|GETNAMEINFO|QUERYWRAP)/, 'uses the network'],
  [/^WORKER$/, 'starts a process or a thread'],
  [/^(?:Timeout|Immediate)$/, 'sets a real timer, with a function that it kept from before the simulation'],
];

/**
 * Calls back when code begins something that only the real event loop can end. That slows every promise, so it is not
 * for every trial. `poll` is for cryptography, which shows only afterwards whether it was asked to wait.
 */
export function watchForEscapes(onEscape: (what: string) => void): { poll(): void; stop(): void } {
  const jobs: { resource: object; site: CallSite }[] = [];
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type === 'PROMISE' || type === 'TickObject') return;
      const [, what] = ESCAPES.find(([types]) => types.test(type)) ?? [];
      if (what) onEscape(what + new CallSite().toString());
      else if (type.endsWith('REQUEST') && !type.startsWith('HTTP')) jobs.push({ resource, site: new CallSite() });
    },
  }).enable();
  return {
    poll() {
      const waiting = jobs
        .splice(0)
        .find(({ resource, site }) => 'ondone' in resource || site.stack.includes('node:internal/crypto/webcrypto'));
      if (waiting) onEscape(`waits for cryptography on another thread${waiting.site.toString()}`);
    },
    stop: () => void hook.disable(),
  };
}
