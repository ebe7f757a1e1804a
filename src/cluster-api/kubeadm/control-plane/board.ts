// A control plane as its decisions see it.

import { KUBEADM_HOOK } from '../../api/names.ts';
import type { ConditionStates } from '../../core/common/conditions.ts';

/** One Machine of the control plane. */
export interface Seat {
  readonly name: string;
  readonly created: number;
  readonly deletingSince: number | undefined;
  readonly failureDomain: string | undefined;
  readonly node: string | undefined;
  readonly annotations: Readonly<Record<string, string>>;
  /** Its conditions. Those of its components are as they were just found. */
  readonly verdicts: ConditionStates;
  /** Why it is to be replaced. */
  readonly outdatedBy: readonly string[];
}

/** One member of etcd. It has no name until it has started. */
export interface Member {
  readonly id: string;
  readonly name: string;
  readonly isLearner: boolean;
  /** Why its vote cannot be counted on. */
  readonly fault: string | undefined;
}

export type Etcd =
  | { readonly is: 'seen'; readonly members: readonly Member[]; readonly leader: string }
  | { readonly is: 'unseen'; readonly members?: undefined; readonly why: string }
  | { readonly is: 'external'; readonly members?: undefined };

export interface Board {
  readonly seats: readonly Seat[];
  readonly etcd: Etcd;
  /** Why the workload cluster could not be looked at. The conditions of the seats are then no evidence. */
  readonly blindness: string | undefined;
  /** False only where it is sure that there is no cluster yet, and so nothing to lose. */
  readonly mayHaveRun: boolean;
}

/** The one thing that a run does. */
export type Move =
  | { readonly is: 'create'; readonly form: 'init' | 'join'; readonly failureDomain: string | undefined }
  | { readonly is: 'delete' | 'release'; readonly seat: Seat }
  | { readonly is: 'move-leader'; readonly seat: Seat; readonly to: Member }
  /** `seat` is the member's own Machine, which is then released. */
  | { readonly is: 'remove-member'; readonly member: Member; readonly through: Seat; readonly seat?: Seat };

export type Step = Move | { readonly is: 'wait'; readonly why: string };

export const wait = (why: string): Step => ({ is: 'wait', why });

/** The static Pods of a Machine, by the condition that stands for each. */
export const COMPONENTS = {
  EtcdPodHealthy: 'etcd',
  APIServerPodHealthy: 'kube-apiserver',
  ControllerManagerPodHealthy: 'kube-controller-manager',
  SchedulerPodHealthy: 'kube-scheduler',
} as const;
export type Component = keyof typeof COMPONENTS;

export function podTypes(isStacked: boolean): Component[] {
  return (Object.keys(COMPONENTS) as Component[]).filter((type) => isStacked || type !== 'EtcdPodHealthy');
}

/** The conditions that make a Machine healthy, the gravest first. */
export function healthTypes(isStacked: boolean): string[] {
  return [...(isStacked ? ['EtcdMemberHealthy'] : []), ...podTypes(isStacked)];
}

/** The same, and what else a Machine needs to be ready. */
export function gateTypes(isStacked: boolean): string[] {
  return [...healthTypes(isStacked), 'NodeKubeadmLabelsAndTaintsSet'];
}

export function holds({ verdicts }: Seat, type: string): boolean {
  return verdicts[type]?.status === 'True';
}

export function isHealthy(seat: Seat, { etcd }: Pick<Board, 'etcd'>): boolean {
  return healthTypes(etcd.is !== 'external').every((type) => holds(seat, type));
}

export function isLeaving({ deletingSince }: Seat): boolean {
  return deletingSince !== undefined;
}

export function isOutdated({ outdatedBy }: Seat): boolean {
  return outdatedBy.length > 0;
}

/** Nothing keeps its host from going at any moment. */
export function isReleased(seat: Seat): boolean {
  return isLeaving(seat) && !(KUBEADM_HOOK in seat.annotations);
}

export function memberOf({ node }: Pick<Seat, 'node'>, etcd: Etcd): Member | undefined {
  return etcd.members?.find(({ name }) => name === node);
}

export function seatOf({ name }: Member, seats: readonly Seat[]): Seat | undefined {
  return seats.find(({ node }) => node === name);
}

export function unclaimed({ seats, etcd }: Pick<Board, 'seats' | 'etcd'>): Member[] {
  return etcd.members?.filter((member) => !seatOf(member, seats)) ?? [];
}

export function titleOf({ id, name }: Member): string {
  return `etcd member ${name || BigInt(id).toString(16)}`;
}

/** Sorts by several keys, the lowest first, and then by name. */
export function ranked<T extends { readonly name: string }>(
  items: readonly T[],
  keysOf: (item: T) => readonly (number | boolean)[],
): T[] {
  return items.toSorted((a, b) => {
    const theirs = keysOf(b);
    const gaps = keysOf(a).map((key, index) => Number(key) - Number(theirs[index]));
    return gaps.find(Boolean) ?? (a.name < b.name ? -1 : 1);
  });
}
