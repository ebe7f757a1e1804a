import { type Context, ApiError } from 'evenkeel';
import { type Coverage, dependents, detach, kindOf } from './dependents.ts';
import { blocks, FOREGROUND, type Metadata, ORPHAN } from './policy.ts';

const ATTEMPTS = 20;

/**
 * Removes the `orphan` or `foregroundDeletion` finalizer, once the dependents are orphaned or no longer block the
 * deletion. Before any finalizer is removed, the runtime confirms with the server that the run missed no dependent.
 */
export async function release(owner: Metadata, ctx: Context, covers: Coverage): Promise<'done'> {
  const policy = [ORPHAN, FOREGROUND].find((finalizer) => owner.metadata.finalizers?.includes(finalizer));
  if (policy === undefined) return 'done';

  const all = await dependents(ctx, covers);
  if (policy === ORPHAN) for (const dependent of all) await orphan(dependent, owner, ctx);
  else {
    // Each dependent is deleted by its own key, which sees that the owner is waiting.
    const blocker = all.find((dependent) => blocks(dependent, owner));
    if (blocker) return ctx.wait(`its dependent ${blocker.kind} ${blocker.metadata.name} to go`, { retry: false });
  }

  await ctx.update(
    kindOf(owner),
    owner,
    ({ metadata }) => {
      metadata.finalizers = metadata.finalizers?.filter((finalizer) => finalizer !== policy);
    },
    { metadataOnly: true },
  );
  return 'done';
}

/**
 * Retries a conflict for this one dependent. Repeating the whole run might never succeed if many dependents keep
 * changing.
 */
async function orphan(dependent: Metadata, owner: Metadata, ctx: Context): Promise<void> {
  const { name, namespace } = dependent.metadata;
  let latest: Metadata | undefined = dependent;
  for (let attempt = 1; latest; attempt++) {
    try {
      return await detach(ctx, latest, [owner.metadata.uid]);
    } catch (error) {
      if (!ApiError.isStale(error) || attempt === ATTEMPTS) throw error;
      latest = await ctx.get(kindOf(dependent), name, { namespace, metadataOnly: true });
    }
  }
}
