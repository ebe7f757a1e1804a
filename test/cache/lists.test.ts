import { ConfigMap } from 'evenkeel/kinds';
import { describe, expect, it, onTestFinished } from 'vitest';
import { times } from '../support/admin.ts';
import { lacksControlPlane, streamsLists } from '../support/assets.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { statusOf } from '../support/fault-proxy.ts';
import { call } from '../support/server.ts';
import { gapsOf, lacksServer, Widget, world } from '../support/world.ts';

const LIST = { verb: 'list', plural: 'configmaps' };
const isStreamingList = ({ plural, query }) => plural === 'configmaps' && query.has('sendInitialEvents');
const line = (type, object) => `${JSON.stringify({ type, object })}\n`;
const select = ({ metadata, data }) => `${metadata.name}=${data.v}`;

/** Starts a key that lists ConfigMaps, and gives each of its answers. */
async function startLister(w, options = {}) {
  const seen = [];
  await w.create(Widget, 'a');
  await w.run(async (_, ctx) => seen.push(await ctx.list(ConfigMap, { select, ...options })));
  return seen;
}

// After a server has refused one streamed list, the client asks it for no other.
describe.skipIf(lacksControlPlane() || !streamsLists())('A streamed list', () => {
  it('takes the changes that come before its closing bookmark', async () => {
    const w = await world();
    const create = (name, v) => w.aside.create(ConfigMap, name, { data: { v } });
    const first = await Promise.all(['changed', 'deleted', 'remade', 'same'].map((name) => create(name, '1')));
    const changed = await create('changed', '2');
    await Promise.all([w.aside.delete(ConfigMap, 'deleted'), w.aside.delete(ConfigMap, 'remade')]);
    const remade = await create('remade', '2');
    const { resourceVersion } = remade.metadata;
    const end = { metadata: { resourceVersion, annotations: { 'k8s.io/initial-events-end': 'true' } } };
    const lines = [
      ...first.map((object) => line('ADDED', object)),
      line('MODIFIED', changed),
      line('DELETED', first[1]),
      line('DELETED', first[2]),
      line('ADDED', remade),
      line('BOOKMARK', end),
    ];
    w.proxy.inject(isStreamingList, ({ response }) => response.writeHead(200).write(lines.join('')), 1);
    expect(await startLister(w)).toEqual([['changed=2', 'remade=2', 'same=1']]);
    expect(w.proxy.requests(LIST)).toEqual([]);
  });

  it('gives way to pages while the server fills its own cache, but not while it is overloaded', async () => {
    const w = await world();
    const refuse = (message) =>
      w.proxy.inject(isStreamingList, ({ reply }) => reply(429, statusOf(429, 'TooManyRequests', message)));
    const relent = refuse('Too many requests, please try again later.');
    const seen = await startLister(w);
    await w.pass(1000);
    expect(w.proxy.requests(LIST)).toEqual([]);
    relent();
    refuse('storage is (re)initializing');
    await w.within(3000, () => seen.length === 1);
  });

  it('goes on while few objects come, if they are large', async () => {
    const w = await world();
    const end = { metadata: { resourceVersion: '1', annotations: { 'k8s.io/initial-events-end': 'true' } } };
    const data = { v: '1', filler: 'x'.repeat(600_000) };
    let response;
    w.proxy.inject(isStreamingList, (request) => ((response = request.response).flushHeaders(), request.stall()), 1);
    const seen = await startLister(w);
    for (const name of ['a', 'b', 'c']) {
      response.write(line('ADDED', { metadata: { name, namespace: w.namespace, resourceVersion: '1' }, data }));
      const cached = () => w.operator.objectCounts().find(({ kind }) => kind.kind === 'ConfigMap').objects;
      await expect.poll(cached).toBe('abc'.indexOf(name) + 1);
      await w.pass(450);
    }
    response.write(line('BOOKMARK', end));
    await expect.poll(() => seen).toEqual([['a=1', 'b=1', 'c=1']]);
    expect(w.proxy.requests(LIST)).toEqual([]);
  });

  it.each([
    [
      'sends a bookmark that does not close it',
      0,
      (send) => send(line('BOOKMARK', { metadata: { resourceVersion: '1' } })),
    ],
    [
      'goes on with a new object every 100 ms',
      1000,
      (send, clock) => {
        const more = () => send(line('ADDED', { metadata: { name: `n${clock.now()}` } })) && clock.after(100, more);
        more();
      },
    ],
    ['does not even send its headers', 2000, () => {}],
  ])('gives way to pages if the server %s', async (_, limit, behave) => {
    const w = await world();
    await w.create(ConfigMap, 'x', { data: { v: '1' } });
    w.proxy.inject(isStreamingList, ({ response, stall }) => {
      behave((text) => !response.destroyed && (response.write(text), true), w.clock);
      stall();
    });
    const seen = await startLister(w);
    await w.pass(limit);
    await expect.poll(() => seen, { timeout: 10_000 }).toEqual([['x=1']]);
  });
});

