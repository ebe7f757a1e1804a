import type { User } from '../clusters/user.ts';
import type { Fault } from '../faults/fault.ts';
import type { Item } from '../item.ts';
import { Halt, HOME, type Problem } from '../problem.ts';
import { judgeBehind, type Moment } from './oracles/behind.ts';
import { judgeFrozenDeletion, judgeOutage } from './oracles/outage.ts';
import type { ProgramTrial } from './program-trial.ts';
import { LASTING } from './program-faults.ts';
import type { Link } from './proxy/link.ts';
import { TIMING } from './timing.ts';

/** What faults act on. */
export interface FaultScope {
  readonly trial: ProgramTrial;
  readonly user: User;
  /** The home cluster after each write of the user so far. */
  readonly moments: readonly Moment[];
  installWithheld(): void;
}

/** Runs a fault that takes a while. The trial is not at rest meanwhile, and ends if the fault's oracle finds a problem. */
function during({ activity, clusters }: ProgramTrial, fault: Promise<Problem | undefined | void>): void {
  const end = activity.beginTask();
  fault
    .then((problem) => problem && clusters.problems.push(problem))
    .catch((error: unknown) => error instanceof Halt || (clusters.failure ??= { error }))
    .finally(end);
}

/** Holds back the events until the user's actions have had their effect, and then delivers the last of each object. */
async function skip({ trial, user }: FaultScope): Promise<void> {
  const ends = [...trial.links.values()].map((link) => link.begin({ is: 'held' }));
  await trial.rest.sleep(LASTING.skip);
  await trial.rest.sleep(LASTING.skip, () => !user.isRecreating && !trial.clusters.userWrites.isWaiting);
  for (const link of trial.links.values()) link.release({ skips: true });
  for (const end of ends) end();
}

async function expire(trial: ProgramTrial, link: Link): Promise<void> {
  const end = link.begin({ is: 'held' });
  await trial.rest.sleep(LASTING.skip);
  trial.expectWatches(link);
  for (const watch of link.watches) watch.expire();
  end();
}

async function behind({ trial, user, moments }: FaultScope, { at }: Fault): Promise<Problem | undefined> {
  await trial.rest.sleep(TIMING.tick);
  const isRecreation = trial.progress.fired.some(({ is }) => is === 'recreate');
  await trial.rest.sleep(TIMING.expectedState, () => !user.isRecreating && trial.isAsExpected());
  await trial.rest.sleep(TIMING.idle);
  const moment = isRecreation
    ? moments.findLast(({ isDeletion }) => isDeletion)
    : moments.findLast(({ phase }) => phase < at.phase);
  return moment && judgeBehind(trial, moment);
}

/** Applies a fault to a trial with a program. A fault of one request is applied by the proxy that carries it. */
export function injectFault(fault: Fault, scope: FaultScope): void {
  const { trial, user } = scope;
  const { duration = 0 } = fault;
  const find = (alias: string): Item | undefined => trial.clusters.items.find((item) => item.alias === alias);
  const link = trial.links.get('cluster' in fault ? fault.cluster : HOME) as Link;
  if (fault.is === 'down' || fault.is === 'drop') trial.expectWatches(link);

  if (fault.is === 'lag') trial.rest.soon(duration, link.begin({ is: 'held', plural: fault.plural }));
  else if (fault.is === 'down' && duration === LASTING.outage) during(trial, judgeOutage(trial, link, duration));
  else if (fault.is === 'frozen' && duration === LASTING.hang)
    during(trial, judgeFrozenDeletion(trial, link, duration));
  else if (fault.is === 'down' || fault.is === 'frozen') trial.rest.soon(duration, link.begin({ is: fault.is }));
  else if (fault.is === 'drop') for (const watch of link.watches) watch.drop();
  else if (fault.is === 'expire') during(trial, expire(trial, link));
  else if (fault.is === 'skip') during(trial, skip(scope));
  else if (fault.is === 'behind') during(trial, behind(scope, fault));
  else if (fault.is === 'delete') user.delete(find(fault.target));
  else if (fault.is === 'recreate') user.recreate(find(fault.target), { absence: LASTING.absence });
  else if (fault.is === 'late-crd') trial.rest.soon(duration, () => scope.installWithheld());
}
