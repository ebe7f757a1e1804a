// Works out which objects a parked key waits for, from its wait message and its reads.

import type { Key } from '../../engine/schedule/key.ts';
import { idOf } from '../../model/object.ts';
import type { Wait } from './chains.ts';
import { readsOf, type ObjectNode, type ObjectGraph } from './object-graph.ts';

const WORD = /\w(?:[-\w.:/]*\w)?/g;

/** The objects that a key read by name, and those of its lists that have one of these names. */
function readBy(key: Key, self: ObjectNode, words: ReadonlySet<string>, graph: ObjectGraph): ObjectNode[] {
  const all = readsOf(key).flatMap(({ informer, subject, subscription }) => {
    if (typeof subject === 'string') return graph.at(informer, subject);
    const namespace = informer.kind.namespaced ? subject.namespace || (self.ref.namespace ?? '') : '';
    const ids = [...words].map((name) => (name.includes('/') ? name : idOf({ namespace, name })));
    return ids.filter((id) => subscription.covers(informer.cached(id))).map((id) => graph.at(informer, id));
  });
  return [...new Set(all)].filter((node) => node !== self);
}

function namedIn(part: string, key: Key, self: ObjectNode, graph: ObjectGraph): ObjectNode[] {
  const words = new Set(part.match(WORD));
  const named = readBy(key, self, words, graph).filter(
    ({ ref }) => (words.has(ref.name) || words.has(idOf(ref))) && (words.has(ref.kind) || words.has(`${ref.kind}s`)),
  );
  const missing = key.missing(part);
  if (!missing) return named;
  const { group, kind, id, cluster } = missing;
  const exactly = named.filter(({ ref }) => ref.cluster === cluster && ref.group === group);
  // The Secret of another cluster's kubeconfig is not among the key's own reads.
  const informer = graph.informerOf({ group, kind, cluster });
  return exactly.length === 0 && informer ? [graph.at(informer, id)] : exactly;
}

/**
 * A key waits for the objects that it read and that its message names by kind and name. If the message names none, the
 * guess is every object that it read and that has a problem. Owners are left out, because every reconciler reads them.
 */
export function waitOf(
  key: Key,
  self: ObjectNode,
  reason: string,
  graph: ObjectGraph,
  hasProblem: (node: ObjectNode) => boolean,
): Wait<ObjectNode> {
  if (key.parkedOn !== 'object' && key.parkedOn !== 'reconciler') return { reason, on: [], isGuess: false };
  const named = new Set(reason.split('; ').flatMap((part) => namedIn(part, key, self, graph)));
  if (named.size > 0) return { reason, on: [...named], isGuess: false };
  const owners = graph.ownersOf([self]);
  const read = readBy(key, self, new Set(reason.match(WORD)), graph);
  return { reason, on: read.filter((node) => !owners.has(node) && hasProblem(node)), isGuess: true };
}
