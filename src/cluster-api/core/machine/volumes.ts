import { defineIndex } from 'evenkeel';
import { PersistentVolume, PersistentVolumeClaim, VolumeAttachment, Node } from 'evenkeel/kinds';
import { some } from '../common/merge.ts';
import { isUnreachable, podsOn, type Site } from './drain.ts';

const byAttachedNode = defineIndex(VolumeAttachment, ({ spec, status }) => (status?.attached ? [spec.nodeName] : []));

/** Returns a message that names the volumes which must still detach from the Node, or undefined if there are none. */
export async function attachedVolumes(site: Site): Promise<string | undefined> {
  if (isUnreachable(site.node)) return undefined;
  const pending = await volumesLeft(site);
  // The next stage deletes the host.
  if (!pending) await site.ctx.confirm({ kinds: [Node, VolumeAttachment] });
  return pending;
}

async function volumesLeft(site: Site): Promise<string | undefined> {
  const { workload, node } = site;
  const attachments = await workload.list(VolumeAttachment, {
    index: byAttachedNode,
    value: node.name,
    select: ({ metadata, spec }) => spec.source.persistentVolumeName ?? metadata.name,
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
  for (const { namespace, claims, behavior } of await podsOn(site)) {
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
