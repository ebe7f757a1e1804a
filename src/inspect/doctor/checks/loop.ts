// Tells a loop from progress, given the latest versions of one object.

import { entriesOf } from '../../../client/managed-text.ts';
import type { WireObject } from '../../../client/wire-object.ts';
import { fieldChanges } from '../../../model/changed-fields.ts';
import { managerOf } from '../../../model/managed-fields.ts';
import { groupBy } from './check.ts';

/** How a field keeps changing: undone by another manager, back to earlier values, to the time, or to new values. */
export type Pattern = 'fight' | 'cycle' | 'time' | 'drift';

export interface LoopingField {
  readonly path: string;
  readonly pattern: Pattern;
  /** An empty name stands for a writer that the server has not recorded. */
  readonly managers: readonly string[];
  /** The share of the object's writes that change it. */
  readonly share: number;
  /** Below this many changes a second, it is ordinary work. */
  readonly leastRate: number;
  /** Whether its name says that it is meant to be written again and again. */
  readonly isHeartbeat: boolean;
}

interface Change {
  readonly path: string;
  readonly manager: string;
  /** The new value, as JSON with its times left out. */
  readonly value: string;
  readonly isTime: boolean;
  /** Whether the same write did something that explains this change. */
  readonly isExplained: boolean;
}

const LEAST_CHANGES = 4;
/** Changes a second. A timestamp of whole seconds makes a loop of 1; people poll every 5 s at the most. */
const [USUAL_RATE, HIGH_RATE, TALLY_RATE] = [0.4, 2, 5];
const TIME =
  /\d{4}-\d\d-\d\d[T ]\d\d[:-]\d\d[:-]\d\d[\d.]*(?:Z|[+-]\d\d:?\d\d)?|\b[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b/g;
const HEARTBEAT = /heartbeat|renew|probe|lastseen|lastping|keepalive|\/leader$/i;
/** Fields that count other objects or work done. A rollout moves them up and down. */
const TALLY =
  /^spec\.replicas$|^status\..*(?:replicas|ready|available|active|succeeded|failed|terminat|complete|progress(?!ing)|percent|bytes|scheduled|healthy|disrupt|used|metrics|number|nodes|pods|items|done|total)[^.\]]*(?:\.[^\]]*)?$/i;
/** Kinds that only mirror other objects. */
const MIRRORS = ['Endpoints', 'EndpointSlice', 'ResourceQuota', 'PodDisruptionBudget'];

/** The fields that go round in these versions of an object, which are oldest first. Fights come first. */
export function loopingFields(kind: string, versions: readonly WireObject[]): LoopingField[] {
  const writes = versions.slice(1).map((after, index) => changesOf(versions[index] as WireObject, after));
  const states = new Set(versions.map(({ metadata: _, ...content }) => withoutTimes(content)));
  const isRepeating = states.size <= Math.max(2, versions.length / 4);
  const fields = [...groupBy(writes.flat(), ({ path }) => path)].flatMap(([path, all]): LoopingField[] => {
    const changes = isFight(all) ? all : all.filter(({ isExplained }) => !isExplained);
    if (changes.length < LEAST_CHANGES) return [];
    const pattern = patternOf(changes);
    const isTally = TALLY.test(path) || MIRRORS.includes(kind);
    if (isTally && pattern !== 'fight' && (pattern !== 'cycle' || MIRRORS.includes(kind))) return [];
    const isHeartbeat = HEARTBEAT.test(path);
    const isCommentary = pattern === 'drift' && /^status\.(?:.*conditions|.*message$)/i.test(path);
    // A condition that sums up other objects flips with each of them in a rollout, while the rest of the status moves on.
    const isSummary = pattern === 'cycle' && path.startsWith('status.') && !isRepeating;
    const usual = isHeartbeat || isCommentary || isSummary ? HIGH_RATE : USUAL_RATE;
    const managers = [...new Set(changes.map(({ manager }) => manager))].sort();
    // A remover with no name may be the same controller, which takes a lock now and then.
    const leastRate = pattern === 'fight' && !managers.includes('') ? 0 : isTally ? TALLY_RATE : usual;
    return [{ path, pattern, managers, share: changes.length / writes.length, leastRate, isHeartbeat }];
  });
  return fields.toSorted((a, b) => Number(b.pattern === 'fight') - Number(a.pattern === 'fight'));
}

function patternOf(changes: readonly Change[]): Pattern {
  if (isFight(changes)) return 'fight';
  if (changes.every(({ isTime }) => isTime)) return 'time';
  return new Set(changes.map(({ value }) => value)).size <= changes.length / 2 ? 'cycle' : 'drift';
}

/** Whether the field keeps passing between managers, and one of them keeps putting its own value back. */
function isFight(changes: readonly Change[]): boolean {
  const turns = changes.filter((change, index) => !change.isTime && change.manager !== changes[index - 1]?.manager);
  const repeats = groupBy(turns, ({ manager, value }) => `${manager} ${value}`);
  return turns.length >= LEAST_CHANGES && turns.length - repeats.size >= Math.max(2, turns.length / 4);
}

function changesOf(before: WireObject, after: WireObject): Change[] {
  const entries = entriesOf(after.metadata.managedFields);
  const changes = fieldChanges(contentOf(before), contentOf(after))
    .filter(({ path }) => !/observedGeneration$|last-applied-configuration$/.test(path))
    .map(({ path, ...values }) => ({
      path,
      isRemoval: values.after === undefined,
      value: withoutTimes(values.after),
      isTime: withoutTimes(values.before) === withoutTimes(values.after),
    }));
  // The writer owns what it has set. One that only removes shows by its entry's new time, if at all.
  const set = changes.find(({ isRemoval }) => !isRemoval);
  const previous = entriesOf(before.metadata.managedFields);
  const earlier = new Set(previous.map(({ manager, time }) => `${manager} ${time}`));
  const stamped = entries.filter(({ manager, time }) => !earlier.has(`${manager} ${time}`));
  // Go leaves out a count of 0, so what goes from a status was most likely removed by its own manager.
  const ofStatus = changes[0]?.path.startsWith('status.') ? managerOf(previous, changes[0].path, '') : undefined;
  const remover = stamped[0]?.manager ?? ofStatus;
  const manager = (set ? managerOf(stamped.length > 0 ? stamped : entries, set.path, '') : remover) ?? '';
  const countsWork = changes.some(({ path }) => TALLY.test(path));
  const isOnlyTime = changes.every(({ isTime }) => isTime);
  return changes.map(({ path, value, isTime }) => ({
    path,
    manager,
    value,
    isTime,
    isExplained: isTime ? !isOnlyTime : countsWork && !TALLY.test(path) && /^status\.|replicas$/.test(path),
  }));
}

function contentOf({ metadata: { managedFields: _, ...metadata }, ...rest }: WireObject): object {
  return { ...rest, metadata };
}

function withoutTimes(value: unknown): string {
  return (JSON.stringify(value) ?? '').replaceAll(TIME, '');
}
