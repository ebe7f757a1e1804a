// Following waits and children from an object to what holds it up. Pure.

import type { Chain, ObjectRef } from './reports.ts';

export type Ending = Pick<Chain, 'is' | 'end'>;

/** What the search needs to know of an object. */
export interface Web<T> {
  refOf(thing: T): ObjectRef;
  /** What is wrong with the object itself. */
  faultsOf(thing: T): readonly Ending[];
  waitsOf(thing: T): readonly { readonly reason: string; readonly on: readonly T[] }[];
  childrenOf(thing: T): readonly T[];
  /** What to say of an object that reports that it is not ready, if nothing else explains that. */
  unreadinessOf(thing: T): Ending | undefined;
  /** What to say of an object that is waited for, if nothing is wrong with it or below it. */
  standingOf(thing: T): Ending;
}

interface Step<T> {
  readonly by: Chain['links'][number]['by'];
  readonly thing: T;
}

const MAX_DEPTH = 24;
const MAX_VISITS = 5000;
const MAX_FOUND = 20;
/** What somebody can mend comes before what may just take time. */
const ORDER: readonly Chain['is'][] = ['cycle', 'missing', 'finding', 'failing', 'waiting', 'idle'];

/** The root causes that hold an object up, the likeliest first. */
export function chainsFrom<T>(start: T, web: Web<T>, most = MAX_FOUND): Chain[] {
  const chains: Chain[] = [];
  /** Whether anything was found at or below each object that has been visited. */
  const visited = new Map<T, boolean>();

  function conclude(path: readonly Step<T>[], ending: Ending): true {
    const links = path.map(({ by, thing }) => ({ by, object: web.refOf(thing) }));
    const clauses = [...links.map(({ by, object }) => `${by} ${object.title}`), ending.end];
    chains.push({
      start: web.refOf(start),
      links,
      ...ending,
      text: `${web.refOf(start).title} ${clauses.join(', which ')}`,
    });
    return true;
  }

  function awaited(path: readonly Step<T>[], thing: T, reason: string): boolean {
    const onward = [...path, { by: 'waits for', thing } as const];
    const index = thing === start ? 0 : path.findIndex((step) => step.thing === thing) + 1;
    if (thing !== start && index === 0) return visit(onward) || conclude(onward, web.standingOf(thing));
    if (onward.slice(index).every(({ by }) => by === 'waits for'))
      return conclude(onward, { is: 'cycle', end: 'closes a cycle: none of them can go on' });
    // A child waits for its owner, whose own troubles are told anyway.
    return path.every(({ by }) => by === 'owns') && conclude(path, { is: 'idle', end: `waits: ${reason}` });
  }

  function visit(path: readonly Step<T>[]): boolean {
    const thing = path.at(-1)?.thing ?? start;
    if (visited.has(thing)) return visited.get(thing) ?? false;
    if (chains.length >= most || visited.size >= MAX_VISITS) return true;
    visited.set(thing, false);
    const found = web.faultsOf(thing).map((fault): boolean => conclude(path, fault));
    for (const { reason, on } of web.waitsOf(thing)) {
      if (on.length === 0 || path.length >= MAX_DEPTH)
        found.push(conclude(path, { is: 'waiting', end: `waits: ${reason}` }));
      else for (const other of on) found.push(awaited(path, other, reason));
    }
    for (const child of path.length < MAX_DEPTH ? web.childrenOf(thing) : []) {
      if (chains.length >= most) break;
      found.push(visit([...path, { by: 'owns', thing: child }]));
    }
    const unreadiness = found.includes(true) ? undefined : web.unreadinessOf(thing);
    if (unreadiness) found.push(conclude(path, unreadiness));
    visited.set(thing, found.includes(true));
    return found.includes(true);
  }

  visit([]);
  return chains.sort((a, b) => ORDER.indexOf(a.is) - ORDER.indexOf(b.is));
}
