// The names that a move stores, and the patches that pause and release objects.

import { ANNOTATION } from '../../api/names.ts';
import { isCluster, type Item } from './kinds.ts';

/** The ConfigMap, in the source's namespace, that says how far the move has come. */
export const STATE_NAME = 'evenkeel-move';

/** On each copy until the move has ended. Its value is the UID of the source's namespace. */
export const COPY_LABEL = 'evenkeel/move';

/** On an object that the move has paused, as opposed to one that its user had paused. */
const PAUSED_BY_MOVE = 'evenkeel/paused-for-move';

export function isPaused(item: Item): boolean {
  const { spec = {}, metadata } = item.object;
  return isCluster(item) ? 'paused' in spec && spec.paused === true : ANNOTATION.paused in (metadata.annotations ?? {});
}

export function isPausedByMove({ object }: Item): boolean {
  return PAUSED_BY_MOVE in (object.metadata.annotations ?? {});
}

/** The patch that pauses a Cluster, a class or a ClusterResourceSet for the move, or that ends that pause. */
export function pausePatch(item: Item, paused: boolean): { metadata: object; spec?: object } {
  const value = paused ? '' : null;
  const { uid } = item.object.metadata;
  return isCluster(item)
    ? { metadata: { uid, annotations: { [PAUSED_BY_MOVE]: value } }, spec: { paused: paused || null } }
    : { metadata: { uid, annotations: { [PAUSED_BY_MOVE]: value, [ANNOTATION.paused]: value } } };
}
