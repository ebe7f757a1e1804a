import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The browser: the one that `CHROMIUM` names, or the one on the PATH. It may not be installed. */
export const CHROMIUM =
  process.env.CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync) ??
  'chromium';
