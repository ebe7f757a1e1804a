import { type Context, type Frozen, type OwnerReference, Waiting, type StepOptions } from 'evenkeel';
import { LABEL } from '../../api/names.ts';
import type { Reference } from '../../api/parts.ts';
import {
  isDeleting,
  conditionFalse,
  setConditions,
  conditionUnknown,
  type ConditionState,
  conditionTrue,
} from '../common/conditions.ts';
import { holdAt } from '../common/holding.ts';
import { addOwner, controllerOf, isSameOwner } from '../common/owners.ts';
import { type Contract, isName, resolve } from './resolve.ts';
import type { ProviderObject, Role } from './roles.ts';

/** What a reference leads to. A missing kind or permission makes it unreadable, which must never pass for missing. */
export type Provided<T> = { readonly title: string } & (
  | { readonly is: 'found'; readonly it: T }
  | { readonly is: 'missing'; readonly it?: undefined }
  | { readonly is: 'unreadable'; readonly it?: undefined; readonly waiting: Waiting }
);

/** The same for its would-be controller. An object that another has taken is neither to be used nor to be deleted. */
export type Claimed<T> =
  | Provided<T>
  | { readonly title: string; readonly is: 'taken'; readonly it?: undefined; readonly waiting: Waiting };

/** Whether a wait is one that somebody has to end, and so is worth a condition. */
export function isObstacle(error: unknown): error is Waiting {
  return error instanceof Waiting && (error.on === 'kind' || error.on === 'permission');
}

/** For `ctx.step`: shows a missing kind or permission in the condition, and no other error. */
export const explainObstacle: StepOptions['explain'] = (error) =>
  isObstacle(error) ? { status: 'Unknown', reason: 'InternalError' } : undefined;

/** Reads a provider's object, and wakes when what `view` makes of it changes. */
export async function find<T>(
  ctx: Context,
  ref: Reference,
  view: (object: ProviderObject, contract: Contract) => T,
): Promise<Provided<T>> {
  const title = `${ref.kind} ${ref.name}`;
  try {
    const { kind, contract } = await resolve(ctx, ref);
    const select = (object: ProviderObject): T => view(object, contract);
    const it = isName(ref.name) ? await ctx.get(kind, ref.name, { select }) : undefined;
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

/** A core object's title to a provider's. */
export interface Claim {
  readonly owner: OwnerReference;
  readonly cluster: string;
  /** Picks the owners that have held it only until now. The default is none. */
  readonly yields?: (other: Frozen<OwnerReference>) => boolean;
}

/** Tells apart an object whose controller stands in the way of the claim. */
export function unlessTaken<T extends Pick<Role, 'object'>>(
  provided: Claimed<T>,
  { owner, yields }: Claim,
): Claimed<T> {
  const rival = provided.it && controllerOf(provided.it.object);
  if (!owner.controller || !rival || isSameOwner(rival, owner) || yields?.(rival)) return provided;
  const message = `${provided.title} is controlled by ${rival.kind} ${rival.name}; refer to another one`;
  return { title: provided.title, is: 'taken', waiting: new Waiting(message, 'object') };
}

/** Makes a core object the owner of a provider's, which lets the provider begin. */
export async function adopt(
  ctx: Context,
  given: Claimed<Pick<Role, 'object'>> | undefined,
  claim: Claim,
): Promise<void> {
  const { owner, cluster, yields } = claim;
  const provided = given && unlessTaken(given, claim);
  if (provided?.is === 'taken') throw provided.waiting;
  const object = known(provided)?.object;
  if (!object) return;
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

/** Adopts an object that is to be deleted, if its provider has work to do on it, which it does only for an owner. */
export async function adoptIfHeld(ctx: Context, provided: Claimed<Role> | undefined, claim: Claim): Promise<void> {
  if (provided?.it?.object.metadata.finalizers?.length && unlessTaken(provided, claim).it)
    await adopt(ctx, provided, claim);
}

/** A provider's own condition; or where it has none, whether it has ever been done. */
export function mirror(provided: Claimed<Role>, type: 'Ready' | 'Available', wasDone: boolean): ConditionState {
  const { title } = provided;
  if (provided.is === 'unreadable' || provided.is === 'taken')
    return conditionUnknown('InternalError', provided.waiting.message);
  if (provided.is === 'missing')
    return wasDone
      ? conditionFalse('ObjectDeleted', `${title} has been deleted`)
      : conditionFalse('ObjectDoesNotExist', `${title} does not exist`);
  return (
    provided.it.verdicts[type] ?? (wasDone ? conditionTrue(type) : conditionFalse(`Not${type}`, `waiting for ${title}`))
  );
}

/** Asks for a provider's object to be deleted, and tells whether it is gone. */
export async function remove(ctx: Context, provided: Provided<Role> | undefined): Promise<boolean> {
  const object = known(provided)?.object;
  return !object || (!isDeleting(object) && (await ctx.delete(object, object.metadata.name)).gone);
}

/** The stage of a deletion that lasts until a provider's object is gone. */
export async function removeAt(ctx: Context, stage: string, provided: Claimed<Role> | undefined): Promise<void> {
  if (!provided || provided.is === 'missing' || provided.is === 'taken') return;
  const message = provided.is === 'found' ? `waiting for ${provided.title} to go` : provided.waiting.message;
  setConditions(ctx, { Deleting: conditionTrue(stage, message) });
  if (!(await remove(ctx, provided))) holdAt(ctx, stage, message);
}
