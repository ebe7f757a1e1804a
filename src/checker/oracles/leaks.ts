import { listAt, member } from '../../model/json.ts';
import { OUTSIDE, type Problem, some } from '../problem.ts';
import { exemptionsFor, pathTo } from './end-state.ts';
import type { Tree } from './tree.ts';
import type { Item } from '../item.ts';
import type { Exemption } from '../script.ts';

/** The finalizers that the user has put on an object. Nobody in the simulation may be there to remove them. */
export function usersFinalizers({ script }: Item): unknown[] {
  return script.flatMap(({ body }) => listAt(member(body, 'metadata'), 'finalizers'));
}

/** Whether an object is being deleted, and is held by more than the user's own finalizers or a Pod that uses it. */
export function isStuck(item: Item): boolean {
  const { deletionTimestamp, finalizers = [] } = item.object.metadata;
  return (
    deletionTimestamp !== undefined &&
    finalizers.some(
      (finalizer) => finalizer !== 'kubernetes.io/pvc-protection' && !usersFinalizers(item).includes(finalizer),
    )
  );
}

/** Returns the paths that hold more values in `now` than in `before`. */
function growth(now: Tree, before: Tree | undefined, path: string): string[] {
  if (now.count > (before?.count ?? 0)) return [path || 'its state'];
  return [...(now.children ?? [])].flatMap(([key, child]) =>
    growth(child, before?.children?.get(key), pathTo(path, key)),
  );
}

/** Reports what remains after the user has deleted all their objects. */
export function leftovers(
  items: readonly Item[],
  outside: { readonly before: Tree; readonly after: Tree },
  exempt: readonly Exemption[],
): Problem[] {
  const judged = items.filter((item) => !exemptionsFor(item, exempt).some(({ field }) => field === undefined));
  const stuck = judged.filter(isStuck).map(({ title, object }): Problem => ({
    finding: 'stall',
    object: title,
    message: `its deletion never finishes: it keeps the finalizer ${some(object.metadata.finalizers ?? [])}`,
    remedy: 'whoever adds a finalizer must remove it, also when the object is deleted first or last',
  }));
  if (stuck.length > 0) return stuck;

  const uids = new Set(items.map(({ object }) => object.metadata.uid));
  const isOwned = ({ object }: Item): boolean =>
    object.metadata.ownerReferences?.some(({ uid }) => uids.has(uid)) ?? false;
  const left = judged.filter(
    (item) => item.madeBy === 'operator' && !item.object.metadata.deletionTimestamp && !isOwned(item),
  );
  const leaks = left.map(({ title }): Problem => ({
    finding: 'leak',
    object: title,
    message: 'the operator made it, and it is still there when everything else has been deleted',
    remedy: 'give it an owner, or delete it in finalize; if it is meant to stay, exempt it in a scenario',
  }));
  const grown = growth(outside.after, outside.before, '');
  if (grown.length === 0) return leaks;
  const message = `something is still there when everything has been deleted: ${some(grown)}`;
  const remedy = 'delete it in finalize, and find it there by a name or a tag, for its id may never have been saved';
  return [...leaks, { finding: 'leak', object: OUTSIDE, message, remedy }];
}
