import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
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

async function opened(...flags) {
  const path = scratchFolder({ [MODULE]: SCENARIO });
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
    expect(await page.locator('.lane.blamed').innerText()).toBe(`ClusterRole ${NAME}`);

    const box = (selector) => page.locator(`.lanes ${selector}`).first().boundingBox();
    const [lane, run, fault, write] = await Promise.all(['.blamed', '.run', '.fault', '.write'].map(box));
    expect([run.x < fault.x, fault.x < write.x, write.x < run.x + run.width]).toEqual([true, true, true]);
    expect([write.y > lane.y, write.y < lane.y + lane.height]).toEqual([true, true]);

    await page.locator('.lanes .fault').click();
    expect(await page.locator('tr:target').innerText()).toContain(
      `the operator crashes after "patch ClusterRole ${NAME}"`,
    );
    expect(await page.locator('tr.run').first().isVisible()).toBe(true);
    await page.getByLabel('Show runs and log lines').uncheck();
    expect(await page.locator('tr.run').first().isVisible()).toBe(false);
  });

  it("shows the last trial of a check that passes, without a Secret's data", async () => {
    const { status, page, source } = await opened('--runs', '1');
    expect([status, await page.locator('h1').innerText()]).toEqual([0, '<i>roles.ts passes 1 trial']);
    expect(await page.locator('table').innerText()).toContain(`${COMPLAINT} [redacted]`);
    expect(source).not.toMatch(new RegExp(`hunter2|${btoa('hunter2!')}`));
  });
});
