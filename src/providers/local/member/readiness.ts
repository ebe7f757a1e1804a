import type { ConditionInput } from 'evenkeel';
import { type Component, COMPONENTS, HOW_TO_RESTART } from '../names.ts';
import type { MemberState } from './run-member.ts';
import { notReady } from 'evenkeel/cluster-api/provider';

/** The Ready condition that a member's processes amount to. `why` tells why one has ended. */
export function readinessOf(
  { processes, isDead, joining, hostError }: MemberState,
  why: (name: Component) => string,
): ConditionInput {
  if (isDead) return notReady('Dead', `all its processes have ended; ${HOW_TO_RESTART}`);
  if (hostError) return notReady(hostError.reason, hostError.message);
  const ended = COMPONENTS.find((name) => processes[name].life && processes[name].pid === undefined);
  if (ended) return notReady('ProcessEnded', `${ended} has ended, and will be started again: ${why(ended)}`);
  if (joining) return notReady('JoiningEtcd', joining);
  const unready = COMPONENTS.find((name) => !processes[name].ready);
  return unready
    ? notReady('WaitingForProcess', `${unready} is not ready`)
    : { type: 'Ready', status: true, reason: 'Ready' };
}

/** The condition that lists the parts of the bootstrap data that were not applied. */
export function completenessOf(skipped: readonly string[]): ConditionInput {
  const type = 'BootstrapDataApplied';
  if (skipped.length === 0) return { type, status: true, reason: 'Applied' };
  const message = `The local provider runs no shell command, and chooses addresses and a kubelet's settings itself. It left out: ${skipped.join(', ')}`;
  return { type, status: false, reason: 'PartlyApplied', message };
}
