import { KINDS } from '../resources/built-in/built-in.ts';
import { TEMPLATE_GENERATION } from '../resources/built-in/defaults.ts';
import { type ApiObject, at, recordAt, textAt } from '../schema/fields.ts';
import { mayAdopt } from './owners.ts';
import { createPod, isAvailable, isFinished, isReady, scaled } from './pods.ts';
import { historyOf, isFormerRevision, REVISION_LABEL, truncate } from './revisions.ts';
import { fits } from './scheduler.ts';
import type { StandIn } from './stand-in.ts';
import type { Sync } from './sync.ts';

/** A Node that should run the DaemonSet, and its Pods there. */
interface Place {
  readonly nodeName: string;
  readonly updated: ApiObject | undefined;
  readonly old: ApiObject | undefined;
}

/** Creates the Pods that are lacking, and replaces as many old ones as the strategy allows. */
function advance(set: ApiObject, places: readonly Place[], hash: string, sync: Sync): void {
  const labels = {
    [REVISION_LABEL]: hash,
    'pod-template-generation': set.metadata.annotations?.[TEMPLATE_GENERATION] ?? '',
  };
  const create = ({ nodeName }: Place): void =>
    createPod(sync, set, at(set, 'spec.template'), { labels }, { nodeName });
  const isUp = (pod: ApiObject | undefined): boolean => pod !== undefined && isAvailable(pod, set, sync);
  for (const place of places) if (!place.updated && !place.old) create(place);
  if (at(set, 'spec.updateStrategy.type') === 'OnDelete') return;
  const { maxSurge, maxUnavailable } = recordAt(set, 'spec.updateStrategy.rollingUpdate');
  const surge = scaled(maxSurge, places.length, Math.ceil);
  let room = surge
    ? surge - places.filter(({ updated, old }) => updated && old).length
    : scaled(maxUnavailable, places.length, Math.ceil) -
      places.filter(({ updated, old }) => !isUp(updated ?? old)).length;
  for (const place of places) {
    const { updated, old } = place;
    if (!old) continue;
    if (!isUp(old) || isUp(updated)) sync.delete(KINDS.pods, old);
    else if (updated || room-- <= 0) continue;
    else if (surge) create(place);
    else sync.delete(KINDS.pods, old);
  }
}

/** Runs a DaemonSet's Pod on each Node that fits. */
export const daemonSets: StandIn = {
  resource: KINDS.daemonSets,
  watches: { [KINDS.pods.id]: mayAdopt, [KINDS.nodes.id]: () => true, [KINDS.revisions.id]: isFormerRevision },
  sync(set, sync) {
    const history = set.metadata.deletionTimestamp ? undefined : historyOf(set, REVISION_LABEL, sync);
    if (!history) return;
    const hashOf = ({ metadata }: ApiObject): string => metadata.labels?.[REVISION_LABEL] ?? '';
    const hash = hashOf(history.latest);
    const pods = sync.claimed(KINDS.pods).filter(({ metadata }) => !metadata.deletionTimestamp);
    const places = sync
      .all(KINDS.nodes)
      .filter((node) => fits(recordAt(set, 'spec.template.spec'), node))
      .map(({ metadata: { name: nodeName = '' } }) => {
        const here = pods.filter((pod) => textAt(pod, 'spec.nodeName') === nodeName && !isFinished(pod));
        return {
          nodeName,
          updated: here.find((pod) => hashOf(pod) === hash),
          old: here.find((pod) => hashOf(pod) !== hash),
        };
      });
    const before = sync.state.store.revision;
    const placed = new Set(places.flatMap(({ updated, old }) => [updated, old]));
    for (const pod of pods) if (!placed.has(pod)) sync.delete(KINDS.pods, pod);
    advance(set, places, hash, sync);
    if (sync.state.store.revision !== before) return;

    const oldest = places.flatMap(({ updated, old }) => old ?? updated ?? []);
    const numberAvailable = oldest.filter((pod) => isAvailable(pod, set, sync)).length;
    sync.setStatus({
      observedGeneration: set.metadata.generation,
      desiredNumberScheduled: places.length,
      currentNumberScheduled: oldest.length,
      updatedNumberScheduled: oldest.filter((pod) => hashOf(pod) === hash).length,
      numberReady: oldest.filter(isReady).length,
      numberAvailable,
      numberUnavailable: places.length - numberAvailable,
    });
    truncate(history, set, (revision) => pods.some((pod) => hashOf(pod) === hashOf(revision)), sync);
  },
};
