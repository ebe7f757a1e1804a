import { type Context, type Controller, defineController } from 'evenkeel';
import { Cluster, endpointOf } from '../../api/cluster.ts';
import { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { FINALIZER, TOPOLOGY } from '../../api/names.ts';
import { factsOf } from '../common/cluster-facts.ts';
import { conditionTrue, setConditions, summarizeNames } from '../common/conditions.ts';
import { asController, hasAnnotation, isDeleting, referenceTo } from '../common/metadata.ts';
import { isPaused, waitInDeletionStage, waitWhilePaused } from '../common/preconditions.ts';
import type { Settings } from '../common/settings.ts';
import { CONTINUE, stepForEach } from '../common/steps.ts';
import { adopt, adoptIfFinalized, type Claim, type Claimed, deleteExternalAndWait } from '../contract/external.ts';
import type { Role } from '../contract/roles.ts';
import { deprecatedClusterStatus } from '../deprecated/status.ts';
import type { Cryptography } from '../pki/certificates.ts';
import { connect } from './connection.ts';
import { observe, type Observed } from './observe.ts';
import { reportCluster } from './status.ts';

export function clusterController({ labels, cryptography }: Settings): Controller {
  return defineController({
    name: 'cluster',
    for: Cluster,
    deriveStatus: deprecatedClusterStatus,
    labels,
    finalizer: FINALIZER.cluster,
    reconcile: (cluster, ctx) => reconcile(cluster, ctx, cryptography),
    finalize,
  });
}

async function reconcile(given: Cluster, ctx: Context<Cluster>, cryptography: Cryptography): Promise<void> {
  if (isPaused(ctx, given, factsOf(given))) return;

  const seen = await observe(ctx, given);
  await stepForEach(ctx, [seen.infrastructure, seen.controlPlane], (it) => adopt(ctx, it, claimOf(given)));
  const observed = { ...seen, cluster: (await ctx.step(CONTINUE, () => withEndpoint(ctx, seen))) ?? given };
  reportCluster(ctx, observed, await connect(ctx, observed, cryptography));
  ctx.throwIfStepFailed();
  ctx.report({ observedGeneration: observed.cluster.metadata.generation });
}

/**
 * Deletes the workers, the control plane and the infrastructure, in that order. It never contacts the workload cluster,
 * which may be down.
 */
async function finalize(cluster: Cluster, ctx: Context<Cluster>): Promise<'done'> {
  waitWhilePaused(ctx, cluster, factsOf(cluster));
  const observed = await observe(ctx, cluster);
  reportCluster(ctx, observed, undefined);
  if (cluster.spec.topology && !hasAnnotation(cluster, TOPOLOGY.okToDelete))
    waitInDeletionStage(ctx, 'WaitingForBeforeDeleteHook', 'waiting for the BeforeClusterDelete hook');
  for (const it of [observed.controlPlane, observed.infrastructure]) await adoptIfFinalized(ctx, it, claimOf(cluster));

  const { pools, deployments, sets, machines } = observed.members;
  const own = machines.filter(({ role }) => role !== 'control-plane' || !observed.controlPlane);
  const workers = [...pools, ...deployments, ...sets, ...own];
  if (workers.length > 0) {
    const toDelete = workers.filter(({ isDirect, deleting }) => isDirect && !deleting);
    await stepForEach(ctx, toDelete, ({ kind, name }) => ctx.delete(kind, name));
    const message = `waiting for ${summarizeNames(workers.map(({ title }) => title))} to go`;
    waitInDeletionStage(ctx, 'WaitingForWorkersDeletion', message);
  }
  await deleteAfterWorkers(ctx, 'WaitingForControlPlaneDeletion', observed.controlPlane);
  await deleteAfterWorkers(ctx, 'WaitingForInfrastructureDeletion', observed.infrastructure);
  setConditions(ctx, { Deleting: conditionTrue('DeletionCompleted') });
  return 'done';
}

async function deleteAfterWorkers(ctx: Context, stage: string, external: Claimed<Role> | undefined): Promise<void> {
  // The cache may lack a worker that was just created, and that needs the control plane and the infrastructure to go.
  if (external?.is === 'found' && !isDeleting(external.view.object))
    await ctx.confirm({ kinds: [MachineDeployment, MachineSet, MachinePool, Machine] });
  await deleteExternalAndWait(ctx, stage, external);
}

function claimOf(cluster: Cluster): Claim {
  return {
    owner: cluster.spec.topology ? asController(cluster) : referenceTo(cluster),
    cluster: cluster.metadata.name,
  };
}

/** Takes the endpoint from the first provider that is done and has one. */
async function withEndpoint(ctx: Context, observed: Observed): Promise<Cluster> {
  const { cluster } = observed;
  const source = [observed.infrastructure?.view, observed.controlPlane?.view].find((it) => it?.isDone && it.endpoint);
  if (endpointOf(cluster) || !source) return cluster;
  return ctx.update(Cluster, cluster, ({ spec }) => void (spec.controlPlaneEndpoint = source.endpoint));
}
