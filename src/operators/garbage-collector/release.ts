import type { Context } from 'evenkeel';
import { dependents, detach, kindOf } from './dependents.ts';
import { blocks, FOREGROUND, type Metadata, ORPHAN } from './policy.ts';

/**
 * Lets a deleting owner go, once its dependents are orphaned or no longer block it. Before a finalizer is removed, the
 * runtime confirms with the server that there is no dependent which this run did not see.
 */
export async function release(last: Metadata, ctx: Context): Promise<'done'> {
  const policy = [ORPHAN, FOREGROUND].find((finalizer) => last.metadata.finalizers?.includes(finalizer));
  if (policy === undefined) return 'done';
  const owner = await ctx.get(kindOf(last), last.metadata.name, { metadataOnly: true });
  if (owner?.metadata.uid !== last.metadata.uid) return 'done';

  const all = await dependents(ctx);
  if (policy === ORPHAN) for (const dependent of all) await detach(ctx, dependent, [owner.metadata.uid]);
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
