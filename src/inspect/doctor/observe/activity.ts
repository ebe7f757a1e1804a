import type { WireObject } from '../../../client/wire-object.ts';
import { dropOldest } from '../../../model/drop-oldest.ts';
import { groupKind } from '../../../model/kind.ts';
import { Rate, WINDOW } from './rate.ts';
import { digestOf, type ObjectRecord } from './record.ts';

/** The objects of one kind that one owner has, or that have no owner and one name or `generateName`. */
export interface Family {
  /** The latest that was created. */
  example: ObjectRecord;
  digest: string;
  readonly isGenerated: boolean;
  /** Creations of objects that differ from the one before only in their names. */
  readonly copies: Rate;
  /** Deletions of objects that were created moments before. */
  readonly shortLived: Rate;
  lastDeletedAt: number;
}

/** The Events that one manager writes in one namespace. */
export interface EventStream {
  readonly namespace: string;
  readonly manager: string;
  readonly writes: Rate;
}

/** An object that is deleted sooner than this after its creation has done no work. */
const SHORT_LIFE = 10_000;
/** Beyond this many, what was written longest ago is forgotten. A loop soon comes back. */
const MAX_TRACKED = 20_000;

/** What the watches have seen in the last minute. */
export class Activity {
  /** By UID. */
  readonly writes = new Map<string, Rate>();
  readonly families = new Map<string, Family>();
  readonly events = new Map<string, EventStream>();
  /** When an object last went that had this UID as an owner, was in this namespace, or had this finalizer. */
  readonly lastRemoval = new Map<string, number>();

  created(record: ObjectRecord, object: WireObject, now: number): void {
    const [key, digest] = [familyOf(record, object), digestOf(object)];
    const family = touch(this.families, key, () => ({
      example: record,
      digest,
      isGenerated: !!object.metadata.generateName,
      copies: new Rate(now),
      shortLived: new Rate(now),
      lastDeletedAt: 0,
    }));
    if (family.digest === digest || (family.isGenerated && record.owners.length > 0)) family.copies.add(now);
    Object.assign(family, { example: record, digest });
  }

  /** `from` is the version of the kind's watch just before the write. */
  modified({ uid, version }: ObjectRecord, from: string, now: number): void {
    touch(this.writes, uid, () => new Rate(now)).add(now, from, version);
  }

  deleted(record: ObjectRecord, object: WireObject, now: number): void {
    this.writes.delete(record.uid);
    // The last version of an object that a finalizer held still has that finalizer.
    for (const key of [record.namespace, ...record.finalizers, ...record.owners.map(({ uid }) => uid)])
      this.lastRemoval.set(key, now);
    const family = this.families.get(familyOf(record, object));
    if (!family) return;
    family.lastDeletedAt = now;
    // A Pod goes at the end of its grace period, which says nothing of when it was deleted.
    const grace = (object.metadata.deletionGracePeriodSeconds ?? 0) * 1000;
    const deletedAt = Math.min(now, (record.deletedAt ?? Infinity) - grace);
    if (deletedAt - record.createdAt <= SHORT_LIFE) family.shortLived.add(now);
  }

  eventWritten({ namespace, writers, version }: ObjectRecord, from: string, now: number): void {
    const manager = writers.all.join(', ');
    const stream = touch(this.events, `${namespace} ${manager}`, () => ({ namespace, manager, writes: new Rate(now) }));
    stream.writes.add(now, from, version);
  }

  forgetOld(now: number): void {
    const sweep = <V>(map: Map<string, V>, lastAt: (value: V) => number): void => {
      for (const [key, value] of map) if (lastAt(value) < now - WINDOW) map.delete(key);
    };
    sweep(this.writes, (rate) => rate.lastAt);
    sweep(this.families, ({ example, lastDeletedAt }) => Math.max(example.createdAt, lastDeletedAt));
    sweep(this.events, ({ writes }) => writes.lastAt);
    sweep(this.lastRemoval, (at) => at);
  }
}

function familyOf({ kind, namespace, name, owners }: ObjectRecord, { metadata }: WireObject): string {
  return `${groupKind(kind)} ${namespace} ${owners[0]?.uid ?? metadata.generateName ?? name}`;
}

/** Gets or adds an entry, and makes it the newest. */
function touch<V>(map: Map<string, V>, key: string, create: () => V): V {
  const value = map.get(key) ?? create();
  map.delete(key);
  dropOldest(map.set(key, value), MAX_TRACKED);
  return value;
}
