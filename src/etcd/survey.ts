// Asks etcd what is so. Nothing about its members is remembered from run to run.

import type { Environment } from 'evenkeel';
import { etcdAt, type EtcdClient, type EtcdMember, type EtcdStatus, type EtcdTls } from '../etcd-client/index.ts';
import type { EtcdCluster } from './kind.ts';
import { hostOf, podOfMember, urlOf } from './names.ts';
import type { PodFacts } from './parts.ts';

/** The member in a Pod. */
export type Dial = (pod: PodFacts) => EtcdClient;

/** The members, as a quorum has just confirmed them. */
export interface Roll {
  /** The one that was asked. It is the leader, if that answers. */
  readonly witness: PodFacts;
  readonly leader: string | undefined;
  /** `pod` is the name of the Pod that a member belongs in. One that somebody else added has none. */
  readonly members: readonly (EtcdMember & { readonly pod: string | undefined })[];
  readonly alarms: readonly string[];
}

export interface Survey {
  /** What each running Pod says of itself, by its name. */
  readonly answers: ReadonlyMap<string, EtcdStatus | Error>;
  /** There is none if no member knows of a leader. */
  readonly roll: Roll | Error | undefined;
}

const TIMEOUT = 5000;

export function dialler(
  cluster: EtcdCluster,
  { fetch, clock }: Environment,
  tls: EtcdTls | undefined,
  signal: AbortSignal,
): Dial {
  return ({ name, security }) =>
    etcdAt(urlOf(hostOf(cluster, name), 'client', security.client), { fetch, tls, clock, signal, timeout: TIMEOUT });
}

/** The result of a call to etcd, or why there is none. Only the end of the run is thrown. */
export async function attempt<T>(call: Promise<T>, signal: AbortSignal): Promise<T | Error> {
  try {
    return await call;
  } catch (error) {
    signal.throwIfAborted();
    return error instanceof Error ? error : new Error(String(error));
  }
}

async function callRoll(
  cluster: EtcdCluster,
  witness: PodFacts,
  { id, leader }: EtcdStatus,
  dial: Dial,
): Promise<Roll> {
  const etcd = dial(witness);
  // This goes through the log. So it proves a quorum, and the list that follows is up to date also before etcd 3.5.
  const alarms = await etcd.alarms();
  const members = (await etcd.members()).map((member) => ({ ...member, pod: podOfMember(cluster, member) }));
  // An old DNS record may lead to another cluster, in whose list all our Pods would be strays.
  if (members.find((member) => member.id === id)?.pod !== witness.name)
    throw new Error(`what answers at the address of ${witness.name} is not that member`);
  return { witness, leader, members, alarms: [...new Set(alarms.map(({ alarm }) => alarm))].sort() };
}

export async function survey(
  cluster: EtcdCluster,
  pods: readonly PodFacts[],
  dial: Dial,
  signal: AbortSignal,
): Promise<Survey> {
  const running = pods.filter(({ phase }) => phase === 'running');
  const asked = await Promise.all(
    running.map(async (pod) => ({ pod, answer: await attempt(dial(pod).status(), signal) })),
  );
  const answers = new Map(asked.map(({ pod, answer }) => [pod.name, answer]));
  const witnesses = asked
    .flatMap(({ pod, answer }) =>
      answer instanceof Error || answer.isLearner || !answer.leader ? [] : { pod, answer },
    )
    .toSorted((a, b) => Number(b.answer.leader === b.answer.id) - Number(a.answer.leader === a.answer.id));
  let roll: Survey['roll'];
  // A leader that has just been cut off does not know it yet.
  for (const { pod, answer } of witnesses.slice(0, 2)) {
    roll = await attempt(callRoll(cluster, pod, answer, dial), signal);
    if (!(roll instanceof Error)) break;
  }
  return { answers, roll };
}
