import { unescapings } from './redaction-encodings.ts';

/** The credentials within a larger value, each as the last group that matches. */
const CREDENTIALS = [
  // The password of a URL, or a token in the place of its user.
  /:\/\/(?:[^\s:/@]{0,200}:([^\s/]{1,1000})|([^\s:/@]{16,1000}):?)@/g,
  // A field of JSON, YAML, an environment file or a connection string.
  /(?:passw(?:or)?d|pwd|token|secret|auth|(?:access|account|api|private|secret)[-_]?key|key-data)["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.)+)"|"([^"\n]+)"|'([^'\n]+)'|(?:bearer[ \t]+)?([^\s"',;&{]+))/gi,
  // The value of an Authorization header.
  /(?:\bbearer|(?:^|[:="'][ \t]?)(?:basic|token|api-?key))[ \t]+([\w.~+/|:-]+=*)/gim,
  // A line of PEM.
  /^[ \t]*([A-Za-z\d+/]{60,76})\r?$/gm,
];

/** The credentials within a value, as they are written there and as a program would use them. */
export function credentialsIn(value: string): string[] {
  // A query writes a space as a plus sign.
  const hasQuery = /[?&]\w+=/.test(value);
  return CREDENTIALS.flatMap((pattern) => [...value.matchAll(pattern)])
    .map((match) => match.findLast(Boolean) ?? '')
    .flatMap((written) => (hasQuery ? [written, written.replaceAll('+', ' ')] : [written]))
    .flatMap((written) => unescapings(written).flatMap(({ text }) => [text, ...basicCredentials(text)]));
}

/** Basic authentication, and the `auth` of a Docker config, are `user:password` in base64. */
function basicCredentials(text: string): string[] {
  if (!/^[\w+/-]+={0,2}$/.test(text)) return [];
  const pair = /^[^:\p{Cc}\ufffd]*:([^\ufffd]+)$/u.exec(Buffer.from(text, 'base64').toString().trim());
  return pair ? [...pair] : [];
}
