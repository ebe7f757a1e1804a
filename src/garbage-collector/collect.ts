import { ApiError, type Context, type DeleteOptions, TerminalError } from 'evenkeel';
import type { DeletedOwners } from './deleted-owners.ts';
import { type Coverage, dependents, detach, kindOf, updateMetadata } from './dependents.ts';
import {
  decide,
  groupOf,
  isWaiting,
  type Metadata,
  type OwnerState,
  ownPolicy,
  type Reference,
  stateOf,
} from './policy.ts';

/** Deletes an object whose owners are all gone. If some remain, removes only the references to the others. */
export async function collect(
  object: Metadata,
  ctx: Context,
  covers: Coverage,
  deletedOwners: DeletedOwners,
): Promise<void> {
  const references = object.metadata.ownerReferences ?? [];
  if (references.length === 0 || (await hasUnresolvableOwner(object, ctx))) return;

  async function ownerState(reference: Reference): Promise<OwnerState> {
    const select = (found: Metadata): OwnerState => stateOf(reference, found);
    try {
      return (await ctx.get(kindOf(reference), reference.name, { metadataOnly: true, select })) ?? 'absent';
    } catch (error) {
      if (deletedOwners.has(reference, object.metadata.namespace, ctx)) return 'absent';
      // An owner name such as a/b is invalid in a request, so a retry cannot help.
      throw error instanceof Error && error.name === 'UsageError' ? new TerminalError(error.message) : error;
    }
  }

  const owners = await Promise.all(
    references.map(async (reference) => ({ ...reference, state: await ownerState(reference) })),
  );
  const decision = decide(owners);
  if (decision.is === 'keep') return;
  // The object itself is guarded by the preconditions of the writes below.
  await ctx.confirm({ kinds: references.map(kindOf), self: false });
  for (const owner of owners) if (owner.state === 'absent') await warnIfElsewhere(object, owner, ctx);
  if (decision.is === 'detach') await detach(ctx, object, decision.uids);
  if (decision.is !== 'delete') return;

  const own = decision.awaited ? await dependents(ctx, covers) : [];
  if (own.length === 0) return remove(object, ownPolicy(object), ctx);
  // Break a possible cycle of foreground deletions, in which each object would wait for the next.
  await remove(own.some(isWaiting) ? await unblock(object, ctx) : object, 'Foreground', ctx);
}

/** A reference has no namespace, so a cluster-scoped object cannot say which namespaced owner it means. */
async function hasUnresolvableOwner(object: Metadata, ctx: Context): Promise<boolean> {
  if (object.metadata.namespace !== undefined) return false;
  const namespaced = (await ctx.kinds()).filter((served) => served.namespaced);

  const unresolvable = (object.metadata.ownerReferences ?? []).filter((reference) =>
    namespaced.some(({ kind, group }) => kind === reference.kind && group === groupOf(reference.apiVersion)),
  );
  for (const reference of unresolvable) await warnIfElsewhere(object, reference, ctx);
  return unresolvable.length > 0;
}

async function warnIfElsewhere(object: Metadata, reference: Reference, ctx: Context): Promise<void> {
  const select = ({ metadata }: Metadata): string | undefined => metadata.namespace;
  const fields = { 'metadata.uid': reference.uid };
  const options = { allNamespaces: true, fields, metadataOnly: true, select } as const;
  // This list is only for a warning, so its failure must not block the deletion.
  const [namespace] = await ctx.list(kindOf(reference), options).catch(() => []);
  if (namespace === undefined || namespace === object.metadata.namespace) return;
  const message = `its owner ${reference.kind} ${reference.name} is in namespace ${namespace}, where no reference from here can reach`;
  ctx.event({ type: 'Warning', reason: 'OwnerRefInvalidNamespace', message });
}

function unblock(object: Metadata, ctx: Context): Promise<Metadata> {
  return updateMetadata(ctx, object, ({ ownerReferences = [] }) => {
    for (const reference of ownerReferences) reference.blockOwnerDeletion &&= false;
  });
}

/** Deletes the object, unless its owners have changed since it was examined. */
async function remove(object: Metadata, propagation: DeleteOptions['propagation'], ctx: Context): Promise<void> {
  const { name, uid, resourceVersion } = object.metadata;
  try {
    await ctx.delete(kindOf(object), name, { propagation, preconditions: { uid, resourceVersion } });
  } catch (error) {
    if (!ApiError.isStale(error)) throw error;
    // The conflict has refreshed the cache. If the owners and finalizers are unchanged, delete by UID alone. Otherwise
    // an object that changes all the time would never be deleted.
    const select = ({ metadata }: Metadata): string => JSON.stringify([metadata.ownerReferences, metadata.finalizers]);
    if ((await ctx.get(kindOf(object), name, { metadataOnly: true, select })) !== select(object)) throw error;
    await ctx.delete(kindOf(object), name, { propagation, preconditions: { uid } });
  }
}
