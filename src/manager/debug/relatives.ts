// The keys that are related to one object.

import type { Key } from '../../engine/schedule/key.ts';
import type { ObjectGraph, ObjectNode } from './object-graph.ts';
import type { Snapshot } from './snapshot.ts';

/** The objects that a key is known to wait for. */
export function awaitedBy(snapshot: Snapshot, key: Key, node: ObjectNode): readonly ObjectNode[] {
  const wait = snapshot.waitOf(key, node);
  return wait && !wait.isGuess ? wait.on : [];
}

/** The parked keys that wait for an object. */
export function waitersOf(snapshot: Snapshot, node: ObjectNode): ObjectGraph['keys'] {
  return snapshot.graph.keys.filter(
    ([key, other]) => key.parked?.includes(node.ref.name) && awaitedBy(snapshot, key, other).includes(node),
  );
}

/** The keys of an object, and of all that it owns or waits for, directly or not. */
export function keysBelow(snapshot: Snapshot, start: ObjectNode): ObjectGraph['keys'] {
  const nodes = new Set([start]);
  for (const node of nodes) {
    const awaited = node.keys.flatMap((key) => snapshot.waitOf(key, node)?.on ?? []);
    for (const next of [...snapshot.childrenOf(node), ...awaited]) nodes.add(next);
  }
  return snapshot.graph.keys.filter(([, node]) => nodes.has(node));
}
