import type { JsonObject } from '../../model/json.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { numberIn } from '../resources/built-in/checks.ts';
import { type ApiObject, at, type Metadata, numberAt, recordAt, recordsAt, textAt } from '../schema/fields.ts';
import { conditionOf } from './conditions.ts';
import { pickNode } from './scheduler.ts';
import type { Sync } from './sync.ts';

/** Pods are made before the request is answered, so a mistyped number of replicas must not take all memory. */
const MOST_PODS = 500;

export function isFinished(pod: ApiObject): boolean {
  return ['Succeeded', 'Failed'].includes(textAt(pod, 'status.phase'));
}

export function isActive(pod: ApiObject): boolean {
  return !isFinished(pod) && !pod.metadata.deletionTimestamp;
}

export function isReady(pod: ApiObject): boolean {
  return !isFinished(pod) && conditionOf(pod, 'Ready')?.status === 'True';
}

/** Whether a Pod has been ready for its owner's `minReadySeconds`. If only time is lacking, the owner is woken then. */
export function isAvailable(pod: ApiObject, owner: ApiObject, sync: Sync): boolean {
  const wait = numberAt(owner, 'spec.minReadySeconds') * 1000;
  if (!isReady(pod) || wait === 0) return isReady(pod);
  const since = Date.parse(textAt(conditionOf(pod, 'Ready'), 'lastTransitionTime')) || 0;
  return sync.passed(since + wait, wait <= 60_000 ? 'work' : 'schedule');
}

/** The names of the claims that a Pod mounts. */
export function claimsOf(pod: ApiObject): string[] {
  return recordsAt(pod, 'spec.volumes')
    .map((volume) => textAt(volume, 'persistentVolumeClaim.claimName'))
    .filter(Boolean);
}

/** A number of Pods, or as many as a stand-in makes. */
export function capped(count: number, sync: Sync): number {
  if (count > MOST_PODS) sync.report(`makes no more than ${MOST_PODS} Pods`);
  return Math.min(count, MOST_PODS);
}

/** A count, or a percentage of a total. */
export function scaled(value: unknown, total: number, round: (share: number) => number): number {
  return typeof value === 'string' ? round((numberIn(value) * total) / 100) : numberIn(value);
}

/** Creates a Pod from a template, with further metadata and spec. */
export function createPod(
  sync: Sync,
  owner: ApiObject,
  template: unknown,
  own: Metadata = {},
  fields: JsonObject = {},
): void {
  const { labels, annotations, finalizers } = recordAt(template, 'metadata') as Metadata;
  const spec = { ...recordAt(template, 'spec'), ...fields };
  sync.createChild(KINDS.pods, {
    metadata: {
      generateName: `${owner.metadata.name}-`,
      finalizers,
      ...own,
      labels: { ...labels, ...own.labels },
      annotations: { ...annotations, ...own.annotations },
    },
    spec: { ...spec, nodeName: spec.nodeName ?? (at(spec, 'schedulingGates') ? undefined : pickNode(spec, sync)) },
  });
}
