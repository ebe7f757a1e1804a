import { writeFileSync } from 'node:fs';
import { ConfigMap } from 'evenkeel/kinds';
import { describe, expect, inject, it, onTestFinished } from 'vitest';
import { times } from '../support/admin.ts';
import { lacks, OLD_ETCD, streamsLists } from '../support/assets.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { statusOf } from '../support/fault-proxy.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { gapsOf, lacksServer, Widget, world } from '../support/world.ts';

const WATCH = { verb: 'watch', plural: 'configmaps' };
const inStream =
  (status) =>
  ({ reply }) =>
    reply(200, { type: 'ERROR', object: status });
const isStreamingList = ({ query }) => query.has('sendInitialEvents');
const isFullList = (seen) =>
  seen.plural === 'configmaps' && (isStreamingList(seen) || (seen.verb === 'list' && seen.query.get('limit') !== '1'));
const withoutStreaming = (w) => w.proxy.inject(isStreamingList, ({ reply }) => reply(422));
const cut = (w) => w.proxy.watchesOf('configmaps').forEach(({ response }) => response.destroy());

/** A world with a key that lists ConfigMaps, of which there is one. `seen` has each list, as names with their values. */
async function listingWorld(prepare?, server?) {
  const w = await world(server);
  const seen = [];
  await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'x', { data: { v: '1' } })]);
  const options = await prepare?.(w);
  const select = ({ metadata, data }) => `${metadata.name}=${data?.v}`;
  await w.start(
    [w.controller(async (_, ctx) => seen.push((await ctx.list(ConfigMap, { select })).join()))],
    options?.user && options,
  );
  return { w, seen };
}

