/**
 * Kubernetes' garbage collector: it deletes objects whose owners are gone, and carries out foreground and orphaning deletions.
 *
 * @packageDocumentation
 */

import { defineController, defineOperator, type Environment, type Operator } from 'evenkeel';
import { collect } from './collect.ts';
import { isCollected } from './dependents.ts';
import { release } from './release.ts';

/** The garbage collector, for `start`. Narrowed to a namespace, it leaves cluster-scoped objects alone. */
export default function garbageCollector({ namespace }: Environment): Operator {
  const collector = defineController({
    name: 'garbage-collector',
    // From one namespace, it could not see all the dependents of a cluster-scoped owner.
    for: { kinds: (kind) => isCollected(kind) && (kind.namespaced || namespace === undefined) },
    reconcile: collect,
    finalize: release,
    // The API server adds the finalizers, as each deletion's propagation policy asks.
    finalizer: false,
  });
  return defineOperator({ name: 'garbage-collector', controllers: [collector] });
}
