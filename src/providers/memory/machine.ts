import { defineController } from 'evenkeel';
import { Machine } from 'evenkeel/cluster-api/provider';
import { lackOfDataSecret, obstacleTo, readiness, release } from './behaviour.ts';
import { activeCluster, ownerName, lackOfInfrastructure } from '../../cluster-api/provider/contract.ts';
import { MemoryMachine } from './kinds.ts';
import { runKubelets } from './kubelet.ts';
import { addressesOf, DEFAULT_VERSION, providerIDOf } from './node.ts';

export const machine = defineController({
  name: 'memory-machine',
  for: MemoryMachine,
  async reconcile(infrastructure, ctx) {
    const cluster = await activeCluster(infrastructure, ctx, 'Machine');
    const owner = ownerName(infrastructure, 'Machine');
    if (!cluster || !owner) return;
    const machine = await ctx.get(Machine, owner, { select: ({ spec }) => spec });
    if (!machine) return;

    const { name, uid } = infrastructure.metadata;
    const { providerID } = infrastructure.spec;
    if (!providerID) {
      const obstacle =
        lackOfInfrastructure(cluster) ?? (await lackOfDataSecret(machine, ctx)) ?? obstacleTo(infrastructure, ctx);
      if (obstacle) return ctx.condition(obstacle);
      const spec = { providerID: providerIDOf(infrastructure) };
      return ctx.patch(MemoryMachine, name, { spec }, { preconditions: { uid } });
    }

    const host = { name, providerID, version: machine.version ?? DEFAULT_VERSION };
    ctx.report({
      initialization: { provisioned: true },
      addresses: addressesOf(host),
      failureDomain: machine.failureDomain ?? null,
    });
    ctx.condition(readiness(infrastructure));

    // Core deletes the Node, so it must know of the host before there is one.
    if (machine.providerID === providerID) await runKubelets(infrastructure, [host], cluster, ctx);
  },
  finalize: (infrastructure, ctx) => release(infrastructure, ctx),
});
