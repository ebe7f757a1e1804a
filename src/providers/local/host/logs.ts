import { closeSync, copyFileSync, existsSync, fstatSync, openSync, readSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';

const TAIL = 65_536;
const MAX_LOG = 16 * 2 ** 20;

export function logOf(folder: string, name: string): string {
  return join(folder, `${name}.log`);
}

/** The line that most likely says why a process ended. */
export function errorLineIn(log: string): string {
  const lines = log.split('\n').filter((line) => line.trim() !== '' && !line.startsWith('To see the stack trace'));
  const isErrorLine = (line: string): boolean =>
    /^(?:\w*error|panic|flag provided|invalid|[EF]\d{4} )| [CE] \| /i.test(line);
  return (lines.findLast(isErrorLine) ?? lines.at(-1) ?? 'it printed nothing').slice(0, 400);
}

/** Why a process ended, and where to read more. */
export function lastError(folder: string, name: string): string {
  const path = logOf(folder, name);
  if (!existsSync(path)) return 'it has no log';
  const file = openSync(path, 'r');
  try {
    const tail = Buffer.alloc(TAIL);
    const length = readSync(file, tail, { position: Math.max(0, fstatSync(file).size - TAIL) });
    return `${errorLineIn(tail.toString('utf8', 0, length))} (from ${path})`;
  } finally {
    closeSync(file);
  }
}

/** The process keeps the file open, so a long log is copied and then emptied. */
export function rotate(folder: string, name: string): void {
  const path = logOf(folder, name);
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) < MAX_LOG) return;
  copyFileSync(path, `${path}.1`);
  truncateSync(path);
}
