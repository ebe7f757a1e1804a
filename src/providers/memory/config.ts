import { defineController } from 'evenkeel';
import { Secret } from 'evenkeel/kinds';
import { obstacleTo, readiness, release } from './behaviour.ts';
import { activeCluster, secretOf } from '../../cluster-api/provider/contract.ts';
import { MemoryConfig } from './kinds.ts';

const DATA = { format: 'cloud-config', value: '#cloud-config\n# A stand-in Node has nothing to run.\n' };

export const config = defineController({
  name: 'memory-config',
  for: MemoryConfig,
  async reconcile(config, ctx) {
    const cluster = await activeCluster(config, ctx, 'Machine', 'MachinePool');
    if (!cluster) return;

    const { name } = config.metadata;
    const isMade = await ctx.get(Secret, name, { metadataOnly: true, select: () => true });
    const obstacle = !isMade && obstacleTo(config, ctx);
    if (obstacle) return ctx.condition(obstacle);

    await ctx.apply(Secret, secretOf(cluster, name, DATA));
    ctx.report({ initialization: { dataSecretCreated: true }, dataSecretName: name });
    ctx.condition(readiness(config));
  },
  finalize: (config, ctx) => release(config, ctx),
});
