import { BUILT_IN, KINDS } from '../resources/built-in/built-in.ts';
import { type ApiObject, numberAt, recordAt } from '../schema/fields.ts';
import { nextCondition, withConditions } from './conditions.ts';
import { controllerOf, selects } from './owners.ts';
import { isReady, scaled } from './pods.ts';
import type { StandIn } from './stand-in.ts';
import type { Sync } from './sync.ts';

/** The object that controls another, and its desired number of replicas, if it has a `scale` subresource. */
function scalableOwner(object: ApiObject, sync: Sync): { uid: string; replicas: number } | undefined {
  const reference = controllerOf(object);
  if (!reference) return undefined;
  const { apiVersion, kind, name, uid } = reference;
  const resource = sync.state.registry
    .served(BUILT_IN.values())
    .find((each) => each.kind === kind && each.apiVersion === apiVersion);
  const owner = resource && sync.get(resource, name);
  if (!resource?.scale || owner?.metadata.uid !== uid) return undefined;
  const deployment = controllerOf(owner)?.kind === 'Deployment' ? scalableOwner(owner, sync) : undefined;
  return deployment ?? { uid, replicas: numberAt(owner, resource.scale.replicas) };
}

/** How many Pods there should be, and how many must be healthy. It is undefined if a Pod's controller has no scale. */
function targetsOf(
  budget: ApiObject,
  pods: readonly ApiObject[],
  sync: Sync,
): [expected: number, desired: number] | undefined {
  const { minAvailable, maxUnavailable } = recordAt(budget, 'spec');
  if (typeof minAvailable === 'number') return [pods.length, minAvailable];
  if (minAvailable === undefined && maxUnavailable === undefined) return [0, 0];
  const owners = pods.filter(controllerOf).map((pod) => scalableOwner(pod, sync));
  if (owners.includes(undefined)) return undefined;
  const expected = [...new Map(owners.map((owner) => [owner?.uid, owner?.replicas ?? 0])).values()].reduce(
    (a, b) => a + b,
    0,
  );
  if (minAvailable !== undefined) return [expected, scaled(minAvailable, expected, Math.ceil)];
  return [expected, Math.max(0, expected - scaled(maxUnavailable, expected, Math.ceil))];
}

/** Computes the status of PodDisruptionBudgets. */
export const budgets: StandIn = {
  resource: KINDS.budgets,
  watches: { [KINDS.pods.id]: selects },
  sync(budget, sync) {
    const pods = sync.all(KINDS.pods).filter((pod) => selects(budget, pod));
    const targets = targetsOf(budget, pods, sync);
    const [expectedPods, desiredHealthy] = targets ?? [0, 0];
    const currentHealthy = pods.filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp).length;
    const disruptionsAllowed = expectedPods > 0 ? Math.max(0, currentHealthy - desiredHealthy) : 0;
    const observedGeneration = budget.metadata.generation;
    const reason = !targets ? 'SyncFailed' : disruptionsAllowed > 0 ? 'SufficientPods' : 'InsufficientPods';
    const message = targets ? '' : 'the controller of a Pod does not implement the scale subresource';
    const allowed = nextCondition(budget, 'DisruptionAllowed', disruptionsAllowed > 0, sync.stamp, {
      reason,
      message,
      observedGeneration,
    });
    const conditions = withConditions(budget, [allowed]);
    sync.setStatus({
      observedGeneration,
      expectedPods,
      desiredHealthy,
      currentHealthy,
      disruptionsAllowed,
      conditions,
    });
  },
};
