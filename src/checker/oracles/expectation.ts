import { OUTSIDE, type Problem, some } from '../problem.ts';
import { pathTo, titleOfMember } from './end-state.ts';
import { emptyTree, mergeInto, type Tree } from './tree.ts';

/**
 * What the end states of the fault-free trials have in common. A value on which they differ is undefined, and is not
 * compared.
 */
export interface Expectation {
  readonly count: number | undefined;
  readonly leaves: string | undefined;
  readonly children: ReadonlyMap<string, Expectation>;
  /** The children whose keys differ between trials, such as random names, merged into one node. */
  readonly others: Expectation | undefined;
  /** Whether the trials differ anywhere in this node or below it. */
  readonly isOpen: boolean;
}

/** One way in which an end state is not as expected. */
export interface Difference {
  readonly object: string;
  /** Empty for the object itself. */
  readonly path: string;
  readonly counts: readonly [actual: number, expected: number] | undefined;
}

function leavesOf({ leaves }: Tree): string {
  return leaves.length === 1 ? (leaves[0] as string) : leaves.toSorted().join('\0');
}

function unanimous<T>(values: readonly T[]): T | undefined {
  return values.every((value) => value === values[0]) ? values[0] : undefined;
}

function othersOf(tree: Tree, shared: { has(key: string): boolean }): Tree {
  const others = emptyTree();
  for (const [key, child] of tree.children ?? []) if (!shared.has(key)) mergeInto(others, child);
  return others;
}

function agree(trees: readonly Tree[], depth: number): Expectation {
  const keys = new Set(trees.flatMap(({ children }) => [...(children?.keys() ?? [])]));
  // At depth 0 the keys are kinds, and each stays separate even if some trials lack it. Deeper keys that some trials
  // lack are merged into `others`.
  const shared = new Set([...keys].filter((key) => depth === 0 || trees.every(({ children }) => children?.has(key))));
  const below = (key: string): Tree[] => trees.map(({ children }) => children?.get(key) ?? emptyTree());
  const others = shared.size < keys.size ? trees.map((tree) => othersOf(tree, shared)) : undefined;
  const count = unanimous(trees.map((tree) => tree.count));
  const leaves = unanimous(trees.map(leavesOf));
  const children = new Map([...shared].map((key) => [key, agree(below(key), depth + 1)]));
  const isOpen =
    count === undefined ||
    leaves === undefined ||
    others !== undefined ||
    [...children.values()].some((child) => child.isOpen);
  return { count, leaves, children, others: others && agree(others, depth + 1), isOpen };
}

/** What these end states have in common. */
export function expectationOf(trees: readonly Tree[]): Expectation {
  return agree(trees, 0);
}

const NOTHING: Expectation = { count: 0, leaves: '', children: new Map(), others: undefined, isOpen: false };

function placeOf([family = '', name = '', ...rest]: readonly string[]): Pick<Difference, 'object' | 'path'> {
  return { object: titleOfMember(family, name), path: rest.reduce(pathTo, '') };
}

/** Whether two differences are at the same place, or one is inside the other. */
export function overlaps(a: Difference, b: Difference): boolean {
  return a.object === b.object && (a.path.startsWith(b.path) || b.path.startsWith(a.path));
}

/** Calls back for each node of an expectation, down to those with no fixed count, and gives the same node of a tree. */
function walk(
  tree: Tree,
  expected: Expectation,
  visit: (keys: string[], tree: Tree, expected: Expectation) => void,
  keys: string[] = [],
): void {
  visit(keys, tree, expected);
  if (expected.count === undefined) return;
  for (const [key, child] of expected.children)
    if (child.isOpen) walk(tree.children?.get(key) ?? emptyTree(), child, visit, [...keys, key]);
  if (expected.others) walk(othersOf(tree, expected.children), expected.others, visit, [...keys, '*']);
}

/** An end state's counts at the places where the fault-free trials have different ones, in the same order for any state. */
export function openCounts(tree: Tree, expectation: Expectation): { object: string; path: string; count: number }[] {
  const found: { object: string; path: string; count: number }[] = [];
  walk(tree, expectation, (keys, { count }, expected) => {
    if (expected.count === undefined) found.push({ ...placeOf(keys), count });
  });
  return found;
}

/** One note for each object of which something is not compared, because the fault-free trials differ in it. */
export function describeOpen(expectation: Expectation): string[] {
  const parts = new Map<string, string[]>();
  walk(emptyTree(), expectation, (keys, _, { count, leaves }) => {
    const { object, path } = placeOf(keys);
    const part =
      count === undefined
        ? `${path ? `all of ${path}` : 'all'} but the number, which is compared only where it depends on the time alone`
        : leaves !== undefined
          ? keys.at(-1) === '*' && (path ? `the keys at ${path}` : 'the name')
          : path;
    if (part) parts.set(object, [...(parts.get(object) ?? []), part]);
  });
  return [...parts].map(
    ([object, all]) => `${object} differs among trials without faults, so this is exempt: ${all.join('; ')}`,
  );
}

/** Where an end state departs from an expectation. */
export function differences(tree: Tree, expectation: Expectation): Difference[] {
  const found: Difference[] = [];
  const keys: string[] = [];
  const note = (counts: Difference['counts']): void => {
    found.push({ ...placeOf(keys), counts });
  };
  const visit = (key: string, actual: Tree, expected: Expectation): void => {
    keys.push(key);
    compare(actual, expected);
    keys.pop();
  };
  function compare(actual: Tree, expected: Expectation): void {
    // The count differs even between fault-free trials, so nothing below this node is compared.
    if (expected.count === undefined) return;
    if (actual.count !== expected.count) return note([actual.count, expected.count]);
    if (expected.leaves !== undefined && leavesOf(actual) !== expected.leaves) return note(undefined);
    for (const [key, child] of expected.children) visit(key, actual.children?.get(key) ?? emptyTree(), child);
    if (expected.others) return visit('*', othersOf(actual, expected.children), expected.others);
    for (const [key, child] of actual.children ?? []) if (!expected.children.has(key)) visit(key, child, NOTHING);
  }
  compare(tree, expectation);
  return found;
}

function phrase({ path, counts }: Difference): string {
  if (!counts) return `${path} differs`;
  const [actual, expected] = counts;
  if (actual === 0) return `${path || 'it'} is missing`;
  if (expected === 0) return `${path || 'it'} should not be there`;
  return `there are ${actual}${path ? ` of ${path}` : ''} in place of ${expected}`;
}

/** Describes the first few differences of one object, such as `data.image differs`. */
export function describeDifferences(all: readonly Difference[], object: string): string {
  return some(all.filter((one) => one.object === object).map(phrase));
}

/** One `diverged` finding for each object that differs, those that are missing or too many first. */
export function divergences(all: readonly Difference[]): Problem[] {
  const weight = ({ object, path }: Difference): number => (object === OUTSIDE || path === '' ? 0 : 1);
  const objects = new Set(all.toSorted((a, b) => weight(a) - weight(b)).map(({ object }) => object));
  return [...objects].map((object) => ({
    finding: 'diverged',
    object,
    message: `the end state is not that of a trial without faults: ${describeDifferences(all, object)}`,
    remedy:
      'let every run work from what exists, whatever became of earlier runs; if this may differ, exempt it in a scenario',
  }));
}
