import { member } from '../../../model/json.ts';
import { groupKind, type ServedKind } from '../../../model/kind.ts';
import { formatLabels, type Labels, parseLabels } from '../../../model/selector.ts';
import { groupBy } from '../checks/check.ts';
import { eventsOf, type ObjectEvent } from '../events.ts';
import { EVENT, NAMESPACE } from '../observe/kinds.ts';
import { titleOf } from '../observe/record.ts';
import { outageOf } from '../services.ts';
import { conditionsOf, isBad } from '../status.ts';
import { some } from '../words.ts';
import { type Cause, through, unknownKind } from './cause.ts';
import type { Found, Objects } from './objects.ts';
import { causesAbove } from './owners.ts';
import { mayBeOutput, missingIn, type Reference, referencesIn, webhookIn } from './references.ts';
import { claimsHealth, describeRemedy, hasGoodPhase, type Symptom, symptomOf } from './symptoms.ts';

const MAX_OBJECTS = 60;
/** Of the objects that one object refers to, this many are read. */
const MAX_REFERENCES = 60;
/** Of one owner's dependents of one kind, this many unwell ones are followed. */
const MAX_SIBLINGS = 5;
/** An older Event may be about something that is over. client-go repeats one every five minutes at the least. */
const RECENT = 600_000;

/** Follows owners, references, conditions and Events from an object down to what holds it up. */
export class CauseSearch {
  /** How many objects that are unwell were not followed. */
  skipped = 0;
  readonly notices: string[] = [];
  readonly #objects: Objects;
  readonly #now: number;
  /** By UID. An object whose search is under way has none, which ends a cycle. */
  readonly #visited = new Map<string, Cause[]>();

  constructor(objects: Objects) {
    this.#objects = objects;
    this.#now = objects.reader.now();
  }

