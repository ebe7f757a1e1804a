import { formatDuration } from '../../../model/duration.ts';
import { isStuck } from '../../oracles/leaks.ts';
import type { Problem } from '../../problem.ts';
import type { ProgramTrial } from '../program-trial.ts';
import type { ApiRequest } from '../proxy/api-request.ts';
import type { Link } from '../proxy/link.ts';

/** Requests that are closer than this belong to one attempt. */
const SAME_ATTEMPT = 500;
/** A program may take this long to notice that a cluster is back. */
const RECOVERY = 15_000;
/** A program that is idle for so long after a deletion has no need of the cluster. */
const NO_REACTION = 1000;
/** A wait that is so many times the one before has grown. */
const GROWTH = 1.5;

function seconds(duration: number): string {
  return formatDuration(Math.round(duration / 100) * 100);
}

/** The last waits between attempts, if each of them is longer than the one before. */
export function growingWaits(times: readonly number[]): number[] | undefined {
  const waits = times
    .slice(1)
    .map((time, index) => time - (times[index] ?? 0))
    .filter((wait) => wait > SAME_ATTEMPT)
    .slice(-3);
  const grows = waits.length === 3 && waits.slice(1).every((wait, index) => wait >= GROWTH * (waits[index] ?? 0));
  return grows ? waits : undefined;
}

/**
 * Keeps a cluster down for up to `duration`, and finds a program whose recovery takes longer the longer the outage was.
 * The cluster comes back just after an attempt, which is the worst moment. The retries of informers do not count, since
 * their library caps them.
 */
export async function judgeOutage(trial: ProgramTrial, link: Link, duration: number): Promise<Problem | undefined> {
  const attempts = new Map<string, number[]>();
  let latest = 0;
  const note = ({ label, isInformers, sort }: ApiRequest): void => {
    if (isInformers || sort === 'background') return;
    latest = trial.rest.now();
    attempts.set(label, [...(attempts.get(label) ?? []).slice(-1000), latest]);
  };
  link.onRequest.add(note);
  const [began, end] = [trial.rest.now(), link.begin({ is: 'down' })];
  await trial.rest.sleep(duration, () => latest - began > duration / 2 && trial.rest.now() - latest > SAME_ATTEMPT);
  end();
  const back = trial.rest.now();
  const [label, waits] =
    [...attempts].map(([one, times]) => [one, growingWaits(times)] as const).find(([, found]) => found) ?? [];
  if (waits) await trial.rest.sleep(RECOVERY, () => latest > back || trial.isAsExpected());
  link.onRequest.delete(note);
  if (!waits || latest > back || trial.isAsExpected()) return undefined;
  return {
    finding: 'stall',
    object: trial.firstKey,
    message: `its recovery takes longer the longer an outage lasts: it waited ${waits.map(seconds).join(', then ')} between tries of "${label}", and ${seconds(RECOVERY)} after the cluster was back it had not tried again`,
    remedy:
      'cap the back-off at 10 s, or requeue after a fixed delay while the cluster is down; an error that is returned backs off to 16m40s in controller-runtime',
  };
}

/** Freezes a cluster as the user deletes an object, and finds a deletion that waits for a request with no time limit. */
export async function judgeFrozenDeletion(
  trial: ProgramTrial,
  link: Link,
  duration: number,
): Promise<Problem | undefined> {
  const end = link.begin({ is: 'frozen' });
  const oldest = (): ApiRequest | undefined => [...link.unanswered.keys()].find(({ isInformers }) => !isInformers);
  await trial.rest.sleep(duration, () => oldest() !== undefined || trial.activity.idleFor >= NO_REACTION);
  const [first, began] = [oldest(), trial.rest.now()];
  const stuck = (): string | undefined => trial.clusters.items.find(isStuck)?.title;
  await trial.rest.sleep(duration, () => !first || !link.unanswered.has(first) || !stuck());
  const object = first && link.unanswered.has(first) ? stuck() : undefined;
  end();
  if (!object) return undefined;
  return {
    finding: 'hang',
    object,
    message: `its deletion is held up by "${first?.label}", which has had no answer for ${seconds(trial.rest.now() - began)} and is never given up`,
    remedy:
      'give every run a time limit of 30 s or less, and do not let a deletion depend on a cluster that may be gone',
  };
}