describe.skipIf(lacksServer())('10. Watches heal', () => {
  it('notices a silent connection within 45 s, resumes, and reconciles a change made meanwhile', async () => {
    const { w, seen } = await listingWorld();
    w.proxy.watchesOf('configmaps')[0].silent = true;
    await w.patch(ConfigMap, 'x', { data: { v: '2' } });
    await w.within(45_000, () => seen.at(-1) === 'x=2');
    expect(w.proxy.watchesOf('configmaps')[0].lines[0]).toContain('"MODIFIED"');
    expect(w.proxy.watchesOf('configmaps')).toHaveLength(1);
  });

  it('paces reconnects, under 4 s apart, while the server ends every watch at once, and keeps one watch afterwards', async () => {
    const { w, seen } = await listingWorld();
    const mend = w.proxy.inject(WATCH, ({ reply }) => reply(200, ''));
    w.proxy.watchesOf('configmaps')[0].response.end();
    await w.pass(60_000);
    const gaps = gapsOf(w.proxy.requests(WATCH).filter((request) => !isStreamingList(request)));
    expect(gaps.length).toBeLessThan(35);
    expect([Math.min(...gaps) >= 40, Math.max(...gaps) < 4000]).toEqual([true, true]);
    mend();
    await w.patch(ConfigMap, 'x', { data: { v: '2' } });
    await w.within(4000, () => seen.at(-1) === 'x=2');
    expect(w.proxy.watchesOf('configmaps')).toHaveLength(1);
  });

  it('pauses after the clean close of a healthy watch too, and resumes with no list', async () => {
    const { w } = await listingWorld();
    await w.within(40_000, () => w.proxy.watchesOf('configmaps').length === 0);
    const closedAt = w.clock.now();
    await w.within(4000, () => w.proxy.watchesOf('configmaps').length === 1);
    expect(w.clock.now()).toBeGreaterThan(closedAt);

    expect(w.proxy.requests().filter(isFullList)).toHaveLength(1);
  });

  it.each([
    ['410 as an ERROR event', inStream(statusOf(410, 'Expired'))],
    ['410 as the HTTP status', ({ reply }) => reply(410)],
    [
      'an in-stream 504 "Too large resource version"',
      inStream(statusOf(504, 'Timeout', 'Too large resource version: 9, current: 8')),
    ],
  ])('relists once after %s, and never caches the Status', async (_, fault) => {
    const { w, seen } = await listingWorld();
    w.proxy.inject(WATCH, fault, 1);
    cut(w);
    await w.quiet();
    await w.create(ConfigMap, 'y', { data: { v: '2' } });
    await w.pass(20_000);
    expect(w.proxy.requests().filter(isFullList)).toHaveLength(2);
    expect([seen, w.proxy.watchesOf('configmaps').length, w.complaints]).toEqual([['x=1', 'x=1,y=2'], 1, []]);
  });

  it.each([
    ['an in-stream 500', inStream(statusOf(500, 'InternalError'))],
    ['an in-stream 504', inStream(statusOf(504, 'Timeout', 'Too large resource version'))],
    ['422', ({ reply }) => reply(422)],
    ['a stream that ends before its list does', ({ reply }) => reply(200, '')],
  ])('falls back to a list and then a watch when a streaming list gets %s', async (_, fault) => {
    const { w, seen } = await listingWorld(({ proxy }) => proxy.inject(isStreamingList, fault));
    await w.patch(ConfigMap, 'x', { data: { v: '2' } });
    expect(seen).toEqual(['x=1', 'x=2']);
    expect(
      w.proxy
        .requests({ plural: 'configmaps' })
        .filter((request) => !isStreamingList(request))
        .map(({ verb }) => verb),
    ).toEqual(['list', 'watch']);
  });

  it('lists and watches in one request where the server can stream', async ({ skip }) => {
    skip(!inject('embedded') && !streamsLists(), 'this server does not stream lists');
    const { w, seen } = await listingWorld();
    await w.patch(ConfigMap, 'x', { data: { v: '2' } });
    expect(seen).toEqual(['x=1', 'x=2']);
    expect(w.proxy.requests({ plural: 'configmaps' }).map(isStreamingList)).toEqual([true]);
  });

  it('lists in pages on etcd 3.4, where the server refuses to stream', { tags: ['real-only'] }, async ({ skip }) => {
    skip(!streamsLists() || lacks(OLD_ETCD), 'this needs a server that streams lists, and etcd 3.4');
    const plane = await startControlPlane({ etcd: OLD_ETCD });
    onTestFinished(() => plane.stop());
    const more = (w) => times(600, (i) => w.aside.create(ConfigMap, `c${i}`)).then(() => undefined);
    const { w, seen } = await listingWorld(more, plane);
    await w.patch(ConfigMap, 'x', { data: { v: '2' } });
    expect(seen.map((list) => list.split(',')).map((all) => [all.length, all.at(-1)])).toEqual([
      [601, 'x=1'],
      [601, 'x=2'],
    ]);
    expect([w.proxy.requests().some(isStreamingList), w.complaints]).toEqual([true, []]);
    const rest = w.proxy.requests({ plural: 'configmaps' }).filter((request) => !isStreamingList(request));
    expect(rest.map(({ verb }) => verb).join()).toMatch(/^(?:list,){2,}watch$/);
  });

  it('has exactly one watch open after a stream has broken 20 times over', async () => {
    const { w, seen } = await listingWorld();
    for (let round = 0; round < 20; round++) {
      cut(w);
      await w.quiet();
      await w.within(4000, () => w.proxy.watchesOf('configmaps').length > 0);
    }
    await w.pass(10_000);
    await w.patch(ConfigMap, 'x', { data: { v: '2' } });
    expect([w.proxy.watchesOf('configmaps').length, seen]).toEqual([1, ['x=1', 'x=2']]);
  });

  it.each([
    ['garbage', 'not JSON\n'],
    ['an event that is none', '{"type":"ADDED","object":{"kind":"Status"}}\n'],
    ['half an event', '{"type":"ADDED","obj'],
  ])('resumes after %s in the stream', async (_, line) => {
    const { w, seen } = await listingWorld();
    w.proxy.watchesOf('configmaps')[0].response.end(line);
    await w.pass(4000);
    await w.patch(ConfigMap, 'x', { data: { v: '2' } });
    expect(seen).toEqual(['x=1', 'x=2']);
  });

  it('keeps the delay of a 429 with Retry-After, and does not read the failed list as empty', async () => {
    const { w, seen } = await listingWorld(({ proxy }) =>
      proxy.inject(isFullList, ({ reply }) => reply(429, undefined, { 'retry-after': '8' }), 2),
    );
    expect(seen).toEqual([]);
    await w.settle();
    expect(gapsOf(w.proxy.requests().filter(isFullList))).toEqual([8000, 8000]);
    expect([seen, w.complaints]).toEqual([['x=1'], []]);
  });

  it('reports lists that keep failing, and takes nothing for deleted meanwhile', async () => {
    const { w, seen } = await listingWorld(withoutStreaming);
    w.proxy.inject(WATCH, ({ reply }) => reply(410), 1);
    const mend = w.proxy.inject(isFullList, ({ reply }) => reply(200, { kind: 'Status' }));
    cut(w);
    await w.pass(1000);
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    await w.within(30_000, () => w.findings[0]?.finding === 'failing');
    mend();
    await w.within(4000, () => w.findings.length === 0);
    expect(seen).toEqual(['x=1', 'x=1']);
  });

  it('rereads a rotated token file, though the new token is refused for 5 s', async () => {
    const tokenFile = scratchFolder({ token: 'old' })('token');
    let valid = 'old';
    const { w, seen } = await listingWorld(({ proxy, server }) => {
      proxy.inject({}, ({ seen: { headers }, reply, pass }) => {
        if (headers.authorization !== `Bearer ${valid}`) return reply(401);
        headers.authorization = `Bearer ${server.token}`;
        return pass();
      });
      return { user: { tokenFile } };
    });
    writeFileSync(tokenFile, 'new');
    valid = 'neither';
    cut(w);
    await w.pass(5000);
    await w.patch(ConfigMap, 'x', { data: { v: '2' } });
    expect(seen).toEqual(['x=1']);
    valid = 'new';
    await w.within(5000, () => seen.at(-1) === 'x=2');
  });

  it('completes a paged list whose continue tokens keep expiring, and never shows a part of it', async () => {
    const { w, seen } = await listingWorld(async (early) => {
      await times(600, (i) => early.aside.create(ConfigMap, `many${i}`));
      withoutStreaming(early);
      early.proxy.inject(
        ({ query }) => query.has('continue'),
        ({ reply }) => reply(410, statusOf(410, 'Expired')),
      );
    });
    await w.settle();
    expect(w.proxy.requests({ status: 410 })).toHaveLength(1);
    expect(seen.map((list) => list.split(',').length)).toEqual([601]);
  });

  it('compares a relist with the cache, and so sees deletions and recreations, and nothing else', async () => {
    const w = await world();
    const seen = [];
    await times(3, (i) => w.aside.create(Widget, ['deleted', 'recreated', 'untouched'][i]));
    await times(3, (i) => w.aside.create(ConfigMap, ['deleted', 'recreated', 'untouched'][i]));
    await w.run(async ({ metadata: { name } }, ctx) =>
      seen.push([name, (await ctx.get(ConfigMap, name))?.metadata.uid]),
    );
    w.proxy.lag('configmaps');
    await Promise.all([w.delete(ConfigMap, 'deleted'), w.delete(ConfigMap, 'recreated')]);
    const { uid } = (await w.create(ConfigMap, 'recreated')).metadata;
    w.proxy.inject(WATCH, ({ reply }) => reply(410), 1);
    cut(w);
    await w.pass(5000);
    expect(Object.fromEntries(seen.slice(3))).toStrictEqual({ deleted: undefined, recreated: uid });
  });

  it('wakes a reader by name while lists of the kind keep failing and gets work', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    w.proxy.inject(
      ({ plural, verb }) => plural === 'configmaps' && verb !== 'get',
      ({ reply }) => reply(500),
    );
    let got = false;
    await w.run(async (_, ctx) => (got = Boolean(await ctx.need(ConfigMap, 'x'))));
    await w.pass(30_000);
    await w.create(ConfigMap, 'x');
    await w.within(5000, () => got);
    expect(w.complaints[0].msg).toContain('configmaps cannot be watched');
  });

  it('relists while resumed watches keep failing and lists work', async () => {
    const w = await world();
    await w.run(() => {});
    w.proxy.inject({ plural: 'widgets', verb: 'watch' }, ({ reply }) => reply(500));
    await w.pass(45_000);
    await w.create(Widget, 'a');
    await w.within(30_000, () => w.runs.length === 1);
  });
});
