import { ApiError, hasCode } from '../client/api-error.ts';
import { ConnectionError, type ConnectionFault } from '../client/transport.ts';
import { messageOf } from '../model/errors.ts';

/** Why a server is taken to be down. */
export interface Outage {
  readonly cause: 'refused' | 'timed-out' | 'tls' | 'unauthorized' | 'unavailable' | 'bad-reply';
  readonly message: string;
}

const CAUSES: Record<ConnectionFault, Outage['cause']> = {
  refused: 'refused',
  // That is how a load balancer with nothing behind it refuses.
  reset: 'refused',
  timeout: 'timed-out',
  tls: 'tls',
  credentials: 'unauthorized',
  protocol: 'bad-reply',
};

/** What the failure of a probe shows. A server that asks us to slow down is there. */
export function outageOf(error: unknown): Outage | undefined {
  const message = messageOf(error);
  if (error instanceof ConnectionError) return { cause: CAUSES[error.fault], message };
  const code = error instanceof ApiError ? error.code : 0;
  if (hasCode(error, 429)) return undefined;
  return { cause: hasCode(error, 401, 403) ? 'unauthorized' : code >= 500 ? 'unavailable' : 'bad-reply', message };
}
