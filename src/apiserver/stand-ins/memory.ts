import { matchesLabels, type Requirement } from '../../model/selector.ts';
import { type ApiObject, recordsAt } from '../schema/fields.ts';
import type { PodState } from './pod-status.ts';
import type { PodHealth } from './stand-in.ts';

/** What the kubelet knows of a Pod that it has started. */
export interface PodMemory {
  readonly address: string;
  /** The state that it last wrote. */
  readonly state?: PodState;
  /** When the containers of a Job's Pod next exit. */
  readonly endsAt?: number;
  readonly disturbed?: { readonly health: PodHealth; readonly until: number } | undefined;
}

/** What the Job controller knows of a Pod, which it still counts after the Pod has been deleted. */
export interface Attempt {
  readonly index: number | undefined;
  readonly outcome: 'running' | 'succeeded' | 'failed';
  readonly endedAt?: number;
}

/** Sets the health of the Pods that match, now and in future. A field that is undefined matches any Pod. */
export interface HealthRule {
  readonly namespace: string;
  readonly name: string | undefined;
  readonly labels: readonly Requirement[];
  readonly image: string | undefined;
  readonly health: PodHealth;
}

/** What the stand-ins know beyond the stored objects. The maps are by UID, and their values never change. */
export class Memory {
  readonly pods: Map<string, PodMemory>;
  /** The Pods of each Job, by their UIDs. */
  readonly jobs: Map<string, ReadonlyMap<string, Attempt>>;
  /** The objects whose status a client has written, each with its generation at the time. */
  readonly takenOver: Map<string, number | undefined>;
  readonly rules: HealthRule[];
  /** The number of the last address that a Pod was given. */
  lastAddress: number | undefined;

  constructor(original?: Memory) {
    this.pods = new Map(original?.pods);
    this.jobs = new Map(original?.jobs);
    this.takenOver = new Map(original?.takenOver);
    this.rules = [...(original?.rules ?? [])];
    this.lastAddress = original?.lastAddress;
  }

  /** The health that the latest matching rule gives a Pod. */
  healthOf(pod: ApiObject): PodHealth {
    const { metadata } = pod;
    const matches = ({ namespace, name = metadata.name, labels, image }: HealthRule): boolean =>
      namespace === metadata.namespace &&
      name === metadata.name &&
      matchesLabels(labels, metadata.labels) &&
      (image === undefined || recordsAt(pod, 'spec.containers').some((container) => container.image === image));
    return this.rules.findLast(matches)?.health ?? 'healthy';
  }

  forget(uid: string): void {
    for (const map of [this.pods, this.jobs, this.takenOver]) map.delete(uid);
  }
}
