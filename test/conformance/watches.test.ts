import { describe, expect, test } from 'vitest';
import { lacksControlPlane, lacksCurrentEtcd } from '../support/assets.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { widgetDefinition } from '../support/embedded.ts';
import { twins, unworded } from './twins.ts';

const STREAMING = 'watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true';
const summary = (events) => events.map(({ type, object }) => `${type} ${object.metadata.name ?? ''}`.trim());

describe.skipIf(lacksControlPlane() || lacksCurrentEtcd())('both servers', () => {
  describe.each(['ConfigMap', 'Widget'])('watching a %s', (kind) => {
    async function start() {
      const both = await twins();
      if (kind === 'Widget') await both.define(widgetDefinition(both.group, { type: 'object' }));
      const apiVersion = kind === 'Widget' ? `${both.group}/v1` : 'v1';
      const path = both.in(apiVersion, `${kind.toLowerCase()}s`);
      const create = (name, metadata) => both.post(path, { apiVersion, kind, metadata: { name, ...metadata } });
      const label = (name, tier) => both.patch('merge', `${path}/${name}`, { metadata: { labels: { tier } } });
      return { both, path, create, label };
    }

    test('send what exists and then each change, but no write that changes nothing', async () => {
      const { both, path, create, label } = await start();
      await create('a', { finalizers: ['a.io/a'] });
      const watch = await both.watch(`${path}?watch=true`);
      await watch.next(1);
      await create('b');
      await label('b', 'x');
      await label('b', 'x');
      await both.delete(`${path}/b`);
      await both.delete(`${path}/a`);
      await both.patch('merge', `${path}/a`, { metadata: { finalizers: null } });
      expect(summary(await watch.next(5))).toEqual(['ADDED b', 'MODIFIED b', 'DELETED b', 'MODIFIED a', 'DELETED a']);
    });

    test('replay history, and add or delete an object as it enters or leaves a selector', async () => {
      const { both, path, create, label } = await start();
      const { body } = await create('a');
      for (const tier of ['x', 'x2', 'y', 'z']) await label('a', tier);
      await create('b', { labels: { tier: 'x' } });
      const watch = await both.watch(
        `${path}?watch=1&resourceVersion=${body.metadata.resourceVersion}&labelSelector=tier+in+(x,x2)`,
      );
      expect(summary(await watch.next(4))).toEqual(['ADDED a', 'MODIFIED a', 'DELETED a', 'ADDED b']);
    });

    test.each([
      ['whole', {}],
      ['as metadata', { accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1' }],
    ])('stream a list %s, and mark its end with a bookmark', async (_, headers) => {
      const { both, path, create } = await start();
      for (const name of ['b', 'a']) await create(name);
      const watch = await both.watch(`${path}?${STREAMING}`, headers);
      expect(summary(await watch.next(3))).toEqual(['ADDED a', 'ADDED b', 'BOOKMARK']);
      await create('c');
      expect(summary(await watch.next(1))).toEqual(['ADDED c']);
    });
  });
});

describe.skipIf(lacksControlPlane())('both servers, after a compaction,', () => {
  test('answer 410 to old watches, lists and continue tokens', async ({ onTestFinished }) => {
    const real = await startControlPlane({ flags: ['--watch-cache=false', '--etcd-compaction-interval=2s'] });
    onTestFinished(() => real.stop());
    const both = await twins({ real });
    const path = both.in('v1', 'configmaps');
    const { resourceVersion } = (await both.post(path, { metadata: { name: 'a' } })).body.metadata;
    await both.post(path, { metadata: { name: 'b' } });
    const next = `${path}?limit=1&continue=${(await both.get(`${path}?limit=1`)).body.metadata.continue}`;
    await both.post(path, { metadata: { name: 'c' } });
    await expect.poll(async () => (await both.askReal('GET', next)).status, { interval: 200 }).toBe(410);
    both.server.compact();

    const { body } = await both.get(next, unworded);
    expect((await both.get(`${path}?continue=${body.metadata.continue}`)).body.items).toHaveLength(2);
    await both.get(`${path}?resourceVersion=${resourceVersion}&resourceVersionMatch=Exact`);
    const watch = await both.watch(`${path}?watch=1&resourceVersion=${resourceVersion}`);
    const events = await watch.next(2, (event) => event && { ...event, object: unworded.view(event.object) });
    expect(events).toEqual([
      { type: 'ERROR', object: expect.objectContaining({ code: 410, reason: 'Expired' }) },
      undefined,
    ]);
    expect(
      (await both.get(`${path}?resourceVersion=99999999`, { view: ({ reason, details }) => [reason, details.causes] }))
        .status,
    ).toBe(504);
  });
});
