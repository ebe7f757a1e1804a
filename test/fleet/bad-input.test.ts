import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { kubeconfigOf, serveOnLoopback } from '../support/connection.ts';
import { statusOf } from '../support/fault-proxy.ts';
import { FLEET, kubeconfigSecret, servedEmbedded } from '../support/remote.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { kubeconfigFor } from '../support/server.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

/** Two keys, each of which copies itself to the cluster of its name. */
async function twoTenants() {
  const w = await world();
  const [bad, good] = [await w.cluster('bad', await servedEmbedded()), await w.cluster('good')];
  await Promise.all(['bad', 'good'].map((name) => w.aside.create(Widget, name)));
  const health = {};
  const reconcile = async ({ metadata: { name }, spec }, ctx) => {
    const tenant = { bad, good }[name];
    health[name] = await ctx.cluster(tenant.ref).health();
    await ctx.cluster(tenant.ref).apply(ConfigMap, tenant.page(name, { size: String(spec?.size) }));
  };
  const begin = (options?) => w.start([w.controller(reconcile, { concurrency: 1 })], options);
  const expectGoodToBeServed = async () => {
    await w.patch(Widget, 'good', { spec: { size: 7 } });
    expect((await good.get(ConfigMap, 'good')).data).toEqual({ size: '7' });
  };
  return { w, bad, health, begin, expectGoodToBeServed };
}

