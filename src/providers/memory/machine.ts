import { defineController } from 'evenkeel';
import { activeMachine } from 'evenkeel/cluster-api/provider';
import { missingInput, provisioningDelay, readiness, release } from './behaviour.ts';
import { MemoryMachine } from './kinds.ts';
import { addressesOf, DEFAULT_VERSION, providerIDOf, runKubelets } from './kubelet.ts';

export const machine = defineController({
  name: 'memory-machine',
  for: MemoryMachine,
  async reconcile(infrastructure, ctx) {
    const owner = await activeMachine(infrastructure, ctx);
    if (!owner) return;
    const { cluster, spec: machine } = owner;

    const { name, uid } = infrastructure.metadata;
    const { providerID } = infrastructure.spec;
    if (!providerID) {
      const pending = (await missingInput(cluster, machine, ctx)) ?? provisioningDelay(infrastructure, ctx);
      if (pending) return ctx.condition(pending);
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

    // Register the Node only once the Machine has the providerID. Cluster API needs that to delete the Node later.
    if (machine.providerID === providerID) await runKubelets(infrastructure, [host], cluster, ctx);
  },
  finalize: (infrastructure, ctx) => release(infrastructure, ctx),
});