describe.skipIf(lacksControlPlane())('With WatchList on, as it can be from Kubernetes 1.27', () => {
  it('the cache agrees with a server whose objects change while they are listed', { tags: ['long'] }, async () => {
    const plane = await startControlPlane({ flags: ['--feature-gates=WatchList=true'] });
    onTestFinished(() => plane.stop());
    const w = await world(plane);
    const create = (index) => w.aside.create(ConfigMap, `c${index}`, { data: { v: '0' } });
    await times(30, create);
    let isListed = false;
    const churn = (async () => {
      // The objects that change first never change again, so nothing mends what the list got wrong.
      for (let i = 0; !isListed; i++) {
        await Promise.all([w.aside.delete(ConfigMap, `c${i}`), create(i + 30)]);
        await w.aside.patch(ConfigMap, `c${i + 30}`, { data: { v: '1' } });
      }
    })();
    const seen = await startLister(w);
    isListed = true;
    await churn;
    const truth = (await w.list(ConfigMap)).map(select);
    await expect.poll(() => seen.at(-1), { timeout: 10_000 }).toEqual(truth);
  });
});

describe.skipIf(lacksServer())('A paged list', () => {
  async function pagingWorld(count: number, bytes = 0) {
    const w = await world();
    await times(count, (i) => w.aside.create(ConfigMap, `c${i}`, { data: { v: '1', filler: 'x'.repeat(bytes) } }));
    w.proxy.inject(isStreamingList, ({ reply }) => reply(422));
    return w;
  }

  /** Cuts off each reply that is longer than this, as a proxy or the server's own deadline may. */
  const cutAfter =
    (bytes: number) =>
    async ({ ask, reply, response }) => {
      const { status, body } = await ask();
      if (body.length <= bytes) reply(status, body);
      else response.writeHead(status).write(body.slice(0, bytes), () => response.destroy());
    };

  it.each([false, true])('shrinks its pages until they get through (live: %s)', async (live) => {
    const w = await pagingWorld(40, 100_000);
    w.proxy.inject(LIST, cutAfter(1e6));
    const seen = await startLister(w, { live });
    await w.settle();
    expect([seen.map(({ length }) => length), w.findings]).toEqual([[40], []]);
  });

  it('shrinks its pages if the server runs out of time before it answers', async () => {
    const w = await pagingWorld(3);
    const isLarge = ({ verb, plural, query }) => verb === 'list' && plural === 'configmaps' && query.get('limit') > 50;
    w.proxy.inject(isLarge, ({ reply }) => reply(504));
    const seen = await startLister(w);
    await w.within(1000, () => seen.length === 1);
  });

  it('may take longer than one request is allowed, while objects keep coming', async () => {
    const w = await pagingWorld(20);
    const { body } = await call(w.server, 'GET', w.path(ConfigMap));
    const parts = JSON.stringify(body).split(/(?<=\},)(?=\{"(?:metadata|apiVersion|kind)")/);
    w.proxy.inject(
      LIST,
      ({ response, stall }) => {
        const more = () =>
          parts.length > 1 ? w.clock.after(3000, more) && response.write(parts.shift()) : response.end(parts[0]);
        response.writeHead(200);
        more();
        stall();
      },
      1,
    );
    const seen = await startLister(w, { metadataOnly: false });
    await w.within(65_000, () => seen.length === 1);
    expect([seen[0].length, w.proxy.requests(LIST).length]).toEqual([20, 1]);
  });

  it('is a finding if it can never end, is then tried once a minute, and ends when it can', async () => {
    const w = await pagingWorld(3);
    const mend = w.proxy.inject(LIST, async ({ ask, response }) => {
      const { body } = await ask();
      response.writeHead(200).write(body.slice(0, -3), () => response.destroy());
    });
    const seen = await startLister(w);
    await w.within(40_000, () => w.findings[0]?.finding === 'failing');
    await w.pass(600_000);
    expect(Math.min(...gapsOf(w.proxy.requests(LIST).slice(-8)))).toBeGreaterThan(45_000);
    mend();
    await w.within(60_000, () => seen.length === 1 && w.findings.length === 0);
  });
});
