import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { lacks } from '../support/assets.ts';
import { CHROMIUM } from '../support/browser.ts';
import { opened } from './browsing.ts';

const WIDGETS = '/apis/test.example.com/v1/namespaces/default/widgets';

const many = (amount: number, does: string) =>
  Object.fromEntries(Array.from({ length: amount }, (_, index) => [`${does.toLowerCase()}-${100 + index}`, does]));

/** A way to the page that can hold its answers back, as a `kubectl port-forward` does when it stalls. */
async function relayTo(url: string) {
  const relay = { url: new URL(url), held: undefined, sockets: [] };
  const { port } = relay.url;
  const server = createServer((browser) => {
    const operator = connect(Number(port), '127.0.0.1');
    relay.sockets.push(
      browser.on('error', () => undefined),
      operator.on('error', () => undefined),
    );
    browser.pipe(operator);
    operator.on('close', () => browser.destroy());
    operator.on('data', (data) => (relay.held ? relay.held.push(() => browser.write(data)) : browser.write(data)));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of relay.sockets) socket.destroy();
  });
  relay.url.port = String(server.address().port);
  return {
    url: relay.url.href,
    stall: () => void (relay.held = []),
    isHolding: () => relay.held.length > 0,
    resume: () => {
      for (const send of relay.held) send();
      relay.held = undefined;
    },
  };
}

