import { chromium, type Page } from 'playwright-core';
import { onTestFinished } from 'vitest';
import { CHROMIUM } from './chromium.ts';

export { CHROMIUM };

/** A page in a browser that is closed after the current test. */
export async function newPage(): Promise<Page> {
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 } });
  return context.newPage();
}
