// What the Pods and the answers of etcd come to. Pure.

import type { EtcdStatus } from '../etcd-client/index.ts';
// oxlint-disable-next-line no-restricted-imports -- The two share their rules for versions.
import { isOtherRelease } from '../cluster-api/api/version.ts';
import type { EtcdCluster } from './kind.ts';
import { founderOf } from './names.ts';
import type { Parts, PodFacts } from './parts.ts';
import type { Roll, Survey } from './survey.ts';
import type { Wish } from './wish.ts';

export interface Member {
  readonly id: string;
  /** That of its Pod; or its ID, if somebody else added it. */
  readonly name: string;
  readonly peerUrl: string;
  readonly isLearner: boolean;
  readonly isLeader: boolean;
  readonly pod: PodFacts | undefined;
  /** It has been added, and its Pod is yet to be made. */
  readonly isUnborn: boolean;
  /** It answers, and has a leader. */
  readonly isUp: boolean;
  /** The version that it says it runs. */
  readonly runs: string | undefined;
  /** Why it is not healthy. */
  readonly ailment: string | undefined;
  /** It does not come back. */
  readonly isDead: boolean;
  /** Its Pod is for another version than the spec's. */
  readonly isStale: boolean;
  /** Its Pod is not as a new one would be. */
  readonly isOutdated: boolean;
}

export interface Quorum {
  readonly is: 'quorum';
  readonly members: readonly Member[];
  readonly witness: PodFacts;
  readonly alarms: readonly string[];
  /** The Pods whose etcd answers and has a leader, members or not. */
  readonly working: readonly string[];
}

export type Situation =
  /** No client has been let in yet. */
  | {
      readonly is: 'founding';
      readonly founder: string;
      readonly ailment: string | undefined;
      readonly isHeld: boolean;
    }
  | Quorum
  /** `unknown` is for a cluster that may be well, and that the operator cannot ask. `held` names Pods. */
  | { readonly is: 'lost' | 'unknown'; readonly why: string; readonly held: readonly string[] };

/** How long a member may be down before it is replaced. */
export const PATIENCE = 120_000;
/** The same for one that is starting, which may have to load a large database. */
const START_PATIENCE = 600_000;
/** The least time from one Pod to its replacement. */
const RETRY = 60_000;

export function isOutdated(name: string, { pods, claims }: Parts, wish: Wish): boolean {
  const isOld = [...pods, ...claims].some((part) => part.name === name && part.template !== wish.template);
  return isOld || pods.some((pod) => pod.name === name && pod.image !== wish.image);
}

/** A Pod that has ended at once is kept for a while, since one just like it would most likely end too. */
function isHeld(pod: PodFacts | undefined, { wish, passed }: Evidence): boolean {
  if (pod?.phase !== 'ended' || pod.isDeleting) return false;
  return pod.template === wish.template && pod.image === wish.image && !passed(pod.createdAt + RETRY);
}

function statusOf(name: string, { answers }: Survey): EtcdStatus | undefined {
  const answer = answers.get(name);
  return answer instanceof Error ? undefined : answer;
}

/** Why the etcd in a Pod takes no part. */
function absenceOf(pod: PodFacts | undefined, { answers }: Survey): string | undefined {
  if (!pod) return 'it has no Pod';
  const answer = answers.get(pod.name);
  if (!answer) return pod.trouble ?? `its Pod ${pod.phase === 'ended' ? 'has ended' : 'is pending'}`;
  if (answer instanceof Error) return pod.trouble ?? answer.message;
  return answer.leader ? undefined : 'it has no leader';
}

/**
 * Whether the kubelet has yet to run a member as its Pod now is. A replacement would most likely lack the same image or
 * Secret. For a container that has run before, a kubelet reports a missing image as CrashLoopBackOff half of the time.
 */
function awaitsStart({ phase, waiting, startedAt, since, ranOtherImage }: PodFacts): boolean {
  if (waiting === undefined || (phase === 'pending' && waiting === 'PodInitializing')) return false;
  return waiting !== 'CrashLoopBackOff' || ranOtherImage || (startedAt !== undefined && startedAt < since);
}

/** When a member that is down and not ready counts as dead. */
function deadlineOf({ phase, waiting, startedAt, since }: PodFacts, availableSince: number): number {
  const isLoading = waiting === undefined && startedAt !== undefined && startedAt >= since;
  const from = Math.max(isLoading ? startedAt : since, availableSince);
  return from + (isLoading || phase === 'pending' ? START_PATIENCE : PATIENCE);
}

