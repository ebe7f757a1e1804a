import { describe, expect, test } from 'vitest';
import { CRDS, embedded, eventsIn, widgetDefinition } from '../../../test/support/embedded.ts';
import { MAX_BACKLOG } from '../wire/event-stream.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';

/** Reads a watch in the background. */
function follow({ body }) {
  const seen = { events: [], ended: false };
  void (async () => {
    for await (const event of eventsIn(body)) seen.events.push(event);
    seen.ended = true;
  })();
  return seen;
}

describe('a watch', () => {
  test('gets a bookmark each minute, which moves on with writes to other kinds, if it allows them', async () => {
    const { call, clock } = embedded();
    const [marked, plain] = ['true', 'false'].map((allow) =>
      follow(call('GET', `${MAPS}?watch=1&allowWatchBookmarks=${allow}`)),
    );
    const { resourceVersion } = call('POST', '/api/v1/namespaces', { metadata: { name: 'a' } }).body.metadata;
    await clock.advance(59_999);
    expect(marked.events).toEqual([]);
    await clock.advance(60_001);
    const bookmark = {
      type: 'BOOKMARK',
      object: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { resourceVersion } },
    };
    expect([marked.events, plain.events]).toEqual([[bookmark, bookmark], []]);
  });

  test('ends with a bookmark after timeoutSeconds', async () => {
    const { call, clock } = embedded();
    const seen = follow(call('GET', `${MAPS}?watch=1&allowWatchBookmarks=true&timeoutSeconds=30`));
    await clock.advance(29_999);
    expect(seen).toEqual({ events: [], ended: false });
    await clock.advance(1);
    expect(seen).toMatchObject({ events: [{ type: 'BOOKMARK' }], ended: true });
    expect(clock.pending).toBe(0);
  });

  test('goes on through a compaction, after which even the newest version cannot start one', async () => {
    const { server, call, clock } = embedded();
    const path = `${MAPS}?watch=1&resourceVersion=${call('GET', MAPS).body.metadata.resourceVersion}`;
    const open = follow(call('GET', path));
    server.compact();
    const late = follow(call('GET', path));
    const fresh = follow(
      call('GET', `${MAPS}?watch=1&resourceVersion=${call('GET', MAPS).body.metadata.resourceVersion}`),
    );
    call('POST', MAPS, { metadata: { name: 'a' } });
    await clock.advance(0);
    expect(late).toMatchObject({ events: [{ type: 'ERROR', object: { code: 410 } }], ended: true });
    for (const seen of [open, fresh]) expect(seen).toMatchObject({ events: [{ type: 'ADDED' }], ended: false });
  });

  test('gets a 410 for history that has been dropped to bound memory, and no gap in what is left', async () => {
    const { call, clock } = embedded();
    const versions = [call('POST', MAPS, { metadata: { name: 'a' } }).body.metadata.resourceVersion];
    for (let n = 0; n < 10_000; n++)
      versions.push(call('PATCH', `${MAPS}/a`, { data: { n: String(n) } }).body.metadata.resourceVersion);
    const [old, recent] = [versions[0], versions[6000]].map((version) =>
      follow(call('GET', `${MAPS}?watch=1&resourceVersion=${version}`)),
    );
    await clock.advance(0);
    expect(old.events).toMatchObject([{ object: { code: 410 } }]);
    expect(recent.events.map(({ object }) => object.metadata.resourceVersion)).toEqual(versions.slice(6001));
  });

  test('is dropped if it is never read, while one that is read gets everything', async () => {
    const { call, clock } = embedded();
    call('POST', MAPS, { metadata: { name: 'a' } });
    const [idle, reader] = [call('GET', `${MAPS}?watch=1&timeoutSeconds=30`), follow(call('GET', `${MAPS}?watch=1`))];
    const writes = MAX_BACKLOG / 2 ** 19 + 1;
    for (let n = 0; n < writes; n++) {
      call('PATCH', `${MAPS}/a`, { data: { n: String(n).padEnd(2 ** 19) } });
      await clock.advance(0);
    }
    expect(clock.pending).toBe(0);
    expect((await eventsIn(idle.body).next()).done).toBe(true);
    expect([reader.events.length, reader.ended]).toEqual([writes + 1, false]);
  });

  test('streams a list that is larger than the backlog may be', async () => {
    const { call, clock } = embedded();
    const count = MAX_BACKLOG / 2 ** 19 + 1;
    for (let n = 0; n < count; n++)
      call('POST', MAPS, { metadata: { name: `a${n}` }, data: { a: 'x'.repeat(2 ** 19) } });
    const seen = follow(
      call('GET', `${MAPS}?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true`),
    );
    call('DELETE', `${MAPS}/a0`);
    await clock.advance(0);
    expect(seen.events.map(({ type }) => type)).toEqual([
      ...Array.from({ length: count }, () => 'ADDED'),
      'BOOKMARK',
      'DELETED',
    ]);
  });

  test('of CRDs sees one come, be established, and go', async () => {
    const { call, clock } = embedded();
    const seen = follow(call('GET', `${CRDS}?watch=1`));
    call('POST', CRDS, widgetDefinition('example.com', { type: 'object' }));
    call('DELETE', `${CRDS}/widgets.example.com`);
    await clock.advance(0);
    const story = seen.events.map(({ type, object }) => [type, object.status.conditions?.at(-1).type].join(' ').trim());
    expect(story).toEqual(['ADDED', 'MODIFIED Established', 'MODIFIED Terminating', 'DELETED Terminating']);
  });

  test("ends when its kind's schema changes, but not when the CRD is only labelled", async () => {
    const { call, clock } = embedded();
    call('POST', CRDS, widgetDefinition('example.com', { type: 'object' }));
    const seen = follow(call('GET', '/apis/example.com/v1/widgets?watch=1'));
    call('PATCH', `${CRDS}/widgets.example.com`, { metadata: { labels: { a: 'b' } } });
    await clock.advance(0);
    expect(seen.ended).toBe(false);
    call('PATCH', `${CRDS}/widgets.example.com`, widgetDefinition('example.com', { type: 'string' }));
    await clock.advance(0);
    expect(seen.ended).toBe(true);
  });
});
