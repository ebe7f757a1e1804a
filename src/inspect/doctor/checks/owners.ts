import { groupKind } from '../../../model/kind.ts';
import { span } from '../../wording.ts';
import type { Inventory } from '../observe/inventory.ts';
import { type ObjectRecord, type Owner } from '../observe/record.ts';
import { about, joined, PATIENCE, type Round, type Suspicion } from './check.ts';

type Flaw = 'unknown kind' | 'unknown version' | 'namespaced owner' | 'other namespace' | 'dangling';

const WORDS: Record<Flaw, (owner: Owner) => readonly [what: string, remedy: string]> = {
  'unknown kind': ({ apiVersion, kind }) => [
    `the server has no kind ${kind} in ${apiVersion}. The garbage collector retries it without end, and never collects it`,
    'Install the CRD, or mend the reference. If the kind is gone for good, delete the object or its reference',
  ],
  'unknown version': ({ apiVersion, kind }) => [
    `the server no longer serves ${kind} as ${apiVersion}, so the garbage collector cannot collect it`,
    'Change the apiVersion in the reference to one that is served',
  ],
  'namespaced owner': () => [
    'a cluster-scoped object cannot have a namespaced owner, so it will never be collected',
    'Remove the reference, and have a finalizer on the owner delete the object',
  ],
  'other namespace': () => [
    'that owner is in another namespace, so the garbage collector takes it for absent and may delete the object',
    'Remove the reference, and have a finalizer on the owner delete the object',
  ],
  dangling: () => [
    'no such owner exists with that UID, and the garbage collector has not acted',
    'Check that kube-controller-manager runs, and read its log. After a restore from a backup, mend the UID first',
  ],
};

function flawOf(inventory: Inventory, record: ObjectRecord, owner: Owner): Flaw | undefined {
  const name = groupKind(owner);
  const kind = inventory.kind(name);
  if (!inventory.serves(owner))
    return inventory.isUndiscovered(owner) ? undefined : kind ? 'unknown version' : 'unknown kind';
  if (kind?.namespaced && !record.kind.namespaced) return 'namespaced owner';
  const records = inventory.current(name);
  const found = records?.get(owner.uid);
  if (found) return found.namespace === '' || found.namespace === record.namespace ? undefined : 'other namespace';
  // What holds an object that is being deleted is another check's matter.
  return records && record.deletedAt === undefined ? 'dangling' : undefined;
}

/** Owner references to a kind that is not served, to an object that does not exist, or to one that is not allowed. */
export function checkOwners(round: Round): Promise<Suspicion[]> {
  const suspicions: Suspicion[] = [];
  for (const record of round.inventory.examined()) {
    for (const owner of record.owners) {
      const flaw = flawOf(round.inventory, record, owner);
      if (flaw) suspicions.push(suspicionOf(round, record, owner, flaw));
    }
  }
  return Promise.resolve(joined(suspicions));
}

function suspicionOf(round: Round, record: ObjectRecord, owner: Owner, flaw: Flaw): Suspicion {
  const { inventory, evidence, now, loopSpan } = round;
  const isDangling = flaw === 'dangling';
  // When an owner went is not known. Any other flaw is taken to be as old as the reference.
  const since = Math.min(
    evidence.seenSince(`${record.uid} ${owner.uid}`, now),
    (!isDangling && record.ownersAt) || now,
  );
  // While an owner's dependents still go, the garbage collector is at work. And an installation may create objects a
  // moment before their owner's CRD.
  const isDue = isDangling
    ? now - Math.max(since, inventory.activity.lastRemoval.get(owner.uid) ?? 0) >= PATIENCE
    : now - since >= loopSpan;
  const [what, remedy] = WORDS[flaw](owner);
  const setBy = record.writers.ofOwners ? `, set by ${record.writers.ofOwners},` : '';
  return {
    ...about([record]),
    finding: flaw.startsWith('unknown') ? 'unknown-kind' : isDangling ? 'stall' : 'invalid',
    cause: `owner ${flaw} ${owner.apiVersion} ${owner.kind}`,
    since,
    isDue,
    message: `metadata.ownerReferences${setBy} has named ${owner.kind} ${owner.name} for at least ${span(now - since)}, but ${what}`,
    remedy,
  };
}
