import { KINDS } from '../resources/built-in/built-in.ts';
import { type ApiObject, at, numberAt, recordAt, withValueAt } from '../schema/fields.ts';
import { deploymentStatus, limitsOf } from './deployment-status.ts';
import { mayAdopt, selects } from './owners.ts';
import { templateHash } from './revisions.ts';
import type { StandIn } from './stand-in.ts';
import type { Sync } from './sync.ts';

const HASH = 'pod-template-hash';
const REVISION = 'deployment.kubernetes.io/revision';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const sizeOf = (set: ApiObject | undefined): number => numberAt(set, 'spec.replicas');
const availableOf = (set: ApiObject): number => numberAt(set, 'status.availableReplicas');
const revisionOf = (set: ApiObject | undefined): number => Number(set?.metadata.annotations?.[REVISION]) || 0;
const sum = (sets: readonly ApiObject[], count: (set: ApiObject) => number): number =>
  sets.reduce((total, set) => total + count(set), 0);

/** The sizes that the old ReplicaSets and the new one should have after the next step of a rollout. */
function nextSizes(
  deployment: ApiObject,
  old: readonly ApiObject[],
  current: ApiObject | undefined,
): { old: number[]; current: number } {
  const [wanted, sizes] = [sizeOf(deployment), old.map(sizeOf)];
  if (at(deployment, 'spec.strategy.type') === 'Recreate') {
    const areGone = old.every((set) => sizeOf(set) + numberAt(set, 'status.replicas') === 0);
    return { old: old.map(() => 0), current: areGone ? wanted : sizeOf(current) };
  }
  const { surge, unavailable } = limitsOf(deployment);
  const room = wanted + surge - sum(old, sizeOf) - sizeOf(current);
  const size = Math.min(wanted, sizeOf(current) + Math.max(0, room));
  if (!current || size !== sizeOf(current)) return { old: sizes, current: size };
  let spare = sum(old, sizeOf) + availableOf(current) - (wanted - unavailable);
  // Pods that are not available go first, since that costs nothing.
  for (const floorOf of [availableOf, () => 0]) {
    for (const [index, set] of old.entries()) {
      const fewer = Math.max(0, Math.min(spare, (sizes[index] ?? 0) - floorOf(set)));
      sizes[index] = (sizes[index] ?? 0) - fewer;
      spare -= fewer;
    }
  }
  return { old: sizes, current: size };
}

function resize(set: ApiObject, replicas: number, sync: Sync): boolean {
  if (replicas !== sizeOf(set)) sync.update(KINDS.replicaSets, set, withValueAt(set, 'spec.replicas', replicas));
  return replicas !== sizeOf(set);
}

/** Takes one step of a rollout. Returns false if there is none to take, so that the status is due. */
function roll(
  deployment: ApiObject,
  old: readonly ApiObject[],
  current: ApiObject | undefined,
  hash: string,
  sync: Sync,
): boolean {
  const sizes = nextSizes(deployment, old, current);
  if (old.filter((set, index) => resize(set, sizes.old[index] ?? 0, sync)).length > 0) return true;
  const { [LAST_APPLIED]: _, ...inherited } = deployment.metadata.annotations ?? {};
  const annotations = { ...inherited, [REVISION]: String(Math.max(revisionOf(current), revisionOf(old.at(-1)) + 1)) };
  const { selector, template, minReadySeconds } = recordAt(deployment, 'spec');
  if (current) {
    const metadata = { ...current.metadata, annotations: { ...current.metadata.annotations, ...annotations } };
    const spec = { ...recordAt(current, 'spec'), replicas: sizes.current, minReadySeconds };
    return sync.update(KINDS.replicaSets, current, { metadata, spec }) !== current;
  }
  const name = `${deployment.metadata.name}-${hash}`;
  // That of an earlier Deployment of this name may still be waiting for the garbage collector.
  if (sync.get(KINDS.replicaSets, name)) return true;
  const labels = { ...recordAt(template, 'metadata.labels'), [HASH]: hash } as Record<string, string>;
  sync.createChild(KINDS.replicaSets, {
    metadata: { name, labels, annotations },
    spec: {
      replicas: sizes.current,
      minReadySeconds,
      selector: withValueAt(selector, `matchLabels.${HASH}`, hash),
      template: withValueAt(template, 'metadata.labels', labels),
    },
  });
  return true;
}

/** A paused Deployment still scales, unless it is in the middle of a rollout. */
function scalePaused(deployment: ApiObject, sets: readonly ApiObject[], sync: Sync): boolean {
  const [only = sets.at(-1), another] = sets.filter((set) => sizeOf(set) > 0);
  return only !== undefined && !another && resize(only, sizeOf(deployment), sync);
}

/** Rolls Deployments out through ReplicaSets. If nothing stands in for those, it reports each generation as rolled out. */
export const deployments: StandIn = {
  resource: KINDS.deployments,
  watches: { [KINDS.replicaSets.id]: (deployment, set, { after }) => (after ? mayAdopt : selects)(deployment, set) },
  sync(deployment, sync) {
    if (deployment.metadata.deletionTimestamp) return;
    if (!sync.state.standIns.has(KINDS.replicaSets)) {
      const replicas = sizeOf(deployment);
      const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
      return sync.setStatus(deploymentStatus(deployment, counts, `Deployment "${deployment.metadata.name}"`, sync));
    }
    const hash = templateHash(deployment);
    const sets = sync.claimed(KINDS.replicaSets).sort((a, b) => revisionOf(a) - revisionOf(b));
    const current = sets.find(({ metadata }) => metadata.labels?.[HASH] === hash);
    const old = sets.filter((set) => set !== current);
    if (
      at(deployment, 'spec.paused') ? scalePaused(deployment, sets, sync) : roll(deployment, old, current, hash, sync)
    )
      return;

    const total = (field: string): number => sum(sets, (set) => numberAt(set.status, field));
    const counts = {
      replicas: total('replicas'),
      updatedReplicas: numberAt(current, 'status.replicas'),
      readyReplicas: total('readyReplicas'),
      availableReplicas: total('availableReplicas'),
    };
    const status = deploymentStatus(deployment, counts, `ReplicaSet "${deployment.metadata.name}-${hash}"`, sync);
    const annotations = current && { ...deployment.metadata.annotations, [REVISION]: String(revisionOf(current)) };
    sync.setStatus(status, { annotations });
    const isRolling = counts.replicas !== counts.updatedReplicas || counts.availableReplicas < counts.replicas;
    if (isRolling && !at(deployment, 'spec.paused')) return;
    const excess = Math.max(0, old.length - numberAt(deployment, 'spec.revisionHistoryLimit'));
    for (const set of old.slice(0, excess)) if (sizeOf(set) === 0) sync.delete(KINDS.replicaSets, set);
  },
};
