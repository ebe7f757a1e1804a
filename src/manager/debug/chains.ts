// Finds root causes: follows an object's waits and children to whatever blocks it. It has no side effects.

import { causeOf } from '../../engine/report/cause.ts';
import { groupBy, type Several, splitLarge, sumOf } from './grouping.ts';
import type { Chain, ObjectRef } from './reports.ts';

export type RootCause = Pick<Chain, 'is' | 'end'>;

/** What one key waits for. */
export interface Wait<T> {
  readonly reason: string;
  readonly on: readonly T[];
  /** True if the wait message does not name the objects, so that they were guessed from the reads. */
  readonly isGuess: boolean;
}

/** What the search needs to know of an object. */
export interface Graph<T> {
  refOf(node: T): ObjectRef;
  /** What is wrong with the object itself. */
  faultsOf(node: T): readonly RootCause[];
  waitsOf(node: T): readonly Wait<T>[];
  childrenOf(node: T): readonly T[];
  /** Why the object is not done yet, if nothing else explains that. */
  delayOf(node: T): RootCause | undefined;
  /** How to describe an awaited object that has no problem, and no child with one. */
  describeIdle(node: T): RootCause | undefined;
}

/**
 * Limits how many objects the searches for one response may visit. They block the event loop, so they share one budget.
 */
export class Budget {
  visits = 100_000;
  /** Set once a search has stopped for lack of visits, or at the greatest depth. */
  isCut = false;
}

interface Step<T> {
  readonly by: Chain['links'][number]['by'];
  readonly node: T;
}

interface Found<T> {
  readonly path: readonly Step<T>[];
  readonly ending: RootCause;
  readonly rank: number;
  /** How many ways lead to it. */
  arrivals: number;
}

const MAX_DEPTH = 24;
/** Causes that a person can fix come before those that may just take time. */
const ORDER: readonly Chain['is'][] = ['cycle', 'missing', 'finding', 'failing', 'waiting', 'idle'];

/** A grouping key, which is equal for causes that differ only in object names. */
export function groupKeyOf(root: ObjectRef, end: string): string {
  return `${root.kind}.${root.group} ${causeOf(end, root)}`;
}

function chainOf<T>(
  start: ObjectRef,
  [{ path, ending, arrivals }, ...others]: Several<Found<T>>,
  graph: Graph<T>,
): Chain {
  const links = path.map(({ by, node }) => ({ by, object: graph.refOf(node) }));
  const clauses = [...links.map(({ by, object }) => `${by} ${object.title}`), ending.end];
  const waiters = arrivals > 1 && ending.is !== 'cycle' ? arrivals : undefined;
  return { start, links, ...ending, alike: others.length, waiters, text: `${start.title} ${clauses.join(', which ')}` };
}

/** The root causes that block an object, most likely first, and then largest first. Similar causes are reported once. */
export function chainsFrom<T>(start: T, graph: Graph<T>, budget = new Budget()): Chain[] {
  const found: Found<T>[] = [];
  /** Whether anything was found at or below each object that has been visited. */
  const visited = new Map<T, boolean>();
  /** The first cause at or below each of those. */
  const firstBelow = new Map<T, Found<T> | undefined>();

  function conclude(path: readonly Step<T>[], ending: RootCause | undefined): boolean {
    if (!ending) return false;
    const rank = ORDER.indexOf(ending.is) + (path.some(({ by }) => by === 'may wait for') ? ORDER.length : 0);
    found.push({ path, ending, rank, arrivals: 1 });
    return true;
  }

  function follow(path: readonly Step<T>[], step: Step<T>): boolean {
    const [onward, { node }] = [[...path, step], step];
    const index = node === start ? 0 : path.findIndex((earlier) => earlier.node === node) + 1;
    if (node !== start && index === 0) {
      const [known, { length }] = [firstBelow.get(node), found];
      if (known && step.by === 'waits for') known.arrivals++;
      const isFound = visit(onward) || conclude(onward, graph.describeIdle(node));
      visited.set(node, isFound);
      if (!known) firstBelow.set(node, found[length]);
      return isFound;
    }
    const loop = onward.slice(index).map(({ by }) => by);
    // A child that waits for its owner is no deadlock. The owner's problems are reported anyway.
    if (loop.includes('owns')) return false;
    const end = loop.includes('may wait for') ? 'may close a cycle of waits' : 'closes a cycle: none of them can go on';
    return conclude(onward, { is: 'cycle', end });
  }

  function withinDepth(path: readonly Step<T>[], next: readonly T[]): readonly T[] {
    if (path.length < MAX_DEPTH) return next;
    budget.isCut ||= next.length > 0;
    return [];
  }

  function explain(path: readonly Step<T>[], { reason, on, isGuess }: Wait<T>): boolean {
    const by = isGuess ? 'may wait for' : 'waits for';
    const leads = withinDepth(path, on).map((node) => follow(path, { by, node }));
    return (!isGuess && leads.includes(true)) || conclude(path, { is: 'waiting', end: `waits: ${reason}` });
  }

  function visit(path: readonly Step<T>[]): boolean {
    const node = path.at(-1)?.node ?? start;
    if (visited.has(node)) return visited.get(node) ?? false;
    if (budget.visits-- <= 0) {
      budget.isCut = true;
      return false;
    }
    visited.set(node, false);
    const children = withinDepth(path, graph.childrenOf(node));
    const isFound =
      [
        ...graph.faultsOf(node).map((fault) => conclude(path, fault)),
        ...graph.waitsOf(node).map((wait) => explain(path, wait)),
        ...children.map((child) => visit([...path, { by: 'owns', node: child }])),
      ].includes(true) || conclude(path, graph.delayOf(node));
    visited.set(node, isFound);
    return isFound;
  }

  visit([]);
  const sizeOf = ({ arrivals }: Found<T>): number => arrivals;
  return groupBy(found, ({ path, ending }) => groupKeyOf(graph.refOf(path.at(-1)?.node ?? start), ending.end))
    .flatMap((alike) => splitLarge(alike, sizeOf))
    .map((group) => group.sort((a, b) => a.rank - b.rank))
    .sort((a, b) => a[0].rank - b[0].rank || sumOf(b, sizeOf) - sumOf(a, sizeOf))
    .map((group) => chainOf(graph.refOf(start), group, graph));
}
