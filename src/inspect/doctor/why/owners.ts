import { groupKind, groupOf } from '../../../model/kind.ts';
import { titleOf } from '../observe/record.ts';
import { type Cause, through, unknownKind } from './cause.ts';
import type { Found, Objects } from './objects.ts';
import { symptomOf } from './symptoms.ts';

const MAX_OWNERS = 24;

/** An owner that is missing or paused holds its dependents up too. */
export async function causesAbove(objects: Objects, { record }: Found, seen = new Set([record.uid])): Promise<Cause[]> {
  const causes: Cause[] = [];
  for (const owner of record.owners) {
    const [by, kind] = ['is owned by', objects.kinds.get(groupKind(owner))];
    if (!kind)
      causes.push(unknownKind(objects, { by, object: `${owner.kind} ${owner.name}` }, groupOf(owner.apiVersion)));
    if (!kind || seen.has(owner.uid) || seen.add(owner.uid).size > MAX_OWNERS) continue;
    const address = { kind, name: owner.name, namespace: kind.namespaced ? record.namespace : '' };
    const link = { by, object: titleOf(address), address };
    if (kind.namespaced && !record.namespace) {
      causes.push({
        links: [link],
        end: 'is namespaced, and cannot own a cluster-scoped object',
        remedy: 'Remove the reference',
      });
      continue;
    }
    const found = await objects.attempt(kind, () => objects.get(address));
    if (found === 'absent' || (typeof found === 'object' && found.record.uid !== owner.uid)) {
      const end = found === 'absent' ? 'does not exist' : 'has another UID than the reference';
      causes.push({ links: [link], end, remedy: 'Mend the reference, or let the garbage collector delete the object' });
    } else if (typeof found === 'object') {
      const symptom = symptomOf(found.record, found.object, objects.reader.now());
      const own = symptom?.isCause ? [{ links: [], end: symptom.text, remedy: symptom.remedy }] : undefined;
      causes.push(...through(link, own ?? (await causesAbove(objects, found, seen))));
    }
  }
  return causes;
}
