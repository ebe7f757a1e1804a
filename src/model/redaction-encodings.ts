/** A part of a text: where it starts, and where it ends. */
export type Span = readonly [start: number, end: number];

/** A text with some of its escapes undone. */
export interface Unescaped {
  readonly text: string;
  /** Where a part of it is in the original. */
  locate(span: Span): Span;
}

const CONTROLS: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };
const ENTITIES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** Each pattern matches the escape of one character. */
const ESCAPES: readonly (readonly [pattern: RegExp, decode: (escape: string) => string])[] = [
  // In URLs.
  [
    /%[c-f][\da-f](?:%[89ab][\da-f]){1,3}|%[\da-f]{2}/gi,
    (escape) => Buffer.from(escape.replaceAll('%', ''), 'hex').toString(),
  ],
  // In the strings of JSON, JavaScript and Go, and in a shell.
  [
    /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)/g,
    (escape) =>
      escape.length > 2
        ? String.fromCharCode(parseInt(escape.slice(2), 16))
        : (CONTROLS[escape.charAt(1)] ?? escape.charAt(1)),
  ],
  // In HTML and XML.
  [
    /&(?:amp|lt|gt|quot|apos|#\d{1,5}|#x[\da-fA-F]{1,4});/g,
    (escape) => ENTITIES[escape.slice(1, -1)] ?? String.fromCharCode(Number(`0${escape.slice(2, -1)}`)),
  ],
];

function unescape(outer: Unescaped, [pattern, decode]: (typeof ESCAPES)[number]): Unescaped[] {
  /** For each position in the new text, that in the outer one. */
  const positions: number[] = [];
  let from = 0;
  const text = outer.text.replaceAll(pattern, (escape: string, at: number) => {
    const decoded = decode(escape);
    for (; from < at; from++) positions.push(from);
    for (let i = 0; i < decoded.length; i++) positions.push(at);
    from += escape.length;
    return decoded;
  });
  const position = (at: number): number => positions[at] ?? from + at - positions.length;
  return from === 0 ? [] : [{ text, locate: ([start, end]) => outer.locate([position(start), position(end)]) }];
}

/**
 * The text itself, and what it is with one or two layers of escapes undone, as for JSON within a URL. Encoders differ in
 * which characters they escape, so decoding the text finds more than encoding the secret would.
 */
export function unescapings(text: string): Unescaped[] {
  const deeper = (view: Unescaped): Unescaped[] => ESCAPES.flatMap((escape) => unescape(view, escape));
  const original: Unescaped = { text, locate: (span) => span };
  const once = deeper(original);
  return [original, ...once, ...once.flatMap(deeper)];
}

/** Each with the number of characters in a group. The pattern for hex also takes bytes as Node prints a Buffer. */
const ENCODINGS = [
  ['base64', /[\w+/-]{8,}={0,2}/g, 4],
  ['hex', /[\da-f]{12,}|\b[\da-f]{2}(?:[ :][\da-f]{2}){5,}/gi, 2],
] as const;

/** Decodes each word of a text as base64 and as hex. The encoded part may begin anywhere in the word. */
export function decodedWords(text: string): { readonly decoded: string; readonly span: Span }[] {
  return ENCODINGS.flatMap(([encoding, pattern, group]) =>
    [...text.matchAll(pattern)].flatMap(({ 0: word, index }) =>
      Array.from({ length: group }, (_, skip) => ({
        decoded: Buffer.from(word.replaceAll(/[ :]/g, '').slice(skip), encoding).toString(),
        span: [index, index + word.length] as const,
      })),
    ),
  );
}
