import type { Context } from 'evenkeel';
import { annotate } from '../../api/annotate.ts';
import type { KubeadmControlPlane } from '../../api/control-plane.ts';
import { MachinePool } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { KUBEADM_HOOK, LABEL } from '../../api/names.ts';
import { conditionFalse, conditionTrue, setConditions, summarizeNames } from '../../core/common/conditions.ts';
import { controlledMachines } from '../../core/common/machines.ts';
import { hasAnnotation, isDeleting, leavesOrphans, titleOf } from '../../core/common/metadata.ts';
import { waitInDeletionStage, waitWhilePaused } from '../../core/common/preconditions.ts';
import { replicaOf } from '../../core/common/replicas.ts';
import { ownerName } from '../../provider/metadata.ts';
import { findOwnerCluster } from './scope.ts';
import { reportReplicas } from './status.ts';

export async function removeDeletionHook(ctx: Context, machine: Machine): Promise<void> {
  if (hasAnnotation(machine, KUBEADM_HOOK)) await annotate(ctx, machine, { [KUBEADM_HOOK]: null });
}

async function workersOf(ctx: Context, cluster: string): Promise<string[]> {
  const ofCluster = `${LABEL.clusterName}=${cluster}`;
  const lists = await Promise.all([
    ctx.list(MachinePool, { labels: ofCluster, select: titleOf }),
    ctx.list(Machine, { labels: `${ofCluster},!${LABEL.controlPlane}`, select: titleOf }),
  ]);
  return lists.flat();
}

/**
 * Deletes the Machines after the workers are gone. It contacts neither the workload cluster nor etcd, which may be
 * down.
 */
export async function finalize(controlPlane: KubeadmControlPlane, ctx: Context<KubeadmControlPlane>): Promise<'done'> {
  waitWhilePaused(ctx, controlPlane, await findOwnerCluster(ctx, controlPlane));
  const machines = await controlledMachines(ctx, controlPlane);
  setConditions(ctx, { Available: conditionFalse('NotAvailable', 'it is being deleted') });
  reportReplicas(ctx, machines.map(replicaOf), 0);

  // No controller would remove our hook from an orphaned Machine.
  if (leavesOrphans(controlPlane)) await Promise.all(machines.map((machine) => removeDeletionHook(ctx, machine)));
  else if (machines.length > 0) {
    const cluster = ownerName(controlPlane, 'Cluster');
    const workers = cluster === undefined ? [] : await workersOf(ctx, cluster);
    if (workers.length > 0)
      waitInDeletionStage(ctx, 'WaitingForWorkersDeletion', `waiting for ${summarizeNames(workers)} to go`);
    // The cache may lack a worker that was just created, and no worker can be drained once the control plane is gone.
    if (machines.some((machine) => !isDeleting(machine) || hasAnnotation(machine, KUBEADM_HOOK)))
      await ctx.confirm({ kinds: [MachinePool, Machine] });
    await Promise.all(
      machines.map(async (machine) => {
        await removeDeletionHook(ctx, machine);
        if (!isDeleting(machine)) await ctx.delete(Machine, machine.metadata.name);
      }),
    );

    waitInDeletionStage(ctx, 'WaitingForMachineDeletion', `waiting for ${summarizeNames(machines.map(titleOf))} to go`);
  }
  setConditions(ctx, { Deleting: conditionTrue('DeletionCompleted') });
  return 'done';
}
