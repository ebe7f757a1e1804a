import { describe, expect, it, onTestFinished } from 'vitest';
import { lacks } from '../support/assets.ts';
import { CHROMIUM } from '../support/browser.ts';
import { MARKUP, opened } from './browsing.ts';

describe.skipIf(lacks(CHROMIUM))('The live page', () => {
  it('leads by keyboard from a stuck key to its cause, and shows it clear when that is mended', async () => {
    const { page, faults, request } = await opened({ blog: 'calm', shop: 'parent' });
    const follow = async (name: string) => {
      const link = page.getByRole('link', { name }).first();
      await link.waitFor();
      while (!(await link.evaluate((it) => it === document.activeElement))) await page.keyboard.press('Tab');
      await page.keyboard.press('Enter');
    };
    await page.getByText('2 keys: Secret default/password does not exist').waitFor();
    await page.keyboard.press('/');
    await page.getByText('1 to 3 of 3').waitFor();
    await page.keyboard.type('SHOP widget');
    await page.getByText('1 to 1 of 1').waitFor();
    await follow('Widget default/shop');

    const cause = page.locator('.cause');
    expect(await cause.innerText()).toBe(
      'Widget default/shop owns ConfigMap default/settings, which waits for Secret default/password, which does not exist',
    );
    expect(await page.locator('.arrow.bad').allTextContents()).toEqual(['owns', 'waits for']);
    expect(await page.locator('.lanes .mark.write').getAttribute('title')).toContain(
      'created ConfigMap default/settings',
    );
    const shared = page.url();
    await follow('Secret default/password');
    await page.getByRole('heading', { name: 'It holds up' }).waitFor();

    await page.goto('about:blank');
    await page.goto(shared);
    await page.getByText('does not exist').first().waitFor();
    request('POST', '/api/v1/namespaces/default/secrets', { metadata: { name: 'password' } });
    await page.getByText('Widget default/shop is settled').waitFor();
    await page.getByRole('link', { name: 'Overview' }).click();
    await page.getByText('All is settled: 3 keys').waitFor();
    expect(faults).toEqual([]);
  });

  it('shows findings first, plots, a loop, clusters and both themes, and keeps text as text', async () => {
    const many = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`calm-${index}`, 'calm']));
    const { page, url, faults } = await opened({ top: 'spin', odd: 'markup', far: 'remote', ...many });
    await page.locator('.box.bad', { hasText: 'status.count' }).waitFor();
    expect(await page.getByRole('heading', { level: 2 }).allInnerTexts()).toEqual([
      'Findings',
      'Held up, by cause',
      'Controllers',
    ]);
    expect(await page.getByRole('region', { name: 'widget' }).locator('canvas').count()).toBe(2);
    await page.getByRole('link', { name: '120 resting' }).click();
    await page.getByRole('link', { name: 'Next' }).first().click();
    await page.getByText('101 to 120 of 120').first().waitFor();

    await page.goto(`${url}#/object?kind=widgets&name=top`);
    await page.getByRole('heading', { name: 'The loop' }).waitFor();
    const arrows = page.getByRole('group', { name: 'The loop' }).locator('.arrow');
    expect(await arrows.allTextContents()).toEqual(['rewrites status.count', 'wakes']);

    for (const view of [
      '',
      'keys',
      'object?kind=widget&name=odd',
      `object?kind=widget&name=${encodeURIComponent(MARKUP)}`,
    ]) {
      await page.goto('about:blank');
      await page.goto(`${url}#/${view}`);
      await page.locator('.box, td').getByText(MARKUP).first().waitFor();
      expect(await page.locator('img, b').count()).toBe(0);
    }

    await page.getByRole('link', { name: 'Clusters' }).click();
    expect(await page.locator('details', { hasText: 'default/edge' }).innerText()).toMatch(/^down[^]*does not exist/);
    await page.getByText('own cluster').click();
    expect(await page.getByRole('row', { name: 'widgets.test' }).innerText()).toMatch(/up to date\s+123/);

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    expect(await background()).toBe('rgb(255, 255, 255)');
    await page.getByRole('button', { name: 'dark theme' }).click();
    await page.reload();
    await expect.poll(background).toBe('rgb(20, 24, 31)');
    expect(faults).toEqual([]);
  });

  it("draws a fight with its rival's name as text", async () => {
    const { page, url, faults, embedded } = await opened({ wall: 'fight' });
    const path = '/api/v1/namespaces/default/configmaps/paint';
    const headers = { 'content-type': 'application/merge-patch+json' };
    const body = JSON.stringify({ data: { color: 'blue' } });
    const rival = `?fieldManager=${encodeURIComponent(MARKUP)}`;
    const painting = setInterval(
      () => embedded.server.handle({ method: 'PATCH', path: path + rival, headers, body }),
      50,
    );
    onTestFinished(() => clearInterval(painting));
    await page.goto(`${url}#/object?kind=widgets&name=wall`);
    const arrows = page.getByRole('group', { name: 'The loop' }).locator('.arrow');
    await arrows.first().waitFor();
    expect(await arrows.allTextContents()).toEqual(['changes data.color', 'wakes', 'puts it back']);
    expect(await page.locator('.lanes .mark.user').last().getAttribute('title')).toContain(MARKUP);
    expect([await page.locator('img, b').count(), faults]).toEqual([0, []]);
  });
});
