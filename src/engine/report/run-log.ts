import { messageOf } from '../../model/errors.ts';
import { isList, isRecord } from '../../model/json.ts';
import { isSecret } from '../../model/kind.ts';
import { type LogFields, type Logger, loggerOf } from '../../model/log.ts';
import type { BoundedLog } from './bounded-log.ts';
import { causeOf } from './cause.ts';
import { type Subject, titleOf } from './findings.ts';

const MAX_FIELDS = 8000;

/**
 * Creates `ctx.log`. Warnings and errors with the same cause are deduplicated across objects, since one fault often
 * affects many. Other lines are deduplicated only if they are identical.
 */
export function runLogger(
  log: BoundedLog,
  identity: Subject['identity'],
  reconcileID: string,
  scrub: (text: string) => string,
): Logger {
  return loggerOf((level, given, fields) => {
    if (!log.enabled(level)) return;
    const message = scrub(messageOf(given));
    const text = printable(fields, scrub);
    const isFault = level === 'warn' || level === 'error';
    const dedupeKey = isFault ? causeOf(message, identity) : `${titleOf(identity)} ${message} ${text}`;
    const line = { level, message, fields: { ...(JSON.parse(text) as LogFields), ...identity, reconcileID } };
    log.write(line, `${identity.controller} ${dedupeKey}`);
  });
}

/** Fields as JSON of a bounded size, without any Secret's data. */
function printable(fields: unknown, scrub: (text: string) => string): string {
  const clean = (_key: string, value: unknown): unknown => {
    if (typeof value === 'string' || typeof value === 'bigint' || value instanceof Error)
      return scrub(messageOf(value));
    if (typeof value === 'number') return scrub(String(value)) === String(value) ? value : '[redacted]';
    if (!isRecord(value)) return value;
    // JSON would show each byte as a number. A Buffer has been through its `toJSON` by now.
    if (ArrayBuffer.isView(value) || (value.type === 'Buffer' && isList(value.data))) return '[bytes]';
    if (isSecret({ apiVersion: String(value.apiVersion), kind: String(value.kind) })) return '[a Secret]';
    if (Object.keys(value).every((key) => scrub(key) === key)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [scrub(key), field]));
  };
  try {
    const text = JSON.stringify(
      fields === undefined || (isRecord(fields) && !(fields instanceof Error)) ? { ...fields } : { detail: fields },
      clean,
    );
    if (!text.startsWith('{')) return JSON.stringify({ detail: JSON.parse(text) as unknown });
    return text.length <= MAX_FIELDS ? text : JSON.stringify({ truncated: text.slice(0, MAX_FIELDS) });
  } catch {
    return JSON.stringify({ detail: 'fields that cannot be printed' });
  }
}
