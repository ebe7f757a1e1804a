import { defineIndex } from 'evenkeel';
import { PersistentVolume, PersistentVolumeClaim, VolumeAttachment } from 'evenkeel/kinds';
import { some } from '../common/merge.ts';
import { confirmed, isUnreachable, podsOn, type Site } from './drain.ts';

const byAttachedNode = defineIndex(VolumeAttachment, ({ spec, status }) => (status?.attached ? [spec.nodeName] : []));

/** Names the volumes that have yet to leave the Node, if there are any. Those of Pods that the drain skips never will. */
export async function attachedVolumes(site: Site): Promise<string | undefined> {
  if (isUnreachable(site.node)) return undefined;
  // The host goes next, so the end of the wait may not rest on a watch that lags.
  return (await volumesLeft(site, false)) ?? volumesLeft(await confirmed(site), true);
}

async function volumesLeft(site: Site, live: boolean): Promise<string | undefined> {
  const { workload, node } = site;
  const attachments = await workload.list(VolumeAttachment, {
    index: byAttachedNode,
    value: node.name,
    select: ({ metadata, spec }) => spec.source.persistentVolumeName ?? metadata.name,
    live,
  });
  const attached = [...node.volumes, ...attachments];
  if (attached.length === 0) return undefined;
  const staying = await skippedVolumes(site);
  const left = attached.filter((name) => !staying.includes(name));
  return left.length > 0 ? `waiting for the volume ${some(left)} to detach` : undefined;
}

/** Each under both its names: the PersistentVolume's, and the one in a Node's status. */
async function skippedVolumes(site: Site): Promise<string[]> {
  const { workload } = site;
  const names: string[] = [];
  for (const { namespace, claims, behavior } of await podsOn(site, false)) {
    for (const claim of behavior === 'Skip' ? claims : []) {
      const volume = await workload.get(PersistentVolumeClaim, claim, {
        namespace,
        select: ({ spec }) => spec?.volumeName,
      });
      if (!volume) continue;
      const csi = await workload.get(PersistentVolume, volume, { select: ({ spec }) => spec?.csi });
      names.push(volume, ...(csi ? [`kubernetes.io/csi/${csi.driver}^${csi.volumeHandle}`] : []));
    }
  }
  return names;
}
