import { defineController } from 'evenkeel';
import { activeCluster, MachinePool, ownerName } from 'evenkeel/cluster-api/provider';
import { missingInput, provisioningDelay, readiness, release } from './behaviour.ts';
import { MemoryMachinePool } from './kinds.ts';
import { DEFAULT_VERSION, type Host, providerIDOf, runKubelets } from './kubelet.ts';

export const machinePool = defineController({
  name: 'memory-machine-pool',
  for: MemoryMachinePool,
  async reconcile(infrastructure, ctx) {
    const cluster = await activeCluster(infrastructure, ctx, 'MachinePool');
    const owner = ownerName(infrastructure, 'MachinePool');
    if (!cluster || !owner) return;
    const pool = await ctx.get(MachinePool, owner, { select: ({ spec }) => spec });
    if (!pool) return;

    const { name, uid } = infrastructure.metadata;
    const { providerIDList: listed, failure } = infrastructure.spec;
    const list = (providerIDList: string[]) =>
      ctx.patch(MemoryMachinePool, name, { spec: { providerIDList } }, { preconditions: { uid } });
    const hosts = hostsOf(infrastructure, pool);
    const wanted = hosts.map((host) => host.providerID);
    if (!listed) {
      const pending = (await missingInput(cluster, pool.template.spec, ctx)) ?? provisioningDelay(infrastructure, ctx);
      return pending ? ctx.condition(pending) : list(wanted);
    }

    ctx.report({ initialization: { provisioned: true }, ready: true, replicas: listed.length });
    ctx.condition(readiness(infrastructure));
    if (failure) return;

    // List a host before its Node is registered, so that Cluster API can delete the Node later. Old hosts are removed
    // once the new ones are up.
    const all = [...new Set([...listed, ...wanted])];
    if (all.length > listed.length) return list(all);
    const known = new Set(pool.providerIDList);
    if (!wanted.every((providerID) => known.has(providerID))) return;
    await runKubelets(infrastructure, hosts, cluster, ctx);
    await list(wanted);
  },
  finalize: (infrastructure, ctx) => release(infrastructure, ctx),
});

/** A host's name holds its version, so a new version makes new hosts. */
function hostsOf(infrastructure: MemoryMachinePool, { replicas = 1, template }: MachinePool['spec']): Host[] {
  const { version = DEFAULT_VERSION } = template.spec;
  const prefix = `${infrastructure.metadata.name}-${version.toLowerCase().replaceAll(/[^a-z0-9]/g, '-')}`;
  return Array.from({ length: replicas }, (_, index) => {
    const name = `${prefix}-${index}`;
    return { name, version, providerID: providerIDOf(infrastructure, name) };
  });
}
