import type { Diagnosis } from '../../../model/finding.ts';
import type { Inventory } from '../observe/inventory.ts';
import type { Reader } from '../observe/reader.ts';
import { type ObjectRecord, titleOf } from '../observe/record.ts';
import type { Unexamined } from '../report.ts';
import type { Evidence } from './evidence.ts';

/** How long something may stand still before it is a finding. The garbage collector needs 30 s to learn a new kind. */
export const PATIENCE = 45_000;
/** The same, if its controller has shown that it is at work. Draining a Node or deleting a server takes minutes. */
export const LONG_PATIENCE = 600_000;

/** One look at a cluster. */
export interface Round {
  readonly now: number;
  /** When all kinds had been listed. */
  readonly began: number;
  /** How long a loop must have gone on. It is less than usual if the user chose a short watch. */
  readonly loopSpan: number;
  readonly reader: Reader;
  readonly inventory: Inventory;
  readonly evidence: Evidence;
  /** What cannot be judged from here by any account. Checks add to it. */
  readonly limits: Unexamined[];
}

/** A cause that a check has seen. It becomes a finding once it has lasted long enough. */
export interface Suspicion extends Diagnosis {
  /** Tells causes apart. */
  readonly cause: string;
  readonly kind: string;
  /** Titles. The message is about the first. */
  readonly objects: readonly string[];
  readonly since: number;
  readonly isDue: boolean;
}

export type Check = (round: Round) => Promise<Suspicion[]>;

/** A list that is not empty. */
export type Some<T> = [T, ...T[]];

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, Some<T>> {
  const groups = new Map<string, Some<T>>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export function about(records: Readonly<Some<ObjectRecord>>): Pick<Suspicion, 'kind' | 'objects'> {
  return { kind: records[0].kind.kind, objects: records.map(titleOf) };
}

/** Joins suspicions of one cause, under the message of the oldest. Those that are not due stay apart. */
export function joined(suspicions: readonly Suspicion[]): Suspicion[] {
  const oldestFirst = suspicions.toSorted((a, b) => a.since - b.since);
  return [...groupBy(oldestFirst, ({ cause, isDue }) => `${cause} ${isDue}`).values()].map((group) => ({
    ...group[0],
    objects: [...new Set(group.flatMap(({ objects }) => objects))],
  }));
}
