// Reads the members and their health from etcd. Nothing is remembered between runs.

import type { EtcdClient, EtcdStatus } from '../etcd-client/index.ts';
import type { PodFacts } from './children.ts';
import type { EtcdCluster } from './kind.ts';
import { podOfMember } from './names.ts';

/** Returns a client for the member in a Pod. */
export type Dial = (pod: PodFacts) => EtcdClient;

/** The members, as a quorum has just confirmed them. */
export type MemberList = Readonly<Awaited<ReturnType<typeof listMembers>>>;

export interface EtcdInspection {
  /** What each running Pod says of itself, by its name. */
  readonly answers: ReadonlyMap<string, EtcdStatus | Error>;
  /** Undefined if no member knows of a leader. */
  readonly memberList: MemberList | Error | undefined;
}

/** Returns the result of a call to etcd, or its error. It throws only if the run is aborted. */
export async function attempt<T>(call: Promise<T>, signal: AbortSignal): Promise<T | Error> {
  try {
    return await call;
  } catch (error) {
    signal.throwIfAborted();
    return error instanceof Error ? error : new Error(String(error));
  }
}

/**
 * Asks a Pod for the members, as a quorum has just confirmed them. A member's `pod` is the name of the Pod that it
 * belongs in; one that somebody else added has none.
 */
async function listMembers(cluster: EtcdCluster, askedPod: PodFacts, { id, leader }: EtcdStatus, dial: Dial) {
  const etcd = dial(askedPod);
  // Listing alarms goes through Raft. That proves a quorum, and makes the member list below current even before etcd
  // 3.5.
  const alarms = await etcd.alarms();
  const members = (await etcd.members()).map((member) => ({ ...member, pod: podOfMember(cluster, member) }));
  // A stale DNS record may lead to another etcd cluster. Its member list would make us delete all our Pods.
  if (members.find((member) => member.id === id)?.pod !== askedPod.name)
    throw new Error(`what answers at the address of ${askedPod.name} is not that member`);
  return { askedPod, leader, members, alarms: [...new Set(alarms.map(({ alarm }) => alarm))].sort() };
}

export async function inspectEtcd(
  cluster: EtcdCluster,
  pods: readonly PodFacts[],
  dial: Dial,
  signal: AbortSignal,
): Promise<EtcdInspection> {
  const running = pods.filter(({ phase }) => phase === 'running');
  const asked = await Promise.all(
    running.map(async (pod) => ({ pod, answer: await attempt(dial(pod).status(), signal) })),
  );
  const answers = new Map(asked.map(({ pod, answer }) => [pod.name, answer]));
  const candidates = asked
    .flatMap(({ pod, answer }) =>
      answer instanceof Error || answer.isLearner || !answer.leader ? [] : { pod, answer },
    )
    .toSorted((a, b) => Number(b.answer.leader === b.answer.id) - Number(a.answer.leader === a.answer.id));
  let memberList: EtcdInspection['memberList'];
  // Ask the leader first, and then one other Pod: a leader that has just been cut off does not know it yet.
  for (const { pod, answer } of candidates.slice(0, 2)) {
    memberList = await attempt(listMembers(cluster, pod, answer, dial), signal);
    if (!(memberList instanceof Error)) break;
  }
  return { answers, memberList };
}
