/** Wrong use: a broken definition, option, file or flag. The message names the cause and the remedy. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A failure that no retry can fix. The key gets a `failing` finding, and waits until something that it read changes. */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';
}

/** The limits of a message: how many errors it includes, the characters for each, and the characters in all. */
const MAX_ERRORS = 12;
const MAX_PART = 2400;
const MAX_MESSAGE = 8000;
const MAX_AGGREGATED = 3;
const MAX_FIELDS = 10;
const MAX_REPLY = 500;
const MAX_LABEL = 100;
const LONGEST_WORD = 500;

/** Ends a text that was cut. Redaction looks for the start of a secret just before it. */
export const CUT = '…';

/** A text of at most `limit` characters. It is cut between words, since half of an encoded secret cannot be recognized. */
export function truncate(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const kept = text.slice(0, limit - CUT.length);
  return kept.slice(0, Math.max(kept.lastIndexOf(' '), kept.lastIndexOf('\n'), kept.length - LONGEST_WORD)) + CUT;
}

/** The text of anything that can be thrown, followed by its causes. It is bounded, and never throws. */
export function messageOf(thrown: unknown): string {
  if (typeof thrown === 'string') return truncate(thrown, MAX_MESSAGE);
  try {
    // We wrote this message, and it says as much of its cause as may be shown.
    if (thrown instanceof UsageError) return thrown.message;
    return truncate(chainOf(thrown, new Set()), MAX_MESSAGE);
  } catch {
    return 'a value that cannot be printed';
  }
}

type Fields = Readonly<Record<string, unknown>>;

function chainOf(thrown: unknown, seen: Set<unknown>): string {
  let text = '';
  for (let error = thrown; !seen.has(error) && seen.size < MAX_ERRORS;) {
    seen.add(error);
    const [members, cause] = [membersOf(error), causeOf(error)];
    const parts = [
      truncate(ownText(error), MAX_PART),
      ...members.slice(0, MAX_AGGREGATED).map((member) => chainOf(member, seen)),
      members.length > MAX_AGGREGATED && `and ${members.length - MAX_AGGREGATED} more`,
    ];
    const part = parts.filter(Boolean).join('; ') || textOfEmpty(error, cause);
    // Many errors repeat the message of their cause.
    if (!text.includes(part)) text += text === '' ? part : `: ${part}`;
    error = cause;
    if (error === undefined || error === null) break;
  }
  return text;
}

function textOfEmpty(error: unknown, cause: unknown): string {
  if (error instanceof Error) return error.name;
  return isObject(error) && !cause ? 'an object with no message' : '';
}

/** The errors that a list or an `errors` field holds. Validators keep them in a map, by the name of the field. */
function membersOf(error: unknown): readonly unknown[] {
  if (Array.isArray(error)) return error;
  const errors = isObject(error) ? error.errors : undefined;
  if (Array.isArray(errors)) return errors;
  return isObject(errors) ? Object.entries(errors).map(([message, cause]) => ({ message, cause })) : [];
}

function causeOf(error: unknown): unknown {
  if (!isObject(error) || error instanceof UsageError) return undefined;
  const cause = typeof error.cause === 'function' ? calledCause(error, error.cause) : error.cause;
  return cause ?? (error instanceof Error ? undefined : error.error) ?? reasonInReply(error);
}

/** VError and its like have a method in the place of the field. */
function calledCause(error: object, method: unknown): Error | undefined {
  try {
    const cause: unknown = Reflect.apply(method as () => unknown, error, []);
    if (cause instanceof Promise) cause.catch(() => undefined);
    return cause instanceof Error ? cause : undefined;
  } catch {
    return undefined;
  }
}

/** What the body of an HTTP reply gives as the reason, where an SDK has put that on its error. */
function reasonInReply(error: Fields): unknown {
  for (const reply of [error, error.response].filter(isObject)) {
    // Without the status of a failure, a text may be the request's body, or the result that was asked for.
    const hasFailed = Number(reply.status ?? reply.statusCode) >= 400;
    for (const given of [reply.body, reply.data]) {
      const body = hasFailed && typeof given === 'string' ? parsedBody(given) : given;
      if (hasFailed && typeof body === 'string' && body !== '') return truncate(body, MAX_REPLY);
      const reason =
        isObject(body) && (body.message || body.error_description || body.detail || body.error || body.errors);
      if (reason) return reason;
    }
  }
  return undefined;
}

function parsedBody(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Nested fields are left out: an SDK puts its whole request there, credentials included. */
function ownText(thrown: unknown): string {
  if (typeof thrown === 'function') return 'a function';
  if (!isObject(thrown)) return String(thrown);
  if (Array.isArray(thrown)) return '';
  if (thrown instanceof Error) return labelled(thrown);
  const { message, statusText, code, statusCode, status } = thrown;
  const [text, label] = [[message, statusText].find(isScalar), [code, statusCode, status].find(isScalar)];
  if (text !== undefined) return label === undefined ? String(text) : `${text} (${label})`.trim();
  const fields = Object.entries(thrown).filter(([key, value]) => isScalar(value) && key !== 'body' && key !== 'data');
  return fields.length > 0 ? JSON.stringify(Object.fromEntries(fields.slice(0, MAX_FIELDS))) : '';
}

/** Node's codes, and the name of a class of errors, only repeat what the message says. */
const SAYS_NOTHING_NEW = /^$|^(?:UND_)?ERR_|Error$|^Waiting$/;

/** A cloud's SDK may give the reason, such as `AccessDenied`, only as the error's code or name. */
function labelled(error: Error & { readonly code?: unknown }): string {
  const message = String(error.message);
  const label = [error.code, error.name].find(
    (each): each is string => typeof each === 'string' && !SAYS_NOTHING_NEW.test(each),
  );
  if (label === undefined || message.includes(label)) return message;
  const short = truncate(label, MAX_LABEL);
  return message === '' ? short : `${truncate(message, MAX_PART - MAX_LABEL - 3)} (${short})`;
}

function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null;
}

function isScalar(value: unknown): value is string | number | boolean {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
}

/** The first places in a thrown error's stack, without its message, which may hold what must not be logged. */
export function traceOf(thrown: unknown): string[] | undefined {
  try {
    if (!(thrown instanceof Error) || typeof thrown.stack !== 'string') return undefined;
    const frames = thrown.stack.replace(thrown.message, '').match(/(?<=^ +at ).*/gm) ?? [];
    return frames.slice(0, 5).map((frame) => frame.slice(0, 300));
  } catch {
    return undefined;
  }
}