  async from(start: Found): Promise<Cause[]> {
    const causes = await this.#visit(start, true);
    return causes.length > 0 || !claimsHealth(start.object)
      ? [...(await causesAbove(this.#objects, start)), ...causes]
      : causes;
  }

  async #visit(found: Found, isStart = false): Promise<Cause[]> {
    const { uid } = found.record;
    const known = this.#visited.get(uid);
    if (known) return known;
    if (this.#visited.size >= MAX_OBJECTS) {
      this.skipped++;
      return [];
    }
    this.#visited.set(uid, []);
    // Of several ways to one cause, the first is told.
    const ways = groupBy(await this.#causesOf(found, isStart), ({ links, end }) => `${links.at(-1)?.object} ${end}`);
    const causes = [...ways.values()].map(([first]) => first);
    this.#visited.set(uid, causes);
    return causes;
  }

  async #causesOf(found: Found, isStart: boolean): Promise<Cause[]> {
    const { record, object } = found;
    const symptom = symptomOf(record, object, this.#now) ?? (await this.#unserved(found));
    if (!symptom && (claimsHealth(object) || !isStart)) return [];
    if (symptom?.isCause) return [{ links: [], end: symptom.text, remedy: symptom.remedy }];
    const warnings = await this.#warnings(found);
    const messages = [...conditionsOf(object).filter(isBad), ...warnings].map(({ message }) => message);
    const needsNothing = record.deletedAt !== undefined || (!symptom && warnings.length === 0 && hasGoodPhase(object));
    const references = [...messages.flatMap(missingIn), ...(needsNothing ? [] : referencesIn(object))];
    const below = [...(await this.#referenced(found, references, symptom)), ...(await this.#dependents(found))];
    if (below.length > 0) return below;
    const webhook = messages.map(webhookIn).find(Boolean);
    if (webhook) return [{ links: [], end: `is held up because ${webhook}`, remedy: describeRemedy(record) }];
    const reasons = some(warnings.flatMap(({ reason }) => reason ?? []));
    const events = reasons && `Warning Events with the reason ${reasons}`;
    if (symptom)
      return [{ links: [], end: events ? `${symptom.text}, and ${events}` : symptom.text, remedy: symptom.remedy }];
    return events ? [{ links: [], end: `has ${events}`, remedy: describeRemedy(record) }] : [];
  }

  async #warnings({ record }: Found): Promise<ObjectEvent[]> {
    const kind = this.#objects.kinds.get(EVENT);
    const events = kind && (await this.#objects.attempt(kind, () => eventsOf(this.#objects.reader, kind, record)));
    return events?.filter(({ isWarning, at }) => isWarning && this.#now - at < RECENT) ?? [];
  }

  async #unserved({ record }: Found): Promise<Symptom | undefined> {
    const { reader, kinds } = this.#objects;
    if (groupKind(record.kind) !== 'Service') return undefined;
    const outage = await this.#objects.attempt(record.kind, () => outageOf(reader, (name) => kinds.get(name), record));
    return outage
      ? { text: outage.problem, remedy: 'Start Pods that its selector matches', isCause: false }
      : undefined;
  }

  async #referenced({ record }: Found, references: readonly Reference[], symptom?: Symptom): Promise<Cause[]> {
    const targets = references.flatMap((reference) => {
      const { name, namespace, path, group } = reference;
      const kind = this.#kindOf(reference, record.kind);
      const address = kind && { kind, name, namespace: kind.namespaced ? namespace || record.namespace : '' };
      if (address ? address.kind.namespaced && !address.namespace : !(path && group && symptom)) return [];
      return [{ reference, address, object: address ? titleOf(address) : `${reference.kind} ${name}` }];
    });
    const distinct = [...groupBy(targets, ({ object, address }) => `${object} ${address?.kind.group}`).values()];
    if (distinct.length > MAX_REFERENCES)
      this.notices.push(
        `only ${MAX_REFERENCES} of the ${distinct.length} objects that ${titleOf(record)} refers to were read`,
      );
    const causes: Cause[] = [];
    for (const mentions of distinct.slice(0, MAX_REFERENCES)) {
      const { reference, address, object } = mentions.find((it) => it.reference.path) ?? mentions[0];
      const by = reference.path ? `refers in ${reference.path} to` : 'waits for';
      // Only a message proves that a missing object is the cause, so otherwise the symptom is told too.
      const toMissing = symptom && mentions[0].reference.path ? `${symptom.text}, and ${by}` : by;
      if (!address) {
        causes.push(unknownKind(this.#objects, { by: toMissing, object }, reference.group ?? ''));
        continue;
      }
      const target = await this.#objects.attempt(address.kind, () => this.#objects.get(address));
      if (typeof target === 'object') causes.push(...through({ by, object, address }, await this.#visit(target)));
      if (target !== 'absent') continue;
      const links = [{ by: toMissing, object, address }];
      if (mentions.every((it) => mayBeOutput(it.reference, record.kind)))
        this.notices.push(`${titleOf(record)} ${by} ${object}, which does not exist, but may be its own output`);
      else causes.push({ links, end: 'does not exist', remedy: 'Create it, or mend the reference' });
    }
    return causes;
  }

  /** A reference that gives no group most likely means the referrer's, or else the core group. */
  #kindOf({ kind, group }: Reference, own: ServedKind): ServedKind | undefined {
    const named = this.#objects.kindsNamed(kind);
    if (group !== undefined) return named.find((it) => it.group === group);
    return (
      named.find((it) => it.group === '') ??
      named.find((it) => it.group === own.group) ??
      (named[1] ? undefined : named[0])
    );
  }

  async #dependents({ record, object }: Found): Promise<Cause[]> {
    const objects = this.#objects;
    const [name, pods] = [groupKind(record.kind), objects.kinds.get('Pod')];
    const selector =
      name === 'Service' && formatLabels(parseLabels(member(member(object, 'spec'), 'selector') as Labels));
    // What these own, such as a Node's Lease, is not worth a list of every kind.
    if (name === 'Node' || name === 'Pod') return [];
    const [by, records] =
      selector && pods
        ? ['selects', await objects.labelled(pods, record.namespace, selector)]
        : name === NAMESPACE
          ? ['holds', await objects.deletingIn(record.name)]
          : ['owns', await objects.dependentsOf(record)];
    // An object with no status and no deletion has nothing to tell. In a deletion, only other deletions count.
    const telling = records.filter(
      ({ kind, deletedAt }) =>
        deletedAt !== undefined || ('status' in kind.subresources && record.deletedAt === undefined),
    );
    const isUnwell = (it: Found): boolean => symptomOf(it.record, it.object, this.#now) !== undefined;
    const { kept, skipped } = await objects.whole(telling, MAX_SIBLINGS, isUnwell);
    this.skipped += skipped;
    const causes: Cause[] = [];
    for (const found of kept)
      causes.push(...through({ by, object: titleOf(found.record), address: found.record }, await this.#visit(found)));
    return causes;
  }
}
