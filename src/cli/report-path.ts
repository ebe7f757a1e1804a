import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { UsageError } from '../model/errors.ts';

/** Checks the report's path first, so that a typo does not waste a long run. */
export function checkReportPath(file: string): void {
  if (!/\.html?$/i.test(file))
    throw new UsageError(`--report ${file}: the report is a web page; end its name with .html`);
  try {
    if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) throw new Error('a folder');
    accessSync(existsSync(file) ? file : dirname(file), constants.W_OK);
  } catch {
    throw new UsageError(`--report ${file}: it cannot be written; name a file in a folder that exists and is yours`);
  }
}
