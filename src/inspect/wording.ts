// How reports are put into words, on the terminal and on the page alike.

import type {
  Chain,
  Explanation,
  KeyDetail,
  KeyState,
  WakeReason,
  Read,
  RunReport,
  FieldChanges,
  Unsettled,
} from '../manager/debug/reports.ts';

const WAKE_REASONS: Record<WakeReason, string> = {
  start: 'the controller started, or took the object on',
  'own-write': 'its own last write',
  timer: 'the time that it asked for came',
  retry: 'a retry',
  resync: 'the periodic resync',
  signal: 'a trigger fired, or a kind, permission or cluster came or went',
};

export const STATES: Record<KeyState, string> = {
  failed: 'it is not tried again until something that it read changes',
  held: 'an earlier run hangs, and the next may not start beside it',
  retrying: 'its last run failed, and it pauses before the next',
  paced: 'it goes round in circles, and is slowed down',
  parked: 'it waits for something, and uses no worker',
  blocked: 'it has nothing to do, but its object is held up',
  running: 'a run is under way',
  queued: 'it waits for a worker',
  resting: 'it has nothing to do',
};

const OUTCOMES: Record<RunReport['outcome'], string> = {
  finished: 'finished',
  parked: 'parked',
  invalid: 'was not run, as the object is invalid',
  interrupted: 'was interrupted',
  stale: 'met a newer version, and was repeated',
  terminal: 'failed for good',
  failed: 'failed',
};

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Such as `40 ms`, `12 s` or `3 min`. */
export function span(milliseconds: number): string {
  const seconds = Math.max(0, milliseconds) / 1000;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

export function timeOfDay(time: number): string {
  return new Date(time).toTimeString().slice(0, 8);
}

export function ago(time: number, now: number): string {
  return now - time < 1000 ? 'just now' : `${span(now - time)} ago`;
}

export function formatChanges({ object, how, fields = [], more, by }: FieldChanges): string {
  const what = fields.length > 0 ? `${fields.join(', ')}${more ? ` and ${more} more` : ''} of ${object}` : object;
  return by === undefined ? `${how} ${what}` : `${by} ${how} ${what}`;
}

/** Why a run came about, a line for each reason. */
export function reasonsOf({ changes = [], moreChanges, prompts }: RunReport): string[] {
  const told = changes.map((change) => formatChanges({ ...change, by: change.by ?? 'somebody' }));
  return [
    ...new Set(told),
    ...(moreChanges ? [`and ${count(moreChanges, 'more change')}`] : []),
    ...prompts.map((prompt) => WAKE_REASONS[prompt]),
  ];
}

export function writesOf({ wrote = [], moreWrites }: RunReport): string[] {
  return [...wrote.map(formatChanges), ...(moreWrites ? [`and ${count(moreWrites, 'more object')}`] : [])];
}

export function formatSimilar({ alike, waiters }: Chain): string {
  if (alike > 0) return ` (and ${alike} like it)`;
  return waiters ? ` (${waiters} objects wait for that)` : '';
}

export function formatOutcome({ mode, outcome, took }: RunReport): string {
  return `${mode} ${OUTCOMES[outcome]} after ${span(took)}`;
}

export function formatRead(read: Read): string {
  if (read.is === 'list') return `${read.title}: ${count(read.count, 'object')}`;
  return `${read.object.title}${read.exists ? '' : read.exists === false ? ', which does not exist' : ', which cannot be seen'}`;
}

export function formatNext({ state, next }: KeyDetail, now: number): string {
  if (!next)
    return (
      { running: 'it is running now', held: 'when the run that hangs has ended' }[state as string] ??
      'as soon as a worker is free'
    );
  const when = `in ${span(next.at - now)}`;
  if (next.for === 'pause') return `${when}, when its pause is over`;
  return `when something that it read changes, or else ${when}, ${next.for === 'timer' ? 'as it asked' : 'for the periodic resync'}`;
}

/** The summary of an object that nothing blocks. */
export function formatHealthy({ object, exists, keys, waiters, notices }: Explanation): string {
  if (exists === undefined && keys.length === 0)
    return `${object.title} cannot be seen: the operator does not watch it now`;
  if (!exists) return `${object.title} ${waiters.length > 0 ? 'does not exist' : 'is gone, or was never made'}`;
  if (keys.length === 0) return `${object.title} exists, and is reconciled by no controller here`;
  if (notices.length > 0) return `${object.title} has nothing that holds it up, as far as can be seen`;
  const isAtWork = keys.some(({ state }) => state !== 'resting');
  return `${object.title} ${isAtWork ? 'is being worked on' : 'is settled'}, and nothing holds it or its children up`;
}

export function headlineOf({ keys, stuck, busy, findings, notices }: Unsettled): string {
  if (stuck + busy + findings.length + notices.length === 0) return `All is settled: ${count(keys, 'key')}`;
  return `${count(keys, 'key')}: ${stuck} held up, ${busy} queued or running`;
}
