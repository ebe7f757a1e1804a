import { writeFileSync } from 'node:fs';
import { defineController, defineOperator, defineResource, type Environment } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';
import { z } from 'zod';

export const Item = defineResource({
  apiVersion: 'bench.example.com/v1',
  kind: 'Item',
  spec: z.object({ value: z.string(), notes: z.array(z.object({ name: z.string(), text: z.string() })) }),
  status: z.object({ value: z.string() }),
});

/** What the operator's own process has used so far. */
export interface Usage {
  readonly cpuSeconds: number;
  readonly peakMiB: number;
  readonly runs: number;
}

/** For each object, apply one ConfigMap and set a status. With any config, first read its settings by name and by label. */
export default ({ config }: Environment) => {
  let runs = 0;
  const usage = (): Usage => {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    return { cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMiB: maxRSS / 1024, runs };
  };
  process.on('message', () => process.send?.(usage()));
  process.on('exit', () => writeFileSync(3, JSON.stringify(usage())));

  const items = defineController({
    name: 'items',
    for: Item,
    async reconcile({ metadata: { name }, spec }, ctx) {
      runs++;
      if (config) {
        await ctx.get(ConfigMap, `${name}-settings`);
        await ctx.list(ConfigMap, { labels: { app: 'bench', item: name } });
      }
      await ctx.apply(ConfigMap, { metadata: { name }, data: { value: spec.value } });
      await ctx.status({ value: spec.value });
    },
  });
  return defineOperator({ name: 'bench', controllers: [items] });
};
