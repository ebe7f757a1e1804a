import { member, textAt } from '../../../model/json.ts';
import { groupKind } from '../../../model/kind.ts';
import { MultiMap } from '../../../model/multi-map.ts';
import { span } from '../../wording.ts';
import { eventsOf } from '../events.ts';
import { deletionRemedy, formatHolder } from '../finalizers.ts';
import { CRD, EVENT, NAMESPACE, resourceOf } from '../observe/kinds.ts';
import { type ObjectRecord, titleOf } from '../observe/record.ts';
import { conditionsOf } from '../status.ts';
import { some } from '../words.ts';
import { about, groupBy, joined, LONG_PATIENCE, PATIENCE, type Round, type Some, type Suspicion } from './check.ts';
import { stuckNamespaces } from './namespaces.ts';

type Deleting = ObjectRecord & { readonly deletedAt: number };

const EVENTS_AGE = 30_000;
const MAX_EXAMINED_CAUSES = 30;

/**
 * Deletions that stand still. An object that waits for another deletion, as an owner does for its dependents and a
 * namespace for its content, is named in that one's finding.
 */
export async function checkDeletions(round: Round): Promise<Suspicion[]> {
  const deleting = [...round.inventory.examined()]
    .filter((record): record is Deleting => record.deletedAt !== undefined)
    .toSorted((a, b) => a.deletedAt - b.deletedAt);
  const waitersOf = waitersAmong(deleting);
  const waiting = new Set(deleting.flatMap(waitersOf));
  // Objects that own each other would all be waiting, and none would be named.
  const isInCycle = (record: Deleting): boolean => record.owners.length > 0 && closure([record], waitersOf).has(record);
  const ends = deleting.filter(
    (record) => record.deletedAt <= round.now && (!waiting.has(record) || isInCycle(record)),
  );
  const isNamespace = ({ kind }: Deleting): boolean => groupKind(kind) === NAMESPACE;
  const suspicions = await stuckNamespaces(
    round,
    ends.filter((record) => isNamespace(record) && idleFor(round, record) >= PATIENCE),
  );
  const causes = groupBy(
    ends.filter((record) => !isNamespace(record)),
    (record) => `deletion ${record.finalizers.toSorted().join() || groupKind(record.kind)}`,
  );
  for (const [index, [cause, group]] of [...causes].entries()) {
    const { stuck, detail } = await stuckAmong(round, group, index < MAX_EXAMINED_CAUSES);
    const records = (stuck[0] ? stuck : group) as Some<Deleting>;
    const [first] = records;
    const named = new Set(records);
    const waiters = [...closure(records, waitersOf)].filter((waiter) => !named.has(waiter));
    const holdsUp = waiters.length > 0 ? `; that holds up the deletion of ${some(waiters.map(titleOf))}` : '';
    suspicions.push({
      ...about(records),
      finding: 'stall',
      cause,
      since: first.deletedAt,
      isDue: stuck.length > 0,
      message: `its deletion has been held for ${span(round.now - first.deletedAt)} by ${formatHolder(first)}${detail}${holdsUp}`,
      remedy: deletionRemedy(first),
    });
  }
  return joined(suspicions);
}

/** Gives, for an object, the others whose deletion waits for it. */
function waitersAmong(deleting: readonly Deleting[]): (record: Deleting) => Deleting[] {
  const byKey = new MultiMap<Deleting>();
  for (const record of deleting) {
    const kind = groupKind(record.kind);
    byKey.add(record.uid, record);
    if (kind === NAMESPACE || kind === CRD) byKey.add(`${kind} ${record.name}`, record);
  }
  return ({ owners, namespace, kind }) =>
    [...owners.map(({ uid }) => uid), `${NAMESPACE} ${namespace}`, `${CRD} ${resourceOf(kind)}`].flatMap((key) => [
      ...byKey.get(key),
    ]);
}

function closure(records: readonly Deleting[], waitersOf: (record: Deleting) => Deleting[]): Set<Deleting> {
  const reached = new Set(records.flatMap(waitersOf));
  for (const record of reached) for (const waiter of waitersOf(record)) reached.add(waiter);
  return reached;
}

/** How long ago its deletion began, or something that it waits for last went. */
function idleFor({ inventory, now }: Round, { uid, kind, name, deletedAt }: Deleting): number {
  const key = groupKind(kind) === NAMESPACE ? name : uid;
  return now - Math.max(deletedAt, inventory.activity.lastRemoval.get(key) ?? 0);
}

/** Those of one cause that have waited too long. The oldest stands for all in what their controller has said. */
async function stuckAmong(round: Round, group: Some<Deleting>, mayRead: boolean) {
  const { inventory, now } = round;
  const idle = group.filter((record) => idleFor(round, record) >= PATIENCE);
  // A controller that works through a queue of deletions is slow, and not stuck.
  const lastRelease = Math.max(...group[0].finalizers.map((name) => inventory.activity.lastRemoval.get(name) ?? 0));
  const [oldest] = idle;
  if (!oldest) return { stuck: [], detail: '' };
  const { isAtWork, failure } = mayRead ? await signsOfWork(round, oldest) : { isAtWork: true, failure: undefined };
  const isPatient = !failure && (isAtWork || now - lastRelease < PATIENCE || isClaimInUse(round, oldest));
  return {
    stuck: isPatient ? idle.filter(({ deletedAt }) => now - deletedAt >= LONG_PATIENCE) : idle,
    detail: failure ? `, and its controller reports ${failure}` : '',
  };
}

/** A claim, and so its volume, stays for as long as a Pod that uses it takes to stop. */
function isClaimInUse({ inventory, now }: Round, { finalizers, namespace }: Deleting): boolean {
  if (!finalizers.some((name) => /^kubernetes\.io\/pvc?-protection$/.test(name))) return false;
  const pods = [...(inventory.current('Pod')?.values() ?? [])];
  return pods.some((pod) => (pod.deletedAt ?? 0) > now - PATIENCE && (!namespace || pod.namespace === namespace));
}

/** What its controller has said since the deletion began, in its status or in Events. */
async function signsOfWork({ inventory, evidence, reader }: Round, record: Deleting) {
  const { deletedAt, statusAt, uid } = record;
  const status = await evidence.one('deletion', record, (object) => {
    const conditions = conditionsOf(object).filter(({ type, status: is }) => type !== 'Deleting' || is === 'True');
    const words = conditions.flatMap(({ type, reason = '' }) => (reason === 'NotDeleting' ? [] : [type, reason]));
    const aboutDeletion = words.filter((word) => /delet|terminat|finaliz|drain/i.test(word));
    return {
      isAtWork: aboutDeletion.length > 0 || /delet|terminat/i.test(textAt(member(object, 'status'), 'phase')),
      failure: aboutDeletion.find((word) => /fail|error/i.test(word)),
    };
  });
  const kind = inventory.current(EVENT) && inventory.kind(EVENT);
  const latest = await evidence.read('events', `events ${uid}`, EVENTS_AGE, async () => {
    const [event] = kind ? await eventsOf(reader, kind, record) : [];
    return event && event.at >= deletedAt ? { isWarning: event.isWarning, reason: event.reason } : undefined;
  });
  return {
    isAtWork: statusAt > deletedAt || status?.isAtWork === true || latest?.isWarning === false,
    failure: status?.failure ?? (latest?.isWarning ? latest.reason : undefined),
  };
}
