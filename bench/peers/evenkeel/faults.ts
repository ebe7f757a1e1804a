// The reconcilers of the five faults on evenkeel, where there is only one way to write each.

import { type Context, defineController, defineOperator, kind } from 'evenkeel';
import { ConfigMap, Node } from 'evenkeel/kinds';
import { Item } from '../../operator.ts';

type Work = (item: { spec: { value: string }; status?: { value?: string } }, ctx: Context) => Promise<string>;

const REMOTE = { secret: 'remote' };
const Owner = kind('late.example.com/v1', 'Owner');

const FAULTS: Record<string, Work> = {
  'duplicate-watch': (_, ctx) =>
    ctx
      .cluster(REMOTE)
      .list(Node)
      .then(() => 'done'),
  'unknown-kind': (_, ctx) => ctx.get(Owner, 'item-0').then(() => 'done'),
  'lost-wake-up': ({ status }) => Promise.resolve(status?.value ? 'done' : 'adopted'),
  'back-off': (_, ctx) =>
    ctx
      .cluster(REMOTE)
      .apply(ConfigMap, { metadata: { name: 'add-on' } })
      .then(() => 'done'),
  'hung-worker': ({ spec }, ctx) =>
    ctx
      .cluster(REMOTE)
      .list(Node, { live: true })
      .then(() => spec.value),
};

const { WORK = '' } = process.env;
const work = FAULTS[WORK];
if (!work) throw new Error(`WORK must be one of ${Object.keys(FAULTS).join(', ')}`);

const items = defineController({
  name: 'items',
  for: Item,
  async reconcile(item, ctx) {
    await ctx.status({ value: await work(item, ctx) });
  },
  ...(WORK === 'hung-worker' && { finalize: () => 'done' as const }),
});

export default defineOperator({ name: 'bench', controllers: [items] });
