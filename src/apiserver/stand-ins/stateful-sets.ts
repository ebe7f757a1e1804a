import { KINDS } from '../resources/built-in/built-in.ts';
import { volumesWithClaims } from '../resources/built-in/workloads.ts';
import { type ApiObject, at, numberAt } from '../schema/fields.ts';
import { capped, createPod, isAvailable, isFinished, isReady } from './pods.ts';
import { historyOf, isFormerRevision, REVISION_LABEL, templateOf, truncate } from './revisions.ts';
import type { StandIn } from './stand-in.ts';
import { applyRetention, createClaims, hasStaleClaim, isClaimOf } from './stateful-set-claims.ts';
import type { Sync } from './sync.ts';

/** A StatefulSet, with its Pods and revisions. */
interface Situation {
  readonly set: ApiObject;
  readonly firstOrdinal: number;
  /** The Pod of each ordinal that should have one, in order. */
  readonly replicas: readonly (ApiObject | undefined)[];
  /** The Pods beyond those, the highest ordinal first. */
  readonly condemned: readonly ApiObject[];
  readonly current: ApiObject;
  readonly latest: ApiObject;
}

/** The ordinal in a Pod's name, or -1 if the name is not one of the StatefulSet's. */
function ordinalOf(set: ApiObject, { metadata: { name = '' } }: ApiObject): number {
  const [, parent, ordinal] = /^(.*)-(\d+)$/.exec(name) ?? [];
  return parent === set.metadata.name ? Number(ordinal) : -1;
}

function isOf(revision: ApiObject, pod: ApiObject): boolean {
  return pod.metadata.labels?.[REVISION_LABEL] === revision.metadata.name;
}

/** How many of the first Pods keep the current revision during a rolling update. */
function partitionOf(set: ApiObject): number {
  return numberAt(set, 'spec.updateStrategy.rollingUpdate.partition');
}

function createReplica({ set, firstOrdinal, current, latest }: Situation, index: number, sync: Sync): void {
  const ordinal = String(firstOrdinal + index);
  const name = `${set.metadata.name}-${ordinal}`;
  // A Pod of an earlier StatefulSet of this name may still be waiting for the garbage collector.
  if (sync.get(KINDS.pods, name) || hasStaleClaim(set, name, sync)) return;
  const revision = index < partitionOf(set) ? current : latest;
  const labels = {
    [REVISION_LABEL]: revision.metadata.name ?? '',
    'statefulset.kubernetes.io/pod-name': name,
    'apps.kubernetes.io/pod-index': ordinal,
  };
  const volumes = volumesWithClaims(set, templateOf(revision), `-${name}`);
  createClaims(set, name, sync);
  createPod(
    sync,
    set,
    templateOf(revision),
    { name, labels },
    { hostname: name, subdomain: at(set, 'spec.serviceName'), volumes },
  );
}

/** Creates and deletes Pods, as far as the order allows: first those that are lacking, then the surplus, then updates. */
function advance(situation: Situation, sync: Sync): void {
  const { set, replicas, condemned, latest } = situation;
  const isOrdered = at(set, 'spec.podManagementPolicy') !== 'Parallel';
  const isUp = (pod: ApiObject | undefined): boolean =>
    pod !== undefined && !pod.metadata.deletionTimestamp && isAvailable(pod, set, sync);
  const remove = (pod: ApiObject): void => (pod.metadata.deletionTimestamp ? undefined : sync.delete(KINDS.pods, pod));
  for (const [index, pod] of replicas.entries()) {
    if (!pod) createReplica(situation, index, sync);
    else if (isFinished(pod)) remove(pod);
    else if (at(pod, 'status.phase') === 'Pending') createClaims(set, pod.metadata.name ?? '', sync);
    if (isOrdered && !isUp(pod)) return;
    if (pod) applyRetention(set, pod, false, sync);
  }
  for (const pod of condemned) applyRetention(set, pod, true, sync);
  for (const pod of condemned) {
    if (!isOrdered || isUp(pod) || pod === condemned.findLast((other) => !isUp(other))) remove(pod);
    if (isOrdered) return;
  }
  if (at(set, 'spec.updateStrategy.type') === 'OnDelete') return;
  for (const pod of replicas.slice(partitionOf(set)).reverse()) {
    if (pod && !isOf(latest, pod)) return remove(pod);
    if (!isUp(pod)) return;
  }
}

/** Runs the Pods of StatefulSets, with their claims and revisions. */
export const statefulSets: StandIn = {
  resource: KINDS.statefulSets,
  watches: {
    [KINDS.pods.id]: (set, pod) => ordinalOf(set, pod) >= 0,
    [KINDS.claims.id]: isClaimOf,
    [KINDS.revisions.id]: isFormerRevision,
  },
  sync(set, sync) {
    if (set.metadata.deletionTimestamp) return;
    const history = historyOf(set, 'controller.kubernetes.io/hash', sync);
    if (!history) return;
    const { latest } = history;
    const pods = sync.claimed(KINDS.pods, (pod) => ordinalOf(set, pod) >= 0);
    const byOrdinal = new Map(pods.map((pod) => [ordinalOf(set, pod), pod]));
    const [firstOrdinal, length] = [numberAt(set, 'spec.ordinals.start'), capped(numberAt(set, 'spec.replicas'), sync)];
    const replicas = Array.from({ length }, (_, index) => byOrdinal.get(firstOrdinal + index));
    const condemned = pods
      .filter((pod) => !replicas.includes(pod))
      .sort((a, b) => ordinalOf(set, b) - ordinalOf(set, a));
    let current = history.all.find(({ metadata }) => metadata.name === at(set, 'status.currentRevision')) ?? latest;
    const before = sync.state.store.revision;
    advance({ set, firstOrdinal, replicas, condemned, current, latest }, sync);
    if (sync.state.store.revision !== before) return;

    const count = (revision: ApiObject): number =>
      pods.filter((pod) => !pod.metadata.deletionTimestamp && isOf(revision, pod)).length;
    const readyReplicas = pods.filter(isReady).length;
    const isRolledOut = [pods.length, readyReplicas, count(latest)].every((each) => each === length);
    if (isRolledOut && at(set, 'spec.updateStrategy.type') === 'RollingUpdate') current = latest;
    sync.setStatus({
      observedGeneration: set.metadata.generation,
      replicas: pods.length,
      readyReplicas,
      availableReplicas: pods.filter((pod) => isAvailable(pod, set, sync)).length,
      currentReplicas: count(current),
      updatedReplicas: count(latest),
      currentRevision: current.metadata.name,
      updateRevision: latest.metadata.name,
      collisionCount: 0,
    });
    truncate(history, set, (revision) => revision === current || pods.some((pod) => isOf(revision, pod)), sync);
  },
};
