import { ApiError, type Context, kind, type Kind, type ObjectMeta, type ServedKind } from 'evenkeel';
import { blocks, FOREGROUND, type Metadata, ORPHAN } from './policy.ts';

/** Which kinds the collector looks after. */
export type Coverage = (kind: ServedKind) => boolean;

export function isCollected({ kind: name, group, verbs }: ServedKind): boolean {
  const isEvent = name === 'Event' && (group === '' || group === 'events.k8s.io');
  return !isEvent && ['list', 'watch', 'delete'].every((verb) => verbs.includes(verb));
}

/** The kind of an object, or of the one that a reference names. */
export function kindOf(named: Kind): Kind {
  return kind(named.apiVersion, named.kind);
}

/** Every object that names the reconciled one as an owner. It parks while any kind cannot be listed. */
export async function dependents(ctx: Context, covers: Coverage): Promise<Metadata[]> {
  const kinds = (await ctx.kinds()).filter(covers);
  return (await Promise.all(kinds.map((served) => ctx.list(served, { owned: true, metadataOnly: true })))).flat();
}

/** Removes an object's references to these owners. */
export function detach(ctx: Context, object: Metadata, uids: readonly string[]): Promise<Metadata> {
  return updateMetadata(ctx, object, (metadata) => {
    metadata.ownerReferences = metadata.ownerReferences?.filter(({ uid }) => !uids.includes(uid));
  });
}

export function updateMetadata(ctx: Context, object: Metadata, change: (draft: ObjectMeta) => void): Promise<Metadata> {
  return ctx.update(kindOf(object), object, ({ metadata }) => change(metadata), { metadataOnly: true });
}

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

  await updateMetadata(ctx, owner, (metadata) => {
    metadata.finalizers = metadata.finalizers?.filter((finalizer) => finalizer !== policy);
  });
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
      await detach(ctx, latest, [owner.metadata.uid]);
      return;
    } catch (error) {
      if (!ApiError.isStale(error) || attempt === ATTEMPTS) throw error;
      latest = await ctx.get(kindOf(dependent), name, { namespace, metadataOnly: true });
    }
  }
}
