// Chooses the one next step. Pure.

import { REVIVE } from './names.ts';
import type { Notice } from './obstacles.ts';
import type { Parts } from './parts.ts';
import { isOutdated, type Member, type Quorum, type Situation, votersOf } from './situation.ts';
import type { Wish } from './wish.ts';

export type Step =
  /** Nothing is left to do. */
  | { readonly is: 'rest' }
  /** Nothing is done until the user has fixed something. */
  | ({ readonly is: 'refrain' } & Notice)
  | ({ readonly is: 'wait' } & Notice)
  /** Steps with the first member. `restart` deletes its Pod, and keeps its claim. */
  | { readonly is: 'found' | 'restart' | 'open'; readonly name: string }
  /** `discard` deletes Pods and claims that belong to no member. `revive` gives claims their Pods again. */
  | { readonly is: 'discard' | 'revive'; readonly names: readonly string[] }
  | Change;

/** A step that rests on a quorum. */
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
  return { is: 'wait', reason, message: members.map(({ name, ailment }) => `${name}: ${ailment}`).join('; ') };
}

/** The first by these tests, in their order. */
function firstBy(members: readonly Member[], ...tests: ((member: Member) => boolean)[]): Member | undefined {
  const order = (a: Member, b: Member) => tests.reduce((found, test) => found || Number(test(b)) - Number(test(a)), 0);
  return members.toSorted(order)[0];
}

function keepsQuorum({ members }: Quorum, leaving: Member): boolean {
  const staying = votersOf(members).filter((member) => member !== leaving);
  return staying.filter(({ isUp }) => isUp).length > staying.length / 2;
}

/** A leader hands over before it goes, so that clients wait for no election. */
function retire(is: 'remove' | 'upgrade', quorum: Quorum, member: Member): Step {
  const heirs = votersOf(quorum.members).filter((other) => other !== member && other.isUp && !other.isDead);
  const heir = firstBy(
    heirs,
    ({ isStale }) => !isStale,
    ({ isOutdated }) => !isOutdated,
  );
  return member.isLeader && member.isUp && heir ? { is: 'lead', quorum, member: heir } : { is, quorum, member };
}

function found({ founder: name, ailment, isHeld }: Situation & { is: 'founding' }, parts: Parts, wish: Wish): Step {
  const [pod] = parts.pods;
  const [claim] = parts.claims;
  const wait = (message: string): Step => ({ is: 'wait', reason: 'Creating', message });
  if (claim?.isDeleting && pod && !pod.isDeleting) return { is: 'discard', names: [name] };
  if (claim?.isDeleting || pod?.isDeleting) return wait(`${name} is made again once it has gone`);
  if (isOutdated(name, parts, wish)) {
    // It may have been like that for long, and clients can find it through the headless Service.
    if (pod?.isReady && ailment)
      return wait(`${name}: ${ailment} (it is ready and may hold data; delete its Pod to begin again without that)`);
    return { is: 'discard', names: [name] };
  }
  if (pod?.phase === 'ended' && !isHeld) return { is: 'restart', name };
  if (!pod) return { is: 'found', name };
  return ailment ? wait(`${name}: ${ailment}`) : { is: 'open', name };
}

function withoutQuorum(why: string, held: readonly string[], { pods, claims }: Parts, wish: Wish): Step {
  const names = claims
    .filter(
      ({ name, isDeleting }) =>
        !isDeleting && !pods.some((pod) => pod.name === name && (pod.phase !== 'ended' || pod.isDeleting)),
    )
    .map(({ name }) => name);
  if (wish.mayRevive && names.length > 0) {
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
 * What to do about Pods and claims that belong to no member. The operator leaves one such member at a time, whose etcd
 * ends. Anything else looks like a cluster that was split or begun again, and then they may hold the only good data.
 */
function cleanUp({ members, working }: Quorum, { pods, claims }: Parts): Step | undefined {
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

function withQuorum(quorum: Quorum, parts: Parts, wish: Wish): Step {
  const { members, alarms } = quorum;
  const voters = votersOf(members);

  const alarm: Step = {
    is: 'wait',
    reason: 'Alarm',
    message: `etcd has raised ${alarms.join(' and ')}; fix the cause, and run etcdctl alarm disarm`,
  };
  // The members disagree about the data, so the one that is down may be the one that is right.
  if (alarms.includes('CORRUPT')) return alarm;

  const cleaning = cleanUp(quorum, parts);
  if (cleaning) return cleaning;

  const hasClaim = ({ name }: Member) => parts.claims.some((claim) => claim.name === name && !claim.isDeleting);
  const keepsData = (leaving: Member) =>
    !hasClaim(leaving) || voters.some((other) => other !== leaving && other.isUp && (hasClaim(other) || !other.isDead));
  const dead = members.find((member) => member.isDead && keepsQuorum(quorum, member) && keepsData(member));
  if (dead) return retire('remove', quorum, dead);

  // Its process is not running, so a fixed version or repository need not wait for its turn.
  const stuck = voters.find(({ pod, isUp, isDead }) => !isUp && !isDead && pod?.waiting && pod.image !== wish.image);
  if (stuck) return { is: 'upgrade', quorum, member: stuck };

  const stale = voters.filter(({ isStale }) => isStale);
  const needsMore =
    voters.length < wish.size || (voters.length === wish.size && stale.length > 0 && wish.size < SMALLEST_TO_RESTART);
  const learner = members.find(({ isLearner }) => isLearner);
  if (learner && (!needsMore || learner.isOutdated) && keepsQuorum(quorum, learner))
    return { is: 'remove', quorum, member: learner };
  if (learner?.isUnborn) return { is: 'start', quorum, member: learner };

  if (alarms.length > 0) return alarm;
  const ailing = voters.filter(({ ailment }) => ailment);
  if (ailing.length > 0) return waitFor('MemberUnhealthy', ailing);
  if (learner) return learner.ailment ? waitFor('AddingMember', [learner]) : { is: 'promote', quorum, member: learner };

  if (needsMore) return { is: 'add', quorum };
  const follows = (voter: Member) => !voter.isLeader;
  const surplus = firstBy(
    voters,
    (voter) => parts.claims.some(({ name, isDeleting }) => name === voter.name && isDeleting),
    (voter) => voter.isStale,
    (voter) => voter.isOutdated,
    follows,
  );
  if (surplus && voters.length > wish.size) return retire('remove', quorum, surplus);
  const next = firstBy(stale, follows);
  return next ? retire('upgrade', quorum, next) : { is: 'rest' };
}

export function plan(situation: Situation, parts: Parts, wish: Wish): Step {
  switch (situation.is) {
    case 'founding':
      return found(situation, parts, wish);
    case 'quorum':
      return withQuorum(situation, parts, wish);
    case 'lost':
      return withoutQuorum(situation.why, situation.held, parts, wish);
    case 'unknown':
      return { is: 'wait', reason: 'Unreachable', message: situation.why };
  }
}
