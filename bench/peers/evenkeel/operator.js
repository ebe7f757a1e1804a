// The benchmark's operator on evenkeel, in JavaScript as a build leaves it. ../README.md says what a peer does.

import { defineController, defineOperator, defineResource } from 'evenkeel';
import { ConfigMap, Pod } from 'evenkeel/kinds';
import { z } from 'zod';

const Item = defineResource({
  apiVersion: 'bench.example.com/v1',
  kind: 'Item',
  spec: z.object({ value: z.string(), notes: z.array(z.object({ name: z.string(), text: z.string() })) }),
  status: z.object({ value: z.string() }),
});

const expected = Number(process.env.EXPECTED);
let runs = 0;

function count() {
  if (++runs === 1 || runs === expected) process.stdout.write(`${runs}\n`);
}

const items = defineController({
  name: 'items',
  for: Item,
  async reconcile({ metadata: { name }, spec: { value } }, ctx) {
    await ctx.apply(ConfigMap, { metadata: { name }, data: { value } });
    await ctx.status({ value });
    count();
  },
});

const pods = defineController({ name: 'pods', for: Pod, reconcile: count });

export default defineOperator({ name: 'bench', controllers: [process.env.WORK === 'pods' ? pods : items] });
