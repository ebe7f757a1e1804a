import { UsageError } from './errors.ts';

/** An error about one line of a file, in the form that editors and terminals turn into a link. */
export function errorAt(file: string, line: number, problem: string): UsageError {
  return new UsageError(`${file}:${line}: ${problem}`);
}

/**
 * The text of a file in UTF-8, or in UTF-16 with a byte-order mark, with every line ended by `\n`. Any other encoding
 * is refused, since a guess would change a password without a word.
 */
export function decodeText(bytes: Uint8Array, file: string): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
  const refuse = (text: string, index: number): UsageError =>
    errorAt(
      file,
      text.slice(0, index).split('\n').length,
      'this is neither UTF-8 nor UTF-16 with a byte-order mark; save the file as UTF-8',
    );
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lossy = new TextDecoder(encoding).decode(bytes);
    throw refuse(lossy, lossy.indexOf('\uFFFD'));
  }
  if (text.includes('\0')) throw refuse(text, text.indexOf('\0'));
  return text.replaceAll(/\r\n?/g, '\n');
}

/** The bytes that padded base64 stands for, as UTF-8 text, or `undefined` if it is not base64. */
export function decodeBase64(encoded: string): string | undefined {
  const compact = encoded.replaceAll(/\s/g, '');
  if (compact.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(compact)) return undefined;
  return new TextDecoder().decode(Uint8Array.from(atob(compact), (character) => character.charCodeAt(0)));
}
