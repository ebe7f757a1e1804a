import { createHash } from 'node:crypto';
import { entriesOf } from '../../../client/managed-text.ts';
import type { WireObject } from '../../../client/wire-object.ts';
import { dropOldest } from '../../../model/drop-oldest.ts';
import { member, textAt } from '../../../model/json.ts';
import type { ServedKind } from '../../../model/kind.ts';
import type { ManagedFields } from '../../../model/managed-fields.ts';
import { idOf } from '../../../model/object.ts';

export interface Owner {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
}

/** Who writes an object. Most objects of a kind share one of these. */
export interface Writers {
  /** All field managers, sorted. */
  readonly all: readonly string[];
  /** The manager that owns an `observedGeneration`. */
  readonly observer: string | undefined;
  readonly ofOwners: string | undefined;
  /** The manager of each finalizer that has one. */
  readonly ofFinalizers: Readonly<Record<string, string | undefined>>;
  /** Whether a CRD has a conversion webhook. */
  readonly converts: boolean;
}

/** What is kept of an object's metadata. It holds no label and no annotation. Times are the server's. */
export interface ObjectRecord {
  readonly kind: ServedKind;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly version: string;
  readonly generation: number;
  readonly createdAt: number;
  /** The `deletionTimestamp`, which for a Pod is the end of its grace period. */
  readonly deletedAt: number | undefined;
  readonly finalizers: readonly string[];
  /** The controlling one comes first. */
  readonly owners: readonly Owner[];
  readonly writers: Writers;
  /** The last write to more than metadata and status; `undefined` if its entry has no time, as after a scale. */
  readonly specAt: number | undefined;
  /** When `generation` last changed. If that was not seen and has no time, it is when the object was first seen. */
  readonly generationAt: number;
  /** The last write to the status, or 0. */
  readonly statusAt: number;
  /** The last write by a manager of its owner references, or 0. */
  readonly ownersAt: number;
  readonly isPaused: boolean;
}

const NONE: readonly never[] = [];
const MAX_SHARED = 10_000;

export function titleOf(record: Pick<ObjectRecord, 'namespace' | 'name'> & { kind: { kind: string } }): string {
  return `${record.kind.kind} ${idOf(record)}`;
}

/** The last write that the server has noted. A write that only removes fields leaves no time. */
export function writtenAt({ createdAt, specAt = 0, statusAt }: ObjectRecord): number {
  return Math.max(createdAt, specAt, statusAt);
}

/** Such as `cluster.x-k8s.io/paused` or `evenkeel/paused`. */
export function pauseAnnotationOf({ metadata }: WireObject): string | undefined {
  return Object.entries(metadata.annotations ?? {}).find(
    ([key, value]) => /[/.-]paused?(?:-reconcil\w+)?$/.test(key) && value !== 'false',
  )?.[0];
}

/** Equal for objects with equal labels and annotations. */
export function digestOf({ metadata }: WireObject): string {
  return createHash('sha256')
    .update(JSON.stringify([metadata.labels, metadata.annotations]))
    .digest('base64');
}

/** Makes records, and lets them share what they have in common, to save memory. */
export class Recorder {
  readonly #shared = new Map<string, unknown>();

  /** Whoever follows an object gives the time, and the record that this one replaces. */
  record(kind: ServedKind, object: WireObject, now = 0, previous?: ObjectRecord): ObjectRecord {
    const { namespace = '', name, uid, finalizers, ownerReferences, ...metadata } = object.metadata;
    const entries = entriesOf(metadata.managedFields);
    const createdAt = Date.parse(metadata.creationTimestamp) || 0;
    const ofSpec = entries.filter(({ fieldsV1 = {} }) =>
      Object.keys(fieldsV1).some((key) => key !== 'f:metadata' && key !== 'f:status'),
    );
    const ofStatus = entries.filter(({ fieldsV1 }) => member(fieldsV1, 'f:status'));
    const owners = ownerReferences
      ?.toSorted((a, b) => Number(b.controller === true) - Number(a.controller === true))
      .map((owner) => ({
        apiVersion: this.#share(textAt(owner, 'apiVersion')),
        kind: this.#share(textAt(owner, 'kind')),
        name: textAt(owner, 'name'),
        uid: textAt(owner, 'uid'),
      }));
    const generation = metadata.generation ?? 0;
    const specAt = ofSpec.every(({ time }) => time) ? latestOf(ofSpec) || createdAt : undefined;
    const knownAt = previous ? (previous.generation === generation ? previous.generationAt : undefined) : specAt;
    return {
      kind,
      namespace: this.#share(namespace),
      name,
      uid: uid || `${kind.apiVersion} ${kind.kind} ${namespace}/${name}`,
      version: metadata.resourceVersion,
      generation,
      createdAt,
      deletedAt: Date.parse(metadata.deletionTimestamp ?? '') || undefined,
      finalizers: finalizers ? this.#share(finalizers) : NONE,
      owners: owners ?? NONE,
      writers: this.#share(writersOf(entries, finalizers ?? NONE)),
      specAt,
      // It is compared with the times in managedFields, which have whole seconds.
      generationAt: knownAt ?? now - (now % 1000),
      statusAt: latestOf(ofStatus),
      ownersAt: latestOf(entries.filter(({ fieldsV1 }) => member(member(fieldsV1, 'f:metadata'), 'f:ownerReferences'))),
      isPaused: pauseAnnotationOf(object) !== undefined,
    };
  }

  #share<T>(value: T): T {
    const key = JSON.stringify(value);
    if (!this.#shared.has(key)) dropOldest(this.#shared.set(key, value), MAX_SHARED);
    return this.#shared.get(key) as T;
  }
}

export function managersOf(entries: readonly ManagedFields[]): string[] {
  return [...new Set(entries.flatMap(({ manager }) => manager ?? []))].sort();
}

function latestOf(entries: readonly ManagedFields[]): number {
  return Math.max(0, ...entries.map(({ time }) => Date.parse(time ?? '') || 0));
}

function writersOf(entries: readonly ManagedFields[], finalizers: readonly string[]): Writers {
  const ownerOf = (...path: string[]): string | undefined =>
    entries.find(({ fieldsV1 }) => path.reduce<unknown>(member, fieldsV1))?.manager;
  const ofConditions = entries.find(({ fieldsV1 }) =>
    Object.values(member(member(fieldsV1, 'f:status'), 'f:conditions') ?? {}).some((condition) =>
      member(condition, 'f:observedGeneration'),
    ),
  );
  return {
    all: managersOf(entries),
    observer: ownerOf('f:status', 'f:observedGeneration') ?? ofConditions?.manager,
    ofOwners: ownerOf('f:metadata', 'f:ownerReferences'),
    ofFinalizers: Object.fromEntries(
      finalizers.map((name) => [name, ownerOf('f:metadata', 'f:finalizers', `v:${JSON.stringify(name)}`)]),
    ),
    converts: ownerOf('f:spec', 'f:conversion', 'f:webhook') !== undefined,
  };
}
