// Servers that only imitate kube-apiserver take shortcuts that client-go tolerates. The proxy plays them here.

import { ConfigMap } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { statusOf } from '../support/fault-proxy.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

const notFound = (name) => ({ ...statusOf(404, 'NotFound'), kind: undefined, details: { name, kind: 'configmaps' } });
const isMap = ({ plural }) => plural === 'configmaps';

/** Another cluster, whose ConfigMaps cannot be listed, so that each read is a GET. */
async function remoteWorld() {
  const w = await world();
  const remote = await w.cluster('remote');
  remote.proxy.inject(
    (seen) => isMap(seen) && !seen.name,
    ({ reply }) => reply(403),
  );
  const once = (use) => w.once((ctx) => use(ctx.cluster(remote.ref), remote.here));
  return { w, remote, once };
}

/** Serves ConfigMaps with no UID. Their watch gives the present state, indented, whatever version is asked for. */
function imitate(w) {
  const strip = (text) => JSON.parse(text, (key, value) => (key === 'uid' ? undefined : value));
  const watches = [];
  w.proxy.inject(isMap, async ({ seen, ask, reply, response, stall }) => {
    if (seen.verb !== 'watch') return ask().then(({ status, body }) => reply(status, strip(body)));
    const items = strip(JSON.stringify(await w.list(ConfigMap)));
    const resourceVersion = String(Math.max(1, ...items.map(({ metadata }) => Number(metadata.resourceVersion))));
    const bookmark = { metadata: { resourceVersion, annotations: { 'k8s.io/initial-events-end': 'true' } } };
    const events = [...items.map((object) => ({ type: 'ADDED', object })), { type: 'BOOKMARK', object: bookmark }];
    response.writeHead(200).write(events.map((event) => JSON.stringify(event, null, 1)).join(''));
    watches.push(seen);
    w.clock.after(30_000, () => response.end());
    await new Promise((resolve) => setTimeout(resolve, 20));
    stall();
  });
  return watches;
}

describe.skipIf(lacksServer())('A 404', () => {
  it.for([
    ['is wrapped in ErrStatus', { ErrStatus: notFound('page') }],
    ['names the object as /NAME too', { ErrStatus: notFound('/page') }],
  ])('is an absence if its Status %s', async ([, body]) => {
    const { remote, once } = await remoteWorld();
    remote.proxy.inject({ plural: 'configmaps', name: 'page' }, ({ reply }) => reply(404, body));
    expect(await once(async (cluster, where) => [await cluster.get(ConfigMap, 'page', where)])).toEqual([undefined]);
  });

  it.for([
    ['names no object, as for a kind that is not served', { ErrStatus: statusOf(404, 'NotFound') }],
    ['names another object', { ErrStatus: notFound('/front-page') }],
    ['wraps a Status of another code', { ErrStatus: { ...notFound('page'), code: 500 } }],
    ["is a proxy's page", '404: Page Not Found'],
    ['has no body', ''],
  ])('is no absence if it %s', async ([, body]) => {
    const { remote, once } = await remoteWorld();
    remote.proxy.inject({ plural: 'configmaps', name: 'page' }, ({ reply }) => reply(404, body));
    const outcomes = await once(async (cluster, where) => [
      await cluster.get(ConfigMap, 'page', where).catch(({ code }) => code),
      await cluster.delete(ConfigMap, 'page', where).catch(({ code }) => code),
    ]);
    expect(outcomes).toEqual([404, 404]);
  });
});

describe.skipIf(lacksServer())('A deletion that is answered with no body', () => {
  it.for([
    ['has happened', true, {}, true],
    ['is held by a finalizer', true, { finalizers: ['example.com/held'] }, false],
    ['never reached the server', false, {}, false],
  ])('is checked, and says whether the object is gone when it %s', async ([, isPassed, metadata, gone]) => {
    const w = await world();
    await w.create(ConfigMap, 'page', { metadata });
    w.proxy.lag('configmaps');
    w.proxy.inject({ verb: 'delete' }, async ({ ask, reply }) => (isPassed && (await ask()), reply(200, '')));
    const outcome = await w.once(async (ctx) => [
      await ctx.delete(ConfigMap, 'page'),
      await ctx.exists(ConfigMap, 'page'),
    ]);
    expect(outcome).toEqual([{ gone }, !gone]);
  });
});

describe.skipIf(lacksServer())('Objects with no UID', () => {
  const edit = (draft) => void (draft.data = { by: 'us' });

  it('are updated under their version alone, which still guards them', async () => {
    const w = await world();
    for (const name of ['page', 'changed']) await w.aside.create(ConfigMap, name);
    imitate(w);
    const outcomes = await w.once(async (ctx) => {
      const [changed, page] = await ctx.list(ConfigMap);
      await w.aside.patch(ConfigMap, 'changed', { data: { by: 'them' } });
      return [
        page.metadata.uid,
        (await ctx.update(ConfigMap, page, edit)).data,
        await ctx.update(ConfigMap, changed, edit).catch(({ isStale }) => isStale),
      ];
    });
    expect([outcomes, (await w.get(ConfigMap, 'changed')).data]).toEqual([
      [undefined, { by: 'us' }, true],
      { by: 'them' },
    ]);
  });

  it('are refused if it is the caller who has left the UID out', async () => {
    const w = await world();
    await w.create(ConfigMap, 'page');
    const update = w.once(async (ctx) => {
      const page = await ctx.need(ConfigMap, 'page');
      return ctx.update(ConfigMap, { ...page, metadata: { ...page.metadata, uid: undefined } }, edit);
    });
    await expect(update).rejects.toThrow('with its uid and resourceVersion');
  });

  it('are told apart, so that the same write to one after another is no spin', async () => {
    const w = await world();
    for (let i = 0; i < 60; i++) await w.aside.create(ConfigMap, `page-${i}`);
    imitate(w);
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) => {
      const next = (await ctx.list(ConfigMap)).find(({ data }) => !data);
      if (!next) return;
      await ctx.update(ConfigMap, next, edit);
      ctx.wakeAfter(0);
    });
    await w.within(1000, () => w.proxy.writes({ plural: 'configmaps' }).length === 60);
    expect(w.findings).toEqual([]);
  });
});

describe.skipIf(lacksServer())('A watch that gives the present state in place of the changes', () => {
  it('is followed by a list, so that a deletion is not missed for ever', async () => {
    const w = await world();
    for (const name of ['a', 'b']) await w.aside.create(ConfigMap, name);
    const watches = imitate(w);
    await w.create(Widget, 'a');
    let names;
    await w.run(
      async (_, ctx) => void (names = await ctx.list(ConfigMap, { select: ({ metadata }) => metadata.name })),
    );
    await w.within(1000, () => names?.length === 2);
    await w.aside.delete(ConfigMap, 'a');
    await w.within(32_000, () => names.length === 1);
    await w.pass(120_000);
    expect(watches.length).toBeLessThanOrEqual(12);
  });
});
