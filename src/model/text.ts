import { UsageError } from './errors.ts';

/** An error about one line of a file, in the form that editors and terminals turn into a link. */
export function errorAt(file: string, line: number, problem: string): UsageError {
  return new UsageError(`${file}:${line}: ${problem}`);
}

/** A text with `\n` at the end of every line, in place of `\r\n` or `\r`. */
export function withLineFeeds(text: string): string {
  return text.replaceAll(/\r\n?/g, '\n');
}

/** The bytes that padded base64 stands for, as UTF-8 text, or `undefined` if it is not base64. */
export function decodeBase64(encoded: string): string | undefined {
  const compact = encoded.replaceAll(/\s/g, '');
  if (compact.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(compact)) return undefined;
  return new TextDecoder().decode(Uint8Array.from(atob(compact), (character) => character.charCodeAt(0)));
}

/** A limit for a message, such as `1 MiB` or `500 bytes`. */
export function formatSize(bytes: number): string {
  return bytes % 2 ** 20 === 0 ? `${bytes / 2 ** 20} MiB` : `${bytes} bytes`;
}
