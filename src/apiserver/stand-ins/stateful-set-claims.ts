import { deepEqual } from '../../model/json.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { type ApiObject, at, type Metadata, recordAt, recordsAt, textAt } from '../schema/fields.ts';
import { controllerOf, referenceTo } from './owners.ts';
import type { Sync } from './sync.ts';

function claimName(template: unknown, podName: string | undefined): string {
  return `${textAt(template, 'metadata.name')}-${podName}`;
}

/** Whether a claim is named like one of a StatefulSet's. */
export function isClaimOf(set: ApiObject, { metadata: { name = '' } }: ApiObject): boolean {
  return recordsAt(set, 'spec.volumeClaimTemplates').some((template) =>
    name.startsWith(claimName(template, `${set.metadata.name}-`)),
  );
}

/** Whether a claim belongs to an earlier Pod of this name, and so is about to be deleted. */
export function hasStaleClaim(set: ApiObject, podName: string, sync: Sync): boolean {
  return recordsAt(set, 'spec.volumeClaimTemplates').some((template) => {
    const claim = sync.get(KINDS.claims, claimName(template, podName));
    return claim && controllerOf(claim)?.kind === 'Pod';
  });
}

/** Creates the claims that a Pod lacks. */
export function createClaims(set: ApiObject, podName: string, sync: Sync): void {
  const isOwned = at(set, 'spec.persistentVolumeClaimRetentionPolicy.whenDeleted') === 'Delete';
  for (const template of recordsAt(set, 'spec.volumeClaimTemplates')) {
    const name = claimName(template, podName);
    if (sync.get(KINDS.claims, name)) continue;
    const metadata = recordAt(template, 'metadata') as Metadata;
    const labels = { ...metadata.labels, ...recordAt(set, 'spec.selector.matchLabels') } as Record<string, string>;
    const ownerReferences = isOwned ? [referenceTo(set)] : metadata.ownerReferences;
    sync.create(KINDS.claims, { metadata: { ...metadata, name, labels, ownerReferences }, spec: template.spec });
  }
}

/** Gives a Pod's claims the owner that the retention policy calls for, so that the garbage collector deletes them. */
export function applyRetention(set: ApiObject, pod: ApiObject, isCondemned: boolean, sync: Sync): void {
  const { whenScaled, whenDeleted } = recordAt(set, 'spec.persistentVolumeClaimRetentionPolicy');
  const owner = isCondemned && whenScaled === 'Delete' ? pod : whenDeleted === 'Delete' ? set : undefined;
  for (const template of recordsAt(set, 'spec.volumeClaimTemplates')) {
    const claim = sync.get(KINDS.claims, claimName(template, pod.metadata.name));
    if (!claim) continue;
    const { ownerReferences: old = [] } = claim.metadata;
    const others = old.filter(({ uid }) => uid !== set.metadata.uid && uid !== pod.metadata.uid);
    const ownerReferences =
      owner && !others.some(({ controller }) => controller) ? [...others, referenceTo(owner)] : others;
    if (!deepEqual(ownerReferences, old)) sync.setMetadata(KINDS.claims, claim, { ownerReferences });
  }
}