describe.skipIf(lacks(CHROMIUM))('The live page can be trusted', () => {
  it('when the operator stops: a notice stays in view and says since when, over data that looks stale', async () => {
    const { page, url, embedded } = await opened(many(60, 'calm'));
    await page.goto(`${url}#/keys`);
    await page.getByText('1 to 60 of 60').waitFor();
    await page.evaluate(() => scrollTo(0, 900));
    const clusters = await page.context().newPage();
    await clusters.goto(`${url}#/clusters`);
    await clusters.getByText(/answered (just now|.* ago)/).waitFor();
    await embedded.stop();

    const notice = page.getByRole('status').getByText(/does not answer\. What you see is from \d\d:\d\d:\d\d, /);
    await notice.waitFor();
    expect((await notice.boundingBox()).y).toBeGreaterThanOrEqual(0);
    expect(await page.evaluate(() => scrollY)).toBeGreaterThan(800);
    expect(await page.locator('.data').evaluate((data) => getComputedStyle(data).filter)).toBe('grayscale(1)');
    await clusters.getByText(/^was up .* answered at \d\d:\d\d:\d\d/).waitFor();
    await page.getByRole('link', { name: 'Overview' }).click();
    await page.getByText(/does not answer\. Its last answer came at \d\d:/).waitFor();
  });

  it('through a connection that stalls: it gives the age of its data, and soon asks again', async () => {
    const { page, url, request } = await opened({ a: 'calm', b: 'calm', c: 'calm' });
    const relay = await relayTo(url);
    await page.goto('about:blank');
    await page.clock.install({ time: 0 });
    await page.clock.pauseAt(3_600_000);
    await page.goto(relay.url);
    await page.clock.runFor(200);
    await page.getByText('All is settled: 3 keys').waitFor();
    const status = page.getByRole('status');

    relay.stall();
    await page.clock.runFor(12_000);
    await expect.poll(relay.isHolding).toBe(true);
    await status.getByText(/is slow to answer\. What you see is from .*, 1\d s ago/).waitFor();
    expect(await page.locator('.stale').count()).toBe(1);
    relay.resume();
    await status.getByText(/took 1\d s to answer/).waitFor();
    expect(await page.locator('.stale').count()).toBe(0);

    request('DELETE', `${WIDGETS}/c`);
    await expect.poll(async () => (await (await fetch(`${url}api/keys`)).json()).total).toBe(2);
    await page.clock.runFor(5000);
    await page.getByText('All is settled: 2 keys').waitFor();
    expect(await status.innerText()).toBe('');

    // An answer that never comes is given up, and a new request gets through.
    relay.stall();
    await page.clock.runFor(1000);
    await expect.poll(relay.isHolding).toBe(true);
    await page.clock.runFor(15_000);
    await status.getByText('does not answer').waitFor();
    relay.resume();
    await page.clock.runFor(5000);
    await expect.poll(() => status.innerText()).toBe('');
  });

  it('in a narrow window, with a name of 200 characters: nothing leaves the screen or is squeezed', async () => {
    const name = 'n'.repeat(200);
    const { page, url } = await opened({ [name]: 'parent', far: 'remote' });
    const views = {
      '': 'Held up, by cause',
      keys: '1 to 3 of 3',
      'clusters?search=home': 'widgets.test',
      [`object?kind=widget&name=${name}`]: 'Its latest runs',
    };
    for (const [view, text] of Object.entries(views)) {
      await page.goto(`${url}#/${view}`);
      await page.getByText(text).first().waitFor();
      for (const width of [390, 700, 1280]) {
        await page.setViewportSize({ width, height: 800 });
        await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
        const cells = await page.locator('td', { hasText: name }).evaluateAll((all) => all.map((it) => it.clientWidth));
        expect(Math.min(...cells)).toBeGreaterThan(200);
      }
    }
    await page.setViewportSize({ width: 390, height: 800 });
    await page.locator('.outline li li', { hasText: 'waits for Secret default/password (does not exist)' }).waitFor();
  });

  it('about one object: links keep to their group, an owner is not green, and what is deleted is gone', async () => {
    const { page, url, request, faults } = await opened({ owner: 'namesake' });
    await page.goto(`${url}#/keys?search=Widget/owner`);
    const row = page.getByRole('row', { name: 'Widget default/owner' });
    await row.getByText('blocked').waitFor();
    expect(await row.innerText()).toContain('Secret default/shop does not exist');
    await row.getByRole('link').click();
    await page.locator('.cause').getByRole('link', { name: 'Secret.test.example.com default/shop' }).click();
    await page.getByText(/^Secret\.test\.example\.com default\/shop waits for Secret default\/shop, which/).waitFor();
    await page.locator('.cause').getByRole('link', { name: 'Secret default/shop' }).click();
    await page.getByRole('heading', { name: 'It holds up' }).waitFor();
    expect(await page.locator('.cause').innerText()).toBe('Secret default/shop does not exist');

    await page.goto(`${url}#/keys`);
    await row.getByRole('link').click();
    await page.getByRole('heading', { name: 'Controller widget' }).waitFor();
    request('DELETE', `${WIDGETS}/owner`);
    await page.getByText('Widget default/owner is gone: it has been deleted').waitFor();
    await page.reload();
    await page.getByText('Widget default/owner is gone, or was never made').waitFor();
    expect(faults).toEqual([]);
  });

  it('about long lists: the largest cause is first, every cut leads on, and Keys keeps its place', async () => {
    const { page, url, request } = await opened({ ...many(40, 'needsOne'), ...many(90, 'needsTwo') });
    const link = (name: string) => page.getByRole('link', { name }).first();
    const shows = (text: string) => page.getByText(text).first().waitFor();
    await expect
      .poll(() => page.locator('.box > p:first-child').allInnerTexts())
      .toEqual([
        '90 keys: ConfigMap default/config-2 does not exist',
        '40 keys: ConfigMap default/config-1 does not exist',
      ]);
    await link('and 85 more keys').click();
    await shows('1 to 90 of 90');
    await page.goto(`${url}#/object?kind=configmap&name=config-1`);
    await link('and 30 more keys').click();
    await shows('1 to 40 of 40');

    const search = page.getByRole('searchbox');
    await link('Show all').click();
    await search.fill('widgets/needstwo');
    await shows('1 to 90 of 90');
    await link('Keys').click();
    await shows('1 to 100 of 130');
    await search.focus();
    await page.goBack();
    await shows('1 to 90 of 90');
    expect(await search.inputValue()).toBe('widgets/needstwo');
    await page.goForward();
    await shows('1 to 100 of 130');
    expect(await search.inputValue()).toBe('');

    await link('needstwo-140').scrollIntoViewIfNeeded();
    const position = await page.evaluate(() => scrollY);
    await link('needstwo-140').click();
    await shows('Its latest runs');
    expect([position > 1000, await page.evaluate(() => scrollY)]).toEqual([true, 0]);
    await page.goBack();
    await expect.poll(() => page.evaluate(() => scrollY)).toBe(position);

    await link('Next').click();
    await shows('101 to 130 of 130');
    for (const name of Object.keys(many(40, 'needsOne'))) request('DELETE', `${WIDGETS}/${name}`);
    await shows('1 to 90 of 90');
  });

  it('about an object with many children and reads: each cut leads to the rest', async () => {
    const { page, url } = await opened({ parent: 'big' });
    await page.getByText('111 keys: Secret').waitFor();
    await page.goto(`${url}#/object?kind=widget&name=parent`);
    await page.getByRole('link', { name: '(and 109 like it)' }).click();
    await page.getByText('1 to 100 of 111').first().waitFor();
    await page.goBack();
    await page.getByRole('link', { name: /more that it owns/ }).click();
    await page.getByRole('heading', { name: 'It owns' }).waitFor();
    expect(await page.getByRole('listitem').count()).toBe(110);
    expect(await page.locator('details > div').count()).toBe(110);
  });
});
