import { truncate } from '../model/errors.ts';
import { isRecord, listAt, member, textAt } from '../model/json.ts';
import { withoutValues } from '../model/redaction.ts';
import { ConnectionError } from './transport.ts';

/** The API server's refusal of a request. Its message names fields, and never their values. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  /** The HTTP status, such as 409. */
  readonly code: number;
  /** The Status' reason, such as `AlreadyExists`. Empty if the reply was no Status. */
  readonly reason: string;
  /**
   * The object that the server names in its Status. It may differ from the request's, as when the namespace is missing.
   */
  readonly subject: { readonly kind: string; readonly name: string } | undefined;
  /** The server's own words, without the description of the request that `message` begins with. */
  readonly serverMessage: string;
  /** The fields that the server objects to. */
  readonly causes: readonly { readonly reason: string; readonly field: string }[];
  /** How many milliseconds the server asks us to wait; 0 if it does not. */
  readonly retryAfter: number;
  /** The write rested on a version or a UID that is no longer current. If this error ends a run, the key reruns quietly. */
  readonly isStale: boolean;

  /** Whether a thrown value is an `ApiError` for a stale write. */
  static isStale(this: void, error: unknown): error is ApiError & { readonly isStale: true } {
    return error instanceof ApiError && error.isStale;
  }

  constructor(message: string, details: Pick<ApiError, 'code'> & Partial<Omit<ApiError, keyof Error>>) {
    super(message);
    this.code = details.code;
    this.reason = details.reason ?? '';
    this.serverMessage = details.serverMessage ?? message;
    this.subject = details.subject;
    this.causes = details.causes ?? [];
    this.retryAfter = details.retryAfter ?? 0;
    this.isStale = details.isStale ?? false;
  }
}

/** Describes a request, for error messages. */
export interface Purpose {
  /** Such as `get ConfigMap default/page`. */
  readonly action: string;
  /** Set for Secrets. The server may repeat the values that it was sent, so such messages are dropped. */
  readonly confidential?: boolean;
}

export const MAX_MESSAGE = 2000;
const MAX_EXAMINED = 2 ** 16;
const MAX_WORD = 300;
const MAX_CAUSES = 100;
const LONGEST_RETRY_AFTER = 600_000;
/** The server gives the reason `Conflict` to a conflict between field managers too, so only its words tell them apart. */
const STALE_CONFLICT = /object has been modified|in (?:the )?precondition|uid mismatch/;

/** The error for a reply, or for an ERROR event, whose body may be a Status. */
export function apiError(purpose: Purpose, code: number, body: unknown, retryAfter = 0): ApiError {
  const details = member(body, 'details');
  const shortAt = (from: unknown, key: string): string => textAt(from, key).slice(0, MAX_WORD);
  const causes = listAt(details, 'causes')
    .slice(0, MAX_CAUSES)
    .map((cause) => ({
      reason: shortAt(cause, 'reason'),
      field: shortAt(cause, 'field'),
    }));
  const reason = shortAt(body, 'reason');
  let message = truncate(withoutValues(textAt(body, 'message').slice(0, MAX_EXAMINED)), MAX_MESSAGE);
  // Quoted names are left out of this test, since a Secret's own name may contain "webhook".
  const isFromAdmission = /webhook|policy/i.test(message.replaceAll(/"[^"]*"/g, ''));
  const mayEcho = code === 400 || code === 422 || code >= 500 || isFromAdmission;
  if (purpose.confidential && mayEcho) {
    const misfit = /typed patch object \(.*?\): ([\w.-]+):/.exec(message)?.[1];
    message = misfit
      ? `failed to create typed patch object: ${misfit} does not fit its schema`
      : causes
          .map((cause) => `${cause.field}: ${cause.reason}`)
          .join(', ')
          .slice(0, MAX_MESSAGE)
          .replace(/^: $/, '');
  }
  const seconds = Number(member(details, 'retryAfterSeconds') ?? 0) || 0;
  if (code >= 300 && code < 400) message = `the server answered ${code}, and redirects are not followed`;
  return new ApiError(`cannot ${purpose.action}: ${message || `the server answered ${code} ${reason}`.trim()}`, {
    code,
    reason,
    serverMessage: message,
    causes,
    isStale:
      (code === 422 && causes.some(({ field }) => field === 'metadata.uid')) ||
      (code === 409 && STALE_CONFLICT.test(textAt(body, 'message').slice(0, MAX_EXAMINED))),
    subject: textAt(details, 'name') ? { kind: shortAt(details, 'kind'), name: shortAt(details, 'name') } : undefined,
    retryAfter: Math.min(LONGEST_RETRY_AFTER, Math.max(retryAfter, seconds * 1000)),
  });
}

/**
 * A server written in Go may send apimachinery's StatusError, which holds the Status in `ErrStatus`. This gives that
 * Status if it is a failure with the reply's own code. Any other body is returned as it is.
 */
export function unwrapStatus(body: unknown, code: number): unknown {
  const status = member(body, 'ErrStatus');
  return isRecord(status) && status.status === 'Failure' && status.code === code ? { ...status, kind: 'Status' } : body;
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/**
 * Whether the error proves that the object does not exist. A 404 for an unserved kind, or from a proxy, does not.
 * Aggregated APIs, such as metrics-server, may name the object as `namespace/name`.
 */
export function isAbsence(error: unknown, name: string): boolean {
  if (!hasCode(error, 404) || error.reason !== 'NotFound' || !error.subject) return false;
  return error.subject.name === name || error.subject.name.endsWith(`/${name}`);
}

/** Whether the error is a 404 for the path itself, as for a kind that is not served. */
export function isUnserved(error: unknown): boolean {
  return hasCode(error, 404) && error.subject === undefined;
}

/** The Conflict that the server would return, for a write that we already know to rest on a stale read. */
export function staleError(action: string): ApiError {
  return new ApiError(`cannot ${action}: the object has been modified or deleted`, {
    code: 409,
    reason: 'Conflict',
    isStale: true,
  });
}

/** Whether the error may mean that the whole server is down, and not only that this request failed. */
export function suggestsOutage(error: unknown): boolean {
  if (hasCode(error, 500)) return /etcdserver|rpc error|storage/.test(error.serverMessage);
  return error instanceof ConnectionError || hasCode(error, 401, 502, 503, 504) || isRedirect(error);
}

export function isRedirect(error: unknown): boolean {
  return error instanceof ApiError && error.code >= 300 && error.code < 400;
}

/** Whether the request timed out with no answer. */
export function isTimeout(error: unknown): boolean {
  return error instanceof ConnectionError && error.fault === 'timeout';
}

/** Whether a write that failed with this error may have taken effect all the same. */
export function leavesOutcomeUnknown(error: unknown): boolean {
  if (error instanceof ConnectionError) return error.sent;
  // The server raises these two errors before it writes to etcd.
  return (
    !(error instanceof ApiError) ||
    (error.code >= 500 && !/failed calling webhook|typed patch object/.test(error.serverMessage))
  );
}

export function retryAfterOf(error: unknown): number {
  return error instanceof ApiError ? error.retryAfter : 0;
}
