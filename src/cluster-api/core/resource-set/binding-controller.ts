import { type Context, type Controller, defineController, type Frozen, type Kind, type KubeObject } from 'evenkeel';
import { Cluster } from '../../api/cluster.ts';
import { ANNOTATION } from '../../api/names.ts';
import { ClusterResourceSet, ClusterResourceSetBinding } from '../../api/resource-set.ts';
import { hasAnnotation, isDeleting } from '../common/metadata.ts';
import { removeEntry, setsIn } from './binding.ts';

/** Removes deleted sets from a binding. Deletes the binding when its last set or its Cluster is deleted. */
export function bindingController(): Controller {
  return defineController({
    name: 'clusterresourcesetbinding',
    for: ClusterResourceSetBinding,
    async reconcile(binding, ctx) {
      const { name, uid, resourceVersion } = binding.metadata;
      const sets = setsIn(binding);
      const going: string[] = [];
      for (const set of sets) if (await isGoing(ctx, ClusterResourceSet, set, isBeingDeleted)) going.push(set);
      const isEmptied = going.length > 0 && going.length === sets.length;
      if (isEmptied || (await isGoing(ctx, Cluster, binding.spec.clusterName, isDeleting)))
        return ctx.delete(ClusterResourceSetBinding, name, { preconditions: { uid, resourceVersion } });
      return ctx.update(ClusterResourceSetBinding, binding, (draft) => going.forEach((set) => removeEntry(draft, set)));
    },
  });
}

/** A paused set is not deleted yet, so it keeps its entries. */
function isBeingDeleted(set: Frozen<KubeObject>): boolean {
  return isDeleting(set) && !hasAnnotation(set, ANNOTATION.paused);
}

/** Whether an object is gone, or `select` says that it soon will be. */
async function isGoing(ctx: Context, kind: Kind, name: string, select: typeof isBeingDeleted): Promise<boolean> {
  const going = await ctx.get(kind, name, { select });
  // Deleting a binding by mistake would apply the ApplyOnce resources again.
  if (going === undefined) await ctx.confirm({ kinds: [kind] });
  return going ?? true;
}
