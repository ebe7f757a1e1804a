// Chooses the next step for a cluster. These functions are pure.

import type { Children } from './children.ts';
import { type ClusterState, isOutdated, type Member, type Quorum, votersOf } from './cluster-state.ts';
import type { DesiredState } from './desired-state.ts';
import { REVIVE } from './names.ts';
import type { ReadyState } from './validation.ts';

export type Step =
  /** Nothing is left to do. */
  | { readonly is: 'none' }
  /** Nothing is done until the user has fixed something. */
  | ({ readonly is: 'blocked' } & ReadyState)
  | ({ readonly is: 'wait' } & ReadyState)
  /**
   * Steps for the first member. `bootstrap` creates its Pod, `restart` deletes the Pod and keeps the claim, and `open`
   * ends the bootstrap.
   */
  | { readonly is: 'bootstrap' | 'restart' | 'open'; readonly name: string }
  /** `discard` deletes Pods and claims that belong to no member. `revive` gives claims their Pods again. */
  | { readonly is: 'discard' | 'revive'; readonly names: readonly string[] }
  | Change;

/** A step that needs a quorum. */
export type Change =
  | { readonly is: 'add'; readonly quorum: Quorum }
  | {
      readonly is: 'start' | 'promote' | 'remove' | 'upgrade' | 'lead';
      readonly quorum: Quorum;
      readonly member: Member;
    };

/** A smaller cluster has no quorum while one member restarts, so it is upgraded by replacing its members. */
const SMALLEST_TO_RESTART = 3;

function waitFor(reason: string, members: readonly Member[]): Step {
  return { is: 'wait', reason, message: members.map(({ name, problem }) => `${name}: ${problem}`).join('; ') };
}

/** Returns the best member. The tests are compared in order, and passing a test ranks higher. */
function firstBy(members: readonly Member[], ...tests: ((member: Member) => boolean)[]): Member | undefined {
  const order = (a: Member, b: Member) =>
    tests.reduce((difference, test) => difference || Number(test(b)) - Number(test(a)), 0);
  return members.toSorted(order)[0];
}

function keepsQuorum({ members }: Quorum, leaving: Member): boolean {
  const staying = votersOf(members).filter((member) => member !== leaving);
  return staying.filter(({ isUp }) => isUp).length > staying.length / 2;
}

/** A leader hands over before it goes, so that clients wait for no election. */
function retire(is: 'remove' | 'upgrade', quorum: Quorum, member: Member): Step {
  const successors = votersOf(quorum.members).filter((other) => other !== member && other.isUp && !other.isDead);
  const successor = firstBy(
    successors,
    ({ needsUpgrade }) => !needsUpgrade,
    ({ isOutdated }) => !isOutdated,
  );
  return member.isLeader && member.isUp && successor
    ? { is: 'lead', quorum, member: successor }
    : { is, quorum, member };
}

function planBootstrap(
  { firstMember: name, problem, isHeld }: ClusterState & { is: 'bootstrapping' },
  children: Children,
  desired: DesiredState,
): Step {
  const [pod] = children.pods;
  const [claim] = children.claims;
  const wait = (message: string): Step => ({ is: 'wait', reason: 'Creating', message });
  if (claim?.isDeleting && pod && !pod.isDeleting) return { is: 'discard', names: [name] };
  if (claim?.isDeleting || pod?.isDeleting) return wait(`${name} is made again once it has gone`);
  if (isOutdated(name, children, desired)) {
    // A ready Pod may have data, because clients can reach it through the headless Service. Do not delete it.
    if (pod?.isReady && problem)
      return wait(`${name}: ${problem} (it is ready and may hold data; delete its Pod to begin again without that)`);
    return { is: 'discard', names: [name] };
  }
  if (pod?.phase === 'ended' && !isHeld) return { is: 'restart', name };
  if (!pod) return { is: 'bootstrap', name };
  return problem ? wait(`${name}: ${problem}`) : { is: 'open', name };
}

function withoutQuorum(why: string, held: readonly string[], { pods, claims }: Children, desired: DesiredState): Step {
  const names = claims
    .filter(
      ({ name, isDeleting }) =>
        !isDeleting && !pods.some((pod) => pod.name === name && (pod.phase !== 'ended' || pod.isDeleting)),
    )
    .map(({ name }) => name);
  if (desired.mayRevive && names.length > 0) {
    const due = names.filter((name) => !held.includes(name));
    if (due.length > 0) return { is: 'revive', names: due };
    return { is: 'wait', reason: 'QuorumLost', message: `starting ${names.join(', ')} again within a minute (${why})` };
  }
  const remedy =
    names.length > 0
      ? `annotate this with ${REVIVE}=true to start members again from their claims`
      : 'unless enough of them come back, restore a snapshot into a new cluster';
  return {
    is: 'wait',
    reason: 'QuorumLost',
    message: `no majority of the members works, and nothing is changed; ${remedy} (${why})`,
  };
}

