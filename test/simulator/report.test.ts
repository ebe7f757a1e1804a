import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { htmlReport } from '../../src/checker/report/html.ts';
import { lacks } from '../support/assets.ts';
import { CHROMIUM, newPage } from '../support/browser.ts';
import { evenkeel } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

/** The name of a ClusterRole may be nearly anything. */
const NAME = `"><img src=x onerror="document.title='run'">`;
const COMPLAINT = `</td><script>document.title='run'</script><b>bold</b> &amp;`;
const MODULE = '<i>roles.ts';

const SCENARIO = `
import { defineController, defineOperator } from 'evenkeel';
import { ClusterRole, Secret } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';

const roles = defineController({
  name: 'roles',
  for: ClusterRole,
  async reconcile({ metadata: { name, labels } }, ctx) {
    if (labels?.begun) return;
    await ctx.patch(ClusterRole, name, { metadata: { labels: { begun: 'yes' } } });
    await ctx.apply(Secret, { metadata: { name: 'token', namespace: 'default' }, stringData: { token: 'hunter2!' } });
    console.log(${JSON.stringify(COMPLAINT)}, 'hunter2!');
  },
});

export default defineScenario({
  operator: defineOperator({ name: 'roles', controllers: [roles] }),
  objects: [{ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: ${JSON.stringify(NAME)} } }],
  goal(world) {
    if (!world.get(Secret, 'token')) throw new Error(${JSON.stringify(COMPLAINT)});
    return true;
  },
});`;

async function opened(flags = [], scenario = SCENARIO) {
  const path = scratchFolder({ [MODULE]: scenario });
  const { status } = await evenkeel(['check', MODULE, '--report', 'report.html', ...flags], { cwd: path() });
  const page = await newPage();
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(path('report.html')).href);
  expect(requests).toHaveLength(1);
  expect(await page.locator('img, script, b, i').count()).toBe(0);
  return { status, page, source: readFileSync(path('report.html'), 'utf8') };
}

describe.skipIf(lacks(CHROMIUM))('The report, in a browser', () => {
  it('shows a failure on a timeline, with markup in names and messages as text', async () => {
    const { status, page } = await opened();
    expect([status, await page.title()]).toEqual([1, expect.stringMatching(/^<i>roles\.ts fails in trial \d+$/)]);
    expect(await page.locator('.finding').innerText()).toContain(
      `goal ClusterRole ${NAME}: all is quiet, and the goal is not reached: ${COMPLAINT}`,
    );
    expect(await page.locator('code').innerText()).toMatch(/^npx evenkeel check '<i>roles\.ts' --seed \d+ --runs 1$/);
    expect(await page.locator('.lane.blamed').textContent()).toBe(`ClusterRole ${NAME}`);

    const box = (selector) => page.locator(`.lanes ${selector}`).first().boundingBox();
    const [lane, run, fault, write] = await Promise.all(['.blamed', '.run', '.fault', '.write'].map(box));
    expect([run.x < write.x, write.x < fault.x, fault.x < run.x + run.width]).toEqual([true, true, true]);
    expect([write.y > lane.y, write.y < lane.y + lane.height]).toEqual([true, true]);

    await page.locator('.lanes .fault').click();
    expect(await page.locator('tr:target').innerText()).toContain(
      `the operator crashes after "patch ClusterRole ${NAME}"`,
    );
    expect(await page.locator('tr.run').first().isVisible()).toBe(true);
    await page.getByLabel('Show runs and log lines').uncheck();
    expect(await page.locator('tr.run').first().isVisible()).toBe(false);
  });

  it('gives a missing object a lane, marks the write that the fault hit, and explains every mark', async () => {
    const { page } = await opened([], SCENARIO.replace(/ {2}goal\(world\)[^]*\n {2}\},\n/, ''));
    expect(await page.locator('.lane.blamed').textContent()).toBe('Secret default/token');
    expect(await page.locator('.track', { hasText: 'never written' }).count()).toBe(1);
    expect(await page.locator('.lanes .hit').getAttribute('title')).toContain('the operator writes metadata.labels');
    expect(await page.locator('tr.hit + tr').innerText()).toContain('the operator crashes after');
    const classesOf = async (selector) =>
      new Set(await page.locator(selector).evaluateAll((marks) => marks.flatMap((mark) => [...mark.classList])));
    expect(await classesOf('.lanes .mark')).toContain('note');
    expect(await classesOf('.key .mark')).toEqual(await classesOf('.lanes .mark'));

    await page.setViewportSize({ width: 390, height: 800 });
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
    expect((await page.locator('tr.fault .text').boundingBox()).width).toBeGreaterThan(240);
  });

  it('says nothing of runs when the trace has none, and rounds real times', async () => {
    const trace = [
      { at: 12.3456, type: 'user', subject: 'App default/shop', text: 'the user creates App default/shop' },
      { at: 80.5, type: 'log', subject: 'the operator', text: 'started' },
    ];
    const page = await newPage();
    await page.setContent(htmlReport('./manager', { runs: 1, seed: 0, findings: [], notes: [], trace }, 'again'));
    expect(await page.locator('body').innerText()).not.toMatch(/\bruns?\b/);
    expect(await page.locator('tr.user').innerText()).toMatch(/^\+12ms\s/);
  });

  it("shows the last trial of a check that passes, without a Secret's data", async () => {
    const { status, page, source } = await opened(['--runs', '1']);
    expect([status, await page.locator('h1').innerText()]).toEqual([0, '<i>roles.ts passes 1 trial']);
    expect(await page.locator('table').innerText()).toContain(`${COMPLAINT} [redacted]`);
    expect(source).not.toMatch(new RegExp(`hunter2|${btoa('hunter2!')}`));
  });
});
