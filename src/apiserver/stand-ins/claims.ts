import { KINDS } from '../resources/built-in/built-in.ts';
import { amountAt } from '../resources/built-in/checks.ts';
import { PROTECTION, REQUEST } from '../resources/built-in/claims.ts';
import { type ApiObject, at, recordAt, textAt, textsAt, withValueAt } from '../schema/fields.ts';
import { selects } from './owners.ts';
import { claimsOf } from './pods.ts';
import type { StandIn } from './stand-in.ts';
import type { Sync } from './sync.ts';

const CAPACITY = 'spec.capacity.storage';

function mounts(pod: ApiObject, claim: ApiObject): boolean {
  return claimsOf(pod).includes(claim.metadata.name ?? '');
}

/** Whether a volume that exists can be bound to a claim. */
function suits(volume: ApiObject, claim: ApiObject): boolean {
  const { namespace, name, uid } = claim.metadata;
  const reserved = at(volume, 'spec.claimRef') ? recordAt(volume, 'spec.claimRef') : undefined;
  if (reserved) return reserved.namespace === namespace && reserved.name === name && (reserved.uid ?? uid) === uid;
  return (
    !volume.metadata.deletionTimestamp &&
    textAt(volume, 'spec.storageClassName') === textAt(claim, 'spec.storageClassName') &&
    at(volume, 'spec.volumeMode') === at(claim, 'spec.volumeMode') &&
    amountAt(volume, CAPACITY) >= amountAt(claim, REQUEST) &&
    textsAt(claim, 'spec.accessModes').every((mode) => textsAt(volume, 'spec.accessModes').includes(mode)) &&
    (!at(claim, 'spec.selector') || selects(claim, volume))
  );
}

/** Finds the smallest volume that suits a claim, or provisions one. */
function volumeFor(claim: ApiObject, sync: Sync): ApiObject | undefined {
  const { volumeName, storageClassName, accessModes, volumeMode, selector } = recordAt(claim, 'spec');
  const storageClass = sync.get(KINDS.storageClasses, textAt(claim, 'spec.storageClassName'));
  const waits = !volumeName && storageClass?.volumeBindingMode === 'WaitForFirstConsumer';
  if (waits && !sync.all(KINDS.pods).some((pod) => mounts(pod, claim))) return undefined;
  const [found] = sync
    .all(KINDS.volumes)
    .filter((volume) => (volumeName ?? volume.metadata.name) === volume.metadata.name && suits(volume, claim))
    .sort((a, b) => Number(amountAt(a, CAPACITY) - amountAt(b, CAPACITY)));
  const isStatic =
    volumeName || selector || storageClassName === '' || storageClass?.provisioner === 'kubernetes.io/no-provisioner';
  if (found || isStatic) return found;
  const [name, driver] = [`pvc-${claim.metadata.uid}`, textAt(storageClass, 'provisioner') || 'stand-in'];
  return sync.create(KINDS.volumes, {
    metadata: { name, annotations: { 'pv.kubernetes.io/provisioned-by': driver } },
    spec: {
      accessModes,
      volumeMode,
      storageClassName,
      claimRef: claimReference(claim),
      capacity: { storage: at(claim, REQUEST) },
      csi: { driver, volumeHandle: name },
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy ?? 'Delete',
    },
  });
}

function claimReference({ apiVersion, kind, metadata: { namespace, name, uid } }: ApiObject): object {
  return { apiVersion, kind, namespace, name, uid };
}

function volumeOf(claim: ApiObject, sync: Sync): ApiObject | undefined {
  const volume = sync.get(KINDS.volumes, textAt(claim, 'spec.volumeName'));
  return at(volume, 'spec.claimRef.uid') === claim.metadata.uid ? volume : undefined;
}

/** Keeps a claim that is being deleted for as long as a Pod that has started mounts it. */
function releaseProtection(claim: ApiObject, sync: Sync): void {
  const { finalizers = [] } = claim.metadata;
  const isInUse = sync
    .all(KINDS.pods)
    .some((pod) => mounts(pod, claim) && at(pod, 'status.startTime') && !pod.metadata.deletionTimestamp);
  if (isInUse || !finalizers.includes(PROTECTION)) return;
  const released = sync.setMetadata(KINDS.claims, claim, {
    finalizers: finalizers.filter((name) => name !== PROTECTION),
  });
  if (!released.metadata.finalizers) sync.delete(KINDS.claims, released);
}

/** Binds claims to volumes, provisions and grows those, and reclaims them. */
export const claims: StandIn = {
  resource: KINDS.claims,
  watches: {
    [KINDS.pods.id]: (claim, pod) =>
      (at(claim, 'status.phase') !== 'Bound' || Boolean(claim.metadata.deletionTimestamp)) && mounts(pod, claim),
    [KINDS.volumes.id]: (claim) => at(claim, 'status.phase') !== 'Bound',
  },
  sync(claim, sync) {
    if (claim.metadata.deletionTimestamp) return releaseProtection(claim, sync);
    let volume = volumeOf(claim, sync) ?? volumeFor(claim, sync);
    if (!volume) return;
    const storage = amountAt(claim, REQUEST) > amountAt(volume, CAPACITY) ? at(claim, REQUEST) : at(volume, CAPACITY);
    const spec = { ...recordAt(volume, 'spec'), claimRef: claimReference(claim), capacity: { storage } };
    volume = sync.update(KINDS.volumes, volume, { spec });
    sync.setStatus({ phase: 'Bound' }, { resource: KINDS.volumes, object: volume });
    const annotations = { ...claim.metadata.annotations, 'pv.kubernetes.io/bind-completed': 'yes' };
    const bound = {
      ...withValueAt(claim, 'spec.volumeName', volume.metadata.name),
      metadata: { ...claim.metadata, annotations },
    };
    const status = { phase: 'Bound', accessModes: at(volume, 'spec.accessModes'), capacity: { storage } };
    sync.setStatus(status, { object: sync.update(KINDS.claims, claim, bound) });
  },
  forget(claim, sync) {
    const volume = volumeOf(claim, sync);
    if (at(volume, 'spec.persistentVolumeReclaimPolicy') === 'Delete' && volume) sync.delete(KINDS.volumes, volume);
    else if (volume) sync.setStatus({ phase: 'Released' }, { resource: KINDS.volumes, object: volume });
  },
};
