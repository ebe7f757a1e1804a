import { type Context, type Frozen, type OwnerReference, Waiting } from 'evenkeel';
import { LABEL } from '../api/names.ts';
import type { Reference } from '../api/parts.ts';
import { isDeleting, no, state, unknown, type Verdict, yes } from '../common/conditions.ts';
import { holdAt } from '../common/holding.ts';
import { addOwner, controllerOf, isSameOwner } from '../common/owners.ts';
import { type Contract, resolve } from './resolve.ts';
import type { ProviderObject, Role } from './roles.ts';

/** What a reference leads to. A missing kind or permission makes it unreadable, which must never pass for missing. */
export type Provided<T> = { readonly title: string } & (
  | { readonly is: 'found'; readonly it: T }
  | { readonly is: 'missing'; readonly it?: undefined }
  | { readonly is: 'unreadable'; readonly it?: undefined; readonly waiting: Waiting }
);

/** Whether a wait is one that somebody has to end, and so is worth a condition. */
export function isObstacle(error: unknown): error is Waiting {
  return error instanceof Waiting && (error.on === 'kind' || error.on === 'permission');
}

/** Reads a provider's object, and wakes when what `view` makes of it changes. */
export async function find<T>(
  ctx: Context,
  ref: Reference,
  view: (object: ProviderObject, contract: Contract) => T,
): Promise<Provided<T>> {
  const title = `${ref.kind} ${ref.name}`;
  try {
    const { kind, contract } = await resolve(ctx, ref);
    const it = await ctx.get(kind, ref.name, { select: (object) => view(object, contract) });
    return it === undefined ? { title, is: 'missing' } : { title, is: 'found', it };
  } catch (error) {
    if (isObstacle(error)) return { title, is: 'unreadable', waiting: error };
    throw error;
  }
}

/** The object, if it exists. It parks the key if that cannot be told. */
export function known<T>(provided: Provided<T> | undefined): T | undefined {
  if (provided?.is === 'unreadable') throw provided.waiting;
  return provided?.it;
}

/**
 * Makes a core object the owner of a provider's, which lets the provider begin. `yields` picks the owners that have
 * held it only until now.
 */
export async function adopt(
  ctx: Context,
  provided: Provided<Pick<Role, 'object'>> | undefined,
  {
    owner,
    cluster,
    yields,
  }: { owner: OwnerReference; cluster: string; yields?: (other: Frozen<OwnerReference>) => boolean },
): Promise<void> {
  const object = known(provided)?.object;
  if (!object || isDeleting(object)) return;
  const rival = controllerOf(object);
  if (owner.controller && rival && !isSameOwner(rival, owner) && !yields?.(rival))
    throw new Error(`${provided?.title} is controlled by ${rival.kind} ${rival.name}; refer to another one`);
  await ctx.update(
    object,
    object,
    (draft) => {
      draft.metadata.ownerReferences = draft.metadata.ownerReferences?.filter((other) => !yields?.(other));
      addOwner(draft, owner);
      (draft.metadata.labels ??= {})[LABEL.clusterName] = cluster;
    },
    { metadataOnly: true, select: () => null },
  );
}

/** A provider's own condition; or where it has none, whether it has ever been done. */
export function mirror(provided: Provided<Role>, type: 'Ready' | 'Available', wasDone: boolean): Verdict {
  const { title } = provided;
  if (provided.is === 'unreadable') return unknown('InternalError', provided.waiting.message);
  if (provided.is === 'missing')
    return wasDone
      ? no('ObjectDeleted', `${title} has been deleted`)
      : no('ObjectDoesNotExist', `${title} does not exist`);
  return provided.it.verdicts[type] ?? (wasDone ? yes(type) : no(`Not${type}`, `waiting for ${title}`));
}

/** Asks for a provider's object to be deleted, and tells whether it is gone. */
export async function remove(ctx: Context, provided: Provided<Role> | undefined): Promise<boolean> {
  const object = known(provided)?.object;
  return !object || (!isDeleting(object) && (await ctx.delete(object, object.metadata.name)).gone);
}

/** The stage of a deletion that lasts until a provider's object is gone. */
export async function removeAt(ctx: Context, stage: string, provided: Provided<Role> | undefined): Promise<void> {
  if (!provided || provided.is === 'missing') return;
  const message = provided.is === 'found' ? `waiting for ${provided.title} to go` : provided.waiting.message;
  state(ctx, { Deleting: yes(stage, message) });
  if (!(await remove(ctx, provided))) holdAt(ctx, stage, message);
}
