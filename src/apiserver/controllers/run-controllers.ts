import { KINDS } from '../resources/built-in/built-in.ts';
import type { State } from '../state.ts';
import type { Change } from '../storage/collection.ts';
import { StatusError } from '../wire/status.ts';
import { releaseDefinition, syncDefinition } from './definitions.ts';
import { releaseNamespace, syncNamespace } from './namespaces.ts';
import { standInForKubelet, standInForRollout } from './stand-ins.ts';

function follow(state: State, { collection, namespace, name, after }: Change): void {
  if (collection === KINDS.definitions.id) syncDefinition(state, name);
  else if (collection === KINDS.namespaces.id) syncNamespace(state, name);
  else if (!after) {
    releaseNamespace(state, namespace);
    releaseDefinition(state, collection);
  } else if (state.standIns && after === state.store.collection(collection).get(namespace, name)) {
    if (collection === KINDS.pods.id) standInForKubelet(state, after.object);
    else if (collection === KINDS.deployments.id) standInForRollout(state, after.object);
  }
}

/**
 * Runs the built-in controllers (CRDs, Namespaces and stand-ins) on the latest writes. They finish before the next
 * request, so an idle server has no timers or pending work, and can be copied.
 */
export function runControllers(state: State): void {
  for (let changes = state.store.takeUnseen(); changes.length > 0; changes = state.store.takeUnseen()) {
    for (const change of changes) {
      state.onChange?.(change);
      try {
        follow(state, change);
      } catch (error) {
        // The client's own write has succeeded, so this is not its error.
        if (!(error instanceof StatusError)) throw error;
        state.warn(`could not follow up on ${change.collection} ${change.name}: ${error.message}`);
      }
    }
  }
}
