import { parseManifests } from 'evenkeel';
import { Deployment } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { getExactly, sendExactly, textOf } from '../support/exact-json.ts';
import { call } from '../support/server.ts';
import { lacksServer, Widget, world } from '../support/world.ts';

/** The first three round to one number. */
const [A, B, C, MAX] = [1234567890123456789n, 1234567890123456790n, 1234567890123456791n, 2n ** 63n - 1n];
const [a, b, c] = [
  { name: 'a', id: A },
  { name: 'b', id: B },
  { name: 'c', id: MAX, note: null },
];
const added = { name: 'new', id: 1 };

/** A world with the Widget `x`. */
async function holding(spec) {
  const w = await world();
  const { apiVersion, kind } = Widget;
  const body = textOf({ apiVersion, kind, metadata: { name: 'x' }, spec });
  await call(w.server, 'PATCH', `${w.path(Widget, 'x')}?fieldManager=admin`, body, {
    'content-type': 'application/apply-patch+yaml',
  });
  return { w, stored: (name = 'x', of = Widget) => getExactly(w.server, w.path(of, name)) };
}

describe.skipIf(lacksServer())('What was read is sent back exactly', () => {
  it('by an update, however it treats the list', async () => {
    const seen = (item) => ({ ...item, seen: true });
    const changes = {
      appended: [(items) => [...items, added], [a, b, c, added]],
      reversed: [(items) => items.reverse(), [c, b, a]],
      filtered: [(items) => items.filter(({ name }) => name !== 'a'), [b, c]],
      spread: [
        (items) => items.slice(1).map((item) => ({ ...item, name: 'z' })),
        [b, c].map((item) => ({ ...item, name: 'z' })),
      ],
      cloned: [(items) => structuredClone(items).reverse().map(seen), [c, b, a].map(seen)],
      rebuilt: [(items) => items.slice(1).map(({ name, id }) => ({ name, id })), [b, { name: 'c', id: MAX }]],
    };
    const numbers = [A, B, 5, MAX, -MAX - 1n];
    const names = Object.keys(changes);
    const { w, stored } = await holding({ ...Object.fromEntries(names.map((name) => [name, [a, b, c]])), numbers });
    const read = await w.once(async (ctx) => {
      const object = await ctx.need(Widget, 'x');
      await ctx.update(Widget, object, ({ spec }) => {
        for (const name of names) spec[name] = changes[name][0](spec[name]);
        spec.numbers.unshift(0);
        spec.moved = { here: spec.appended[2] };
      });
      return object;
    });
    expect(read.spec.appended[2]).toEqual({ name: 'c', id: 2 ** 63, note: null });
    expect(read.spec.appended[0].id).toBe(Number(A));
    expect((await stored()).spec).toEqual({
      ...Object.fromEntries(names.map((name) => [name, changes[name][1]])),
      numbers: [0, ...numbers],
      moved: { here: c },
    });
  });

  it('by a patch, a status, a report, an apply and a create, which are then skipped', async () => {
    const { w, stored } = await holding({ items: [a, b, c], limit: MAX - 5000n });
    await w.run(async ({ metadata }, ctx) => {
      if (metadata.name !== 'x') return;
      const { items, limit } = await ctx.need(Widget, 'x', { select: ({ spec }) => spec });
      await ctx.patch(Widget, 'x', { spec: { patched: [...items, added] } });
      await ctx.status({ items: items.map((item) => ({ ...item })) });
      ctx.report({ limit });
      await ctx.apply(Widget, { metadata: { name: 'applied' }, spec: structuredClone({ items, limit }) });
      await ctx.apply(Widget, { metadata: { name: 'b' }, spec: { id: items[1].id } });
      if (!(await ctx.get(Widget, 'made', { metadataOnly: true })))
        await ctx.create(Widget, { metadata: { name: 'made' }, spec: JSON.parse(JSON.stringify({ items, limit })) });
    });
    await w.settle();
    const spec = { items: [a, b, c], limit: MAX - 5000n };
    expect(await stored()).toMatchObject({ spec: { patched: [a, b, c, added] }, status: spec });
    expect([(await stored('applied')).spec, (await stored('made')).spec]).toEqual([spec, spec]);
    expect((await stored('b')).spec).toEqual({ id: B });
    expect([w.proxy.writes().length, w.complaints]).toEqual([6, []]);
  });

  it('and a change to an integer that rounds the same reaches the child', async () => {
    const { w, stored } = await holding({ source: { id: A } });
    await w.create(Widget, 'reader');
    await w.run(async ({ metadata }, ctx) => {
      if (metadata.name !== 'reader') return;
      const id = await ctx.need(Widget, 'x', { select: ({ spec }) => spec.source.id });
      await ctx.apply(Widget, { metadata: { name: 'child' }, spec: { id } });
    });
    await w.settle();
    await call(w.server, 'PATCH', w.path(Widget, 'x'), textOf({ spec: { source: { id: B } } }));
    await expect.poll(async () => (await stored('child')).spec).toEqual({ id: B });
  });

  it('or not at all, when nothing tells which integer is meant', async () => {
    const { w, stored } = await holding({ ids: [A, B, C] });
    const dropOne = async (ctx) => ctx.update(Widget, await ctx.need(Widget, 'x'), ({ spec }) => void spec.ids.shift());
    await expect(w.once(dropOne)).rejects.toThrow('spec.ids[0] may be any of several integers');
    expect((await stored()).spec).toEqual({ ids: [A, B, C] });
  });

  it("in another writer's condition", async () => {
    const w = await world();
    const Loose = { apiVersion: `${w.namespace}.example.com/v1`, kind: 'Loose' };
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const group = `${w.namespace}.example.com`;
    const versions = [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }];
    const names = { kind: 'Loose', plural: 'looses' };
    await w.install({
      ...Loose,
      crd: { metadata: { name: `looses.${group}` }, spec: { group, names, scope: 'Namespaced', versions } },
    });
    const theirs = { type: 'Synced', status: 'True', revision: A, lastProbeTime: null };
    await sendExactly(w.server, 'PUT', w.path(Loose, 'x/status'), {
      ...(await w.create(Loose, 'x')),
      status: { conditions: [theirs] },
    });
    await w.run((_, ctx) => ctx.condition({ type: 'Ready', status: true, reason: 'Done' }), { for: Loose });
    await w.settle();
    const { status } = await getExactly(w.server, w.path(Loose, 'x'));
    expect(status.conditions).toEqual([theirs, expect.objectContaining({ type: 'Ready' })]);
  });

  it('from a manifest, and in a built-in kind', async () => {
    const { w, stored } = await holding({});
    const [widget, deployment] = parseManifests(
      `{ apiVersion: ${Widget.apiVersion}, kind: Widget, metadata: { name: m }, spec: { id: ${A}, maximum: ${B} } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: d }
spec:
  selector: { matchLabels: { a: b } }
  template:
    metadata: { labels: { a: b } }
    spec: { containers: [{ name: c, image: i }], tolerations: [{ operator: Exists, effect: NoExecute, tolerationSeconds: ${MAX} }] }`,
      'text',
    );
    await w.once(async (ctx) => {
      await ctx.apply(Widget, { ...widget, spec: { ...widget.spec } });
      await ctx.update(Deployment, await ctx.create(Deployment, deployment), ({ spec }) => {
        spec.template.spec.tolerations.push({ key: 'k', operator: 'Exists' });
      });
    });
    expect((await stored('m')).spec).toEqual({ id: A, maximum: B });
    expect((await stored('d', Deployment)).spec.template.spec.tolerations).toMatchObject([
      { tolerationSeconds: MAX },
      { key: 'k' },
    ]);
  });
});
