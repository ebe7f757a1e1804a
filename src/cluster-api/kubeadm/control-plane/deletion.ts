import type { Context } from 'evenkeel';
import type { KubeadmControlPlane } from '../../api/control-plane.ts';
import { MachinePool } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { KUBEADM_HOOK, LABEL } from '../../api/names.ts';
import { isControlledBy } from '../../core/common/claiming.ts';
import {
  hasAnnotation,
  isDeleting,
  conditionFalse,
  setConditions,
  conditionTrue,
} from '../../core/common/conditions.ts';
import { holdAt, holdIfPaused } from '../../core/common/holding.ts';
import { some } from '../../core/common/merge.ts';
import { leavesOrphans } from '../../core/common/owners.ts';
import { replicaOf } from '../../core/common/replicas.ts';
import { findHome, ownerOf } from './site.ts';
import { reportReplicas } from './status.ts';

export async function release(ctx: Context, machine: Machine): Promise<void> {
  if (!hasAnnotation(machine, KUBEADM_HOOK)) return;
  const { name, uid } = machine.metadata;
  await ctx.patch(Machine, name, { metadata: { annotations: { [KUBEADM_HOOK]: null } } }, { preconditions: { uid } });
}

async function workersOf(ctx: Context, cluster: string): Promise<string[]> {
  const select = ({ kind, metadata }: Machine | MachinePool): string => `${kind} ${metadata.name}`;
  const ofCluster = `${LABEL.clusterName}=${cluster}`;
  const lists = await Promise.all([
    ctx.list(MachinePool, { labels: ofCluster, select }),
    ctx.list(Machine, { labels: `${ofCluster},!${LABEL.controlPlane}`, select }),
  ]);
  return lists.flat();
}

/** It asks neither the workload cluster nor etcd for anything, which may well be dead. */
export async function finalize(plane: KubeadmControlPlane, ctx: Context<KubeadmControlPlane>): Promise<'done'> {
  holdIfPaused(ctx, plane, await findHome(ctx, plane));
  const owned = await ctx.list(Machine, { owned: true });
  const machines = owned.filter((machine) => isControlledBy(machine, plane));
  setConditions(ctx, { Available: conditionFalse('NotAvailable', 'it is being deleted') });
  reportReplicas({ ctx }, machines.map(replicaOf), 0);

  // Nobody would serve the hook of a Machine that is left behind.
  if (leavesOrphans(plane)) await Promise.all(machines.map((machine) => release(ctx, machine)));
  else if (machines.length > 0) {
    const cluster = ownerOf(plane);
    const workers = cluster === undefined ? [] : await workersOf(ctx, cluster);
    if (workers.length > 0) holdAt(ctx, 'WaitingForWorkersDeletion', `waiting for ${some(workers)} to go`);
    await Promise.all(
      machines.map(async (machine) => {
        await release(ctx, machine);
        if (!isDeleting(machine)) await ctx.delete(Machine, machine.metadata.name);
      }),
    );
    const titles = machines.map(({ metadata }) => `Machine ${metadata.name}`);
    holdAt(ctx, 'WaitingForMachineDeletion', `waiting for ${some(titles)} to go`);
  }
  setConditions(ctx, { Deleting: conditionTrue('DeletionCompleted') });
  return 'done';
}
