import { load } from '../lifecycle/commit.ts';
import { deleteObject } from '../lifecycle/delete.ts';
import { writeAs } from '../lifecycle/write.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import type { Resource } from '../resources/resource.ts';
import { type ApiObject, textsAt } from '../schema/fields.ts';
import type { State } from '../state.ts';

const FINALIZER = 'kubernetes';

/** Deletes the objects of a kind in a namespace, or in all. Their finalizers are honoured. */
export function deleteAll(state: State, resource: Resource, namespace: string): void {
  for (const stored of state.store.collection(resource.id).list(namespace)) {
    // This cannot wait for a conversion webhook. It changes only metadata, which is the same at every version.
    const as: Resource =
      resource.custom && state.conversions
        ? { ...resource, fromStorage: (same) => same, toStorage: (object) => ({ object, schema: stored.schema }) }
        : resource;
    const { object } = as.fromStorage(stored, state.store);
    if (!object.metadata.deletionTimestamp) deleteObject(state, as, object, { propagationPolicy: 'Background' });
  }
}

function terminating(state: State, name: string): ApiObject | undefined {
  const namespace = load(state, KINDS.namespaces, '', name)?.object;
  return namespace?.metadata.deletionTimestamp && textsAt(namespace, 'spec.finalizers').includes(FINALIZER)
    ? namespace
    : undefined;
}

/** Removes a terminating Namespace's finalizer once its last object is gone. */
export function releaseNamespace(state: State, name: string): void {
  const namespace = terminating(state, name);
  if (!namespace || !state.registry.stored().every(({ id }) => state.store.collection(id).isEmpty(name))) return;
  const spec = { finalizers: textsAt(namespace, 'spec.finalizers').filter((finalizer) => finalizer !== FINALIZER) };
  writeAs(state, 'kube-controller-manager', KINDS.namespaces, 'finalize', namespace, { ...namespace, spec });
}

/** Empties a Namespace if it is being deleted. */
export function syncNamespace(state: State, name: string): void {
  if (!terminating(state, name)) return;
  for (const resource of state.registry.stored()) if (resource.namespaced) deleteAll(state, resource, name);
  releaseNamespace(state, name);
}
