// Telling from a parked key's reason, and from what it read, which objects it waits for.

import type { Key } from '../../engine/schedule/key.ts';
import { idOf } from '../../model/object.ts';
import type { Wait } from './chains.ts';
import { readsOf, type Thing, type Things } from './things.ts';

/** As the runtime itself words it. An operator's own words may leave the namespace out, and do not match. */
const ABSENCE = /^(\w+) ([^\s/]+\/\S+) does not exist(?: in cluster (\S+))?$/;
const WORD = /\w(?:[-\w.:/]*\w)?/g;

/** The objects that a key read by name, and those of its lists that have one of these names. */
function readBy(key: Key, self: Thing, words: ReadonlySet<string>, things: Things): Thing[] {
  const all = readsOf(key).flatMap(({ informer, subject, subscription }) => {
    if (typeof subject === 'string') return things.at(informer, subject);
    const namespace = informer.kind.namespaced ? subject.namespace || (self.ref.namespace ?? '') : '';
    const ids = [...words].map((name) => (name.includes('/') ? name : idOf({ namespace, name })));
    return ids.filter((id) => subscription.covers(informer.cached(id))).map((id) => things.at(informer, id));
  });
  return [...new Set(all)].filter((thing) => thing !== self);
}

function namedIn(part: string, key: Key, self: Thing, things: Things): Thing[] {
  const words = new Set(part.match(WORD));
  const named = readBy(key, self, words, things).filter(
    ({ ref }) => (words.has(ref.name) || words.has(idOf(ref))) && (words.has(ref.kind) || words.has(`${ref.kind}s`)),
  );
  const [, kind, id = '', cluster] = ABSENCE.exec(part) ?? [];
  if (kind === undefined) return named;
  const exactly = named.filter(({ ref }) => ref.cluster === cluster);
  // The Secret of another cluster's kubeconfig is not among the key's own reads.
  const informer = things.cachesIn(cluster).find((each) => each.kind.kind === kind);
  return exactly.length === 0 && informer ? [things.at(informer, id)] : exactly;
}

/**
 * A key waits for those of its reads that its reason names with their kind. Where it names none, it may be waiting for
 * any that are in trouble, other than its owners, which every object reads.
 */
export function waitOf(
  key: Key,
  self: Thing,
  reason: string,
  things: Things,
  isTroubled: (thing: Thing) => boolean,
): Wait<Thing> {
  if (key.parkedOn !== 'object' && key.parkedOn !== 'reconciler') return { reason, on: [], isGuess: false };
  const named = new Set(reason.split('; ').flatMap((part) => namedIn(part, key, self, things)));
  if (named.size > 0) return { reason, on: [...named], isGuess: false };
  const owners = things.ownersOf(self);
  const read = readBy(key, self, new Set(reason.match(WORD)), things);
  return { reason, on: read.filter((thing) => !owners.has(thing) && isTroubled(thing)), isGuess: true };
}
