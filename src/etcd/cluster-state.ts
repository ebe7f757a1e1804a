// Derives the state of a cluster from its Pods and from etcd's answers. These functions are pure.

import semver from 'semver';
import type { EtcdStatus } from '../etcd-client/index.ts';
import type { Children, PodFacts } from './children.ts';
import type { DesiredState } from './desired-state.ts';
import type { EtcdInspection, MemberList } from './inspect-etcd.ts';
import type { EtcdCluster } from './kind.ts';
import { firstMemberName } from './names.ts';

export type Member = Readonly<ReturnType<typeof memberOf>>;

export interface Quorum {
  readonly is: 'quorum';
  readonly members: readonly Member[];
  readonly askedPod: PodFacts;
  readonly alarms: readonly string[];
  /** The Pods whose etcd answers and has a leader, members or not. */
  readonly working: readonly string[];
}

export type ClusterState =
  /** The first member is starting, and there is no client Service yet. */
  | {
      readonly is: 'bootstrapping';
      readonly firstMember: string;
      readonly problem: string | undefined;
      readonly isHeld: boolean;
    }
  | Quorum
  /**
   * `unknown` means that the operator cannot reach the cluster, which may be healthy. `held` names the ended Pods that
   * must not be replaced yet.
   */
  | { readonly is: 'lost' | 'unknown'; readonly why: string; readonly held: readonly string[] };

/** How long a member may be down before it is replaced. */
const MAX_DOWNTIME = 120_000;
/** How long a starting member may be down. It may have to load a large database. */
const MAX_STARTUP_TIME = 600_000;
/** The least time from one Pod to its replacement. */
const RETRY = 60_000;

export function isOutdated(name: string, { pods, claims }: Children, desired: DesiredState): boolean {
  const isOld = [...pods, ...claims].some((part) => part.name === name && part.template !== desired.template);
  return isOld || pods.some((pod) => pod.name === name && pod.image !== desired.image);
}

/** Whether to delay replacing a Pod that ended soon after its creation. An identical Pod would probably end too. */
function isHeld(pod: PodFacts | undefined, { desired, passed }: Observations): boolean {
  if (pod?.phase !== 'ended' || pod.isDeleting) return false;
  return pod.template === desired.template && pod.image === desired.image && !passed(pod.createdAt + RETRY);
}

function statusOf(name: string, { answers }: EtcdInspection): EtcdStatus | undefined {
  const answer = answers.get(name);
  return answer instanceof Error ? undefined : answer;
}

/** Why a Pod's etcd is not a working member, or undefined if it is one. */
function whyNotWorking(pod: PodFacts | undefined, { answers }: EtcdInspection): string | undefined {
  if (!pod) return 'it has no Pod';
  const answer = answers.get(pod.name);
  if (!answer) return pod.podError ?? `its Pod ${pod.phase === 'ended' ? 'has ended' : 'is pending'}`;
  if (answer instanceof Error) return pod.podError ?? answer.message;
  return answer.leader ? undefined : 'it has no leader';
}

/**
 * Whether the Pod's current spec has never started, for example for a missing image or Secret. A replacement would fail
 * in the same way. For a container that ran before, the kubelet sometimes reports a missing image as CrashLoopBackOff.
 */
function awaitsStart({ phase, waiting, startedAt, since, ranOtherImage }: PodFacts): boolean {
  if (waiting === undefined || (phase === 'pending' && waiting === 'PodInitializing')) return false;
  return waiting !== 'CrashLoopBackOff' || ranOtherImage || (startedAt !== undefined && startedAt < since);
}

/** When a member that is down and not ready counts as dead. */
function deadlineOf({ phase, waiting, startedAt, since }: PodFacts, availableSince: number): number {
  const isLoading = waiting === undefined && startedAt !== undefined && startedAt >= since;
  const from = Math.max(isLoading ? startedAt : since, availableSince);
  return from + (isLoading || phase === 'pending' ? MAX_STARTUP_TIME : MAX_DOWNTIME);
}

