// Lists the blocked keys, grouped by root cause.

import type { Key } from '../../engine/schedule/key.ts';
import { Budget, chainsFrom, type RootCause, groupKeyOf } from './chains.ts';
import type { ObjectQuery } from './find-object.ts';
import type { Snapshot } from './snapshot.ts';
import type { Chain, KeyRow, Unsettled } from './reports.ts';
import type { ObjectNode } from './object-graph.ts';

const MAX_GROUPS = 50;
const MAX_IN_GROUP = 5;
export const MAX_FINDINGS = 20;

interface Root {
  readonly cause: string;
  readonly likeness: string;
}

function rootAt({ ref }: Pick<ObjectNode, 'ref'>, { end }: Pick<RootCause, 'end'>): Root {
  return { cause: `${ref.title} ${end}`, likeness: groupKeyOf(ref, end) };
}

function rootOfChain(chain: Chain): Root {
  const way = [chain.start, ...chain.links.map(({ object }) => object)];
  const ref = way.at(-1) ?? chain.start;
  if (chain.is !== 'cycle') return rootAt({ ref }, chain);
  const members = way
    .slice(way.indexOf(ref), -1)
    .map(({ title }) => title)
    .sort();
  return { cause: `${members.join(' and ')} wait for each other, in a cycle`, likeness: members.join() };
}

/** Finds root causes. Many keys may wait for one object, and that is searched once. */
class Roots {
  readonly #snapshot: Snapshot;
  readonly #budget = new Budget();
  readonly #known = new Map<ObjectNode, Root | undefined>();

  constructor(snapshot: Snapshot) {
    this.#snapshot = snapshot;
  }

  /** The root cause for one key, ignoring the object's other keys. `undefined` if the key is not blocked. */
  of(key: Key, node: ObjectNode): Root | undefined {
    const snapshot = this.#snapshot;
    const [fault] = snapshot.faultsOfKey(key, node);
    if (fault) return rootAt(node, fault);
    const wait = snapshot.waitOf(key, node);
    if (wait) {
      const root = (wait.isGuess ? [] : wait.on).map((other) => this.#below(other)).find(Boolean);
      return root ?? rootAt(node, { end: `waits: ${wait.reason}` });
    }
    // An object that is only not ready counts once, however many controllers it has.
    if (key !== node.keys[0] || node.keys.some((each) => snapshot.isStuck(each, node))) return undefined;
    const unreadiness = snapshot.unreadinessOf(node);
    return unreadiness && (this.#below(node) ?? rootAt(node, unreadiness));
  }

  #below(node: ObjectNode): Root | undefined {
    if (!this.#known.has(node)) {
      const [chain] = chainsFrom(node, this.#snapshot, this.#budget);
      const standing = this.#snapshot.describeIdle(node);
      this.#known.set(node, chain ? rootOfChain(chain) : standing && rootAt(node, standing));
    }
    return this.#known.get(node);
  }
}

export function unsettled(
  snapshot: Snapshot,
  { namespace, cluster }: Pick<ObjectQuery, 'namespace' | 'cluster'> = {},
): Unsettled {
  const all = snapshot.graph.keys.filter(
    ([, { ref }]) => (namespace ?? ref.namespace) === ref.namespace && (cluster ?? ref.cluster) === ref.cluster,
  );
  const roots = new Roots(snapshot);
  const groups = new Map<string, { causes: Set<string>; count: number; keys: KeyRow[] }>();
  let busy = 0;
  for (const [key, node] of all) {
    const root = roots.of(key, node);
    if (!root) {
      if (!key.isIdle) busy++;
      continue;
    }
    const group = groups.get(root.likeness) ?? { causes: new Set(), count: 0, keys: [] };
    groups.set(root.likeness, group);
    group.causes.add(root.cause);
    if (++group.count <= MAX_IN_GROUP) group.keys.push(snapshot.rowOf(key, node));
  }
  const largest = [...groups.values()].sort((a, b) => b.count - a.count).slice(0, MAX_GROUPS);
  return {
    keys: all.length,
    stuck: [...groups.values()].reduce((sum, { count }) => sum + count, 0),
    busy,
    findings: snapshot.findings
      .filter(({ name, finding }) => name === undefined || finding === 'leftover')
      .slice(0, MAX_FINDINGS),
    groups: largest.map(({ causes: [first = '', ...like], count, keys }) => ({
      cause: like.length > 0 ? `${first} (and ${like.length} like it)` : first,
      count,
      keys,
    })),
    moreGroups: groups.size - largest.length,
    notices: snapshot.notices,
  };
}
