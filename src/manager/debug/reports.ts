// The types of the debug server's responses. Times are milliseconds since the epoch. They hold no values from objects.

import type { ReflectorState } from '../../cache/reflector.ts';
import type { Finding } from '../../model/finding.ts';

/** Names an object, which need not exist. */
export interface ObjectRef {
  readonly group: string;
  readonly kind: string;
  readonly namespace?: string | undefined;
  readonly name: string;
  /** Absent for our own cluster. */
  readonly cluster?: string | undefined;
  /** Such as `Website default/shop`. If another group has a kind of that name, it is `Website.example.com …`. */
  readonly title: string;
}

/** What stands for the core group in a query, where an empty value means none. */
export const CORE_GROUP = 'core';

/**
 * `failed` is not retried until something changes, and `held` waits for a run that hangs. A key that is `blocked` has
 * nothing to do, while its object is held up.
 */
export const KEY_STATES = [
  'failed',
  'held',
  'retrying',
  'paced',
  'parked',
  'blocked',
  'running',
  'queued',
  'resting',
] as const;
export type KeyState = (typeof KEY_STATES)[number];

/** Some fields of one object. The list is cut short, and `more` says by how many. */
export interface FieldChanges {
  readonly object: string;
  /** Absent for the core group. */
  readonly group?: string | undefined;
  readonly how: 'created' | 'changed' | 'deleted';
  readonly fields?: readonly string[] | undefined;
  readonly more?: number | undefined;
  /** Who made the change: a controller of this operator, or else a field manager. Absent if unknown. */
  readonly by?: string | undefined;
}

/** Why a key ran, when no other writer changed its inputs. `signal` is an explicit trigger, or the end of a wait. */
export type WakeReason = 'start' | 'own-write' | 'timer' | 'retry' | 'resync' | 'signal';

export interface RunReport {
  readonly at: number;
  readonly took: number;
  readonly mode: 'reconcile' | 'finalize';
  readonly outcome: 'finished' | 'parked' | 'invalid' | 'interrupted' | 'stale' | 'terminal' | 'failed';
  /** What it waits for, or its error. */
  readonly message?: string | undefined;
  readonly prompts: readonly WakeReason[];
  readonly changes?: readonly FieldChanges[] | undefined;
  readonly moreChanges?: number | undefined;
  readonly wrote?: readonly FieldChanges[] | undefined;
  readonly moreWrites?: number | undefined;
  /** The loop that the run is part of, if it only repeated earlier writes. */
  readonly loop?: readonly LoopEdge[] | undefined;
}

/** One edge in the diagram of a loop. It links objects, controllers and other writers. */
export interface LoopEdge {
  readonly from: string;
  readonly to: string;
  readonly text: string;
}

export type Read =
  | {
      readonly is: 'object';
      readonly object: ObjectRef;
      readonly exists: boolean | undefined;
      readonly isChild: boolean;
    }
  | { readonly is: 'list'; readonly title: string; readonly count: number };

export interface KeyDetail {
  readonly controller: string;
  readonly state: KeyState;
  readonly runningSince: number | undefined;
  readonly waiting: { readonly reason: string; readonly since: number; readonly on: readonly ObjectRef[] } | undefined;
  readonly lastError: { readonly at: number; readonly message: string } | undefined;
  /** When the key will run even if nothing changes. Absent while it is running or queued. */
  readonly next: { readonly at: number; readonly for: 'pause' | 'timer' | 'resync' } | undefined;
  readonly findings: readonly Finding[];
  readonly reads: readonly Read[];
  readonly moreReads: number;
  /** Oldest first. */
  readonly runs: readonly RunReport[];
}

/** The path from an object to one root cause. */
export interface Chain {
  readonly start: ObjectRef;
  readonly links: readonly { readonly by: 'waits for' | 'may wait for' | 'owns'; readonly object: ObjectRef }[];
  readonly is: 'missing' | 'finding' | 'failing' | 'cycle' | 'waiting' | 'idle';
  /** What is true of the last object, such as `does not exist`. */
  readonly end: string;
  /** How many more causes differ from it only in their names. */
  readonly alike: number;
  /** How many objects lead to its last object, if several do. */
  readonly waiters?: number | undefined;
  /** All of it as one sentence. */
  readonly text: string;
}

export interface Explanation {
  readonly now: number;
  readonly object: ObjectRef;
  /** Undefined if the operator does not watch where it would be. */
  readonly exists: boolean | undefined;
  readonly causes: readonly Chain[];
  readonly moreCauses: number;
  readonly notices: readonly string[];
  /** The parked keys that wait for it. */
  readonly waiters: readonly KeyRow[];
  readonly moreWaiters?: number;
  readonly keys: readonly KeyDetail[];
  /** Blocked children come first. A child that no controller reconciles has no state. */
  readonly children: readonly { readonly object: ObjectRef; readonly state: KeyState | undefined }[];
  readonly moreChildren: number;
}

export interface KeyRow {
  readonly object: ObjectRef;
  readonly controller: string;
  readonly state: KeyState;
  /** What it waits for, its error or its finding. */
  readonly note: string | undefined;
  /** The root cause, if that says more than the note. */
  readonly cause?: string | undefined;
  readonly findings: readonly Finding['finding'][];
}

/** How many keys or clusters one answer holds. */
export const PAGE_SIZE = 100;

/** How many items each list has at most, in an answer that was asked for `all`. */
export const MAX_LISTED = 2000;

export interface KeyPage {
  /** Where the page starts. It is the last page if a later one was asked for. */
  readonly offset: number;
  readonly total: number;
  readonly keys: readonly KeyRow[];
  readonly notices: readonly string[];
}

/** Keys that have one root cause, or causes that differ only in their names. */
export interface Group {
  /** Selects the group's keys in the list of keys. */
  readonly id?: string;
  readonly cause: string;
  readonly count: number;
  /** The first few. */
  readonly keys: readonly KeyRow[];
}

export interface Unsettled {
  readonly keys: number;
  readonly stuck: number;
  /** How many keys are queued or running, and have no problem. */
  readonly busy: number;
  /** Findings about a whole controller. */
  readonly findings: readonly Finding[];
  readonly moreFindings?: number;
  readonly groups: readonly Group[];
  readonly moreGroups: number;
  /** Messages that explain why there are no keys or no progress, such as an outage. */
  readonly notices: readonly string[];
}

/** The runs that ended in one interval. Durations are absent if there was none. */
export interface Sample {
  readonly at: number;
  readonly perSecond: number;
  readonly failedPerSecond: number;
  readonly mean: number | null;
  readonly longest: number | null;
}

export interface Overview {
  readonly now: number;
  readonly unsettled: Unsettled;
  readonly findings: readonly (Finding & { readonly object: ObjectRef | undefined })[];
  readonly moreFindings: number;
  readonly controllers: readonly {
    readonly name: string;
    readonly states: Readonly<Partial<Record<KeyState, number>>>;
    readonly samples: readonly Sample[];
  }[];
}

export interface ClusterRow {
  /** Absent for the operator's own cluster. */
  readonly name: string | undefined;
  readonly state: 'up' | 'down' | 'connecting';
  readonly message: string | undefined;
  readonly lastSuccess: number | undefined;
  readonly watches: readonly {
    readonly kind: string;
    readonly namespace: string;
    readonly state: ReflectorState['is'];
    readonly objects: number;
  }[];
}

export interface ClusterPage {
  readonly offset: number;
  readonly now: number;
  readonly total: number;
  readonly clusters: readonly ClusterRow[];
}
