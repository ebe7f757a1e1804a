/** Wrong use: a broken definition, option, file or flag. The message names the cause and the remedy. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** A failure that no retry can mend. The key gets a `failing` finding, and waits until something that it read changes. */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';
}

/** The limits of a message: how many errors it tells of, and how many characters each of them and all of them get. */
const MAX_ERRORS = 12;
const MAX_PART = 2400;
const MAX_MESSAGE = 8000;
const MAX_AGGREGATED = 3;
const MAX_FIELDS = 10;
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

function chainOf(thrown: unknown, seen: Set<unknown>): string {
  let text = '';
  for (let error = thrown; !seen.has(error) && seen.size < MAX_ERRORS;) {
    seen.add(error);
    const members = error instanceof AggregateError ? (error.errors as unknown[]) : [];
    const parts = [
      truncate(ownText(error), MAX_PART),
      ...members.slice(0, MAX_AGGREGATED).map((member) => chainOf(member, seen)),
      members.length > MAX_AGGREGATED && `and ${members.length - MAX_AGGREGATED} more`,
    ];
    const part = parts.filter(Boolean).join('; ') || (error instanceof Error ? error.name : '');
    // Many errors repeat the message of their cause.
    if (!text.includes(part)) text += text === '' ? part : `: ${part}`;
    error = causeOf(error);
    if (error === undefined || error === null) break;
  }
  return text;
}

function causeOf(error: unknown): unknown {
  if (typeof error !== 'object' || error === null || error instanceof UsageError) return undefined;
  const fields = error as { cause?: unknown; error?: unknown };
  return error instanceof Error ? error.cause : (fields.cause ?? fields.error);
}

/** Nested fields are left out: an SDK puts its whole request there, credentials included. */
function ownText(thrown: unknown): string {
  if (typeof thrown !== 'object' || thrown === null) return String(thrown);
  if (thrown instanceof Error) return String(thrown.message);
  const { message, statusText, code, statusCode, status } = thrown as Record<string, unknown>;
  const [text, label] = [[message, statusText].find(isScalar), [code, statusCode, status].find(isScalar)];
  if (text !== undefined) return label === undefined ? String(text) : `${text} (${label})`.trim();
  const fields = Object.entries(thrown).filter(([, value]) => isScalar(value));
  if (fields.length > 0) return JSON.stringify(Object.fromEntries(fields.slice(0, MAX_FIELDS)));
  return causeOf(thrown) ? '' : 'an object with no message';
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
