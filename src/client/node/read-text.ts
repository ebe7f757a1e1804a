import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { createReadStream } from 'node:fs';
import { UsageError } from '../../model/errors.ts';

const MAX_BYTES = 16 * 2 ** 20;

const FILE_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file; check the path',
  ENOTDIR: 'there is no such file; check the path',
  EACCES: 'permission is denied; check the owner and the mode',
  EISDIR: 'this is a folder; name a file',
};

/** The code of a system error, such as `ENOENT`, or the empty string. */
export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : '';
}

/** Why a file could not be read, and the remedy. */
export function fileProblem(error: unknown): string {
  return FILE_PROBLEMS[codeOf(error)] ?? `it cannot be read (${codeOf(error) || 'unknown cause'}); check the path`;
}

/**
 * The text of a file, or of `stream` under that name. It counts as it reads, since a pipe or a device has no size to
 * ask for. Fails with a `UsageError`, whose cause is the system's error if there is one.
 */
export async function readText(file: string, stream?: NodeJS.ReadableStream): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const source: AsyncIterable<string | Buffer> = stream ?? createReadStream(file);
    for await (const chunk of source) {
      const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
      size += bytes.length;
      if (size > MAX_BYTES) break;
      chunks.push(bytes);
    }
  } catch (cause) {
    throw new UsageError(`${file}: ${fileProblem(cause)}`, { cause });
  }
  if (size > MAX_BYTES) throw new UsageError(`${file}: it is larger than ${MAX_BYTES / 2 ** 20} MiB; split it`);
  return legacyHookDecode(Buffer.concat(chunks));
}
