import { CUT } from './errors.ts';
import { isRecord, member } from './json.ts';
import { isSecret } from './kind.ts';
import type { StoredObject } from './object.ts';
import { decodedWords, type Span, unescapings } from './redaction-encodings.ts';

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

/** A shorter value, such as `true`, would blot out ordinary words, and is no secret worth the name. */
const SHORTEST_SECRET = 6;

export function isWorthHiding(text: string): boolean {
  return text.length >= SHORTEST_SECRET;
}

/** The credentials within a larger value, each as the last group that matches. */
const CREDENTIALS = [
  // The password of a URL.
  /:\/\/[^\s:/@]{0,200}:([^\s/]{1,1000})@/g,
  // A field of JSON, YAML, an environment file or a connection string.
  /(?:passw(?:or)?d|pwd|token|secret|auth|(?:access|account|api|private|secret)[-_]?key|key-data)["']?[ \t]*[:=][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',;&{]+))/gi,
  // A line of PEM.
  /^[ \t]*([A-Za-z\d+/]{60,76})\r?$/gm,
];

/** The values of a Secret in base64, those of `stringData` too. */
export function secretValues(secret: unknown): string[] {
  const valuesOf = (field: string): string[] => {
    const map = member(secret, field);
    return isRecord(map) ? Object.values(map).filter((value) => typeof value === 'string') : [];
  };
  return [...valuesOf('data'), ...valuesOf('stringData').map((value) => Buffer.from(value).toString('base64'))];
}

/** The values of a Secret as stored and decoded, and the credentials within them. */
export function secretTexts(secret: unknown): string[] {
  const stored = secretValues(secret);
  const plain = stored.map((value) => Buffer.from(value, 'base64').toString().trim());
  const parts = plain.flatMap((value) =>
    CREDENTIALS.flatMap((pattern) => [...value.matchAll(pattern)].map((match) => match.findLast(Boolean) ?? '')),
  );
  // A form writes a space as a plus sign.
  const inForms = plain.filter((value) => !value.includes('\n')).map((value) => value.replaceAll(' ', '+'));
  return [...new Set([...stored, ...plain, ...parts, ...inForms])].filter(isWorthHiding);
}

/** JSON.parse quotes the start of what it cannot parse, which no search for the whole value would find. */
const QUOTED_JSON = /(?:\.\.\.)?".*"(?:\.\.\.)? is not valid JSON/s;

/**
 * A text with the secrets blotted out, also where they are escaped, in base64 or in hex. The names of objects stay
 * whole; `isKnownName` says whether an object is known to have this name.
 */
export function withoutSecrets(
  whole: string,
  secrets: Iterable<string>,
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
    for (const secret of wanted) {
      for (const span of occurrences(view.text, secret))
        if (!isInName(view.text, span, isKnownName)) spans.push(view.locate(span));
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

const MAX_NAME = 253;
/** What stands before a name, or before its namespace: `StatefulSet `, `StatefulSet "` or `StatefulSet default/`. */
const AFTER_KIND = /\b([A-Z][a-z]\w*)[ /]"?(?:[-a-z\d]+\/)?$/;
/** `Token postgres` may well show a token. These words are never used so. */
const COMMON_KIND =
  /^(?:Pod|Node|Namespace|Service|ServiceAccount|ConfigMap|Deployment|Cluster|Machine|\w*(?:Set|Job|Claim|Role|Binding))$/;
/** A user's or a database's name, which a Secret often holds beside the password. */
const ORDINARY_WORD = /^[-a-z]{1,20}$/;

/** Whether a value that was found at `span` is there as the name of an object, or as a part of one. */
function isInName(text: string, [start, end]: Span, isKnownName: (name: string) => boolean): boolean {
  const value = text.slice(start, end);
  if (value.length > MAX_NAME || !/^[-.a-z\d]+$/.test(value)) return false;
  const before = text.slice(Math.max(0, start - MAX_NAME), start);
  const head = /[-.a-z\d]*$/.exec(before)?.[0] ?? '';
  const tail = /^(?:[-.a-z\d]*[a-z\d])?/.exec(text.slice(end, end + MAX_NAME))?.[0] ?? '';
  const name = head + value + tail;
  const kind = AFTER_KIND.exec(before.slice(0, before.length - head.length))?.[1];
  // The name's first label counts too, as in the host name of a Service.
  const label = name.slice(0, `${name}.`.indexOf('.', head.length + value.length));
  if ([name, label].some((each) => each !== value && isKnownName(each))) return true;
  if (kind === undefined) return false;
  return isKnownName(name) || (ORDINARY_WORD.test(value) && (name !== value || COMMON_KIND.test(kind)));
}

/** Remembers the objects that somebody was given, to blot the data of the Secrets among them out of what they say. */
export class Redactor {
  readonly #read: (readonly { readonly object: StoredObject }[])[] = [];
  readonly #secrets = new Set<unknown>();
  /** Both are worked out when they are first needed. */
  #hidden: string[] | undefined;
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
