import type { JsonObject } from '../../model/json.ts';
import { aggregate, asCause, type FieldError } from '../../validation/field-error.ts';

/** The names of a kind, for an error's message and details. */
export interface Named {
  readonly group: string;
  readonly plural: string;
  readonly kind: string;
}

/** A refusal, which reaches the client as a Status. */
export class StatusError extends Error {
  override readonly name = 'StatusError';
  readonly code: number;
  readonly reason: string | undefined;
  readonly details: JsonObject | undefined;
  /** The Status's own list metadata. */
  metadata: JsonObject = {};

  constructor(code: number, reason: string | undefined, message: string, details?: JsonObject) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }

  toJSON(): JsonObject {
    const { metadata, message, reason, details, code } = this;
    return { kind: 'Status', apiVersion: 'v1', metadata, status: 'Failure', message, reason, details, code };
  }
}

/** The reply to the POST of a subresource that stores no object. */
export const CREATED = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', code: 201 };

/** `deployments.apps`, or `pods` in the core group. */
export function qualified(name: string, group: string): string {
  return group === '' ? name : `${name}.${group}`;
}

/** The `details` that name one object. */
export function detailsOf({ group, plural }: Omit<Named, 'kind'>, name: string): JsonObject {
  return { name: name || undefined, group: group || undefined, kind: plural };
}

function describe({ group, plural }: Omit<Named, 'kind'>, name: string): string {
  return `${qualified(plural, group)} "${name}"`;
}

/** 400. */
export function badRequest(message: string): StatusError {
  return new StatusError(400, 'BadRequest', message);
}

/** 403, for one object. */
export function refused(of: Named, name: string, why: string, causes?: readonly FieldError[]): StatusError {
  return new StatusError(403, 'Forbidden', `${describe(of, name)} is forbidden: ${why}`, {
    ...detailsOf(of, name),
    causes: causes?.map(asCause),
  });
}

/** 404, for an object of a kind that is served. */
export function notFound(of: Omit<Named, 'kind'>, name: string): StatusError {
  return new StatusError(404, 'NotFound', `${describe(of, name)} not found`, detailsOf(of, name));
}

/** 404, for a path that is not served. It has no name in its details, and clients rely on that. */
export function noSuchPath(): StatusError {
  return new StatusError(404, 'NotFound', 'the server could not find the requested resource', {});
}

/** 405. */
export function methodNotAllowed(): StatusError {
  return new StatusError(
    405,
    'MethodNotAllowed',
    'the server does not allow this method on the requested resource',
    {},
  );
}

/** 409, for a name that is taken. */
export function alreadyExists(of: Named, name: string, deleting: boolean): StatusError {
  const message = `${deleting ? 'object is being deleted: ' : ''}${describe(of, name)} already exists`;
  return new StatusError(409, 'AlreadyExists', message, detailsOf(of, name));
}

/** 409, for a precondition that does not hold. */
export function conflict(of: Omit<Named, 'kind'>, name: string, why: string): StatusError {
  return new StatusError(
    409,
    'Conflict',
    `Operation cannot be fulfilled on ${describe(of, name)}: ${why}`,
    detailsOf(of, name),
  );
}

/** 410, for a resource version whose history is gone. */
export function expired(message: string): StatusError {
  return new StatusError(410, 'Expired', message);
}

/** 413. */
export function tooLarge(why: string): StatusError {
  return new StatusError(413, 'RequestEntityTooLarge', `Request entity too large: ${why}`);
}

/** 415. */
export function unsupportedMediaType(accepted: readonly string[]): StatusError {
  const message = `the body of the request was in an unknown format - accepted media types include: ${accepted.join(', ')}`;
  return new StatusError(415, 'UnsupportedMediaType', message);
}

/** 422. */
export function invalidObject(of: Omit<Named, 'plural'>, name: string, causes: readonly FieldError[]): StatusError {
  const reasons = aggregate(causes.map(({ field, message }) => `${field}: ${message}`));
  const details = {
    name: name || undefined,
    group: of.group || undefined,
    kind: of.kind || undefined,
    causes: causes.map(asCause),
  };
  return new StatusError(422, 'Invalid', `${qualified(of.kind, of.group)} "${name}" is invalid: ${reasons}`, details);
}

/** 500. */
export function internalError(message: string): StatusError {
  return new StatusError(500, 'InternalError', `Internal error occurred: ${message}`, { causes: [{ message }] });
}

/** 500 with no reason, which is how Kubernetes answers an error that it has not classified. */
export function unclassified(message: string): StatusError {
  return new StatusError(500, undefined, message);
}

/** 504, for a resource version from the future. */
export function versionTooLarge(wanted: number, current: number): StatusError {
  return new StatusError(504, 'Timeout', `Timeout: Too large resource version: ${wanted}, current: ${current}`, {
    causes: [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }],
    retryAfterSeconds: 1,
  });
}
