import { KINDS } from '../resources/built-in/built-in.ts';
import type { State } from '../state.ts';
import type { Change } from '../storage/collection.ts';
import { StatusError } from '../wire/status.ts';
import { releaseDefinition, syncDefinition } from './definitions.ts';
import { releaseNamespace, syncNamespace } from './namespaces.ts';

function follow(state: State, { collection, namespace, name, after }: Change): void {
  if (collection === KINDS.definitions.id) syncDefinition(state, name);
  else if (collection === KINDS.namespaces.id) syncNamespace(state, name);
  else if (!after) {
    releaseNamespace(state, namespace);
    releaseDefinition(state, collection);
  }
}

/**
 * Runs the built-in controllers (CRDs, Namespaces and stand-ins) on the latest writes. They finish before the next
 * request, so an idle server has no pending work, and can be copied. `isClients` says that a request made those writes.
 */
export function runControllers(state: State, isClients = true): void {
  const { store, standIns } = state;
  for (let isFirst = true; ; isFirst = false) {
    const changes = store.takeUnseen();
    if (changes.length === 0 && !standIns.step(state)) return;
    for (const change of changes) {
      state.onChange?.(change, isClients && isFirst);
      try {
        follow(state, change);
        standIns.notice(state, change, isClients && isFirst);
      } catch (error) {
        // The client's own write has succeeded, so this is not its error.
        if (!(error instanceof StatusError)) throw error;
        state.warn(`could not follow up on ${change.collection} ${change.name}: ${error.message}`);
      }
    }
  }
}
