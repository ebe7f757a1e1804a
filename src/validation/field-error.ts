import { toJson } from '../model/json-text.ts';

/** One reason why an object is invalid: an entry of a Status's `details.causes`. */
export interface FieldError {
  readonly reason: string;
  readonly message: string;
  readonly field: string;
}

/** A FieldError that can also be told without the field's value, which may be a secret. */
export interface Violation extends FieldError {
  readonly withoutValue: string;
}

/** The part of an error that a Status holds. */
export const asCause = ({ reason, message, field }: FieldError): FieldError => ({ reason, message, field });

function fieldError(reason: string, field: string, kind: string, value: string, detail = ''): Violation {
  const message = [kind, value, detail].filter(Boolean).join(': ');
  return { reason, message, field: field || '<nil>', withoutValue: [kind, detail].filter(Boolean).join(': ') };
}

function show(value: unknown): string {
  return toJson(value ?? null);
}

/** A field has a value that breaks a rule. */
export function invalid(field: string, value: unknown, detail: string): Violation {
  return fieldError('FieldValueInvalid', field, 'Invalid value', show(value), detail);
}

/** A field has a value of the wrong type or format. */
export function wrongType(field: string, value: unknown, detail: string): Violation {
  return fieldError('FieldValueTypeInvalid', field, 'Invalid value', show(value), detail);
}

/** A field is missing. */
export function required(field: string, detail = ''): Violation {
  return fieldError('FieldValueRequired', field, 'Required value', '', detail);
}

/** A field may not be set, or changed. */
export function forbidden(field: string, detail: string): Violation {
  return fieldError('FieldValueForbidden', field, 'Forbidden', '', detail);
}

/** An item repeats an earlier one. */
export function duplicate(field: string, value: unknown): Violation {
  return fieldError('FieldValueDuplicate', field, 'Duplicate value', show(value));
}

/** A field names something that does not exist. */
export function missing(field: string, value: unknown): Violation {
  return fieldError('FieldValueNotFound', field, 'Not found', show(value));
}

/** A field has none of the allowed values. */
export function unsupported(field: string, value: unknown, allowed: readonly unknown[]): Violation {
  const names = allowed.map((item) => show(typeof item === 'string' ? item : show(item)));
  const detail = `supported values: ${names.join(', ')}`;
  return fieldError('FieldValueNotSupported', field, 'Unsupported value', show(value), detail);
}

/** A string is longer than its limit. */
export function tooLong(field: string, limit: number): Violation {
  return fieldError(
    'FieldValueTooLong',
    field,
    'Too long',
    '',
    `may not be more than ${limit} byte${limit === 1 ? '' : 's'}`,
  );
}

/** A list or a map is larger than its limit. */
export function tooMany(field: string, count: number, limit: number): Violation {
  const detail = `must have at most ${limit} item${limit === 1 ? '' : 's'}`;
  return fieldError('FieldValueTooMany', field, 'Too many', String(count), detail);
}

/** Several messages as one, the way Kubernetes joins them. */
export function aggregate(messages: readonly string[]): string {
  const distinct = [...new Set(messages)];
  return distinct.length === 1 ? distinct.join('') : `[${distinct.join(', ')}]`;
}

/** The path of a member, as error messages write it. */
export function childPath(path: string, key: string): string {
  return path === '' ? key : `${path}.${key}`;
}
