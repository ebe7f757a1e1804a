import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, pbkdf2, randomBytes, randomInt, randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { check, defineScenario, startTestCluster } from 'evenkeel/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { App, app, cloud, operatorOf, SHOP } from './corpus/case.ts';

/** What a function gives when the first run of a reconciler calls it. */
async function inRun(use, options = {}) {
  let result;
  const operator = operatorOf({ timeout: '24h', reconcile: async (_, ctx) => (result ??= await use(ctx)) });
  await (await startTestCluster({ operator, objects: [app()], ...options })).settle();
  return result;
}

const checked = async (reconcile, more = {}) =>
  (await check(defineScenario({ objects: [app()], operator: operatorOf({ reconcile }), ...more }), { runs: 60 }))
    .findings;

describe("A reconciler's own", () => {
  it('Date is the virtual clock, and still a Date', async () => {
    const seen = await inRun((ctx) => [Date.now() - ctx.now(), new Date(), new Date(0), new (class extends Date {})()]);
    expect(seen[0]).toBe(0);
    expect(seen.slice(1).map((date) => date instanceof Date && date.getUTCFullYear())).toEqual([2030, 1970, 2030]);
  });

  it.each([
    ['setTimeout', () => new Promise((resolve) => setTimeout(resolve, 600_000))],
    ['timers/promises', () => sleep(600_000)],
    [
      'AbortSignal.timeout',
      () => sleep(1e7, undefined, { signal: AbortSignal.timeout(600_000) }).catch(() => undefined),
    ],
    [
      'setInterval',
      (left = 10) =>
        new Promise((resolve) => {
          const timer = setInterval(() => --left === 0 && resolve(clearInterval(timer)), 60_000);
        }),
    ],
  ])('%s waits on virtual time', async (_, wait) => {
    const waited = await inRun(async (ctx) => {
      const [began, precise] = [ctx.now(), performance.now()];
      await wait();
      return [ctx.now() - began, performance.now() - precise];
    });
    expect(waited).toEqual([600_000, 600_000]);
  });

  it('random values come from the seed', async () => {
    const draw = () => [
      Math.random(),
      crypto.randomUUID(),
      randomUUID(),
      randomBytes(8).toString('hex'),
      randomInt(1e9),
      crypto.getRandomValues(new Uint32Array(2)).join(),
    ];
    const [first, again, other] = [await inRun(draw), await inRun(draw), await inRun(draw, { seed: 1 })];
    expect(again).toEqual(first);
    expect(other.filter((value) => first.includes(value))).toEqual([]);
  });

  it('global fetch reaches the stand-in', async () => {
    const list = async () => (await fetch('https://cloud.example/machines?name=shop')).json();
    expect(await inRun(list, { outside: cloud })).toEqual([]);
  });

  it('timers end with its process', async () => {
    const rung = [];
    const operator = () =>
      operatorOf({ reconcile: (_, ctx) => void setTimeout(rung.push.bind(rung), 60_000, ctx.now()) });
    const cluster = await startTestCluster({ operator, objects: [app()] });
    await cluster.settle();
    const crashedAt = cluster.now();
    await cluster.restart();
    await cluster.advance('5m');
    expect(rung.map((setAt) => setAt > crashedAt)).toEqual([true]);
  });

  it('rejection that nobody handles ends nothing, as in production', async () => {
    expect(await checked(() => void Promise.reject(new Error('forgotten')))).toEqual([]);
  });

  it("error in a timer's callback is a finding", async () => {
    const fail = () => {
      throw new Error('late');
    };
    expect(await checked(() => void setTimeout(fail, 5))).toMatchObject([
      { finding: 'failing', message: expect.stringContaining('callback throws: late') },
    ]);
  });
});

describe('The rest of the process', () => {
  it('keeps the real globals, during checks that run side by side and after them', async () => {
    const globals = () => [Date, setTimeout, Math.random, fetch, randomUUID, sleep, Reflect.get(console, 'log')];
    const [before, seen] = [globals(), []];
    const timer = setInterval(() => seen.push(globals()), 1);
    const reconcile = (_, ctx) => ctx.apply(ConfigMap, { metadata: { name: 'shop' } });
    expect(await Promise.all([checked(reconcile), checked(reconcile)])).toEqual([[], []]);
    clearInterval(timer);
    expect(seen.length).toBeGreaterThan(0);
    for (const each of [...seen, globals()]) expect(each).toEqual(before);
  });
});

describe('An operator is told that it', () => {
  const kept = setTimeout;

  it.each([
    ['uses the file system, at globals.test.ts', () => readFile(import.meta.filename)],
    ['starts a process or a thread, at globals.test.ts', () => void execFileSync('true')],
    ['sets a real timer', () => new Promise((resolve) => kept(resolve, 1))],
    ['waits for cryptography', () => crypto.subtle.digest('SHA-256', new Uint8Array(1))],
    [
      'waits for cryptography on another thread',
      () => new Promise((resolve) => pbkdf2('a', 'b', 1, 8, 'sha256', resolve)),
    ],
    ['calls GET https://cloud.example/machines', () => fetch('https://cloud.example/machines?token=hunter2')],
  ])('%s', async (what, reconcile) => {
    const findings = await checked(reconcile);
    expect(findings).toMatchObject([
      { finding: 'nondeterministic', object: SHOP, message: expect.stringContaining(what) },
    ]);
    expect(JSON.stringify(findings)).not.toContain('hunter2');
  });

  it('uses the network', async () => {
    const server = createServer((socket) => socket.destroy());
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void server.close());
    const reconcile = () => void connect(server.address().port, '127.0.0.1').on('error', () => undefined);
    expect(await checked(reconcile)).toMatchObject([
      { finding: 'nondeterministic', message: expect.stringContaining('network') },
    ]);
  });

  it('escapes only after a fault', async () => {
    const reconcile = (_, ctx) => ctx.status({ phase: 'Ready' }).catch(() => readFile(import.meta.filename));
    expect(await checked(reconcile)).toMatchObject([{ finding: 'nondeterministic', faults: [expect.any(String)] }]);
  });

  it('writes another value in a second trial of one seed', async () => {
    const reconcile = async (_, ctx) => {
      if (await ctx.get(Secret, 'key')) return;
      const key = generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' });
      await ctx.create(Secret, { metadata: { name: 'key' }, stringData: { key } });
    };
    expect(await checked(reconcile)).toMatchObject([
      {
        finding: 'nondeterministic',
        message: 'Secret default/key: two trials of one seed differ: data.key is written with another value',
      },
    ]);
  });

  it('fails once, and not when that trial is repeated', async () => {
    let failures = 0;
    const reconcile = (object, ctx) =>
      ctx.status({ phase: 'Ready' }).catch(async (error) => {
        if (failures++ === 0) await ctx.patch(App, 'shop', { metadata: { labels: { once: 'yes' } } });
        throw error;
      });
    expect(await checked(reconcile)).toMatchObject([
      { finding: 'nondeterministic', message: expect.stringContaining('passed when it was repeated') },
    ]);
  });
});
