// Summarizes one run as bounded text, so that the history keeps no object alive.

import type { Change } from '../../cache/tracking.ts';
import { entriesOf } from '../../client/managed-text.ts';
import { titleOf } from '../../engine/report/findings.ts';
import type { Causes } from '../../engine/run/causes.ts';
import { objectTitle, pathsBetween } from '../../engine/run/fields.ts';
import type { Outcome } from '../../engine/run/outcome.ts';
import type { Run } from '../../engine/run/run.ts';
import { type Author, WriteRecord } from '../../engine/run/write-record.ts';
import { Key } from '../../engine/schedule/key.ts';
import { messageOf } from '../../model/errors.ts';
import { groupOf } from '../../model/kind.ts';
import { managerOf } from '../../model/managed-fields.ts';
import { groupBy } from './grouping.ts';
import type { WakeReason, RunReport, FieldChanges, LoopEdge } from './reports.ts';

const MAX_OBJECTS = 8;
const MAX_FIELDS = 4;
const MAX_PATH = 120;
const MAX_MESSAGE = 500;

/** What is known of a run as it begins. */
export interface RunStart {
  readonly at: number;
  /** Whether the timer that the previous run set is due. */
  readonly isDue: boolean;
}

/** A message, cut to a length that a report can hold. */
export function brief(message: string, length = MAX_MESSAGE): string {
  return message.length > length ? `${message.slice(0, length - 1)}…` : message;
}

function fieldChanges(object: string, how: FieldChanges['how'], paths: readonly string[], by?: string): FieldChanges {
  if (how !== 'changed') return { object, how, by };
  // Several changed fields of one list item, such as a condition, are reported as that item.
  const items = paths.map((path) => path.slice(0, path.lastIndexOf(']') + 1));
  const hasSibling = (item: string | undefined, index: number): boolean =>
    item === items[index - 1] || item === items[index + 1];
  const all = [...new Set(paths.map((path, index) => (hasSibling(items[index], index) && items[index]) || path))];
  const fields = all.slice(0, MAX_FIELDS).map((path) => brief(path, MAX_PATH));
  return { object, how, fields, more: all.length - fields.length || undefined, by };
}

/** Names a writer. Another key of the same controller gets a name that differs from this key's. */
function nameOf(author: Author, key: Key): string {
  return author instanceof Key && author.controllerName === key.controllerName
    ? actorOf(author)
    : author.controllerName;
}

function toReport({ before, after, cluster, origin, managers }: Change, key: Key): FieldChanges[] {
  const object = (after ?? before)?.object;
  if (!object) return [];
  const how = !after ? 'deleted' : before?.object.metadata.uid === object.metadata.uid ? 'changed' : 'created';
  const paths = how === 'changed' ? pathsBetween(before, after) : [];
  // `managedFields` does not record who deleted an object.
  const isOnRecord = how !== 'deleted' && !paths.includes('metadata.deletionTimestamp');
  const manager = (): string | undefined =>
    isOnRecord ? managerOf(entriesOf(managers), paths[0] ?? '', '') : undefined;
  const by = origin instanceof WriteRecord ? `controller ${nameOf(origin.author, key)}` : manager();
  const group = groupOf(object.apiVersion) || undefined;
  return [{ ...fieldChanges(objectTitle(object, cluster), how, paths, by), group }];
}

function wakeReasonsOf({ causes }: Run, isDue: boolean): WakeReason[] {
  if (causes.resync) return ['resync'];
  const prompts: WakeReason[] = [];
  if (causes.own) prompts.push('own-write');
  if (isDue) prompts.push('timer');
  return prompts.length > 0 || causes.changes?.length ? prompts : [defaultWakeReason(causes)];
}

function defaultWakeReason({ outside, fresh }: Causes): WakeReason {
  if (fresh) return 'signal';
  return outside ? 'start' : 'retry';
}

function writesOf(writeRecord: WriteRecord): Pick<RunReport, 'wrote' | 'moreWrites'> {
  const all = groupBy(writeRecord.wrote, ({ object, apiVersion }) => `${object} ${groupOf(apiVersion)}`);
  const wrote = all.slice(0, MAX_OBJECTS).map((fields) => {
    const [{ object, apiVersion }] = fields;
    const paths = fields.map(({ path }) => path);
    const how = paths.includes('') ? (writeRecord.removed?.includes(object) ? 'deleted' : 'created') : 'changed';
    return { ...fieldChanges(object, how, paths), group: groupOf(apiVersion) || undefined };
  });
  return { wrote, moreWrites: all.length - wrote.length || undefined };
}

/** A key's label in the diagram of a loop. */
export function actorOf({ controllerName, identity }: Key): string {
  return `${controllerName} on ${titleOf(identity)}`;
}

function loopOf(key: Key, writeRecord: WriteRecord, changes: readonly FieldChanges[]): LoopEdge[] | undefined {
  const self = actorOf(key);
  const wording = (paths: readonly string[]): string => brief(paths[0] || 'its existence', MAX_PATH);
  const [putBack] = writeRecord.reverts;
  if (putBack) {
    const { object, path } = putBack.field;
    return [
      { from: `the rival ${putBack.rival}`, to: object, text: `changes ${wording([path])}` },
      { from: object, to: self, text: 'wakes' },
      { from: self, to: object, text: 'puts it back' },
    ];
  }
  const [repeated] = key.guard?.isSpinning ? groupBy(writeRecord.decisive, ({ field }) => field.object) : [];
  if (!repeated) return undefined;
  const [{ object }, paths] = [repeated[0].field, repeated.map(({ field }) => field.path)];
  const others = writeRecord.guard.spin.others.filter((author) => author instanceof Key);
  const stops = [object, ...others.slice(0, MAX_OBJECTS).map(actorOf)];
  if (others.length > MAX_OBJECTS) stops.push(`${others.length - MAX_OBJECTS} more of the loop's keys`);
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

export function reportOf(key: Key, run: Run, outcome: Outcome, { at, isDue }: RunStart, now: number): RunReport {
  const { writeRecord, causes, subject, aborted } = run;
  const changes = causes.changes?.slice(0, MAX_OBJECTS).flatMap((change) => toReport(change, key));
  const message = messageFor(outcome) ?? aborted?.message;
  return {
    at,
    took: now - at,
    mode: subject?.mode ?? 'reconcile',
    outcome: outcome.is,
    message: message && brief(run.scrub(message)),
    prompts: wakeReasonsOf(run, isDue),
    changes,
    moreChanges: Math.max(0, causes.changeCount - MAX_OBJECTS) || undefined,
    ...(writeRecord && writesOf(writeRecord)),
    loop: writeRecord && loopOf(key, writeRecord, changes ?? []),
  };
}
