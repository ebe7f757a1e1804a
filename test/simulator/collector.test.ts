import garbageCollector from 'evenkeel/garbage-collector';
import { ConfigMap } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { operatorOf } from './corpus/case.ts';

const SIZE = 5;
const index = fc.nat(SIZE - 1);
const graphs = fc.record({
  // Each has one owner at most: with more, the outcome of a deletion may depend on who comes first.
  nodes: fc.array(fc.record({ owner: fc.option(index), blocks: fc.boolean(), held: fc.boolean() }), {
    minLength: SIZE,
    maxLength: SIZE,
  }),
  deletions: fc.array(fc.tuple(index, fc.constantFrom('Background', 'Foreground', 'Orphan')), {
    minLength: 1,
    maxLength: 3,
  }),
});

async function statesUnder(operator, { nodes, deletions }) {
  const cluster = await startTestCluster({ operator, kinds: [ConfigMap] });
  const made = [];
  for (const [place, { owner, blocks, held }] of nodes.entries()) {
    const { name, uid } = made[owner ?? SIZE]?.metadata ?? {};
    const ownerReferences = uid && [{ apiVersion: 'v1', kind: 'ConfigMap', name, uid, blockOwnerDeletion: blocks }];
    const finalizers = held ? ['example.com/held'] : undefined;
    made.push(await cluster.apply(ConfigMap, { metadata: { name: `n${place}`, ownerReferences, finalizers } }));
  }
  const states = [];
  for (const [place, propagation] of deletions) {
    await cluster.settle();
    await cluster.delete(ConfigMap, `n${place}`, { propagation });
    await cluster.settle();
    const all = await cluster.list(ConfigMap);
    states.push(all.map(({ metadata: m }) => [m.name, m.ownerReferences?.length, !m.deletionTimestamp, m.finalizers]));
  }
  return states;
}

describe("The simulator's own collecting", () => {
  it('comes to the same states as the garbage collector', async () => {
    const idle = operatorOf({ reconcile: () => undefined });
    await fc.assert(
      fc.asyncProperty(graphs, async (graph) => {
        expect(await statesUnder(idle, graph)).toEqual(await statesUnder(garbageCollector, graph));
      }),
      { seed: 5, numRuns: 60 },
    );
  });
});
