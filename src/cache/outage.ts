import { ApiError, hasCode } from '../client/api-error.ts';
import { ConnectionError, type ConnectionFault } from '../client/transport.ts';
import { messageOf } from '../model/errors.ts';

/** Why a server is considered down. */
export interface Outage {
  readonly cause: 'refused' | 'timed-out' | 'tls' | 'unauthorized' | 'unavailable' | 'bad-reply';
  readonly message: string;
}

const CAUSES: Record<ConnectionFault, Outage['cause']> = {
  refused: 'refused',
  // A load balancer with no healthy backend accepts the connection and then resets it.
  reset: 'refused',
  timeout: 'timed-out',
  tls: 'tls',
  credentials: 'unauthorized',
  protocol: 'bad-reply',
};

/** Classifies the failure of a probe. A 429 is no outage, since the server is there to send it. */
export function outageOf(error: unknown): Outage | undefined {
  const message = messageOf(error);
  if (error instanceof ConnectionError) return { cause: CAUSES[error.fault], message };
  const code = error instanceof ApiError ? error.code : 0;
  if (hasCode(error, 429)) return undefined;
  return { cause: hasCode(error, 401, 403) ? 'unauthorized' : code >= 500 ? 'unavailable' : 'bad-reply', message };
}
