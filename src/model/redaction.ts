import { credentialsIn } from './credentials.ts';
import { CUT } from './errors.ts';
import { isRecord, member } from './json.ts';
import { isSecret } from './kind.ts';
import type { StoredObject } from './object.ts';
import { decodedWords, type Span, unescapings } from './redaction-encodings.ts';
import { isInName } from './redaction-names.ts';

const BEFORE_VALUE = /(?:(?:Invalid|Unsupported|Duplicate) value|Not found): |, got (?=&value)/g;

/**
 * The refusal of an immutable field goes on with a diff of its values. That begins as a unified diff, as a Go value
 * that go-cmp prints, or with a removed and an added line. go-cmp indents with spaces or no-break spaces at random.
 */
const DIFF =
  /(?:\n(?:@@ |--- |[-+ \u00a0][ \u00a0](?:\t|[&*]?[\w.*[\]]+(?: ?\{\})?[{(]$)|-.*\n\+)|(?<=: )[ \u00a0]{2}\S+[{(]$).*(?:\n(?:[-+@ \u00a0\t].*|$))*/gm;

/** A message of the API server, less the values that it quotes from the object. */
export function withoutValues(whole: string): string {
  const message = whole.replaceAll(DIFF, '').trimEnd();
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

/** Shorter values, such as `true`, are not redacted, because that would also hide ordinary words. */
const SHORTEST_SECRET = 6;

export function isWorthHiding(text: string): boolean {
  return text.length >= SHORTEST_SECRET;
}

/** A text to redact. A `word` may be a user or database name, so it is left alone inside a longer name. */
export type SecretText = string | { readonly word: string };

const CREDENTIAL_KEY = /pass|pw|token|secret|key|auth|cred|bearer|salt|seed/i;
/** Matches short, pronounceable words, which are unlikely to be generated passwords. */
const WORD = /^(?!.*[^aeiouy]{5})[a-z]{1,12}$/;

/** The keys of a Secret with their values in base64, those of `stringData` too. */
function secretEntries(secret: unknown): (readonly [key: string, value: string])[] {
  const entriesOf = (field: string): [string, string][] => {
    const map = member(secret, field);
    return Object.entries(isRecord(map) ? map : {}).filter(
      (entry): entry is [string, string] => typeof entry[1] === 'string',
    );
  };
  const encoded = entriesOf('stringData').map(([key, value]) => [key, Buffer.from(value).toString('base64')] as const);
  return [...entriesOf('data'), ...encoded];
}

/** The values of a Secret in base64, those of `stringData` too. */
export function secretValues(secret: unknown): string[] {
  return secretEntries(secret).map(([, value]) => value);
}

/** The values of a Secret as stored and decoded, and the credentials within them. */
export function secretTexts(secret: unknown): SecretText[] {
  const [texts, words] = [new Set<string>(), new Set<string>()];
  for (const [key, stored] of secretEntries(secret)) {
    const plain = Buffer.from(stored, 'base64').toString().trim();
    (WORD.test(plain) && !CREDENTIAL_KEY.test(key) ? words : texts).add(plain);
    for (const text of [stored, ...credentialsIn(plain)]) texts.add(text);
    // A form writes a space as a plus sign.
    if (plain.includes(' ') && !plain.includes('\n')) texts.add(plain.replaceAll(' ', '+'));
  }
  return [...[...texts].filter(isWorthHiding), ...[...words].filter(isWorthHiding).map((word) => ({ word }))];
}

/** JSON.parse quotes the start of what it cannot parse, which no search for the whole value would find. */
const QUOTED_JSON = /(?:\.\.\.)?".*"(?:\.\.\.)? is not valid JSON/s;

/**
 * Redacts secrets in a text, also where they are escaped, in base64 or in hex. Object names are left whole;
 * `isKnownName` says whether an object has a given name.
 */
export function withoutSecrets(
  whole: string,
  secrets: Iterable<SecretText>,
  isKnownName: (name: string) => boolean = () => false,
): string {
  // The search takes quadratic time where it finds nothing.
  const text =
    whole.includes('" is not valid JSON') || whole.includes('... is not valid JSON')
      ? whole.replace(QUOTED_JSON, 'the text is not valid JSON')
      : whole;
  const wanted = [...secrets];
  if (wanted.length === 0) return text;
  const spans: Span[] = [];
  for (const view of unescapings(text)) {
    const words = decodedWords(view.text);
    const allDecoded = words.map(({ decoded }) => decoded).join('\n');
    for (const each of wanted) {
      const isWord = typeof each !== 'string';
      const secret = isWord ? each.word : each;
      for (const span of occurrences(view.text, secret))
        if (!isInName(view.text, span, { isWord, isKnownName })) spans.push(view.locate(span));
      if (!allDecoded.includes(secret)) continue;
      for (const { decoded, span } of words) if (decoded.includes(secret)) spans.push(view.locate(span));
    }
  }
  let [result, from] = ['', 0];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    if (start >= from) result += `${text.slice(from, start)}[redacted]`;
    from = Math.max(from, end);
  }
  return result + text.slice(from);
}

/** Where a text has the secret, or its start just before a cut. */
function occurrences(text: string, secret: string): Span[] {
  const spans: Span[] = [];
  const start = secret.slice(0, SHORTEST_SECRET);
  for (let at = text.indexOf(start); at >= 0; at = text.indexOf(start, at + 1)) {
    const candidate = text.slice(at, at + secret.length);
    const cut = candidate.indexOf(CUT);
    const length = candidate === secret ? secret.length : cut > 0 && secret.startsWith(candidate.slice(0, cut)) && cut;
    if (!length) continue;
    spans.push([at, at + length]);
    at += length - 1;
  }
  return spans;
}

/**
 * Remembers the objects that a run has read, so that the data of the Secrets among them can be redacted from its logs
 * and errors.
 */
export class Redactor {
  readonly #read: (readonly { readonly object: StoredObject }[])[] = [];
  readonly #secrets = new Set<unknown>();
  /** Computed on first use. */
  #hidden: SecretText[] | undefined;
  #names: Set<string | undefined> | undefined;

  get secrets(): Iterable<unknown> {
    return this.#secrets;
  }

  /** Notes objects of one kind. */
  note(entries: readonly { readonly object: StoredObject }[]): void {
    this.#read.push(entries);
    this.#names = undefined;
    if (entries[0] && isSecret(entries[0].object)) for (const { object } of entries) this.noteSecret(object);
  }

  noteSecret(secret: unknown): void {
    if (!this.#secrets.has(secret)) this.#hidden = undefined;
    this.#secrets.add(secret);
  }

  scrub(text: string): string {
    if (text === '') return text;
    this.#hidden ??= [...this.#secrets].flatMap(secretTexts);
    return withoutSecrets(text, this.#hidden, (name) => {
      this.#names ??= new Set(
        this.#read.flat().flatMap(({ object }) => [object.metadata.name, object.metadata.namespace]),
      );
      return this.#names.has(name);
    });
  }
}
