import type { ConditionInput } from 'evenkeel';
import { notReady } from '../../../cluster-api/provider/contract.ts';
import { type Component, COMPONENTS, REVIVAL } from '../names.ts';
import type { MemberState } from './run-member.ts';

/** The Ready condition that a member's processes amount to. `why` tells why one has ended. */
export function readinessOf(
  { processes, isDead, joining, obstacle }: MemberState,
  why: (name: Component) => string,
): ConditionInput {
  if (isDead) return notReady('Dead', `all its processes have ended; ${REVIVAL}`);
  if (obstacle) return notReady(obstacle.reason, obstacle.message);
  const ended = COMPONENTS.find((name) => processes[name].life && processes[name].pid === undefined);
  if (ended) return notReady('ProcessEnded', `${ended} has ended, and will be started again: ${why(ended)}`);
  if (joining) return notReady('JoiningEtcd', joining);
  const unready = COMPONENTS.find((name) => !processes[name].ready);
  return unready
    ? notReady('WaitingForProcess', `${unready} is not ready`)
    : { type: 'Ready', status: true, reason: 'Ready' };
}

/** Says what the bootstrap data asked for in vain. */
export function completenessOf(skipped: readonly string[]): ConditionInput {
  const type = 'BootstrapDataApplied';
  if (skipped.length === 0) return { type, status: true, reason: 'Applied' };
  const message = `The local provider runs no shell command, and chooses addresses and a kubelet's settings itself. It left out: ${skipped.join(', ')}`;
  return { type, status: false, reason: 'PartlyApplied', message };
}
