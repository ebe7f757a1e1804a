import { ApiError, type ClusterHandle, type ManifestObject, selectNothing } from 'evenkeel';
import type { Strategy } from './add-ons.ts';

/**
 * The result of a write counts as a read. This ignores it, so that later changes to an add-on's objects do not wake the
 * key.
 */
const IGNORE_RESULT = { select: selectNothing };

export const DELIVERY = 'clusterresourceset-delivery';
/** The field managers of our own creates and patches, and of upstream's. */
const FORMER_MANAGERS = [DELIVERY, 'manager'];

/** Puts one object of an add-on into a cluster. */
export async function install(workload: ClusterHandle, manifest: ManifestObject, strategy: Strategy): Promise<void> {
  // These come along when an object is saved from a cluster, and are the server's to set.
  const { uid: _, resourceVersion: __, managedFields: ___, ...metadata } = manifest.metadata as Record<string, unknown>;
  const object = { ...manifest, metadata };
  try {
    await workload.create<unknown, null>(manifest, object, IGNORE_RESULT);
  } catch (error) {
    if (!(await existed(workload, manifest, error))) throw error;
    if (strategy === 'Reconcile') await update(workload, manifest, object);
  }
}

/**
 * Whether a create failed because the object exists. The server validates first, so an existing Service is rejected as
 * Invalid for its own cluster IP or node port.
 */
async function existed(workload: ClusterHandle, manifest: ManifestObject, error: unknown): Promise<boolean> {
  if (!(error instanceof ApiError)) return false;
  if (error.reason !== 'Invalid') return error.reason === 'AlreadyExists';
  const { name, namespace } = manifest.metadata;
  // This read is live because it must explain an answer that the server has just given.
  return workload.exists(manifest, name, { namespace, live: true });
}

/** Updates an object that exists. It loses the fields that an earlier manifest had, and keeps those of other writers. */
async function update(workload: ClusterHandle, manifest: ManifestObject, object: object): Promise<void> {
  const { name, namespace } = manifest.metadata;
  const content = { ...object, status: undefined };
  // The server has just said that the object exists, and the cache may not have it yet.
  await workload.need(manifest, name, { namespace, live: true, ...IGNORE_RESULT });
  try {
    await workload.apply<unknown, null>(manifest, content, { formerManagers: FORMER_MANAGERS, ...IGNORE_RESULT });
  } catch (error) {
    // An apply fails on a field that the cluster does not know, and where another writer's list item clashes with ours.
    // A merge patch ignores the first, and replaces whole lists. But it removes no key from a map.
    if (
      !(error instanceof ApiError) ||
      (error.reason !== 'Invalid' && !error.serverMessage.includes('typed patch object'))
    )
      throw error;
    await workload.patch<unknown, null>(manifest, name, content, { namespace, ...IGNORE_RESULT });
  }
}
