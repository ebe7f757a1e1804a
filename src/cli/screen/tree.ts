/** One object of the tree. */
export interface Branch {
  readonly name: string;
  readonly state: string;
  readonly mood: 'good' | 'busy' | 'bad';
  readonly branches: readonly Branch[];
}

/** Each branch, depth first, with the lines that lead to it. */
export function rowsOf(branches: readonly Branch[], indent?: string): (Branch & { readonly lead: string })[] {
  return branches.flatMap((each, index) => {
    const [twig, stem] = index === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    const isRoot = indent === undefined;
    return [{ ...each, lead: isRoot ? '' : indent + twig }, ...rowsOf(each.branches, isRoot ? '' : indent + stem)];
  });
}
