import { http } from '../../client/node/node-http.ts';
import { type BindAddress, listen, type Listener } from './listen.ts';

/** Serves `/healthz`, which passes as long as the event loop turns, and `/readyz`. */
export function serveProbes(address: BindAddress, isReady: () => boolean): Promise<Listener> {
  return listen(http.createServer(), address, (path) => {
    const [, probe] = /^\/(healthz|readyz)(?:\/|$)/.exec(path) ?? [];
    if (probe === undefined) return { status: 404, text: 'ask for /healthz or /readyz\n' };
    return probe === 'healthz' || isReady()
      ? { status: 200, text: 'ok' }
      : { status: 503, text: 'starting or stopping\n' };
  });
}
