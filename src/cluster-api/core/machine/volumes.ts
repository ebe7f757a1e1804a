import { defineIndex } from 'evenkeel';
import { Node, PersistentVolume, PersistentVolumeClaim, VolumeAttachment } from 'evenkeel/kinds';
import { summarizeNames } from '../common/conditions.ts';
import { type DrainScope, isUnreachable, podsOn } from './drain.ts';

const byAttachedNode = defineIndex(VolumeAttachment, ({ spec, status }) => (status?.attached ? [spec.nodeName] : []));

/** Returns a message that names the volumes which must still detach from the Node, or undefined if there are none. */
export async function attachedVolumes(scope: DrainScope): Promise<string | undefined> {
  const { ctx, workload, node } = scope;
  if (isUnreachable(node)) return undefined;
  const attachments = await workload.list(VolumeAttachment, {
    index: byAttachedNode,
    value: node.name,
    select: ({ metadata, spec }) => spec.source.persistentVolumeName ?? metadata.name,
  });
  const attached = [...node.volumes, ...attachments];
  const staying = attached.length > 0 ? await skippedVolumes(scope) : [];
  const left = attached.filter((name) => !staying.includes(name));
  if (left.length > 0) return `waiting for the volume ${summarizeNames(left)} to detach`;
  // The next stage deletes the host.
  await ctx.confirm({ kinds: [Node, VolumeAttachment] });
  return undefined;
}

/**
 * The volumes of Pods that the drain skips, which will never detach. Each is listed by its PersistentVolume's name and
 * by its name in the Node's status.
 */
async function skippedVolumes(scope: DrainScope): Promise<string[]> {
  const { workload } = scope;
  const names: string[] = [];
  for (const { namespace, claims, behavior } of await podsOn(scope)) {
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
