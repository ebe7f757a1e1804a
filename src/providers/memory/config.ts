import { defineController } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { provisioningDelay, readiness, release } from './behaviour.ts';
import { MemoryConfig } from './kinds.ts';
import { activeCluster, clusterSecret } from 'evenkeel/cluster-api/provider';

const DATA = { format: 'cloud-config', value: '#cloud-config\n# A stand-in Node has nothing to run.\n' };

export const config = defineController({
  name: 'memory-config',
  for: MemoryConfig,
  async reconcile(config, ctx) {
    const cluster = await activeCluster(config, ctx, 'Machine', 'MachinePool');
    if (!cluster) return;

    const { name } = config.metadata;
    const isMade = await ctx.exists(Secret, name);
    const pending = !isMade && provisioningDelay(config, ctx);
    if (pending) return ctx.condition(pending);

    await ctx.apply(Secret, clusterSecret(cluster.name, name, DATA));
    ctx.report({ initialization: { dataSecretCreated: true }, dataSecretName: name });
    ctx.condition(readiness(config));
  },
  finalize: (config, ctx) => release(config, ctx),
});
