/** One HTTP request to an API server. */
export interface Request {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** From the server's root, already escaped, with its query: `/api/v1/pods?limit=500`. */
  readonly path: string;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  /** Asks for a WebSocket with this subprotocol. */
  readonly upgrade?: string;
  /** Asks to switch to this protocol, such as `SPDY/3.1`. The reply's `socket` then carries plain bytes. */
  readonly rawUpgrade?: string;
  /** Ends the request, or the reading of its body, with the signal's reason. */
  readonly signal: AbortSignal;
}

export interface Reply {
  readonly status: number;
  /** Names are in lower case, and repeated headers are joined by a comma and a space. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** Text as it arrives. It throws a `ConnectionError` if it is cut short; leaving the loop closes the stream. */
  readonly body: AsyncIterable<string>;
  /** The upgraded connection, if one was asked for and granted. */
  readonly socket?: Tunnel;
}

/** An open connection. Iterate over it for what arrives; that ends when either side closes it. */
export interface Tunnel extends AsyncIterable<Uint8Array> {
  /** Resolves when the bytes have been sent. */
  write(bytes: Uint8Array): Promise<void>;
  close(): void;
}

/** The HTTP transport to one API server, with its credentials. It sets no timeout and follows no redirect. */
export interface Transport {
  /** Resolves once the headers have come, whatever the status. Rejects with a `ConnectionError` or the signal's reason. */
  send(request: Request): Promise<Reply>;
  /** Closes the idle keep-alive connections. If one connection has gone silent, the others are probably dead too. */
  dropIdle(): void;
  /** Ends every request and connection. */
  close(): void;
}

/** Why a request got no whole reply. `credentials` means that none could be obtained. */
export type ConnectionFault = 'refused' | 'reset' | 'timeout' | 'tls' | 'credentials' | 'protocol';

/** A request got no whole reply from the server. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';
  readonly fault: ConnectionFault;
  /** False only when it is certain that the server received nothing. */
  readonly sent: boolean;

  constructor(message: string, details: { fault: ConnectionFault; sent: boolean; cause?: unknown }) {
    super(message, { cause: details.cause });
    this.fault = details.fault;
    this.sent = details.sent;
  }
}
