import { defineIndex } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

const TYPE = 'example.com/wanted';
const byTeam = defineIndex(Secret, ({ metadata }) => [metadata.annotations?.team ?? ''], { metadataOnly: true });
const byValue = defineIndex(Secret, ({ data }) => [data.v]);

const NARROWINGS = {
  owner: { owned: true },
  label: { labels: { team: 'a' } },
  type: { fields: { type: TYPE } },
  'a type that it has not': { fields: 'type!=Opaque' },
  'a field that the server cannot select by': { fields: { 'metadata.annotations.team': 'a' } },
  'an index of metadata': { index: byTeam, value: 'a' },
  'owner, and an index of data': { owned: true, index: byValue, value: btoa('wanted') },
  'type, and a field of data': { fields: { type: TYPE, 'data.v': btoa('wanted') } },
};

describe.skipIf(lacksServer())('A list of Secrets fetches the data of no others', () => {
  const cases = Object.keys(NARROWINGS).flatMap((by) => [false, true].map((live) => [by, live]));

  it.each(cases)('when it is narrowed by %s (live: %s)', async (by, live) => {
    const w = await world();
    const {
      metadata: { uid },
    } = await w.create(Widget, 'a');
    const wanted = {
      metadata: {
        labels: { team: 'a' },
        annotations: { team: 'a' },
        ownerReferences: [{ apiVersion: Widget.apiVersion, kind: 'Widget', name: 'a', uid }],
      },
      type: TYPE,
      data: { v: btoa('wanted') },
    };
    const other = { data: { v: btoa('of somebody else') } };
    await times(5, (i) =>
      Promise.all([w.aside.create(Secret, `wanted${i}`, wanted), w.aside.create(Secret, `other${i}`, other)]),
    );
    let replies = '';
    w.proxy.inject(
      ({ plural, verb }) => plural === 'secrets' && (verb === 'get' || verb === 'list'),
      async ({ ask, reply }) => {
        const { status, body } = await ask();
        replies += body;
        reply(status, body);
      },
    );
    let seen;
    const list = async (_, ctx) =>
      (seen = await ctx.list(Secret, { ...NARROWINGS[by], live, select: ({ data }) => atob(data.v) }));
    await w.run(list, { finalize: (widget, ctx) => list(widget, ctx).then(() => 'done') });
    await w.settle();
    expect(seen).toEqual(Array(5).fill('wanted'));

    const runs = w.runs.length;
    await w.create(Secret, 'other5', other);
    await w.patch(Secret, 'other0', { data: { more: 'AA==' } });
    await w.delete(Secret, 'other1');
    await w.pass(6000);
    expect(w.runs).toHaveLength(runs);
    await w.create(Secret, 'wanted5', wanted);
    expect(seen).toHaveLength(6);
    await w.delete(Widget, 'a');
    await w.settle();
    expect([await w.names(Widget), replies.includes(other.data.v)]).toEqual([[], false]);
  });
});

describe.skipIf(lacksServer())('The data of Secrets', () => {
  it('is fetched once for keys that read it together, and again only where it has changed', async () => {
    const w = await world();
    await times(20, (i) => Promise.all([w.aside.create(Widget, `w${i}`), w.aside.create(Secret, `s${i}`)]));
    await w.run(async (_, ctx) => [await ctx.get(Secret, 's0'), await ctx.list(Secret)]);
    await w.settle();
    expect(w.proxy.requests({ plural: 'secrets', verb: 'get' })).toHaveLength(1);
    await w.pass(20_000);
    const before = w.proxy.seen.length;
    await w.patch(Secret, 's7', { data: { v: 'AA==' } });
    expect(w.proxy.seen.slice(before)).toMatchObject([{ verb: 'get', name: 's7' }]);
  });
});
