/**
 * JSON in a form that ignores list order and generated names. Several values can share a node: the items of a list, or
 * objects whose names were generated from one prefix.
 */
export interface Tree {
  /** How many values there are here. */
  count: number;
  /** The scalar values at this node. */
  readonly leaves: string[];
  children: Map<string, Tree> | undefined;
}

export function emptyTree(): Tree {
  return { count: 0, leaves: [], children: undefined };
}

export function childOf(tree: Tree, key: string): Tree {
  const children = (tree.children ??= new Map<string, Tree>());
  let child = children.get(key);
  if (!child) children.set(key, (child = emptyTree()));
  return child;
}

/** Adds all of one tree to another. */
export function mergeInto(into: Tree, tree: Tree): Tree {
  into.count += tree.count;
  into.leaves.push(...tree.leaves);
  for (const [key, child] of tree.children ?? []) mergeInto(childOf(into, key), child);
  return into;
}
