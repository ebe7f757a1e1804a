// Checks what a run has read against the API servers, before a step that cannot be undone.

import { type Entry, uidOf, versionOf } from '../../cache/entry.ts';
import type { Informer } from '../../cache/informer.ts';
import { FETCHED_AT_ONCE } from '../../cache/poller.ts';
import { needsWhole, project } from '../../cache/query.ts';
import { staleError } from '../../client/api-error.ts';
import { UsageError } from '../../model/errors.ts';
import { inParallel } from '../../model/in-parallel.ts';
import { deepEqual } from '../../model/json.ts';
import { groupKind, isKind } from '../../model/kind.ts';
import { hidesChange } from '../../model/large-integers.ts';
import { idOf, nameOf } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import type { Observation, Observations } from '../run/observations.ts';
import type { ConfirmOptions } from './options.ts';
import type { CallScope } from './call-scope.ts';

/** Implements `ctx.confirm`. If a read no longer holds, it marks the run as outdated and throws. */
export async function confirm({ run, object }: CallScope, options: ConfirmOptions = {}): Promise<void> {
  checkOptions('ctx.confirm', options, ['kinds', 'self']);
  const { kinds, self = true } = options;
  if (kinds !== undefined && (!Array.isArray(kinds) || kinds.length === 0 || !kinds.every(isKind)))
    throw new UsageError('"kinds" of ctx.confirm must be a list of at least one kind; leave it out to confirm all');
  const wanted = kinds && new Set(kinds.map(groupKind));
  const { observations } = run;
  const isSelf = ({ position, entries }: Observation): boolean =>
    position === 0 && uidOf(entries[0]) === object.metadata.uid;
  const selected = observations.all.filter(
    (observation) =>
      (self || !isSelf(observation)) && (wanted?.has(groupKind(observation.kindReader.informer.kind)) ?? true),
  );
  const [outdated, absencesHold] = await run.interruptible(
    Promise.all([findOutdated(observations, selected), wanted !== undefined || otherAbsencesHold(observations)]),
  );
  if (!outdated && absencesHold) return;
  throw run.markOutdated(
    staleError(`confirm what was read of ${outdated?.kindReader.informer.kind.plural ?? 'a cluster'}`),
  );
}

/**
 * Called before a finalizer is removed. Asks the servers whether any object exists that the run's reads did not show.
 * If one does, throws a stale error. The cache is fresh by then, so the next run sees the object.
 */
export async function confirmAbsences(observations: Observations): Promise<void> {
  const stale = (what: string): Error =>
    staleError(`remove a finalizer before ${what} that the run did not see is dealt with`);
  if (!(await otherAbsencesHold(observations))) throw stale('a kind or cluster');
  const check = async ({ kindReader, subject, entries }: Observation): Promise<void> => {
    let found: (Entry | undefined)[] = [];
    if (!('name' in subject)) found = await kindReader.confirm(subject);
    else if (entries.length === 0) found = [await kindReader.peek(subject, false, true)];
    if (found.some((entry) => entry && !observations.has(uidOf(entry))))
      throw stale(`a ${kindReader.informer.kind.kind}`);
  };
  await Promise.all(observations.all.map(check));
}

/** Whether the cache shows that somebody else has changed the reconciled object since the run began. Sends nothing. */
export function isReconciledObjectOutdated({ run, object }: CallScope): boolean {
  const [first] = run.observations.all;
  if (!first || uidOf(first.entries[0]) !== object.metadata.uid) return false;
  const cached = first.kindReader.informer.cached(idOf(nameOf(object)));
  return !stillHolds(run.observations, first, cached ? [cached] : []);
}

async function otherAbsencesHold({ absenceChecks }: Observations): Promise<boolean> {
  for (const holds of absenceChecks?.values() ?? []) if (!(await holds())) return false;
  return true;
}

/** Refreshes all the observed objects in the cache, and gives an observation that no longer holds, if there is one. */
async function findOutdated(
  observations: Observations,
  selected: readonly Observation[],
): Promise<Observation | undefined> {
  let outdated: Observation | undefined;
  const refreshed = new Map<Informer, Map<string, Promise<Entry | undefined>>>();
  const refreshedIn = (informer: Informer): Map<string, Promise<Entry | undefined>> => {
    const byId = refreshed.get(informer) ?? new Map<string, Promise<Entry | undefined>>();
    refreshed.set(informer, byId);
    return byId;
  };

  // Lists go first, because an object that a list brings needs no request of its own.
  await inParallel(selected, FETCHED_AT_ONCE, async (observation) => {
    const { kindReader, subject, view } = observation;
    if ('name' in subject) return;
    const current = await kindReader.refreshList(subject, !view.metadataOnly || needsWhole(subject));
    for (const entry of current)
      refreshedIn(kindReader.informer).set(idOf(entry.object.metadata), Promise.resolve(entry));
    if (!stillHolds(observations, observation, current)) outdated ??= observation;
  });
  // These are refreshed even if a list has changed, so that the next run does not stop at another stale read.
  await inParallel(selected, FETCHED_AT_ONCE, async (observation) => {
    const { kindReader, subject, view } = observation;
    if (!('name' in subject)) return;
    const [byId, id] = [refreshedIn(kindReader.informer), idOf(subject)];
    if (!byId.has(id)) byId.set(id, kindReader.refresh(subject, !view.metadataOnly));
    let current = await byId.get(id);
    if (current?.whole === false && !view.metadataOnly) current = await kindReader.refresh(subject, true);
    if (!stillHolds(observations, observation, current ? [current] : [])) outdated ??= observation;
  });
  return outdated;
}

/** Whether the read would give the same answer from `current`, apart from what the run itself has changed since. */
function stillHolds(observations: Observations, observation: Observation, current: readonly Entry[]): boolean {
  const { kindReader, subject, entries } = observation;
  const expected = new Map(entries.map((entry) => [idOf(entry.object.metadata), entry]));
  const inAnswer = (id: string, entry: Entry | undefined): Entry | undefined =>
    entry && ('name' in subject ? id === idOf(subject) : kindReader.informer.matches(subject, entry))
      ? entry
      : undefined;

  for (const { informer, id, before, after, position } of observations.ownChanges ?? []) {
    if (informer !== kindReader.informer || position <= observation.position) continue;
    if (!looksSame(observation, expected.get(id), inAnswer(id, before))) continue;
    const result = inAnswer(id, after);
    if (result) expected.set(id, result);
    else expected.delete(id);
  }
  return (
    expected.size === current.length &&
    current.every((entry) => looksSame(observation, expected.get(idOf(entry.object.metadata)), entry))
  );
}

/** Whether two states of an object give the same result through the read's `select`. */
function looksSame({ kindReader, view }: Observation, a: Entry | undefined, b: Entry | undefined): boolean {
  if (!a || !b) return a === b;
  // An API without watches may give other content under the same version.
  if (kindReader.informer.isWatchable && uidOf(a) === uidOf(b) && versionOf(a) === versionOf(b)) return true;
  if (!view.metadataOnly && !(a.whole && b.whole)) return false;
  try {
    const seen = project(b, view);
    return deepEqual(project(a, view), seen) && !hidesChange(seen, a.object, b.object);
  } catch {
    // The next run meets the same error in `select`, and reports it.
    return false;
  }
}
