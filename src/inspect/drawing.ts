// The boxes and arrows of an object's graphs, without their layout.

import type { Explanation, KeyDetail, KeyState, ObjectRef, Read } from '../manager/debug/reports.ts';

export interface Box {
  readonly title: string;
  readonly note?: string | undefined;
  readonly tone?: 'self' | 'bad' | undefined;
  readonly object?: ObjectRef | undefined;
  /** Set if the box stands for the objects that are not drawn. */
  readonly isRest?: boolean;
}

export interface Arrow {
  readonly from: string;
  readonly to: string;
  readonly text: string;
  readonly tone?: 'bad' | undefined;
}

export interface Drawing {
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

/** The most children, and the most reads, that are drawn. The lists beside the graph have the rest. */
const MAX_DRAWN = 6;
const STUCK: readonly KeyState[] = ['failed', 'held', 'retrying', 'paced', 'parked', 'blocked'];

function boxOf(read: Read): Box {
  if (read.is === 'list') return { title: read.title, note: `a list of ${read.count}` };
  return { title: read.object.title, object: read.object, note: read.exists === false ? 'does not exist' : undefined };
}

/** The graph around an object. A box keeps the style of its first mention, so root causes are added first. */
export function surroundingsOf({ object, causes, keys, children, moreChildren }: Explanation): Drawing {
  const boxes = new Map<string, Box>([[object.title, { title: object.title, tone: 'self' }]]);
  const arrows = new Map<string, Arrow>();
  const draw = (from: string, text: string, box: Box, tone?: 'bad'): void => {
    const way = `${from}\n${box.title}`;
    if (!boxes.has(box.title)) boxes.set(box.title, box);
    if (!arrows.has(way)) arrows.set(way, { from, to: box.title, text, tone });
  };
  for (const { links, end } of causes) {
    for (const [index, { by, object: next }] of links.entries()) {
      const last = index === links.length - 1 ? ({ note: end, tone: 'bad' } as const) : {};
      draw(links[index - 1]?.object.title ?? object.title, by, { title: next.title, object: next, ...last }, 'bad');
    }
  }
  const drawSome = (text: string, all: readonly Box[], unlisted: number): void => {
    const isFresh = ({ title }: Box, index: number): boolean =>
      !arrows.has(`${object.title}\n${title}`) && all.findIndex((other) => other.title === title) === index;
    const fresh = all.filter(isFresh);
    const rest = Math.max(0, fresh.length - MAX_DRAWN) + unlisted;
    for (const box of fresh.slice(0, MAX_DRAWN)) draw(object.title, text, box);
    if (rest > 0) draw(object.title, text, { title: `${rest} more that it ${text}`, isRest: true });
  };
  const reads = keys.flatMap((key) => key.reads);
  const isChild = (read: Read): boolean => read.is === 'object' && read.isChild;
  const keyed = children.map(({ object: child, state = 'resting' }): Box => {
    const note = state === 'resting' ? undefined : state;
    return { title: child.title, object: child, note, tone: STUCK.includes(state) ? 'bad' : undefined };
  });
  // Where children are left unlisted, a read may be one of those, and would count twice.
  const others = moreChildren > 0 ? [] : reads.filter(isChild).map(boxOf);
  drawSome('owns', [...keyed, ...others], moreChildren);
  drawSome(
    'reads',
    reads.filter((read) => !isChild(read)).map(boxOf),
    keys.reduce((sum, key) => sum + key.moreReads, 0),
  );
  return { boxes: [...boxes.values()], arrows: [...arrows.values()] };
}

/** The loop of a key that spins or fights. */
export function loopOf({ findings, runs }: KeyDetail): Drawing | undefined {
  const turns = runs.findLast(({ loop }) => loop)?.loop;
  if (!turns || !findings.some(({ finding }) => finding === 'spin' || finding === 'fight')) return undefined;
  const titles = new Set(turns.flatMap(({ from, to }) => [from, to]));
  return { boxes: [...titles].map((title) => ({ title })), arrows: turns.map((turn) => ({ ...turn, tone: 'bad' })) };
}