function memberOf(
  { status: reported }: EtcdCluster,
  entry: Roll['members'][number],
  roll: Roll,
  evidence: Evidence,
): Member {
  const { parts, survey, wish, availableSince, passed } = evidence;
  const { id, isLearner } = entry;
  const pod = parts.pods.find(({ name }) => name === entry.pod);
  const status = pod && statusOf(pod.name, survey);
  const absence = status && status.id !== id ? 'another member answers in its place' : absenceOf(pod, survey);
  const isUnborn = isLearner && entry.name === '' && entry.pod !== undefined && !pod;

  // The kubelet must agree, for it may be the operator that is cut off.
  const isDown = absence !== undefined && pod !== undefined && !pod.isReady && !pod.isDeleting && pod.phase !== 'ended';
  // Until all members run a version, it may be the version that is at fault.
  const isUpgrading = !isLearner && pod?.version !== (reported?.currentVersion ?? pod?.version);
  const isKept = isDown && (awaitsStart(pod) || isUpgrading);

  const ailment = (): string | undefined => {
    if (isKept && !isLearner)
      return `${absence} (it is kept; correct spec.version or spec.repository, or delete its Pod to replace it)`;
    if (absence || !pod) return absence;
    if (pod.isDeleting) return 'its Pod is being deleted';
    // The old process answers, and its Pod is ready, until the kubelet has seen a new image.
    if (isOtherRelease(status?.version, pod.version)) return `it runs ${status?.version}, and not yet ${pod.version}`;
    return pod.isReady || isLearner ? undefined : 'its Pod is not ready';
  };
  const isDead = (): boolean => {
    if (!pod) return !isUnborn;
    if (isLearner && isHeld(pod, evidence)) return false;
    if (pod.isDeleting || pod.phase === 'ended') return true;
    // A learner may need long to be scheduled or to catch up.
    if (!isDown || isKept || (isLearner && !pod.hasRestarted)) return false;
    return passed(deadlineOf(pod, availableSince));
  };
  return {
    id,
    name: entry.pod ?? id,
    peerUrl: entry.peerUrls[0] ?? '',
    isLearner,
    isLeader: id === roll.leader,
    pod,
    isUnborn,
    isUp: !absence,
    runs: status?.version,
    ailment: ailment(),
    isDead: isDead(),
    isStale: pod !== undefined && pod.version !== wish.version,
    isOutdated: isOutdated(entry.pod ?? id, parts, wish),
  };
}

/** Silence alone does not show that a quorum is lost. Too few members that might have one does. */
function withoutRoll({ status }: EtcdCluster, evidence: Evidence): Situation {
  const { parts, survey } = evidence;
  const { pods } = parts;
  const hopeful = pods.filter((pod) => {
    const answer = statusOf(pod.name, survey);
    return answer ? answer.leader !== undefined && !answer.isLearner : pod.isReady;
  });
  const known = [
    ...(status?.members?.ready ?? []),
    ...(status?.members?.unready ?? []),
    ...pods.map(({ name }) => name),
  ];
  const absences = [...new Set(known)].sort().flatMap((name) => {
    const absence = absenceOf(
      pods.find((pod) => pod.name === name),
      survey,
    );
    return absence ? `${name}: ${absence}` : [];
  });
  const why = [...(survey.roll instanceof Error ? [survey.roll.message] : []), ...absences].join('; ');
  // The size in the status may be one removal behind.
  const least = Math.max(1, Math.ceil((status?.size ?? 0) / 2));
  const held = pods.filter((pod) => isHeld(pod, evidence)).map(({ name }) => name);
  return { is: hopeful.length < least ? 'lost' : 'unknown', why: why || 'no member has a Pod', held };
}

export interface Evidence {
  readonly wish: Wish;
  readonly parts: Parts;
  readonly survey: Survey;
  /** Since when there has been a quorum. No member is blamed for being down before that. */
  readonly availableSince: number;
  readonly passed: (time: number) => boolean;
}

export function situationOf(cluster: EtcdCluster, evidence: Evidence): Situation {
  const { parts, survey } = evidence;
  const { roll } = survey;
  const { phase } = cluster.status ?? {};
  const names = new Set([...parts.pods, ...parts.claims].map(({ name }) => name));
  // A status from a backup may say Creating of a cluster that has long had other members.
  const hasGrown = [...names].some((name) => name !== founderOf(cluster));
  if (phase === 'Creating' ? !hasGrown : !phase && names.size === 0) {
    const founder = founderOf(cluster);
    const unready = parts.pods[0]?.isReady ? undefined : 'its Pod is not ready';
    const ailment = absenceOf(parts.pods[0], survey) ?? (roll instanceof Error ? roll.message : unready);
    return { is: 'founding', founder, ailment, isHeld: isHeld(parts.pods[0], evidence) };
  }
  if (!roll || roll instanceof Error) return withoutRoll(cluster, evidence);
  const members = roll.members.map((entry) => memberOf(cluster, entry, roll, evidence));
  const working = parts.pods.filter((pod) => !absenceOf(pod, survey)).map(({ name }) => name);
  return { is: 'quorum', members, witness: roll.witness, alarms: roll.alarms, working };
}

export function votersOf(members: readonly Member[]): Member[] {
  return members.filter(({ isLearner }) => !isLearner);
}

/** The versions that the voters run. One that is silent is taken to run what all did when they last agreed. */
export function runningVersions({ status }: EtcdCluster, situation: Situation): string[] {
  const voters = situation.is === 'quorum' ? votersOf(situation.members) : [{ runs: undefined }];
  return voters.flatMap(({ runs }) => runs ?? status?.currentVersion ?? []);
}
