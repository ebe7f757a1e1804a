// `evenkeel build` replaces this module with one that holds the files.
import { readFile } from 'node:fs/promises';

/** The same folder from `src/` and from `dist/`. */
const PAGE = new URL('../../../dist/inspect/page/', import.meta.url);

/** A file of the live page. */
export function readPageFile(name: string): Promise<string> {
  return readFile(new URL(name, PAGE), 'utf8');
}
