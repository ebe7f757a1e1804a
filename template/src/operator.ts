import { defineController, defineOperator, defineResource } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';
import { z } from 'zod';

export const Greeting = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Greeting',
  spec: z.object({ name: z.string().min(1) }),
  status: z.object({ message: z.string() }),
  columns: [{ name: 'Message', jsonPath: '.status.message' }],
});

const controller = defineController({
  name: 'my-operator',
  for: Greeting,
  // It runs again whenever the object changes, or anything that it read or wrote.
  async reconcile({ metadata, spec }, ctx) {
    const message = `Hello, ${spec.name}!`;
    await ctx.apply(ConfigMap, { metadata: { name: metadata.name }, data: { message } });
    await ctx.status({ message });
    ctx.condition({ type: 'Ready', status: true, reason: 'Written' });
  },
});

export default defineOperator({ name: 'my-operator', controllers: [controller] });
