// Telling one run in a few bounded words, so that no object is kept alive by its history.

import type { Change } from '../../cache/tracking.ts';
import { entriesOf } from '../../client/managed-text.ts';
import { titleOf } from '../../engine/report/findings.ts';
import type { Causes } from '../../engine/run/causes.ts';
import { objectTitle, pathsBetween, type Field } from '../../engine/run/fields.ts';
import type { Outcome } from '../../engine/run/outcome.ts';
import type { Run } from '../../engine/run/run.ts';
import { type Author, WriteRecord } from '../../engine/run/write-record.ts';
import { Key } from '../../engine/schedule/key.ts';
import { messageOf } from '../../model/errors.ts';
import { managerOf } from '../../model/managed-fields.ts';
import type { Prompt, RunReport, Touch, Turn } from './reports.ts';

const MAX_OBJECTS = 8;
const MAX_FIELDS = 4;
const MAX_PATH = 120;
const MAX_MESSAGE = 500;

/** What is known of a run as it begins. */
export interface Beginning {
  readonly at: number;
  /** The key's last run had asked for this time. */
  readonly isDue: boolean;
}

/** A message, cut to a length that a report can hold. */
export function brief(message: string): string {
  return message.length > MAX_MESSAGE ? `${message.slice(0, MAX_MESSAGE - 1)}…` : message;
}

function touch(object: string, how: Touch['how'], paths: readonly string[], by?: string): Touch {
  if (how !== 'changed') return { object, how, by };
  // Several fields of one item, such as a condition, are told as that item.
  const items = paths.map((path) => path.slice(0, path.lastIndexOf(']') + 1));
  const hasSibling = (item: string | undefined, index: number): boolean =>
    item === items[index - 1] || item === items[index + 1];
  const all = [...new Set(paths.map((path, index) => (hasSibling(items[index], index) && items[index]) || path))];
  const fields = all.slice(0, MAX_FIELDS).map((path) => path.slice(0, MAX_PATH));
  return { object, how, fields, more: all.length - fields.length || undefined, by };
}

/** Another key of the same controller is told apart from this one. */
function nameOf(author: Author, key: Key): string {
  return author instanceof Key && author.controllerName === key.controllerName
    ? actorOf(author)
    : author.controllerName;
}

function told({ before, after, cluster, origin, managers }: Change, key: Key): Touch[] {
  const object = (after ?? before)?.object;
  if (!object) return [];
  const how = !after ? 'deleted' : before?.object.metadata.uid === object.metadata.uid ? 'changed' : 'created';
  const paths = how === 'changed' ? pathsBetween(before, after) : [];
  // Nobody is on record for a deletion, nor for its beginning.
  const isOnRecord = how !== 'deleted' && !paths.includes('metadata.deletionTimestamp');
  const manager = (): string | undefined =>
    isOnRecord ? managerOf(entriesOf(managers), paths[0] ?? '', '') : undefined;
  const by = origin instanceof WriteRecord ? `controller ${nameOf(origin.author, key)}` : manager();
  return [touch(objectTitle(object, cluster), how, paths, by)];
}

function promptsOf({ causes }: Run, isDue: boolean): Prompt[] {
  if (causes.resync) return ['resync'];
  const prompts: Prompt[] = [];
  if (causes.own) prompts.push('own-write');
  if (isDue) prompts.push('timer');
  return prompts.length > 0 || causes.changes?.length ? prompts : [silentPrompt(causes)];
}

function silentPrompt({ outside, fresh }: Causes): Prompt {
  if (fresh) return 'signal';
  return outside ? 'start' : 'retry';
}

/** The paths among some fields, by object. */
function byObject(fields: readonly Field[]): [object: string, paths: string[]][] {
  const objects = new Map<string, string[]>();
  for (const { object, path } of fields) {
    if (objects.has(object)) objects.get(object)?.push(path);
    else objects.set(object, [path]);
  }
  return [...objects];
}

function writesOf(trail: WriteRecord): Pick<RunReport, 'wrote' | 'moreWrites'> {
  const all = byObject(trail.wrote);
  const wrote = all.slice(0, MAX_OBJECTS).map(([object, paths]) => {
    if (!paths.includes('')) return touch(object, 'changed', paths);
    return touch(object, trail.removed?.includes(object) ? 'deleted' : 'created', []);
  });
  return { wrote, moreWrites: all.length - wrote.length || undefined };
}

/** How a key appears in a loop. */
export function actorOf({ controllerName, identity }: Key): string {
  return `${controllerName} on ${titleOf(identity)}`;
}

function loopOf(key: Key, trail: WriteRecord, changes: readonly Touch[]): Turn[] | undefined {
  const self = actorOf(key);
  const wording = (paths: readonly string[]): string => (paths[0] || 'its existence').slice(0, MAX_PATH);
  const [putBack] = trail.reverts;
  if (putBack) {
    const { object, path } = putBack.field;
    return [
      { from: `the rival ${putBack.rival}`, to: object, text: `changes ${wording([path])}` },
      { from: object, to: self, text: 'wakes' },
      { from: self, to: object, text: 'puts it back' },
    ];
  }
  const [repeated] = key.guard?.isSpinning ? byObject(trail.decisive.map(({ field }) => field)) : [];
  if (!repeated) return undefined;
  const [object, paths] = repeated;
  const others = trail.guard.spin.others.filter((author) => author instanceof Key);
  const stops = [object, ...others.slice(0, MAX_OBJECTS).map(actorOf)];
  // The last of the other keys wakes this one through what it writes.
  const through = others.length > 0 ? changes[0]?.object : undefined;
  return [
    { from: self, to: object, text: `rewrites ${wording(paths)}` },
    ...stops.slice(1).map((to, index) => ({ from: stops[index] ?? object, to, text: 'wakes' })),
    ...(through ? [{ from: stops.at(-1) ?? object, to: through, text: 'writes' }] : []),
    { from: through ?? stops.at(-1) ?? object, to: self, text: 'wakes' },
  ];
}

function messageFor(outcome: Outcome): string | undefined {
  if (outcome.is === 'parked') return outcome.waits.map(({ message }) => message).join('; ');
  if (outcome.is === 'invalid') return outcome.problems.join('; ');
  return 'error' in outcome ? messageOf(outcome.error) : undefined;
}

export function reportOf(key: Key, run: Run, outcome: Outcome, { at, isDue }: Beginning, now: number): RunReport {
  const { writeRecord: trail, causes, subject, aborted } = run;
  const changes = causes.changes?.slice(0, MAX_OBJECTS).flatMap((change) => told(change, key));
  const message = messageFor(outcome) ?? aborted?.message;
  return {
    at,
    took: now - at,
    mode: subject?.mode ?? 'reconcile',
    outcome: outcome.is,
    message: message && brief(run.scrub(message)),
    prompts: promptsOf(run, isDue),
    changes,
    hasMoreChanges: (causes.changes?.length ?? 0) > MAX_OBJECTS || undefined,
    ...(trail && writesOf(trail)),
    loop: trail && loopOf(key, trail, changes ?? []),
  };
}
