/**
 * Kubernetes' garbage collector: it deletes objects whose owners are gone, and carries out foreground and orphaning deletions.
 *
 * @packageDocumentation
 */

import { defineController, defineOperator, type Environment, type Operator, type ServedKind } from 'evenkeel';
import { collect } from './collect.ts';
import { DeletedOwners } from './deleted-owners.ts';
import { isCollected, release } from './dependents.ts';

/** The garbage collector, for `start`. Narrowed to a namespace, it leaves cluster-scoped objects alone. */
export default function garbageCollector({ namespace }: Environment): Operator {
  // From one namespace, it could not see all the dependents of a cluster-scoped owner.
  const covers = (kind: ServedKind): boolean => isCollected(kind) && (kind.namespaced || namespace === undefined);
  const deletedOwners = new DeletedOwners();
  const collector = defineController({
    name: 'garbage-collector',
    for: { kinds: covers },
    reconcile: (object, ctx) => collect(object, ctx, covers, deletedOwners),
    finalize(object, ctx) {
      deletedOwners.note(object);
      return release(object, ctx, covers);
    },
    // The API server adds the finalizers, as each deletion's propagation policy asks.
    finalizer: false,
  });
  return defineOperator({ name: 'garbage-collector', controllers: [collector] });
}
