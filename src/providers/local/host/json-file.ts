import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';

/**
 * Reads what `writeJson` stored, or undefined if there is no file. The content is not validated; the data folder's
 * format version covers it.
 */
export function readJson<T>(path: string): T | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return JSON.parse(readFileSync(path, 'utf8')) as T;
  } catch (error) {
    throw new Error(`${path} cannot be read as JSON; delete what it belongs to, and make that again`, { cause: error });
  }
}

/** Writes a file atomically. */
export function writeJson(path: string, value: unknown): void {
  const text = `${JSON.stringify(value, undefined, 2)}\n`;
  if (existsSync(path) && readFileSync(path, 'utf8') === text) return;
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, path);
}
