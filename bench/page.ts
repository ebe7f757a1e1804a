import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { chromium } from 'playwright-core';
import { CHROMIUM } from '../test/support/chromium.ts';
import { startControlPlane } from '../test/support/control-plane.ts';
import type { Server } from '../test/support/server.ts';
import { quantile, round } from './figures.ts';
import { createItems, launch, settle } from './items.ts';
import type { Usage } from './operator.ts';

/** The page's, in a function that Chromium runs. */
declare const document: { body: { innerText: string } };

const KEYS = 20_000;
/** Converging needs new objects for every round. */
const NEW_KEYS = 2000;
const ROUNDS = 15;
const RECORDING = '--debug-bind-address=:0';

/** What recording costs, and how quickly the live page answers. */
export async function benchPage(): Promise<void> {
  const server = await startControlPlane();
  try {
    await settle(server, 'default', '--install-crds');
    await createItems(server, 'many', KEYS);
    await settle(server, 'many');
    let serial = 0;
    const newItems = async (): Promise<string> => {
      await createItems(server, `new-${++serial}`, NEW_KEYS);
      return `new-${serial}`;
    };
    console.table({
      [`restart on ${KEYS}`]: await compare(server, () => Promise.resolve('many')),
      [`converge ${NEW_KEYS}`]: await compare(server, newItems),
    });
    console.table(await browse(server));
  } finally {
    await server.stop();
  }
}

/**
 * The ratios of runs with recording to those without. The two of a pair run at once, since the machine's speed drifts
 * by more than recording costs. They take turns at being launched first.
 */
async function compare(server: Server, namespace: () => Promise<string>): Promise<Record<string, string>> {
  const pairs: (readonly [Usage, Usage])[] = [];
  for (let turn = 0; turn < ROUNDS; turn++) {
    const [first, second] = [await namespace(), await namespace()];
    const early = turn % 2 === 0 ? settle(server, first) : undefined;
    const recorded = settle(server, early ? second : first, RECORDING);
    pairs.push(await Promise.all([early ?? settle(server, second), recorded]));
  }
  const ratioOf = (field: keyof Usage): string => {
    const ratios = pairs.map(([plain, recorded]) => recorded[field] / plain[field]);
    const [least, median, most] = [0, 0.5, 1].map((share) => quantile(ratios, share).toFixed(3));
    return `${median} (${least} to ${most})`;
  };
  return { CPU: ratioOf('cpuSeconds'), 'peak memory': ratioOf('peakMiB') };
}

/** Milliseconds from each action until its result shows. */
async function browse(server: Server): Promise<Record<string, number>> {
  const child = launch(server, 'many', RECORDING, '--log-level=info');
  const browser = await chromium.launch({ executablePath: CHROMIUM });
  try {
    const [line] = (await once(createInterface(child.stderr as Readable), 'line')) as [string];
    const page = await browser.newPage();
    await page.goto((JSON.parse(line) as { url: string }).url);
    await page.getByText(`All is settled: ${KEYS} keys`).waitFor({ timeout: 300_000 });
    const timed = async (act: () => Promise<unknown>, text: string): Promise<number> => {
      const began = performance.now();
      await act();
      await page.waitForFunction((wanted) => document.body.innerText.includes(wanted), text);
      return round(performance.now() - began);
    };
    const click = (name: string) => () => page.getByRole('link', { name }).first().click();
    return {
      'open the overview': await timed(() => page.reload(), 'All is settled'),
      'list the keys': await timed(click('Keys'), `of ${KEYS}`),
      'search them': await timed(() => page.getByRole('searchbox').fill('item-12345'), '1 to 1 of 1'),
      'open one': await timed(click('item-12345'), 'Its latest runs'),
    };
  } finally {
    await browser.close();
    child.kill();
    await once(child, 'exit');
  }
}
