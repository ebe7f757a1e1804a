// Decides for each key whether it is held up, and by what. Every view asks here, so that all give the same answer.

import type { Key } from '../../engine/schedule/key.ts';
import { Budget, chainsFrom, groupKeyOf, type RootCause } from './chains.ts';
import type { ObjectNode } from './object-graph.ts';
import type { Chain, KeyRow, KeyState } from './reports.ts';
import type { Snapshot } from './snapshot.ts';

export interface Root {
  /** The object at which the cause lies. */
  readonly title: string;
  readonly cause: string;
  readonly likeness: string;
}

function rootAt({ ref }: Pick<ObjectNode, 'ref'>, { end }: Pick<RootCause, 'end'>): Root {
  return { title: ref.title, cause: `${ref.title} ${end}`, likeness: groupKeyOf(ref, end) };
}

function rootOfChain(chain: Chain): Root {
  const way = [chain.start, ...chain.links.map(({ object }) => object)];
  const ref = way.at(-1) ?? chain.start;
  if (chain.is !== 'cycle') return rootAt({ ref }, chain);
  const members = way
    .slice(way.indexOf(ref), -1)
    .map(({ title }) => title)
    .sort();
  return {
    title: members.join(),
    cause: `${members.join(' and ')} wait for each other, in a cycle`,
    likeness: members.join(),
  };
}

/** The verdicts for one response. Many keys may wait for one object, and that is searched once. */
export class Verdicts {
  readonly #snapshot: Snapshot;
  readonly #budget = new Budget();
  readonly #known = new Map<ObjectNode, Root | undefined>();
  readonly #roots = new Map<Key, Root | undefined>();
  #suspects: ReadonlySet<ObjectNode> | undefined;

  constructor(snapshot: Snapshot) {
    this.#snapshot = snapshot;
  }

  /** The snapshot's notices, and one more if a search so far has met its limits. */
  get notices(): string[] {
    const cut = 'there are too many objects to follow them all, so some causes may be missing';
    return [...this.#snapshot.notices, ...(this.#budget.isCut ? [cut] : [])];
  }

  chainsFrom(node: ObjectNode): Chain[] {
    return chainsFrom(node, this.#snapshot, this.#budget);
  }

  /** The key's own root cause, or that of its object if the key rests. `undefined` if it is not held up. */
  rootOf(key: Key, node: ObjectNode): Root | undefined {
    if (!this.#roots.has(key)) this.#roots.set(key, this.#findRoot(key, node));
    return this.#roots.get(key);
  }

  #findRoot(key: Key, node: ObjectNode): Root | undefined {
    const snapshot = this.#snapshot;
    const [fault] = snapshot.faultsOfKey(key, node);
    if (fault) return rootAt(node, fault);
    const wait = snapshot.waitOf(key, node);
    if (wait) {
      const root = (wait.isGuess ? [] : wait.on).map((other) => this.#awaited(other)).find(Boolean);
      return root ?? rootAt(node, { end: `waits: ${wait.reason}` });
    }
    if (!key.isIdle || !this.#isSuspect(node)) return undefined;
    // Asking the object's other key saves a search, which may be long if that key waits for an owner.
    const stuck = node.keys.find((other) => other !== key && other.isIdle && snapshot.isStuck(other, node));
    return stuck && !snapshot.isStuck(key, node) ? this.rootOf(stuck, node) : this.#below(node);
  }

  stateOf(key: Key, node: ObjectNode): KeyState {
    const state = this.#snapshot.stateOf(key);
    return state === 'resting' && this.rootOf(key, node) ? 'blocked' : state;
  }

  rowOf(key: Key, node: ObjectNode): KeyRow {
    const snapshot = this.#snapshot;
    const state = this.stateOf(key, node);
    const note = snapshot.noteOf(key, node) ?? (state === 'queued' ? snapshot.delayOf(node)?.end : undefined);
    const cause = this.rootOf(key, node)?.cause;
    const isToldByNote =
      note !== undefined && (cause === note || (cause?.startsWith(`${node.ref.title} `) && cause.endsWith(note)));
    return {
      object: node.ref,
      controller: key.controllerName,
      state,
      note,
      cause: isToldByNote ? undefined : cause,
      findings: snapshot.findingsOf(key, node).map(({ finding }) => finding),
    };
  }

  /** Whether something is amiss with the object or a descendant. Only then is a search worth its cost. */
  #isSuspect(node: ObjectNode): boolean {
    const snapshot = this.#snapshot;
    const isAmiss = (each: ObjectNode): boolean =>
      each.keys.some((key) => snapshot.isStuck(key, each)) ||
      snapshot.faultsOf(each).length > 0 ||
      snapshot.delayOf(each) !== undefined;
    this.#suspects ??= snapshot.graph.ownersOf(snapshot.graph.tracked.filter(isAmiss));
    return this.#suspects.has(node);
  }

  #awaited(node: ObjectNode): Root | undefined {
    const standing = this.#snapshot.describeIdle(node);
    return this.#below(node) ?? (standing && rootAt(node, standing));
  }

  #below(node: ObjectNode): Root | undefined {
    if (!this.#known.has(node)) {
      const [chain] = this.chainsFrom(node);
      this.#known.set(node, chain && rootOfChain(chain));
    }
    return this.#known.get(node);
  }
}
