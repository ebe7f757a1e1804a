import type { Discovery } from '../../../client/discovery.ts';
import { groupKind, groupOf, type Kind, kindId, type ServedKind } from '../../../model/kind.ts';
import { Activity } from './activity.ts';
import { type Failure, Follower, type FollowerDeps } from './follower.ts';
import { API_SERVICE, isExaminable, NAMESPACE, preferredKinds, WEBHOOK_CONFIGURATIONS } from './kinds.ts';
import type { Reader } from './reader.ts';
import { type ObjectRecord, Recorder } from './record.ts';

const LISTS_AT_ONCE = 4;
/** These bear on a namespace, so they are followed even if only one is examined. */
const AROUND_A_NAMESPACE = [NAMESPACE, API_SERVICE, ...WEBHOOK_CONFIGURATIONS];

/** The metadata of a cluster's objects, or of one namespace's, which watches keep current. */
export class Inventory {
  readonly activity = new Activity();
  /** Empty for the whole cluster. */
  readonly namespace: string;
  /** By `groupKind`. */
  readonly followers = new Map<string, Follower>();
  discovery: Discovery = { kinds: [], failed: [] };
  /** Why the kinds could not be discovered again. */
  discoveryFailure: Failure | undefined;
  #preferred = new Map<string, ServedKind>();
  #served = new Set<string>();
  readonly #deps: FollowerDeps;

  constructor(reader: Reader, namespace: string) {
    this.namespace = namespace;
    this.#deps = { reader, recorder: new Recorder(), activity: this.activity, inTurn: inTurns(LISTS_AT_ONCE) };
  }

  /** Discovers the kinds, follows the new ones, and resolves when each has been listed or has failed. */
  async refresh(): Promise<void> {
    const { reader } = this.#deps;
    try {
      this.discovery = await reader.discover();
      this.discoveryFailure = undefined;
    } catch (error) {
      if (this.#served.size === 0) throw error;
      this.discoveryFailure ??= { error, since: reader.now() };
    }
    this.#preferred = preferredKinds(this.discovery.kinds);
    this.#served = new Set(this.discovery.kinds.map(kindId));
    for (const [name, follower] of this.followers) {
      if (this.#served.has(kindId(follower.kind))) continue;
      follower.stop();
      this.followers.delete(name);
    }
    await this.#follow((kind) => !this.namespace || kind.namespaced || AROUND_A_NAMESPACE.includes(groupKind(kind)));
    if (!this.namespace) return;
    const ownerKinds = new Set<string>();
    for (const { owners } of this.examined()) for (const owner of owners) ownerKinds.add(groupKind(owner));
    await this.#follow((kind) => ownerKinds.has(groupKind(kind)));
  }

  /** The kind at its preferred version. */
  kind(name: string): ServedKind | undefined {
    return this.#preferred.get(name);
  }

  serves(kind: Kind): boolean {
    return this.#served.has(kindId(kind));
  }

  /** Whether discovery failed for this kind's group, so that the kind may exist unseen. */
  isUndiscovered({ apiVersion }: Kind): boolean {
    const { discoveryFailure, discovery } = this;
    return !!discoveryFailure || discovery.failed.some((failed) => groupOf(failed) === groupOf(apiVersion));
  }

  /** The records of a kind by UID, or `undefined` if they may be out of date. */
  current(name: string): ReadonlyMap<string, ObjectRecord> | undefined {
    const follower = this.followers.get(name);
    return follower?.currentSince === undefined ? undefined : follower.records;
  }

  find(uid: string): ObjectRecord | undefined {
    for (const { records } of this.followers.values()) if (records.has(uid)) return records.get(uid);
    return undefined;
  }

  /** Whether an object is among those that the user asked about. */
  isExamined({ kind, namespace, name }: ObjectRecord): boolean {
    return !this.namespace || this.namespace === (groupKind(kind) === NAMESPACE ? name : namespace);
  }

  /** The current records of the objects that the user asked about. */
  *examined(): Generator<ObjectRecord> {
    for (const name of this.followers.keys())
      for (const record of this.current(name)?.values() ?? []) if (this.isExamined(record)) yield record;
  }

  stop(): void {
    for (const follower of this.followers.values()) follower.stop();
  }

  async #follow(isWanted: (kind: ServedKind) => boolean): Promise<void> {
    for (const [name, kind] of this.#preferred) {
      if (this.followers.has(name) || !isExaminable(kind) || !isWanted(kind)) continue;
      this.followers.set(name, new Follower({ kind, namespace: kind.namespaced ? this.namespace : '' }, this.#deps));
    }
    await Promise.all([...this.followers.values()].map(({ tried }) => tried));
  }
}

/** Gives a function that runs work in order, with at most this much under way at once. */
function inTurns(limit: number): FollowerDeps['inTurn'] {
  const waiting: (() => void)[] = [];
  let free = limit;
  return async (work) => {
    if (free-- <= 0) await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      free++;
      waiting.shift()?.();
    }
  };
}
