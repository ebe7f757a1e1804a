import type { Context } from 'evenkeel';
import { type Coverage, dependents, detach, isConflict, kindOf } from './dependents.ts';
import { blocks, FOREGROUND, type Metadata, ORPHAN } from './policy.ts';

const ATTEMPTS = 20;

/**
 * Lets a deleting owner go, once its dependents are orphaned or no longer block it. Before a finalizer is removed, the
 * runtime confirms with the server that there is no dependent which this run did not see.
 */
export async function release(owner: Metadata, ctx: Context, covers: Coverage): Promise<'done'> {
  const policy = [ORPHAN, FOREGROUND].find((finalizer) => owner.metadata.finalizers?.includes(finalizer));
  if (policy === undefined) return 'done';

  const all = await dependents(ctx, covers);
  if (policy === ORPHAN) for (const dependent of all) await orphan(dependent, owner, ctx);
  else {
    // Each dependent has a key of its own, which sees that its owner waits, and deletes it.
    const blocker = all.find((dependent) => blocks(dependent, owner));
    if (blocker) return ctx.wait(`its dependent ${blocker.kind} ${blocker.metadata.name} to go`, { retry: '1h' });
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

/** A busy dependent is tried again on the spot, since starting over with all of them might never end. */
async function orphan(dependent: Metadata, owner: Metadata, ctx: Context): Promise<void> {
  const { name, namespace } = dependent.metadata;
  let latest: Metadata | undefined = dependent;
  for (let attempt = 1; latest; attempt++) {
    try {
      return await detach(ctx, latest, [owner.metadata.uid]);
    } catch (error) {
      if (!isConflict(error) || attempt === ATTEMPTS) throw error;
      latest = await ctx.get(kindOf(dependent), name, { namespace, metadataOnly: true });
    }
  }
}
