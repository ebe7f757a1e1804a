import { KINDS } from '../resources/built-in/built-in.ts';
import { numberAt, recordAt } from '../schema/fields.ts';
import { mayAdopt } from './owners.ts';
import { capped, createPod, isActive, isAvailable, isReady } from './pods.ts';
import type { StandIn } from './stand-in.ts';

/** Keeps a ReplicaSet's number of Pods. */
export const replicaSets: StandIn = {
  resource: KINDS.replicaSets,
  watches: { [KINDS.pods.id]: mayAdopt },
  sync(set, sync) {
    const pods = sync.claimed(KINDS.pods).filter(isActive);
    const template = recordAt(set, 'spec.template');
    const lacking = set.metadata.deletionTimestamp ? 0 : capped(numberAt(set, 'spec.replicas'), sync) - pods.length;
    for (let made = 0; made < lacking; made++) createPod(sync, set, template);
    if (lacking < 0) {
      // Pods that are not ready go first, and then the newest.
      const ranked = pods.toReversed().sort((a, b) => Number(isReady(a)) - Number(isReady(b)));
      for (const pod of ranked.slice(0, -lacking)) sync.delete(KINDS.pods, pod);
    }
    if (lacking !== 0) return;
    const labels = Object.entries(recordAt(template, 'metadata.labels'));
    sync.setStatus({
      observedGeneration: set.metadata.generation,
      replicas: pods.length,
      fullyLabeledReplicas: pods.filter(({ metadata }) =>
        labels.every(([key, value]) => metadata.labels?.[key] === value),
      ).length,
      readyReplicas: pods.filter(isReady).length,
      availableReplicas: pods.filter((pod) => isAvailable(pod, set, sync)).length,
    });
  },
};
