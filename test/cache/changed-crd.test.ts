import { TerminalError } from 'evenkeel';
import { describe, expect, it } from 'vitest';
import { CRD } from '../support/admin.ts';
import { lacksServer, newKind, Widget, world } from '../support/world.ts';

const CLOSED = { type: 'object', properties: { known: { type: 'string' } } };
const STRICT = { type: 'object', properties: { added: { type: 'string' } } };

/** A world with one Gadget, whose CRD has this schema for its spec and status until `widen` lets in any field. */
async function narrowWorld(schema) {
  const w = await world();
  const Gadget = newKind();
  const [wide] = Gadget.crd.spec.versions;
  const root = wide.schema.openAPIV3Schema;
  const openAPIV3Schema = { ...root, properties: { ...root.properties, spec: schema, status: schema } };
  const spec = { ...Gadget.crd.spec, versions: [{ ...wide, schema: { openAPIV3Schema } }] };
  await w.install({ ...Gadget, crd: { ...Gadget.crd, spec } });
  await Promise.all([w.create(Gadget, 'a', { spec: {} }), w.create(Widget, 'a')]);
  async function widen() {
    const watches = w.proxy.watchesOf('gadgets');
    await w.aside.patch(CRD, Gadget.crd.metadata.name, { spec: { versions: [wide] } });
    await expect.poll(() => watches.some((watch) => w.proxy.watches.has(watch))).toBe(false);
  }
  return { w, Gadget, widen };
}

describe.skipIf(lacksServer())('A changed CRD wakes the keys whose writes it changed', () => {
  it.each([
    ['early', 0],
    ['late', 28_000],
  ])('a pruned status field is written, if the change comes %s in the life of a watch', async (_, age) => {
    const { w, Gadget, widen } = await narrowWorld(CLOSED);
    await w.create(Gadget, 'unaffected', { spec: {} });
    await w.run(({ metadata }, ctx) => ctx.status(metadata.name === 'a' ? { added: true } : { known: 'yes' }), {
      for: Gadget,
    });
    await w.settle();
    await w.pass(age);
    const runs = w.runsOf('unaffected');
    await widen();
    await w.pass(1000);
    expect([(await w.get(Gadget, 'a')).status, w.runsOf('unaffected')]).toEqual([{ added: true }, runs]);
  });

  it('so is a pruned field of another object, and one that was refused', async () => {
    const { w, Gadget, widen } = await narrowWorld(STRICT);
    await w.create(Gadget, 'b', { spec: {} });
    const giveUp = (error) => Promise.reject(new TerminalError(error.message));
    await w.start([
      w.controller((_, ctx) => ctx.patch(Gadget, 'a', { spec: { other: true } }), { name: 'pruned' }),
      w.controller((_, ctx) => ctx.patch(Gadget, 'b', { spec: { added: true } }).catch(giveUp), { name: 'refused' }),
    ]);
    await w.settle();
    expect(w.findings).toMatchObject([{ controller: 'refused' }]);
    await widen();
    await w.pass(1000);
    expect([(await w.list(Gadget)).map(({ spec }) => spec), w.findings]).toEqual([
      [{ other: true }, { added: true }],
      [],
    ]);
  });

  it('also if the watch shows nothing of the change', { tags: ['real-only'] }, async () => {
    const { w, Gadget, widen } = await narrowWorld(CLOSED);
    await w.run((_, ctx) => ctx.status({ added: true }), { for: Gadget });
    await w.settle();
    // The next watch is open before the change, and ends at its own time, as each after it does.
    w.proxy.inject({ verb: 'watch', plural: 'gadgets' }, ({ seen, response }) => {
      response.writeHead(200).flushHeaders();
      w.clock.after(Number(seen.query.get('timeoutSeconds')) * 1000, () => response.end());
    });
    await w.pass(40_000);
    await widen();
    await expect
      .poll(async () => (await w.pass(40_000), (await w.get(Gadget, 'a')).status), { interval: 300, timeout: 20_000 })
      .toEqual({ added: true });
  });

  it('a proxy that ends each watch early does not have the write sent each time', { tags: ['real-only'] }, async () => {
    const { w, Gadget } = await narrowWorld(CLOSED);
    await w.run((_, ctx) => ctx.status({ added: true }), { for: Gadget });
    await w.settle();
    for (let round = 0; round < 20; round++) {
      await w.pass(10_000);
      for (const { response } of w.proxy.watchesOf('gadgets')) response.end();
    }
    expect(w.proxy.writes().length).toBeLessThan(7);
  });
});
