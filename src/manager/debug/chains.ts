// Following waits and children from an object to what holds it up. Pure.

import { causeOf } from '../../engine/report/cause.ts';
import type { Chain, ObjectRef } from './reports.ts';

export type Ending = Pick<Chain, 'is' | 'end'>;

/** What one key waits for. */
export interface Wait<T> {
  readonly reason: string;
  readonly on: readonly T[];
  /** The reason does not name them. */
  readonly isGuess: boolean;
}

/** What the search needs to know of an object. */
export interface Web<T> {
  refOf(thing: T): ObjectRef;
  /** What is wrong with the object itself. */
  faultsOf(thing: T): readonly Ending[];
  waitsOf(thing: T): readonly Wait<T>[];
  childrenOf(thing: T): readonly T[];
  /** What keeps the object from being done, if nothing else explains that. */
  delayOf(thing: T): Ending | undefined;
  /** What to say of an object that is waited for, if nothing is wrong with it or below it. */
  standingOf(thing: T): Ending | undefined;
}

/** How many more objects may be looked at. The operator stands still meanwhile, so all searches of an answer share one. */
export class Budget {
  visits = 100_000;
}

interface Step<T> {
  readonly by: Chain['links'][number]['by'];
  readonly thing: T;
}

interface Found<T> {
  readonly path: readonly Step<T>[];
  readonly ending: Ending;
  readonly rank: number;
  readonly alike: number;
}

const MAX_DEPTH = 24;
/** What somebody can fix comes before what may just take time. */
const ORDER: readonly Chain['is'][] = ['cycle', 'missing', 'finding', 'failing', 'waiting', 'idle'];

/** The same for causes that differ only in their names. */
export function likenessOf(root: ObjectRef, end: string): string {
  return `${root.kind} ${causeOf(end, root)}`;
}

function chainOf<T>(start: ObjectRef, { path, ending, alike }: Found<T>, web: Web<T>): Chain {
  const links = path.map(({ by, thing }) => ({ by, object: web.refOf(thing) }));
  const clauses = [...links.map(({ by, object }) => `${by} ${object.title}`), ending.end];
  return { start, links, ...ending, alike, text: `${start.title} ${clauses.join(', which ')}` };
}

/** The root causes that hold an object up, the likeliest first, and one for all that are alike. */
export function chainsFrom<T>(start: T, web: Web<T>, budget = new Budget()): Chain[] {
  const found = new Map<string, Found<T>>();
  /** Whether anything was found at or below each object that has been visited. */
  const visited = new Map<T, boolean>();

  function conclude(path: readonly Step<T>[], ending: Ending | undefined): boolean {
    if (!ending) return false;
    const likeness = likenessOf(web.refOf(path.at(-1)?.thing ?? start), ending.end);
    const rank = ORDER.indexOf(ending.is) + (path.some(({ by }) => by === 'may wait for') ? ORDER.length : 0);
    const earlier = found.get(likeness);
    const better = earlier && earlier.rank <= rank ? earlier : { path, ending, rank };
    found.set(likeness, { ...better, alike: earlier ? earlier.alike + 1 : 0 });
    return true;
  }

  function follow(path: readonly Step<T>[], step: Step<T>): boolean {
    const [onward, { thing }] = [[...path, step], step];
    const index = thing === start ? 0 : path.findIndex((earlier) => earlier.thing === thing) + 1;
    if (thing !== start && index === 0) {
      const isFound = visit(onward) || conclude(onward, web.standingOf(thing));
      visited.set(thing, isFound);
      return isFound;
    }
    const loop = onward.slice(index).map(({ by }) => by);
    // A child may wait for its owner, whose own troubles are told anyway.
    if (loop.includes('owns')) return false;
    const end = loop.includes('may wait for') ? 'may close a cycle of waits' : 'closes a cycle: none of them can go on';
    return conclude(onward, { is: 'cycle', end });
  }

  function explain(path: readonly Step<T>[], { reason, on, isGuess }: Wait<T>): boolean {
    const by = isGuess ? 'may wait for' : 'waits for';
    const leads = path.length < MAX_DEPTH ? on.map((thing) => follow(path, { by, thing })) : [];
    return (!isGuess && leads.includes(true)) || conclude(path, { is: 'waiting', end: `waits: ${reason}` });
  }

  function visit(path: readonly Step<T>[]): boolean {
    const thing = path.at(-1)?.thing ?? start;
    if (visited.has(thing) || budget.visits-- <= 0) return visited.get(thing) ?? false;
    visited.set(thing, false);
    const children = path.length < MAX_DEPTH ? web.childrenOf(thing) : [];
    const isFound =
      [
        ...web.faultsOf(thing).map((fault) => conclude(path, fault)),
        ...web.waitsOf(thing).map((wait) => explain(path, wait)),
        ...children.map((child) => visit([...path, { by: 'owns', thing: child }])),
      ].includes(true) || conclude(path, web.delayOf(thing));
    visited.set(thing, isFound);
    return isFound;
  }

  visit([]);
  return [...found.values()].sort((a, b) => a.rank - b.rank).map((each) => chainOf(web.refOf(start), each, web));
}
