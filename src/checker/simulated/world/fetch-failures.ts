// The errors of the simulated `fetch`. Operators and SDKs decide by `cause.code` whether a call may have taken effect, so
// each has the code, the name and the message that undici gives.

import { messageOf } from '../../../model/errors.ts';
import { member } from '../../../model/json.ts';

function failure(message: string, fields: { code: string; name?: string; syscall?: string }): TypeError {
  return new TypeError('fetch failed', { cause: Object.assign(new Error(message), fields) });
}

/** The server has not begun to answer. */
export function headersTimeout(): TypeError {
  return failure('Headers Timeout Error', { name: 'HeadersTimeoutError', code: 'UND_ERR_HEADERS_TIMEOUT' });
}

/** The server has closed the connection in place of an answer. */
export function socketClosed(message = 'other side closed'): TypeError {
  return failure(message, { name: 'SocketError', code: 'UND_ERR_SOCKET' });
}

/** Nothing listens on the port. */
export function refused(url: string): TypeError {
  const { hostname, port, protocol } = new URL(url);
  const address = `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
  return failure(`connect ECONNREFUSED ${address}`, { code: 'ECONNREFUSED', syscall: 'connect' });
}

export function noOutside(): TypeError {
  return failure('the simulation has no stand-in for the outside world', { code: 'ENOTFOUND', syscall: 'getaddrinfo' });
}

/** A scenario's `outside` has thrown. It can act as a closed port or an unknown host, by the code of its error. */
export function thrownByStandIn(error: unknown, url: string): TypeError {
  const message = messageOf(error);
  const code = member(error, 'code') ?? member(member(error, 'cause'), 'code');
  if (typeof code === 'string' && /^(?:E[A-Z]+|EAI_AGAIN|UND_ERR_\w+)$/.test(code)) return failure(message, { code });
  return message.includes('ECONNREFUSED') ? refused(url) : socketClosed(message);
}