/**
 * Handles Pods and claims that belong to no member. Removing a member leaves one such Pod, whose etcd has stopped; it
 * is deleted. More than that suggests a split cluster, where those Pods may hold the only good data.
 */
function cleanUp({ members, working }: Quorum, { pods, claims }: Children): Step | undefined {
  const strays = [...pods, ...claims].filter(
    ({ name, isDeleting }) => !isDeleting && !members.some((member) => member.name === name),
  );
  const names = [...new Set(strays.map(({ name }) => name))].sort();
  if (names.length === 0) return undefined;
  const areMany = names.length > 1 && names.length >= votersOf(members).length;
  if (!areMany && !names.some((name) => working.includes(name))) return { is: 'discard', names };
  const message = `etcd does not list ${names.join(', ')}, which may hold data that its members lack; if not, delete those Pods and claims`;
  return { is: 'wait', reason: 'UnlistedMembers', message };
}

function withQuorum(quorum: Quorum, children: Children, desired: DesiredState): Step {
  const { members, alarms } = quorum;
  const voters = votersOf(members);

  const alarm: Step = {
    is: 'wait',
    reason: 'Alarm',
    message: `etcd has raised ${alarms.join(' and ')}; fix the cause, and run etcdctl alarm disarm`,
  };
  // The members disagree about the data, so the one that is down may be the one that is right.
  if (alarms.includes('CORRUPT')) return alarm;

  const cleaning = cleanUp(quorum, children);
  if (cleaning) return cleaning;

  const hasClaim = ({ name }: Member) => children.claims.some((claim) => claim.name === name && !claim.isDeleting);
  const keepsData = (leaving: Member) =>
    !hasClaim(leaving) || voters.some((other) => other !== leaving && other.isUp && (hasClaim(other) || !other.isDead));
  const dead = members.find((member) => member.isDead && keepsQuorum(quorum, member) && keepsData(member));
  if (dead) return retire('remove', quorum, dead);

  // A member that cannot start gets a corrected image at once, since restarting it cannot cost the quorum.
  const stuck = voters.find(({ pod, isUp, isDead }) => !isUp && !isDead && pod?.waiting && pod.image !== desired.image);
  if (stuck) return { is: 'upgrade', quorum, member: stuck };

  const stale = voters.filter(({ needsUpgrade }) => needsUpgrade);
  const needsMore =
    voters.length < desired.size ||
    (voters.length === desired.size && stale.length > 0 && desired.size < SMALLEST_TO_RESTART);
  const learner = members.find(({ isLearner }) => isLearner);
  if (learner && (!needsMore || learner.isOutdated) && keepsQuorum(quorum, learner))
    return { is: 'remove', quorum, member: learner };
  if (learner?.needsPod) return { is: 'start', quorum, member: learner };

  if (alarms.length > 0) return alarm;
  const unhealthy = voters.filter(({ problem }) => problem);
  if (unhealthy.length > 0) return waitFor('MemberUnhealthy', unhealthy);
  if (learner) return learner.problem ? waitFor('AddingMember', [learner]) : { is: 'promote', quorum, member: learner };

  if (needsMore) return { is: 'add', quorum };
  const follows = (voter: Member) => !voter.isLeader;
  const surplus = firstBy(
    voters,
    (voter) => children.claims.some(({ name, isDeleting }) => name === voter.name && isDeleting),
    (voter) => voter.needsUpgrade,
    (voter) => voter.isOutdated,
    follows,
  );
  if (surplus && voters.length > desired.size) return retire('remove', quorum, surplus);
  const next = firstBy(stale, follows);
  return next ? retire('upgrade', quorum, next) : { is: 'none' };
}

export function plan(clusterState: ClusterState, children: Children, desired: DesiredState): Step {
  switch (clusterState.is) {
    case 'bootstrapping':
      return planBootstrap(clusterState, children, desired);
    case 'quorum':
      return withQuorum(clusterState, children, desired);
    case 'lost':
      return withoutQuorum(clusterState.why, clusterState.held, children, desired);
    case 'unknown':
      return { is: 'wait', reason: 'Unreachable', message: clusterState.why };
  }
}
