import { kind, setCondition } from 'evenkeel';
import { describe, expect, it } from 'vitest';
import { lacksServer, uniqueName, world } from '../support/world.ts';

const ready = { type: 'Ready', status: true, reason: 'Done' };
const group = `${uniqueName('plain')}.example.com`;
const Plain = kind(`${group}/v1`, 'Plain');
const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const status = {
  type: 'object',
  properties: {
    observedGeneration: { type: 'integer' },
    phase: { type: 'string' },
    conditions: { type: 'array', items: anything },
  },
};
const schema = { openAPIV3Schema: { type: 'object', properties: { spec: anything, status } } };
const crd = {
  metadata: { name: `plains.${group}` },
  spec: {
    group,
    names: { kind: 'Plain', plural: 'plains' },
    scope: 'Namespaced',
    versions: [{ name: 'v1', served: true, storage: true, schema }],
  },
};

/** The writes for a new object, for a change to its spec, and after a restart; and whether all its stamps are current. */
async function writesOf(...reconcilers) {
  const w = await world();
  await w.install({ ...Plain, crd });
  await w.create(Plain, 'a', { spec: { size: 1 } });
  const controllers = reconcilers.map((reconcile, index) => w.controller(reconcile, { name: `c${index}`, for: Plain }));
  const counts = [];
  const restart = () => w.stop().then(() => w.start(controllers));
  for (const step of [() => w.start(controllers), () => w.patch(Plain, 'a', { spec: { size: 2 } }), restart]) {
    const before = w.proxy.writes({ status: 200 }).length;
    await step();
    await w.pass(2000);
    counts.push(w.proxy.writes({ status: 200 }).length - before);
    const { metadata, status } = await w.get(Plain, 'a');
    const stamps = [status, ...(status.conditions ?? [])].flatMap(({ observedGeneration }) => observedGeneration ?? []);
    expect([...new Set(stamps)]).toEqual([metadata.generation]);
  }
  expect(w.findings).toEqual([]);
  return counts;
}

describe.skipIf(lacksServer())('On a CRD with no status subresource', () => {
  const observed = ({ metadata }) => ({ observedGeneration: metadata.generation });

  it.each([
    ['a condition', (_, ctx) => ctx.condition(ready)],
    ['a status', (object, ctx) => ctx.status(observed(object))],
    ['a report', (object, ctx) => ctx.report(observed(object))],
    ['a patch', (object, ctx) => ctx.patch(Plain, 'a', { status: observed(object) })],
    ['an apply', (object, ctx) => ctx.apply(Plain, { metadata: { name: 'a' }, status: observed(object) })],
    ['an update', (object, ctx) => ctx.update(Plain, object, (draft) => setCondition(draft, ready, ctx.now()))],
  ])('%s that tells the generation is written once for each spec', async (_, reconcile) => {
    expect(await writesOf(reconcile)).toEqual([1, 1, 0]);
  });

  it('a status and then a condition are written once each', async () => {
    const reconcile = async (object, ctx) => {
      await ctx.status({ phase: `size ${object.spec.size}` });
      ctx.report(observed(object));
      ctx.condition(ready);
    };
    expect(await writesOf(reconcile)).toEqual([2, 2, 0]);
  });

  it('a field that the server drops is sent once for each start', async () => {
    expect(await writesOf((object, ctx) => ctx.status({ ...observed(object), unknown: 1 }))).toEqual([1, 1, 1]);
  });

  it("two controllers do not outdate each other's conditions", async () => {
    const counts = await writesOf(...['A', 'B'].map((type) => (_, ctx) => ctx.condition({ ...ready, type })));
    expect(Math.max(...counts)).toBeLessThanOrEqual(3);
    expect(counts.at(-1)).toBe(0);
  });
});
