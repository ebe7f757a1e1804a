import { type Context, type Controller, defineController } from 'evenkeel';
import { Node } from 'evenkeel/kinds';
import { MachinePool } from '../../api/machine-groups.ts';
import { FINALIZER } from '../../api/names.ts';
import { type ClusterFacts, findCluster, workloadOf } from '../common/cluster-facts.ts';
import { deleteAll } from '../common/groups.ts';
import { addOwner, asController } from '../common/metadata.ts';
import { deleteNodesOrGiveUp, type NodeMetadata, updateNodeMetadata, withOwnerAnnotations } from '../common/nodes.ts';
import { checkPreconditions, waitWhilePaused } from '../common/preconditions.ts';
import type { Settings } from '../common/settings.ts';
import { CONTINUE, stepForEach } from '../common/steps.ts';
import { adopt, deleteExternal } from '../contract/external.ts';
import { deprecatedPoolStatus } from '../deprecated/status.ts';
import { defaultReplicas, labelWithCluster } from '../webhooks/defaults.ts';
import { templateProblems } from '../webhooks/problems.ts';
import { poolTaintProblems } from '../webhooks/taints.ts';
import { machinesOf, reconcileMachines } from './machines.ts';
import { deleteRetiredNodes, nodesWith } from './nodes.ts';
import { observe, type Observed, reportPool } from './status.ts';

export function machinePoolController({ labels }: Settings): Controller {
  return defineController({
    name: 'machinepool',
    for: MachinePool,
    deriveStatus: deprecatedPoolStatus,
    labels,
    finalizer: FINALIZER.machinePool,
    reconcile,
    finalize,
  });
}

async function reconcile(given: MachinePool, ctx: Context<MachinePool>): Promise<void> {
  const cluster = await checkPreconditions(ctx, given, 'InfrastructureReady', templateProblems);
  if (!cluster) return;
  for (const message of poolTaintProblems(given)) ctx.event({ type: 'Warning', reason: 'TaintsIgnored', message });
  const { bootstrap, infrastructure } = await observe(ctx, given);
  const hosts = infrastructure.view?.isDone ? infrastructure.view : undefined;
  const pool = await ctx.update(MachinePool, given, (draft) => {
    labelWithCluster(draft);
    addOwner(draft, cluster.owner);
    draft.spec.replicas ??= defaultReplicas(given, given.status?.replicas);
    if (bootstrap?.view?.isDone && bootstrap.view.secretName)
      draft.spec.template.spec.bootstrap.dataSecretName = bootstrap.view.secretName;
    // If the provider reports replicas but no provider IDs yet, keep the list that we have.
    if (hosts && (hosts.providerIDs.length > 0 || !hosts.replicas))
      draft.spec.providerIDList = hosts.providerIDs.length > 0 ? [...hosts.providerIDs] : undefined;
  });
  const observed = { pool, bootstrap, infrastructure };
  reportPool(ctx, observed);

  const { machineKind } = infrastructure.view ?? {};
  await stepForEach(ctx, [bootstrap, infrastructure], (it) =>
    adopt(ctx, it, { owner: asController(pool), cluster: cluster.name }),
  );
  // Some providers are not ready while they scale, and the Nodes that they have listed still come and go.
  if (hosts || pool.spec.providerIDList?.length) await ctx.step(CONTINUE, () => reconcileNodes(ctx, observed, cluster));
  if (machineKind) await ctx.step(CONTINUE, () => reconcileMachines(ctx, pool, machineKind));
  ctx.throwIfStepFailed();
  ctx.report({ observedGeneration: pool.metadata.generation });
}

async function finalize(pool: MachinePool, ctx: Context<MachinePool>): Promise<'done'> {
  const cluster = await findCluster(ctx, pool.spec.clusterName);
  waitWhilePaused(ctx, pool, cluster);
  const observed = await observe(ctx, pool);
  reportPool(ctx, observed);

  const machines = await machinesOf(ctx, pool);
  const own = [observed.bootstrap, observed.infrastructure].filter((external) => external?.is !== 'taken');
  const gone = await Promise.all(own.map((external) => deleteExternal(ctx, external)));
  await deleteAll(ctx, machines);
  if (gone.includes(false) || machines.length > 0)
    ctx.wait("its Machines and its provider's objects to go", { retry: false });

  const hadNodes = Boolean(pool.spec.providerIDList?.length ?? pool.status?.nodeRefs?.length);
  if (cluster && !cluster.deleting && hadNodes) {
    await deleteNodesOrGiveUp(ctx, pool, pool.spec.template.spec, async () => {
      const workload = workloadOf(ctx, cluster.name);
      for (const { name } of await nodesWith(workload, pool.spec.providerIDList ?? []))
        await workload.delete(Node, name);
      await deleteRetiredNodes(workload, pool, []);
    });
  }
  return 'done';
}

/** Annotates the Nodes of the listed hosts, and deletes the Nodes of hosts that are no longer listed. */
async function reconcileNodes(ctx: Context<MachinePool>, observed: Observed, cluster: ClusterFacts): Promise<void> {
  const { pool } = observed;
  const { name, namespace } = pool.metadata;
  const { providerIDList = [] } = pool.spec;
  const workload = workloadOf(ctx, cluster.name);
  const nodes = await nodesWith(workload, providerIDList);
  reportPool(ctx, observed, nodes);
  const withPool = (metadata: NodeMetadata) =>
    withOwnerAnnotations(metadata, { name: cluster.name, namespace }, { kind: pool.kind, name });
  await Promise.all(nodes.map((node) => updateNodeMetadata(workload, node, withPool)));
  // Keep the Nodes that have a Machine. That Machine drains and deletes its Node itself.
  const ofMachines = (await machinesOf(ctx, pool)).map(({ spec }) => spec.providerID);
  await deleteRetiredNodes(workload, pool, [...providerIDList, ...ofMachines]);
}
