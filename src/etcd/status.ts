// What an EtcdCluster says of itself.

import type { ConditionInput, Context } from 'evenkeel';
import type { Scene } from './act.ts';
import type { EtcdCluster } from './kind.ts';
import { clientServiceOf, PORTS } from './names.ts';
import type { Notice } from './obstacles.ts';
import type { Step } from './plan.ts';
import { type Quorum, type Situation, votersOf } from './situation.ts';
import type { Wish } from './wish.ts';

export function conditionOf({ status }: EtcdCluster, type: string) {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** What a step is doing, for the Ready condition. */
export function noticeOf(step: Step): Notice {
  const notice = (reason: string, message: string) => ({ reason, message });
  switch (step.is) {
    case 'rest':
      return notice('Ready', '');
    case 'refrain':
    case 'wait':
      return notice(step.reason, step.message);
    case 'found':
    case 'restart':
    case 'open':
      return notice('Creating', `starting ${step.name}`);
    case 'discard':
      return notice('CleaningUp', `deleting what is left of ${step.names.join(', ')}`);
    case 'revive':
      return notice('QuorumLost', `starting ${step.names.join(', ')} again from their claims`);
    case 'add':
    case 'start':
      return notice('AddingMember', 'adding a learner');
    case 'promote':
      return notice('AddingMember', `promoting ${step.member.name}`);
    case 'lead':
      return notice('MovingLeadership', `making ${step.member.name} the leader`);
    case 'remove':
      return notice('RemovingMember', `removing ${step.member.name}`);
    case 'upgrade':
      return notice('UpgradingMember', `restarting ${step.member.name}`);
  }
}

function availability(situation: Situation): Omit<ConditionInput, 'type'> {
  switch (situation.is) {
    case 'founding':
      return { status: false, reason: 'Creating' };
    case 'lost':
      return { status: false, reason: 'QuorumLost', message: situation.why };
    case 'unknown':
      return { status: 'Unknown', reason: 'Unreachable', message: situation.why };
    case 'quorum':
      if (situation.alarms.length === 0) return { status: true, reason: 'ClusterAvailable' };
      return { status: false, reason: 'Alarm', message: `etcd takes no writes: ${situation.alarms.join(', ')}` };
  }
}

/** The size and the versions, which only a quorum can tell. */
function reportProgress(
  cluster: EtcdCluster,
  { members }: Quorum,
  wish: Wish,
  step: Step,
  ctx: Context<EtcdCluster>,
): void {
  const voters = votersOf(members);
  const versions = new Set(voters.map(({ pod, ailment }) => (ailment ? undefined : pod?.version)));
  const currentVersion = (versions.size === 1 ? [...versions][0] : undefined) ?? cluster.status?.currentVersion;
  const isFree = step.is !== 'refrain';
  const isBehind = voters.some(({ isStale }) => isStale) || (currentVersion ?? wish.version) !== wish.version;
  ctx.report({ size: voters.length, currentVersion, targetVersion: isFree && isBehind ? wish.version : null });

  const progress = (type: string, isNeeded: boolean, reason: string, message: string) => {
    if (!isNeeded) ctx.condition({ type, status: false, reason: 'Done' });
    else ctx.condition({ type, status: isFree, reason: isFree ? reason : step.reason, message });
  };
  const direction = voters.length < wish.size ? 'ScalingUp' : 'ScalingDown';
  progress('Scaling', voters.length !== wish.size, direction, `from ${voters.length} members to ${wish.size}`);
  progress('Upgrading', isBehind, 'ClusterUpgrading', `to ${wish.version}`);

  const outdated = voters.filter(({ isOutdated, isStale }) => isOutdated && !isStale).map(({ name }) => name);
  const message = `${outdated.sort().join(', ')}: made from an earlier spec; to replace one, raise spec.size by one and lower it again`;
  if (outdated.length > 0) ctx.condition({ type: 'PodsUpToDate', status: false, reason: 'SpecChanged', message });
  else ctx.condition({ type: 'PodsUpToDate', status: true, reason: 'UpToDate' });
}

/** All but the Ready condition, which tells how the step went. */
export function report({ cluster, wish, parts, ctx }: Scene, situation: Situation, step: Step): void {
  const available = availability(situation);
  ctx.condition({ type: 'Available', ...available });
  ctx.report({ controlPaused: cluster.spec.paused ? true : null });
  if (situation.is === 'founding') return;

  const { phase, members: { ready = [], unready = [] } = {} } = cluster.status ?? {};
  const isLost = situation.is === 'lost';
  if (isLost && phase !== 'Failed') ctx.event({ type: 'Warning', reason: 'QuorumLost', message: situation.why });
  if (situation.is !== 'unknown')
    ctx.report({ phase: isLost ? 'Failed' : 'Running', reason: isLost ? 'QuorumLost' : null });

  const members =
    situation.is === 'quorum' ? situation.members : [...ready, ...unready].map((name) => ({ name, isLearner: false }));
  const serves = ({ name, isLearner }: (typeof members)[number]) =>
    !isLost && !isLearner && parts.pods.some((pod) => pod.name === name && pod.isReady);
  const namesOf = (areReady: boolean) =>
    members.flatMap((member) => (serves(member) === areReady ? member.name : [])).sort();
  ctx.report({ members: { ready: namesOf(true), unready: namesOf(false) } });
  ctx.report({ serviceName: clientServiceOf(cluster), clientPort: PORTS.client });

  if (situation.is === 'quorum') return reportProgress(cluster, situation, wish, step, ctx);
  for (const type of ['Scaling', 'Upgrading'])
    if (conditionOf(cluster, type)?.status === 'True') ctx.condition({ type, status: false, reason: available.reason });
}
