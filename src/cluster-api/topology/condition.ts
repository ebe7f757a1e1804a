// `TopologyReconciled`, after a run that has not failed. It does no I/O.

import { conditionFalse, type ConditionState, conditionTrue, summarizeNames } from '../core/common/conditions.ts';
import type { Blueprint } from './blueprint.ts';
import type { Current } from './current.ts';
import type { LifecycleHooks } from './extensions/lifecycle.ts';
import { currentOf } from './upgrade/next-step.ts';
import type { Versions } from './upgrade/versions.ts';

export function topologyReconciled(
  { workers }: Blueprint,
  current: Current,
  versions: Versions,
  hooks: LifecycleHooks,
): ConditionState {
  const { state, step, controlPlane } = versions;
  if (!state) return conditionTrue('ReconcileSucceeded');
  const isMoving = state.controlPlane.isUpgrading || step.is === 'control-plane';
  const taking = step.is === 'workers' ? step.taking : [];
  const behind = state.workers.filter((worker) => worker.version !== state.target && !taking.includes(worker));
  const groups = {
    upgrading: state.workers.filter((worker) => worker.isUpgrading || taking.includes(worker)),
    'waiting for a version': behind.filter(({ isDeferred }) => !isDeferred),
    deferred: behind.filter(({ isDeferred }) => isDeferred),
  };
  const toCreate = workers.filter((worker) => !currentOf(current, worker) && versions.ofWorker(worker).isWaiting);
  const lines = [
    ...hooks.blocks,
    isMoving && `the control plane is upgrading to ${controlPlane.version}`,
    !isMoving && controlPlane.isWaiting && 'the control plane is waiting for its next version',
    ...Object.entries(groups).map(
      ([what, some]) =>
        some.length > 0 && `${summarizeNames(some.map(({ kind, name }) => `${kind} ${name}`))}: ${what}`,
    ),
    toCreate.length > 0 &&
      `${summarizeNames(toCreate.map(({ entry }) => entry.name))}: to be created once the control plane is at ${state.target}`,
  ].filter((line) => typeof line === 'string');
  if (lines.length === 0) return conditionTrue('ReconcileSucceeded');

  const isAtRest = !isMoving && hooks.blocks.length + groups.upgrading.length === 0 && step.is === 'workers';
  const [deferred] = isAtRest ? groups.deferred : [];
  return conditionFalse(deferred ? `${deferred.kind}sUpgradeDeferred` : 'ClusterUpgrading', lines.join('; '));
}