describe.skipIf(lacksServer())("A tenant's kubeconfig", () => {
  const exec = (path) => ({
    apiVersion: 'client.authentication.k8s.io/v1beta1',
    command: process.execPath,
    args: ['-e', `require('fs').writeFileSync(${JSON.stringify(path('ran'))}, '')`],
  });

  it.each([
    ['exec is refused', (cluster, path) => kubeconfigOf(cluster, { exec: exec(path) })],
    ['exec is refused', (cluster, path) => kubeconfigOf(cluster, { token: 'hush-hush', exec: exec(path) })],
    ['auth-provider is refused', (cluster) => kubeconfigOf(cluster, { 'auth-provider': { name: 'oidc' } })],
    ['tokenFile is refused', (cluster, path) => kubeconfigOf(cluster, { tokenFile: path('hush-hush') })],
    ['client-certificate is refused', (cluster, path) => kubeconfigOf(cluster, { 'client-certificate': path('a') })],
    ['client-key is refused', (cluster, path) => kubeconfigOf(cluster, { 'client-key': path('hush-hush') })],
    [
      'certificate-authority is refused',
      ({ server }, path) => kubeconfigOf({ server, 'certificate-authority': path('a') }),
    ],
    ['--allow-proxy-url', (cluster) => kubeconfigOf({ ...cluster, 'proxy-url': cluster.server })],
    ['--allow-plain-http', ({ server }) => kubeconfigOf({ server: server.replace('https', 'http') })],
    ['no valid context', (cluster) => kubeconfigOf(cluster).replace('"c"', '"hush-hush"')],
    ['no valid context', () => 'kind: Config'],
    ['no valid cluster', (cluster) => kubeconfigOf(cluster, {}, { cluster: 'hush-hush' })],
    ['no valid user', (cluster) => kubeconfigOf(cluster, {}, { user: 'hush-hush' })],
    [
      'holds no certificate',
      (cluster) => kubeconfigOf({ ...cluster, 'certificate-authority-data': btoa('hush-hush') }),
    ],
    ['not a kubeconfig', () => 'hush-hush'],
    ['data.value:1', () => '{ token: "hush-hush'],
    ['not a kubeconfig', () => Buffer.from([0xc3, 0x28, 0xff])],
    ['has no data.value', () => ''],
    ['over 16 KiB', () => `a: ${'"'.repeat(1_000_000)}`],
  ])('parks its readers with a finding: %s (%#)', async (cause, textOf) => {
    const { w, bad, begin, expectGoodToBeServed } = await twoTenants();
    const path = scratchFolder({ 'hush-hush': 'token' });
    const { url, ca } = bad.proxy.endpoint;
    const text = textOf({ server: url, 'certificate-authority-data': btoa(ca) }, path);
    await w.create(Secret, 'bad', kubeconfigSecret(text));
    await begin({ logLevel: 'debug' });
    await w.settle(0);
    expect(w.findings).toMatchObject([{ finding: 'invalid', name: 'bad', message: expect.stringContaining(cause) }]);
    expect(w.findings[0].message).toContain(`the kubeconfig of cluster ${bad.title}`);
    expect(JSON.stringify([w.findings, w.logs, w.parked])).not.toContain('hush-hush');
    expect([w.parked.length, bad.proxy.sockets.size, existsSync(path('ran'))]).toEqual([1, 0, false]);
    await expectGoodToBeServed();

    await bad.join();
    expect([w.findings, await bad.names(ConfigMap)]).toEqual([[], ['bad']]);
  });

  it.each([
    ['a byte-order mark and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    [
      'a long bundle of authorities',
      (text) => text.replace(/(?<=-data": ")[^"]+/, (ca) => btoa(`${atob(ca)}\n`.repeat(200))),
    ],
    ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ])('is read when it was saved with %s', async (_, save) => {
    const { w, bad, health, begin } = await twoTenants();
    const text = JSON.stringify(JSON.parse(kubeconfigFor(bad.proxy.endpoint)), null, 2);
    await w.create(Secret, 'bad', kubeconfigSecret(save(text)));
    await begin();
    expect(health.bad.state).toBe('up');
  });

  it('has what is not acted on reported', async () => {
    const { w, bad, begin } = await twoTenants();
    const config = JSON.parse(kubeconfigFor(bad.proxy.endpoint));
    Object.assign(config.contexts[0].context, { namespace: 'shop', color: 'red' });
    await w.create(Secret, 'bad', kubeconfigSecret(JSON.stringify(config)));
    await begin();
    expect(w.complaints).toMatchObject([
      { cluster: bad.title, msg: expect.stringContaining('color is unknown') },
      { cluster: bad.title, msg: expect.stringContaining("namespace of a kubeconfig's context is ignored") },
    ]);
  });

  it('is lent none of our credentials when it has none', async () => {
    const { bad, health, begin } = await twoTenants();
    await bad.join({});
    await begin();
    expect(health.bad).toMatchObject({ state: 'down', cause: 'unauthorized' });
    expect(bad.proxy.seen.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });
});

describe.skipIf(lacksServer())("A tenant's server", () => {
  it.each([
    ['everything', {}],
    ['a write', { verb: 'apply' }],
  ])('is not followed when it redirects %s', async (_, match) => {
    const { w, bad, begin } = await twoTenants();
    const target = await serveOnLoopback(createServer((_, response) => response.end()));
    bad.proxy.inject(match, ({ reply }) => reply(307, '', { location: `http://127.0.0.1:${target.port}/` }));
    await begin();
    await w.pass(10_000);
    expect(target.accepted).toBe(0);
    expect(JSON.stringify(w.complaints)).toContain('redirects are not followed');
  });

  it('cannot put its token in our log by repeating it', async () => {
    const { w, bad, begin } = await twoTenants();
    bad.proxy.inject({ verb: 'apply' }, ({ seen: { headers }, reply }) =>
      reply(500, statusOf(500, '', `saw ${headers.authorization}`), { warning: `299 - "${headers.authorization}"` }),
    );
    await begin();
    await w.pass(10_000);
    const said = JSON.stringify([w.logs, w.findings]);
    expect(said).toContain('saw Bearer [redacted]');
    expect(said).not.toContain(bad.server.token);
  });

  it.each([200, 401, 404, 500])('is not quoted when it is no API server, and answers %i', async (code) => {
    const { w, bad, health, begin } = await twoTenants();
    const body = { message: 'hush-hush', reason: 'hush-hush' };
    bad.proxy.inject({}, ({ reply }) => reply(code, body, { warning: '299 - "hush-hush"' }));
    await begin({ logLevel: 'debug' });
    expect(health.bad.state).toBe('down');
    expect(JSON.stringify([health, w.logs, w.findings, w.parked])).not.toContain('hush-hush');
  });

  it('has what it says cut short', async () => {
    const { bad, health, begin } = await twoTenants();
    bad.proxy.inject({}, ({ reply }) => reply(500, { kind: 'Status', reason: '"'.repeat(100_000) }));
    await begin();
    expect(health.bad.message.length).toBeLessThan(1000);
  });

  it('may not serve any number of kinds', async () => {
    const { w, bad, begin } = await twoTenants();
    const resources = Array.from({ length: 6000 }, (_, i) => ({ name: `r${i}`, kind: `K${i}` }));
    bad.proxy.inject({ path: '/api' }, ({ reply }) => reply(200, { versions: ['v1', 'v2'] }));
    bad.proxy.inject(
      ({ path }) => /^\/api\/v\d$/.test(path),
      ({ reply }) => reply(200, { resources }),
    );
    await begin();
    expect(w.complaints).toMatchObject([{ msg: expect.stringContaining('over 10000 kinds') }]);
  });

  it('cannot keep a list going with the same continue token', async () => {
    const { w, bad, begin } = await twoTenants();
    const page = { items: [], metadata: { resourceVersion: '1', continue: 'again' } };
    bad.proxy.inject({ verb: 'watch' }, ({ reply }) => reply(400));
    bad.proxy.inject({ verb: 'list' }, ({ reply }) => reply(200, page), 100);
    await begin();
    expect(bad.proxy.requests({ verb: 'list' })).toHaveLength(2);
    await w.pass(20_000);
    expect(JSON.stringify(w.complaints)).toContain('pages never end');
  });

  it('cannot keep a read going by answering with another object', async () => {
    const w = await world();
    const bad = await w.cluster('bad');
    await bad.create(Secret, 'wanted');
    const other = { metadata: { name: 'other', ...bad.here, uid: 'u', resourceVersion: '1' } };
    bad.proxy.inject({ verb: 'get', name: 'wanted' }, ({ reply }) => reply(200, other), 100);
    await expect(w.once((ctx) => ctx.cluster(bad.ref).get(Secret, 'wanted', bad.here))).rejects.toThrow(
      'another object',
    );
  });

  const PARTS = [
    ['every request', {}],
    ['discovery', { path: '/apis' }],
    ['watches', { verb: 'watch' }],
    ['writes', { verb: 'apply' }],
  ];

  it.each(PARTS)('holds up only its own readers with garbage in reply to %s', async (_, match) => {
    const { w, bad, begin, expectGoodToBeServed } = await twoTenants();
    const mend = bad.proxy.inject(match, ({ reply }) => reply(200, '<html>\u0000\u001b[2J\n'));
    await begin();
    await w.pass(60_000);
    await expectGoodToBeServed();
    expect(bad.proxy.seen.length).toBeLessThan(120);
    expect(w.logs.length).toBeLessThan(12);
    mend();
    await w.pass(60_000);
    expect([await bad.names(ConfigMap), w.findings]).toEqual([['bad'], []]);
  });

  it.each([
    [...PARTS[0], 1],
    [...PARTS[1], 64],
    [...PARTS[2], 16],
    [...PARTS[3], 64],
  ])('is cut off when it sends an endless line in reply to %s', async (_, match, limit) => {
    const { bad, begin, expectGoodToBeServed } = await twoTenants();
    const chunk = 'x'.repeat(2 ** 20);
    let [sent, closed] = [0, false];
    const flood = ({ response }) => {
      const more = () => response.write(chunk, (error) => error || (sent++, more()));
      response.writeHead(200).on('close', () => (closed = true));
      more();
    };
    bad.proxy.inject(match, flood, 1);
    await begin();
    await expect.poll(() => closed).toBe(true);
    // The sockets' buffers hold the rest.
    expect(sent).toBeLessThan(limit + 16);
    await expectGoodToBeServed();
  });

  it('may not hold more than 64 MiB in all its unfinished replies', async () => {
    const w = await world();
    const bad = await w.cluster('bad');
    bad.proxy.inject({ verb: 'get', plural: 'configmaps' }, ({ response, stall }) =>
      response.writeHead(200).write('x'.repeat(20 * 2 ** 20), stall),
    );
    await w.create(Widget, 'a');
    const errors = [];
    const read = (ctx, name) => ctx.cluster(bad.ref).get(ConfigMap, name, { ...bad.here, live: true });
    await w.run((_, ctx) =>
      Promise.all(['a', 'b', 'c', 'd'].map((name) => read(ctx, name).catch((error) => errors.push(error.message)))),
    );
    await expect.poll(() => errors[0]).toBe('the server sent over 64 MiB at once');
  });

  it.each(PARTS)('holds up only its own readers with one byte a minute in reply to %s', async (_, match) => {
    const { w, bad, begin, expectGoodToBeServed } = await twoTenants();
    const mend = bad.proxy.inject(match, ({ response, stall }) => {
      const drip = () => response.destroyed || (response.write('{'), w.clock.after(60_000, drip));
      response.writeHead(200);
      drip();
      stall();
    });
    await begin();
    await expectGoodToBeServed();
    await w.pass(300_000);
    await expect.poll(() => bad.proxy.sockets.size).toBeLessThan(10);
    expect(w.findings.filter(({ finding, name }) => finding === 'hang' || name === 'good')).toEqual([]);
    mend();
    await w.pass(60_000);
    expect(await bad.names(ConfigMap)).toEqual(['bad']);
  });

  it('cannot harm the process with objects of any shape', async () => {
    const w = await world();
    const [bad, good] = [
      await w.cluster('bad', await servedEmbedded()),
      await w.cluster('good', await servedEmbedded()),
    ];
    const fields = ['namespace', 'uid', 'resourceVersion', 'labels', 'annotations', 'finalizers', 'ownerReferences'];
    const inner = ['manager', 'operation', 'fieldsV1', 'uid', 'time', 'apiVersion'];
    const some = (keys, value) => fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 2 });
    const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.array(some(inner, fc.jsonValue({ maxDepth: 1 }))));
    const garbled = some([...fields, 'managedFields', 'deletionTimestamp', 'generation', 'name'], value);
    const samples = fc.sample(fc.tuple(fc.constantFrom('ADDED', 'MODIFIED', 'DELETED'), garbled, value), {
      seed: 1,
      numRuns: 150,
    });
    const lines = samples.map(([type, garbage, data], i) => {
      const metadata = {
        name: `n${i % 3}`,
        namespace: 'default',
        uid: 'u',
        resourceVersion: `${1000 + i}`,
        ...garbage,
      };
      return JSON.stringify({ type, object: { metadata, data } });
    });
    const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
    lines.push(`{"type":"ADDED","object":{"metadata":{"name":"deep","resourceVersion":"9999"},"data":${deep}}}`);
    await w.run((_, ctx) => ctx.list(ConfigMap, { owned: true }), {
      for: ConfigMap,
      labels: '!skip',
      clusters: { labels: FLEET },
      finalize: () => 'done',
    });
    for (const line of lines) {
      await w.within(5000, () => bad.proxy.watchesOf('configmaps').length > 0);
      const [{ response }] = bad.proxy.watchesOf('configmaps');
      await new Promise((written) => response.write(`${line}\n`, written));
      await w.pass(100);
    }
    await good.create(ConfigMap, 'page');
    expect(w.runsOf('page')).toBeGreaterThan(0);
    expect(JSON.stringify(w.logs)).not.toMatch(/is not a function|is not iterable|Cannot read/);
  });
});
