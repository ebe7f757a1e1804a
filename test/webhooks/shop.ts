import { defineController, defineOperator, defineResource, defineWebhook } from 'evenkeel';
import { z } from 'zod';

const KEPT = 'example.com/color';

/** Its first version called the size `count`, and had no color. */
export const Shop = defineResource({
  apiVersion: 'webhooks.example.com/v1',
  kind: 'Shop',
  spec: z.object({ size: z.int(), color: z.string().optional(), mood: z.string().optional() }),
  status: z.object({ seen: z.int() }),
  versions: {
    v1alpha1: {
      spec: z.object({ count: z.int() }),
      toCurrent: ({ metadata, spec }) => ({
        spec: { size: spec.count, color: metadata.annotations?.[KEPT] },
        annotations: { [KEPT]: undefined },
      }),
      fromCurrent({ spec }) {
        if (spec.size === 666) throw new Error('that size has no count');
        return { spec: { count: spec.size }, annotations: { [KEPT]: spec.color } };
      },
    },
  },
});

export const OldShop = { apiVersion: 'webhooks.example.com/v1alpha1', kind: 'Shop' };

const MOODS = {
  throws: () => undefined.field,
  hangs: () => new Promise(() => undefined),
  loops: () => /^(a+)+$/.test(`${'a'.repeat(60)}b`),
  lies: () => false,
  waits: async () => ['it waited'],
};

export const rules = defineWebhook({
  for: Shop,
  default({ spec }) {
    spec.color ??= 'green';
  },
  validate({ spec }, { old, warn }) {
    if (spec.mood) return MOODS[spec.mood]();
    if (spec.size > 100) warn('that is a large shop');
    return [
      ...(spec.size === 13 ? ['spec.size must not be unlucky'] : []),
      ...(old && spec.size < old.spec.size ? ['spec.size may not shrink'] : []),
    ];
  },
});

export const keeper = defineController({
  name: 'keeper',
  for: Shop,
  reconcile: ({ spec }, ctx) => ctx.status({ seen: spec.size }),
  finalize: () => 'done',
});

export default defineOperator({ name: 'shops', controllers: [keeper], webhooks: [rules] });
