import { isRecord, member } from './json.ts';

const BEFORE_VALUE = /(?:(?:Invalid|Unsupported|Duplicate) value|Not found): |, got (?=&value)/g;

/** A message of the API server, less the values that it quotes from the object. */
export function withoutValues(whole: string): string {
  // The refusal of an immutable field goes on with a diff. A conflict goes on with paths.
  const message = whole.startsWith('Apply failed with') ? whole : whole.replace(/\n[^]*/, '');
  let result = '';
  let from = 0;
  for (const { 0: lead, index } of message.matchAll(BEFORE_VALUE)) {
    if (index < from) continue;
    result += message.slice(from, index) + (lead.startsWith(',') ? '' : lead.slice(0, -2));
    from = endOfValue(message, index + lead.length);
  }
  return result + message.slice(from);
}

/** Skips one value, as Go or JSON prints it. */
function endOfValue(text: string, start: number): number {
  let depth = 0;
  let quoted = false;
  for (let i = start; i < text.length; i++) {
    const char = text.charAt(i);
    if (quoted && char === '\\') i++;
    else if (char === '"') quoted = !quoted;
    else if (quoted) continue;
    else if ('{[('.includes(char)) depth++;
    else if (depth === 0 && ':,]\n'.includes(char)) return i;
    else if ('}])'.includes(char)) depth--;
  }
  return text.length;
}

/** A shorter value, such as `true`, would blot out ordinary words, and is no secret worth the name. */
export function isWorthHiding(text: string): boolean {
  return text.length >= 6;
}

/** The values of a Secret, encoded and decoded, as they might turn up in a message. */
export function secretTexts(secret: unknown): string[] {
  const valuesOf = (field: string): string[] => {
    const map = member(secret, field);
    return isRecord(map) ? Object.values(map).filter((value) => typeof value === 'string') : [];
  };
  const plain = [
    ...valuesOf('data').map((value) => Buffer.from(value, 'base64').toString()),
    ...valuesOf('stringData'),
  ];
  const forms = plain.flatMap((value) => [value.trim(), JSON.stringify(value.trim()).slice(1, -1)]);
  return [...valuesOf('data'), ...forms].filter(isWorthHiding);
}

/** JSON.parse quotes the start of what it cannot parse, which no search for the whole value would find. */
const QUOTED_JSON = /(?:\.\.\.)?".*"(?:\.\.\.)? is not valid JSON/s;

export function withoutSecrets(text: string, secrets: Iterable<string>): string {
  // The search takes quadratic time where it finds nothing.
  let result =
    text.includes('" is not valid JSON') || text.includes('... is not valid JSON')
      ? text.replace(QUOTED_JSON, 'the text is not valid JSON')
      : text;
  for (const secret of [...secrets].toSorted((a, b) => b.length - a.length))
    result = result.replaceAll(secret, '[redacted]');
  return result;
}
