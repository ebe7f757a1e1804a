import { type Controller, defineController } from 'evenkeel';
import { activeMachine } from 'evenkeel/cluster-api/provider';
import { missingInput, provisioningDelay, readiness, release } from './behaviour.ts';
import type { EtcdMembers } from './etcd-members.ts';
import { MemoryMachine } from './kinds.ts';
import { runComponents, servingCluster, startEtcd } from './kubeadm.ts';
import { addressesOf, DEFAULT_VERSION, providerIDOf, runKubelets } from './kubelet.ts';

export function machine(etcdMembers: EtcdMembers): Controller {
  return defineController({
    name: 'memory-machine',
    for: MemoryMachine,
    async reconcile(infrastructure, ctx) {
      const owner = await activeMachine(infrastructure, ctx);
      if (!owner) return;
      const { cluster, spec: machine, isControlPlane } = owner;

      const { name, uid } = infrastructure.metadata;
      const { providerID } = infrastructure.spec;
      if (!providerID) {
        const pending = (await missingInput(cluster, machine, ctx)) ?? provisioningDelay(infrastructure, ctx);
        if (pending) return ctx.condition(pending);
        const spec = { providerID: providerIDOf(infrastructure) };
        return ctx.patch(MemoryMachine, name, { spec }, { preconditions: { uid } });
      }

      const host = { name, providerID, version: machine.version ?? DEFAULT_VERSION, isControlPlane };
      ctx.report({
        initialization: { provisioned: true },
        addresses: addressesOf(host),
        failureDomain: machine.failureDomain ?? null,
      });
      ctx.condition(readiness(infrastructure));

      // Register the Node only once the Machine has the providerID. Cluster API needs that to delete the Node later.
      if (machine.providerID !== providerID) return;
      const serving = isControlPlane ? await servingCluster(ctx, cluster) : undefined;
      const hasEtcd =
        !!serving && (await startEtcd(ctx, etcdMembers, infrastructure, { name: cluster.name, uid: serving }));
      await runKubelets(infrastructure, [host], cluster, ctx);
      if (serving) await runComponents(ctx, cluster, host, hasEtcd);
    },
    async finalize(infrastructure, ctx) {
      await release(infrastructure, ctx);
      etcdMembers.stop(infrastructure.metadata.uid);
      return 'done';
    },
  });
}
