import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Page } from 'playwright-core';
import { onTestFinished } from 'vitest';

/** The browser: the one that `CHROMIUM` names, or the one on the PATH. It may not be installed. */
export const CHROMIUM =
  process.env.CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync) ??
  'chromium';

/** A page in a browser that is closed after the current test. */
export async function newPage(): Promise<Page> {
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
  onTestFinished(() => browser.close());
  return browser.newPage({ viewport: { width: 1280, height: 900 } });
}
