import type { IncomingMessage } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { http } from '../../client/node/node-http.ts';
import type { Http } from '../../client/http.ts';
import type { Clock } from '../../model/clock.ts';
import { messageOf } from '../../model/errors.ts';
import type { Logger } from '../../model/log.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import { followKeyPair, type KeyPair, readKeyPair } from './certificate-folder.ts';
import { type Answer, type BindAddress, listen, type Listener } from './listen.ts';
import { Scrapers } from './scrapers.ts';
import { selfSigned } from './self-signed.ts';

export interface MetricsEndpoint {
  readonly address: BindAddress;
  readonly secure: boolean;
  readonly certPath: string | undefined;
}

const REFUSALS = {
  unauthenticated: { status: 401, text: "send a bearer token that the operator's cluster accepts\n" },
  forbidden: { status: 403, text: 'grant the scraper get on the non-resource URL /metrics\n' },
  busy: { status: 429, text: 'too many scrapers are being reviewed\n' },
};

/** Serves `/metrics`, either over HTTP to anybody, or over TLS to clients that RBAC allows. */
export async function serveMetrics(
  { address, secure, certPath }: MetricsEndpoint,
  metrics: Metrics,
  deps: { readonly http: Http; readonly clock: Clock; readonly log: Logger },
): Promise<Listener> {
  const scrapers = new Scrapers(deps.http, deps.clock);
  const answer = async (path: string, { headers }: IncomingMessage): Promise<Answer> => {
    if (path !== '/metrics') return { status: 404, text: 'ask for /metrics\n' };
    try {
      const admission = secure ? await scrapers.admit(headers.authorization) : 'allowed';
      if (admission !== 'allowed') return REFUSALS[admission];
    } catch (error) {
      deps.log.warn('the metrics are refused, since their scraper cannot be reviewed', {
        cause: messageOf(error),
        remedy: 'grant create on tokenreviews and subjectaccessreviews, or pass --metrics-secure=false',
      });
      return { status: 500, text: "the scraper cannot be reviewed; see the operator's log\n" };
    }
    return { status: 200, ...(await metrics.scrape()) };
  };
  if (!secure) return listen(http.createServer(), address, answer);
  if (certPath === undefined) return listen(createTlsServer(await selfSigned('evenkeel metrics')), address, answer);

  const read = (): Promise<KeyPair> => readKeyPair('--metrics-cert-path', certPath);
  const first = await read();
  const server = createTlsServer(first);
  const listener = await listen(server, address, answer);
  const unfollow = followKeyPair(read, first, deps, (pair) => server.setSecureContext(pair));
  return {
    ...listener,
    close() {
      unfollow();
      return listener.close();
    },
  };
}
