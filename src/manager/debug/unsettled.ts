// All that is held up, grouped by its root cause.

import type { Key } from '../../engine/schedule/key.ts';
import { Budget, chainsFrom, type Ending, likenessOf } from './chains.ts';
import type { Wanted } from './find-thing.ts';
import type { Moment } from './moment.ts';
import type { Chain, KeyRow, Unsettled } from './reports.ts';
import type { Thing } from './things.ts';

const MAX_GROUPS = 50;
const MAX_IN_GROUP = 5;
export const MAX_FINDINGS = 20;

interface Root {
  readonly cause: string;
  readonly likeness: string;
}

function rootAt({ ref }: Pick<Thing, 'ref'>, { end }: Pick<Ending, 'end'>): Root {
  return { cause: `${ref.title} ${end}`, likeness: likenessOf(ref, end) };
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
  readonly #moment: Moment;
  readonly #budget = new Budget();
  readonly #known = new Map<Thing, Root | undefined>();

  constructor(moment: Moment) {
    this.#moment = moment;
  }

  /** That of one key, whatever the other keys of its object do. There is none if nothing holds it up. */
  of(key: Key, thing: Thing): Root | undefined {
    const moment = this.#moment;
    const [fault] = moment.faultsOfKey(key, thing);
    if (fault) return rootAt(thing, fault);
    const wait = moment.waitOf(key, thing);
    if (wait) {
      const root = (wait.isGuess ? [] : wait.on).map((other) => this.#below(other)).find(Boolean);
      return root ?? rootAt(thing, { end: `waits: ${wait.reason}` });
    }
    // An object that is only not ready counts once, however many controllers it has.
    if (key !== thing.keys[0] || thing.keys.some((each) => moment.isStuck(each, thing))) return undefined;
    const unreadiness = moment.unreadinessOf(thing);
    return unreadiness && (this.#below(thing) ?? rootAt(thing, unreadiness));
  }

  #below(thing: Thing): Root | undefined {
    if (!this.#known.has(thing)) {
      const [chain] = chainsFrom(thing, this.#moment, this.#budget);
      const standing = this.#moment.standingOf(thing);
      this.#known.set(thing, chain ? rootOfChain(chain) : standing && rootAt(thing, standing));
    }
    return this.#known.get(thing);
  }
}

export function unsettled(
  moment: Moment,
  { namespace, cluster }: Pick<Wanted, 'namespace' | 'cluster'> = {},
): Unsettled {
  const all = moment.things.keys.filter(
    ([, { ref }]) => (namespace ?? ref.namespace) === ref.namespace && (cluster ?? ref.cluster) === ref.cluster,
  );
  const roots = new Roots(moment);
  const groups = new Map<string, { causes: Set<string>; count: number; keys: KeyRow[] }>();
  let busy = 0;
  for (const [key, thing] of all) {
    const root = roots.of(key, thing);
    if (!root) {
      if (!key.isIdle) busy++;
      continue;
    }
    const group = groups.get(root.likeness) ?? { causes: new Set(), count: 0, keys: [] };
    groups.set(root.likeness, group);
    group.causes.add(root.cause);
    if (++group.count <= MAX_IN_GROUP) group.keys.push(moment.rowOf(key, thing));
  }
  const largest = [...groups.values()].sort((a, b) => b.count - a.count).slice(0, MAX_GROUPS);
  return {
    keys: all.length,
    stuck: [...groups.values()].reduce((sum, { count }) => sum + count, 0),
    busy,
    findings: moment.findings
      .filter(({ name, finding }) => name === undefined || finding === 'leftover')
      .slice(0, MAX_FINDINGS),
    groups: largest.map(({ causes: [first = '', ...like], count, keys }) => ({
      cause: like.length > 0 ? `${first} (and ${like.length} like it)` : first,
      count,
      keys,
    })),
    moreGroups: groups.size - largest.length,
    notices: moment.notices,
  };
}
