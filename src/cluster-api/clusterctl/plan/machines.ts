// Foretells what becomes of a Cluster's Machines, by the same rules that their controllers follow.

import type { KubeadmControlPlane } from '../../api/control-plane.ts';
import { KubeadmConfig } from '../../api/kubeadm-config.ts';
import { type MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION, LABEL, TOPOLOGY } from '../../api/names.ts';
import type { Cluster } from '../../api/cluster.ts';
import { controllerNamed, controllerOf, hasAnnotation, isDeleting } from '../../core/common/metadata.ts';
import { deploymentRevisionInfo, outdatedBy, setRevisionInfo } from '../../core/common/revisions.ts';
import { resolveKind } from '../../core/contract/resolve.ts';
import { outdatedBy as memberOutdatedBy } from '../../kubeadm/control-plane/outdated.ts';
import type { Changes } from '../../topology/changes.ts';
import { valueAt } from '../../topology/objects.ts';
import { changesSomething } from '../../topology/writes.ts';
import type { Planning } from './proposal.ts';

export interface MachineFate {
  readonly name: string;
  /** `outdated` is replaced only when somebody deletes it, or ends a pause. `uncertain` is left to a provider whose rules we do not know. */
  readonly is: 'replaced' | 'outdated' | 'deleted' | 'uncertain';
  readonly reasons: readonly string[];
}

/** Whether an object is paused, for Cluster API or for the runtime. */
export function isOnHold(object: Cluster | MachineDeployment | KubeadmControlPlane): boolean {
  const isHeld = (object.metadata.annotations?.['evenkeel/paused'] ?? 'false') !== 'false';
  return isHeld || hasAnnotation(object, ANNOTATION.paused) || valueAt(object.spec, ['paused']) === true;
}

/** The Machines that stay as they are, or that only a lower `replicas` may take, are left out. */
export async function fatesOf(
  { ctx, atCurrentVersion }: Planning,
  cluster: Cluster,
  { writes, removals }: Changes,
): Promise<MachineFate[]> {
  const { namespace, name: clusterName } = cluster.metadata;
  const own = { namespace, labels: { [LABEL.clusterName]: clusterName } };
  const sets = await ctx.list(MachineSet, own);
  const now = ctx.now();
  const passed = (time: number | string | Date) => new Date(time).getTime() <= now;

  async function ofMember(machine: Machine, { spec }: KubeadmControlPlane): Promise<string[]> {
    const {
      bootstrap: { configRef },
      infrastructureRef,
    } = machine.spec;
    const config =
      configRef && (await ctx.get(KubeadmConfig, configRef.name, { namespace, select: (it) => it.spec ?? {} }));
    const hostKind = (await resolveKind(ctx, infrastructureRef)).kind;
    const host = await ctx.get(hostKind, infrastructureRef.name, {
      namespace,
      select: ({ metadata }) => metadata.annotations,
    });
    return memberOutdatedBy({ machine, config, host, hasServed: true }, spec, passed);
  }

  async function fateOf(machine: Machine): Promise<Omit<MachineFate, 'name'> | undefined> {
    const set = sets.find(({ metadata }) => metadata.name === controllerNamed(machine, 'MachineSet'));
    const owner = controllerOf(set ?? machine);
    if (removals.some(({ kind, name }) => kind === owner?.kind && name === owner.name))
      return { is: 'deleted', reasons: [`${owner?.kind} ${owner?.name} is deleted`] };
    const write = writes.find(({ desired }) => desired.kind === owner?.kind && desired.metadata.name === owner.name);
    if (!write) return undefined;
    const result: unknown = atCurrentVersion(write.result);
    if (set) {
      const deployment = result as MachineDeployment;
      const reasons = outdatedBy({ passed }, setRevisionInfo(set), deploymentRevisionInfo(deployment));
      if (deployment.spec.replicas === 0) return { is: 'deleted', reasons: ['no replica is wanted'] };
      return {
        is: deployment.spec.rollout?.strategy?.type === 'OnDelete' || isOnHold(deployment) ? 'outdated' : 'replaced',
        reasons,
      };
    }
    if (write.desired.kind === 'KubeadmControlPlane') {
      const plane = result as KubeadmControlPlane;
      return { is: isOnHold(plane) ? 'outdated' : 'replaced', reasons: await ofMember(machine, plane) };
    }
    // A pool's bootstrap config and infrastructure are updated in place, so the pool itself may stay as it is.
    const pool = write.desired.metadata.labels?.[TOPOLOGY.poolName];
    const changed = writes
      .filter((each) => each === write || (pool && each.desired.metadata.labels?.[TOPOLOGY.poolName] === pool))
      .filter(changesSomething);
    return {
      is: 'uncertain',
      reasons: changed.map(({ desired }) => `${desired.kind} ${desired.metadata.name} changes`),
    };
  }

  const fates: MachineFate[] = [];
  for (const machine of await ctx.list(Machine, own)) {
    const fate = isDeleting(machine) ? undefined : await fateOf(machine);
    if (fate?.reasons.length) fates.push({ name: machine.metadata.name, ...fate });
  }
  return fates;
}
