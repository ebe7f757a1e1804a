import { type Context, type DeleteOptions, TerminalError } from 'evenkeel';
import type { Departed } from './departed.ts';
import { type Coverage, dependents, detach, isConflict, kindOf } from './dependents.ts';
import {
  groupOf,
  isWaiting,
  type Metadata,
  type OwnerState,
  ownPolicy,
  type Reference,
  stateOf,
  verdictOn,
} from './policy.ts';

/** Deletes an object that has no living owner left, and otherwise drops its references to those that are not. */
export async function collect(object: Metadata, ctx: Context, covers: Coverage, departed: Departed): Promise<void> {
  const references = object.metadata.ownerReferences ?? [];
  if (references.length === 0 || (await hasUnresolvableOwner(object, ctx))) return;

  async function ownerState(reference: Reference, live: boolean): Promise<OwnerState> {
    const select = (found: Metadata): OwnerState => stateOf(reference, found);
    try {
      return (await ctx.get(kindOf(reference), reference.name, { metadataOnly: true, select, live })) ?? 'absent';
    } catch (error) {
      if (departed.has(reference, object.metadata.namespace, ctx)) return 'absent';
      // No request can ask for a name such as a/b, so no retry can tell.
      throw error instanceof Error && error.name === 'UsageError' ? new TerminalError(error.message) : error;
    }
  }

  // The cache only nominates. Whatever is done rests on the server's word.
  const examine = async (live: boolean) =>
    Promise.all(references.map(async (reference) => ({ ...reference, state: await ownerState(reference, live) })));
  if (verdictOn(await examine(false)).is === 'keep') return;
  const owners = await examine(true);
  for (const owner of owners) if (owner.state === 'absent') await warnIfElsewhere(object, owner, ctx);

  const verdict = verdictOn(owners);
  if (verdict.is === 'detach') await detach(ctx, object, verdict.uids);
  if (verdict.is !== 'delete') return;

  const own = verdict.awaited ? await dependents(ctx, covers) : [];
  if (own.length === 0) return remove(object, ownPolicy(object), ctx);
  // A dependent that waits already may be waiting for this very object's owner, and then nobody could go first.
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
  const options = {
    allNamespaces: true,
    fields: { 'metadata.uid': reference.uid },
    metadataOnly: true,
    select,
  } as const;
  // The warning is a courtesy, which a kind that cannot be listed must not hold up.
  const [namespace] = await ctx.list(kindOf(reference), options).catch(() => []);
  if (namespace === undefined || namespace === object.metadata.namespace) return;
  const message = `its owner ${reference.kind} ${reference.name} is in namespace ${namespace}, where no reference from here can reach`;
  ctx.event({ type: 'Warning', reason: 'OwnerRefInvalidNamespace', message });
}

function unblock(object: Metadata, ctx: Context): Promise<Metadata> {
  return ctx.update(
    kindOf(object),
    object,
    ({ metadata }) => {
      for (const reference of metadata.ownerReferences ?? []) reference.blockOwnerDeletion &&= false;
    },
    { metadataOnly: true },
  );
}

/** Deletes the object, unless its owners have changed since it was examined. */
async function remove(object: Metadata, propagation: DeleteOptions['propagation'], ctx: Context): Promise<void> {
  const { name, uid, resourceVersion } = object.metadata;
  try {
    await ctx.delete(kindOf(object), name, { propagation, preconditions: { uid, resourceVersion } });
  } catch (error) {
    if (!isConflict(error)) throw error;
    // An object that changes all the time would otherwise never be deleted.
    const select = ({ metadata }: Metadata): string => JSON.stringify([metadata.ownerReferences, metadata.finalizers]);
    if ((await ctx.get(kindOf(object), name, { metadataOnly: true, live: true, select })) !== select(object))
      throw error;
    await ctx.delete(kindOf(object), name, { propagation, preconditions: { uid } });
  }
}