function memberOf(entry: MemberList['members'][number], { leader }: MemberList, observations: Observations) {
  const reported = observations.cluster.status;
  const { children, inspection, desired, availableSince, passed } = observations;
  const { id, isLearner } = entry;
  const pod = children.pods.find(({ name }) => name === entry.pod);
  const status = pod && statusOf(pod.name, inspection);
  const absence = status && status.id !== id ? 'another member answers in its place' : whyNotWorking(pod, inspection);
  const needsPod = isLearner && entry.name === '' && entry.pod !== undefined && !pod;

  // The kubelet must agree, for it may be the operator that is cut off.
  const isDown = absence !== undefined && pod !== undefined && !pod.isReady && !pod.isDeleting && pod.phase !== 'ended';
  // Until all members run a version, it may be the version that is at fault.
  const isUpgrading = !isLearner && pod?.version !== (reported?.currentVersion ?? pod?.version);
  const isKept = isDown && (awaitsStart(pod) || isUpgrading);

  const problem = (): string | undefined => {
    if (isKept && !isLearner)
      return `${absence} (it is kept; correct spec.version or spec.repository, or delete its Pod to replace it)`;
    if (absence || !pod) return absence;
    if (pod.isDeleting) return 'its Pod is being deleted';
    // The old process answers, and its Pod is ready, until the kubelet has seen a new image.
    const [runs, wanted] = [semver.parse(status?.version), semver.parse(pod.version)];
    if (runs && wanted && runs.compareMain(wanted) !== 0)
      return `it runs ${status?.version}, and not yet ${pod.version}`;
    return pod.isReady || isLearner ? undefined : 'its Pod is not ready';
  };
  const isDead = (): boolean => {
    if (!pod) return !needsPod;
    if (isLearner && isHeld(pod, observations)) return false;
    if (pod.isDeleting || pod.phase === 'ended') return true;
    // A learner may need long to be scheduled or to catch up.
    if (!isDown || isKept || (isLearner && !pod.hasRestarted)) return false;
    return passed(deadlineOf(pod, availableSince));
  };
  return {
    id,
    /** The name of its Pod, or its ID if somebody else added the member. */
    name: entry.pod ?? id,
    peerUrl: entry.peerUrls[0] ?? '',
    isLearner,
    isLeader: id === leader,
    pod,
    /** It has been added, and its Pod is yet to be made. */
    needsPod,
    /** It answers, and has a leader. */
    isUp: !absence,
    /** The version that it says it runs. */
    runs: status?.version,
    /** Why it is not healthy. */
    problem: problem(),
    /** True if the member is not expected to recover, and should be replaced. */
    isDead: isDead(),
    /** Its Pod is for another version than the spec's. */
    needsUpgrade: pod !== undefined && pod.version !== desired.version,
    /** True if its Pod or claim was created from an earlier spec. */
    isOutdated: isOutdated(entry.pod ?? id, children, desired),
  };
}

/**
 * The state when the members cannot be listed. The quorum counts as lost only if too few Pods could still be working
 * members.
 */
function withoutMemberList(observations: Observations): ClusterState {
  const { cluster, children, inspection } = observations;
  const { status } = cluster;
  const { pods } = children;
  const possiblyWorking = pods.filter((pod) => {
    const answer = statusOf(pod.name, inspection);
    return answer ? answer.leader !== undefined && !answer.isLearner : pod.isReady;
  });
  const { ready = [], unready = [] } = status?.members ?? {};
  const known = new Set([...ready, ...unready, ...pods.map(({ name }) => name)]);
  const absences = [...known].sort().flatMap((name) => {
    const pod = pods.find((each) => each.name === name);
    const absence = whyNotWorking(pod, inspection);
    return absence ? `${name}: ${absence}` : [];
  });
  if (inspection.memberList instanceof Error) absences.unshift(inspection.memberList.message);
  const why = absences.join('; ');
  // The size in the status may be one removal behind.
  const least = Math.max(1, Math.ceil((status?.size ?? 0) / 2));
  const held = pods.filter((pod) => isHeld(pod, observations)).map(({ name }) => name);
  return { is: possiblyWorking.length < least ? 'lost' : 'unknown', why: why || 'no member has a Pod', held };
}

export interface Observations {
  readonly cluster: EtcdCluster;
  readonly desired: DesiredState;
  readonly children: Children;
  readonly inspection: EtcdInspection;
  /** Since when there has been a quorum. A member's downtime is counted only from then. */
  readonly availableSince: number;
  readonly passed: (time: number) => boolean;
}

export function clusterStateOf(observations: Observations): ClusterState {
  const { cluster, children, inspection } = observations;
  const { memberList } = inspection;
  const { phase } = cluster.status ?? {};
  const names = new Set([...children.pods, ...children.claims].map(({ name }) => name));
  // A status from a backup may say Creating of a cluster that has long had other members.
  const hasGrown = [...names].some((name) => name !== firstMemberName(cluster));
  if (phase === 'Creating' ? !hasGrown : !phase && names.size === 0) {
    const firstMember = firstMemberName(cluster);
    const unready = children.pods[0]?.isReady ? undefined : 'its Pod is not ready';
    const problem =
      whyNotWorking(children.pods[0], inspection) ?? (memberList instanceof Error ? memberList.message : unready);
    return { is: 'bootstrapping', firstMember, problem, isHeld: isHeld(children.pods[0], observations) };
  }
  if (!memberList || memberList instanceof Error) return withoutMemberList(observations);
  const members = memberList.members.map((entry) => memberOf(entry, memberList, observations));
  const working = children.pods.filter((pod) => !whyNotWorking(pod, inspection)).map(({ name }) => name);
  return { is: 'quorum', members, askedPod: memberList.askedPod, alarms: memberList.alarms, working };
}

export function votersOf(members: readonly Member[]): Member[] {
  return members.filter(({ isLearner }) => !isLearner);
}

/** The versions that the voters run. One that does not answer is assumed to run `status.currentVersion`. */
export function runningVersions({ status }: EtcdCluster, clusterState: ClusterState): string[] {
  const voters = clusterState.is === 'quorum' ? votersOf(clusterState.members) : [{ runs: undefined }];
  return voters.flatMap(({ runs }) => runs ?? status?.currentVersion ?? []);
}
