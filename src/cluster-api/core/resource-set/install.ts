import { ApiError, type ClusterHandle, type KubeObject, type ManifestObject, selectNothing } from 'evenkeel';
import type { Strategy } from './add-ons.ts';

/**
 * The result of a write counts as a read. This ignores it, so that later changes to an add-on's objects do not wake the
 * key.
 */
const IGNORE_RESULT = { select: selectNothing };

/** Puts one object of an add-on into a cluster. */
export async function install(workload: ClusterHandle, manifest: ManifestObject, strategy: Strategy): Promise<void> {
  // These come along when an object is saved from a cluster, and are the server's to set.
  const { uid: _, resourceVersion: __, managedFields: ___, ...metadata } = manifest.metadata as Record<string, unknown>;
  const object = { ...manifest, metadata };
  try {
    await workload.create<unknown, null>(manifest, object, IGNORE_RESULT);
  } catch (error) {
    if (!(await existed(workload, manifest, error))) throw error;
    if (strategy === 'Reconcile') await overwrite(workload, manifest);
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

/** Makes an object that exists equal to its manifest, but for its status and for what the server keeps in its metadata. */
async function overwrite(workload: ClusterHandle, manifest: ManifestObject): Promise<void> {
  const { metadata, status: _, ...content } = manifest;
  const { name, namespace, labels, annotations } = metadata as KubeObject['metadata'];
  // The server has just said that the object exists, and the cache may not have it yet.
  const live = await workload.need<KubeObject>(manifest, name, { namespace, live: true });
  const change = (draft: KubeObject & Record<string, unknown>): void => {
    for (const field of Object.keys(draft)) if (field !== 'metadata' && field !== 'status') delete draft[field];
    Object.assign(draft, content);
    Object.assign(draft.metadata, { labels, annotations });
  };
  await workload.update<KubeObject & Record<string, unknown>, null>(manifest, live, change, IGNORE_RESULT);
}
