import { timestamp } from '../../model/clock.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import type { Resource } from '../resources/resource.ts';
import type { ApiObject, Metadata } from '../schema/fields.ts';
import type { State } from '../state.ts';
import { conflict, refused } from '../wire/status.ts';
import { commit, erase } from './commit.ts';

/** A DeleteOptions. */
export interface DeleteOptions {
  readonly gracePeriodSeconds?: number;
  readonly preconditions?: { readonly uid?: string; readonly resourceVersion?: string };
  readonly orphanDependents?: boolean;
  readonly propagationPolicy?: string;
  readonly dryRun?: readonly string[];
}

const PERMANENT_NAMESPACES = ['default', 'kube-public', 'kube-system'];
const POLICY_FINALIZERS = ['orphan', 'foregroundDeletion'];
const MAX_GRACE = 2 ** 31;

function checkPreconditions({ group, kind }: Resource, metadata: Metadata, { preconditions }: DeleteOptions): void {
  const checks = [
    ['uid', 'UID', 'deleted and then recreated'],
    ['resourceVersion', 'ResourceVersion', 'modified'],
  ] as const;
  for (const [key, label, fate] of checks) {
    const wanted = preconditions?.[key];
    if (wanted === undefined || wanted === metadata[key]) continue;
    const why = `the ${label} in the precondition (${wanted}) does not match the ${label} in record (${metadata[key]}). The object might have been ${fate}`;
    throw conflict({ group, plural: kind }, metadata.name ?? '', why);
  }
}

/** The finalizers with which the garbage collector is told what to do with dependents. */
function finalizersFor(resource: Resource, { finalizers = [] }: Metadata, options: DeleteOptions): string[] {
  if (resource.id === 'events') return finalizers;
  const {
    orphanDependents,
    propagationPolicy = orphanDependents ? 'Orphan' : orphanDependents === false ? 'Background' : undefined,
  } = options;
  const standing =
    finalizers.find((name) => POLICY_FINALIZERS.includes(name)) ??
    (resource.rules.orphansByDefault ? 'orphan' : undefined);
  const wanted = propagationPolicy ? POLICY_FINALIZERS[['Orphan', 'Foreground'].indexOf(propagationPolicy)] : standing;
  const kept = finalizers.filter((name) => name === wanted || !POLICY_FINALIZERS.includes(name));
  return wanted && !kept.includes(wanted) ? [...kept, wanted] : kept;
}

/** The object's metadata after it is marked for deletion, or `undefined` if it can be removed at once. */
function marked(resource: Resource, object: ApiObject, options: DeleteOptions, now: number): Metadata | undefined {
  const { metadata } = object;
  const { deletionTimestamp, deletionGracePeriodSeconds: pending = 0, generation } = metadata;
  const finalizers = finalizersFor(resource, metadata, options);
  const requested =
    options.gracePeriodSeconds === undefined ? undefined : Math.min(options.gracePeriodSeconds, MAX_GRACE);
  if (deletionTimestamp && pending > 0) {
    // A grace period can be shortened, and nothing else.
    const period = requested !== undefined && requested < 0 ? 1 : requested;
    if (period === undefined || period >= pending) return metadata;
    const due = Date.parse(deletionTimestamp) + (period - pending) * 1000;
    return {
      ...metadata,
      finalizers,
      deletionTimestamp: timestamp(Math.max(due, now)),
      deletionGracePeriodSeconds: due < now ? Math.min(period, 1) : period,
    };
  }
  const period = deletionTimestamp ? undefined : resource.rules.gracePeriod?.(object, requested);
  if (period === undefined && finalizers.length === 0 && !metadata.finalizers) return undefined;
  return {
    ...metadata,
    finalizers,
    generation: generation && !deletionTimestamp ? generation + 1 : generation,
    deletionTimestamp: deletionTimestamp ?? timestamp(now + (period ?? 0) * 1000),
    deletionGracePeriodSeconds: period ?? 0,
  };
}

/** Deletes an object, or marks it for deletion. It gives the object's last state, and whether it is gone. */
export function deleteObject(
  state: State,
  resource: Resource,
  object: ApiObject,
  options: DeleteOptions,
): { object: ApiObject; gone: boolean } {
  const { name = '', deletionTimestamp } = object.metadata;
  const { beginTermination, isHeld } = resource.rules;
  const dryRun = options.dryRun !== undefined;
  const now = state.clock.now();
  if (resource === KINDS.namespaces && PERMANENT_NAMESPACES.includes(name))
    throw refused(resource, name, 'this namespace may not be deleted');
  checkPreconditions(resource, object.metadata, options);
  if (beginTermination && !deletionTimestamp) {
    const finalizers =
      resource === KINDS.namespaces ? finalizersFor(resource, object.metadata, options) : object.metadata.finalizers;
    const metadata = { ...object.metadata, finalizers, deletionTimestamp: timestamp(now) };
    return {
      object: commit(state, resource, beginTermination({ ...object, metadata }, timestamp(now)), { dryRun }).object,
      gone: false,
    };
  }
  if (isHeld?.(object)) return { object, gone: false };

  const metadata = marked(resource, object, options, now);
  const waits = metadata !== undefined && (metadata.finalizers?.length || metadata.deletionGracePeriodSeconds);
  // Watchers see a graceful deletion begin even if it takes no time.
  const last =
    metadata && (waits || resource.rules.gracePeriod)
      ? commit(state, resource, { ...object, metadata }, { dryRun }).object
      : object;
  if (waits) return { object: last, gone: false };
  if (dryRun) return { object: last, gone: true };
  erase(state, resource, last);
  return {
    object: { ...last, metadata: { ...last.metadata, resourceVersion: String(state.store.revision) } },
    gone: true,
  };
}
