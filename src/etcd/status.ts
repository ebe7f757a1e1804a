// Builds the status of an EtcdCluster.

import type { ConditionInput } from 'evenkeel';
import { type ClusterState, type Quorum, votersOf } from './cluster-state.ts';
import type { EtcdCluster } from './kind.ts';
import { clientServiceOf, PORTS } from './names.ts';
import type { Step } from './plan.ts';
import type { Scope } from './steps.ts';
import type { ReadyState } from './validation.ts';

export function conditionOf({ status }: EtcdCluster, type: string) {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** What a step is doing, for the Ready condition. */
export function readyStateOf(step: Step): ReadyState {
  switch (step.is) {
    case 'none':
      return { reason: 'Ready', message: '' };
    case 'blocked':
    case 'wait':
      return { reason: step.reason, message: step.message };
    case 'bootstrap':
    case 'restart':
    case 'open':
      return { reason: 'Creating', message: `starting ${step.name}` };
    case 'discard':
      return { reason: 'CleaningUp', message: `deleting what is left of ${step.names.join(', ')}` };
    case 'revive':
      return { reason: 'QuorumLost', message: `starting ${step.names.join(', ')} again from their claims` };
    case 'add':
    case 'start':
      return { reason: 'AddingMember', message: 'adding a learner' };
    case 'promote':
      return { reason: 'AddingMember', message: `promoting ${step.member.name}` };
    case 'lead':
      return { reason: 'MovingLeadership', message: `making ${step.member.name} the leader` };
    case 'remove':
      return { reason: 'RemovingMember', message: `removing ${step.member.name}` };
    case 'upgrade':
      return { reason: 'UpgradingMember', message: `restarting ${step.member.name}` };
  }
}

function availability(clusterState: ClusterState): Omit<ConditionInput, 'type'> {
  switch (clusterState.is) {
    case 'bootstrapping':
      return { status: false, reason: 'Creating' };
    case 'lost':
      return { status: false, reason: 'QuorumLost', message: clusterState.why };
    case 'unknown':
      return { status: 'Unknown', reason: 'Unreachable', message: clusterState.why };
    case 'quorum':
      if (clusterState.alarms.length === 0) return { status: true, reason: 'ClusterAvailable' };
      return { status: false, reason: 'Alarm', message: `etcd takes no writes: ${clusterState.alarms.join(', ')}` };
  }
}

/** The size and the versions, which only a quorum can tell. */
function reportProgress({ cluster, desired, ctx }: Scope, { members }: Quorum, step: Step): void {
  const voters = votersOf(members);
  const versions = new Set(voters.map(({ pod, problem }) => (problem ? undefined : pod?.version)));
  const currentVersion = (versions.size === 1 ? [...versions][0] : undefined) ?? cluster.status?.currentVersion;
  const isFree = step.is !== 'blocked';
  const isBehind =
    voters.some(({ needsUpgrade }) => needsUpgrade) || (currentVersion ?? desired.version) !== desired.version;
  ctx.report({ size: voters.length, currentVersion, targetVersion: isFree && isBehind ? desired.version : null });

  const progress = (type: string, isNeeded: boolean, reason: string, message: string) => {
    if (!isNeeded) ctx.condition({ type, status: false, reason: 'Done' });
    else ctx.condition({ type, status: isFree, reason: isFree ? reason : step.reason, message });
  };
  const direction = voters.length < desired.size ? 'ScalingUp' : 'ScalingDown';
  progress('Scaling', voters.length !== desired.size, direction, `from ${voters.length} members to ${desired.size}`);
  progress('Upgrading', isBehind, 'ClusterUpgrading', `to ${desired.version}`);

  const outdated = voters.filter(({ isOutdated, needsUpgrade }) => isOutdated && !needsUpgrade).map(({ name }) => name);
  const message = `${outdated.sort().join(', ')}: made from an earlier spec; to replace one, raise spec.size by one and lower it again`;
  if (outdated.length > 0) ctx.condition({ type: 'PodsUpToDate', status: false, reason: 'SpecChanged', message });
  else ctx.condition({ type: 'PodsUpToDate', status: true, reason: 'UpToDate' });
}

/** Sets the whole status except the Ready condition, which the controller sets from the step's result. */
export function report(scope: Scope, clusterState: ClusterState, step: Step): void {
  const { cluster, children, ctx } = scope;
  const available = availability(clusterState);
  ctx.condition({ type: 'Available', ...available });
  ctx.report({ controlPaused: cluster.spec.paused ? true : null });
  if (clusterState.is === 'bootstrapping') return;

  const { phase, members: { ready = [], unready = [] } = {} } = cluster.status ?? {};
  const isLost = clusterState.is === 'lost';
  if (isLost && phase !== 'Failed') ctx.event({ type: 'Warning', reason: 'QuorumLost', message: clusterState.why });
  if (clusterState.is !== 'unknown')
    ctx.report({ phase: isLost ? 'Failed' : 'Running', reason: isLost ? 'QuorumLost' : null });

  const members =
    clusterState.is === 'quorum'
      ? clusterState.members
      : [...ready, ...unready].map((name) => ({ name, isLearner: false }));
  const serves = ({ name, isLearner }: (typeof members)[number]) =>
    !isLost && !isLearner && children.pods.some((pod) => pod.name === name && pod.isReady);
  const namesOf = (areReady: boolean) =>
    members.flatMap((member) => (serves(member) === areReady ? member.name : [])).sort();
  ctx.report({ members: { ready: namesOf(true), unready: namesOf(false) } });
  ctx.report({ serviceName: clientServiceOf(cluster), clientPort: PORTS.client });

  if (clusterState.is === 'quorum') return reportProgress(scope, clusterState, step);
  for (const type of ['Scaling', 'Upgrading'])
    if (conditionOf(cluster, type)?.status === 'True') ctx.condition({ type, status: false, reason: available.reason });
}
