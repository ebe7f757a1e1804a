import {
  type Context,
  type Frozen,
  type KubeObject,
  type OwnerReference,
  selectNothing,
  type StepOptions,
  Waiting,
} from 'evenkeel';
import { LABEL } from '../../api/names.ts';
import type { Reference } from '../../api/parts.ts';
import {
  conditionFalse,
  type ConditionState,
  conditionTrue,
  conditionUnknown,
  setConditions,
} from '../common/conditions.ts';
import { addOwner, controllerOf, isDeleting, isSameOwner } from '../common/metadata.ts';
import { waitInDeletionStage } from '../common/preconditions.ts';
import { type Contract, isName, resolveKind } from './resolve.ts';
import type { ProviderObject, Role } from './roles.ts';

/**
 * The result of reading a provider's object. It is `unreadable` if the CRD or a permission is missing, which must never
 * be treated as `missing`.
 */
export type ExternalObject<T> = { readonly title: string } & (
  | { readonly is: 'found'; readonly view: T }
  | { readonly is: 'missing'; readonly view?: undefined }
  | { readonly is: 'unreadable'; readonly view?: undefined; readonly waiting: Waiting }
);

/**
 * Like `ExternalObject`, but also `taken` if the object has another controller. Such an object must be neither used nor
 * deleted.
 */
export type Claimed<T> =
  | ExternalObject<T>
  | { readonly title: string; readonly is: 'taken'; readonly view?: undefined; readonly waiting: Waiting };

/**
 * Whether an error is a wait for a missing kind or permission. A person must fix those, so they are shown in a
 * condition.
 */
export function isMissingKindOrPermission(error: unknown): error is Waiting {
  return error instanceof Waiting && (error.on === 'kind' || error.on === 'permission');
}

/** For `ctx.step`: shows a missing kind or permission in this condition, and no other error. */
export function showMissingKindOrPermission(condition: string) {
  const explain: StepOptions['explain'] = (error) =>
    isMissingKindOrPermission(error) ? { status: 'Unknown', reason: 'InternalError' } : undefined;
  return { condition, successReason: false, explain } as const;
}

/** Reads a provider's object, and wakes when what `view` makes of it changes. */
export async function getExternal<T>(
  ctx: Context,
  ref: Reference,
  view: (object: ProviderObject, contract: Contract) => T,
): Promise<ExternalObject<T>> {
  const title = `${ref.kind} ${ref.name}`;
  try {
    const { kind, contract } = await resolveKind(ctx, ref);
    const select = (object: ProviderObject): T => view(object, contract);
    const it = isName(ref.name) ? await ctx.get(kind, ref.name, { select }) : undefined;
    return it === undefined ? { title, is: 'missing' } : { title, is: 'found', view: it };
  } catch (error) {
    if (isMissingKindOrPermission(error)) return { title, is: 'unreadable', waiting: error };
    throw error;
  }
}

/** Returns the object, or undefined if it does not exist. Parks the key if it is unreadable. */
export function viewOrWait<T>(external: ExternalObject<T> | undefined): T | undefined {
  if (external?.is === 'unreadable') throw external.waiting;
  return external?.view;
}

/** How a core object takes ownership of a provider's object. */
export interface Claim {
  readonly owner: OwnerReference;
  readonly cluster: string;
  /** Selects the temporary owners that the adoption removes. The default is none. */
  readonly yields?: (other: Frozen<OwnerReference>) => boolean;
}

/** Marks an object as `taken` if it has a controller that the claim cannot replace. */
export function unlessTaken<T extends Role>(external: Claimed<T>, { owner, yields }: Claim): Claimed<T> {
  const rival = external.view && controllerOf(external.view.object);
  if (!owner.controller || !rival || isSameOwner(rival, owner) || yields?.(rival)) return external;
  const message = `${external.title} is controlled by ${rival.kind} ${rival.name}; refer to another one`;
  return { title: external.title, is: 'taken', waiting: new Waiting(message, 'object') };
}

/** Makes a core object the owner of a provider's, which lets the provider begin. */
export async function adopt(ctx: Context, given: Claimed<Role> | undefined, claim: Claim): Promise<void> {
  const { owner, cluster, yields } = claim;
  const external = given && unlessTaken(given, claim);
  if (external?.is === 'taken') throw external.waiting;
  const object = viewOrWait(external)?.object;
  if (!object) return;
  const change = (draft: KubeObject): void => {
    draft.metadata.ownerReferences = draft.metadata.ownerReferences?.filter((other) => !yields?.(other));
    addOwner(draft, owner);
    (draft.metadata.labels ??= {})[LABEL.clusterName] = cluster;
  };
  await ctx.update(object, object, change, { metadataOnly: true, select: selectNothing });
}

/**
 * Adopts an object before deleting it, if it has finalizers. A provider removes its finalizers only from objects that
 * have an owner.
 */
export async function adoptIfFinalized(ctx: Context, external: Claimed<Role> | undefined, claim: Claim): Promise<void> {
  if (external?.view?.object.metadata.finalizers?.length && unlessTaken(external, claim).view)
    await adopt(ctx, external, claim);
}

/** Mirrors a provider's condition. If the provider sets none, the result says whether it has ever been provisioned. */
export function mirror(external: Claimed<Role>, type: 'Ready' | 'Available', wasDone: boolean): ConditionState {
  const { title } = external;
  if (external.is === 'unreadable' || external.is === 'taken')
    return conditionUnknown('InternalError', external.waiting.message);
  if (external.is === 'missing')
    return wasDone
      ? conditionFalse('ObjectDeleted', `${title} has been deleted`)
      : conditionFalse('ObjectDoesNotExist', `${title} does not exist`);
  return (
    external.view.conditions[type] ??
    (wasDone ? conditionTrue(type) : conditionFalse(`Not${type}`, `waiting for ${title}`))
  );
}

/** Asks for a provider's object to be deleted, and tells whether it is gone. */
export async function deleteExternal(ctx: Context, external: ExternalObject<Role> | undefined): Promise<boolean> {
  const object = viewOrWait(external)?.object;
  return !object || (!isDeleting(object) && (await ctx.delete(object, object.metadata.name)).gone);
}

/** Deletes a provider's object, and parks the key with `stage` as the reason until the object is gone. */
export async function deleteExternalAndWait(
  ctx: Context,
  stage: string,
  external: Claimed<Role> | undefined,
): Promise<void> {
  if (!external || external.is === 'missing' || external.is === 'taken') return;
  const message = external.is === 'found' ? `waiting for ${external.title} to go` : external.waiting.message;
  setConditions(ctx, { Deleting: conditionTrue(stage, message) });
  if (!(await deleteExternal(ctx, external))) waitInDeletionStage(ctx, stage, message);
}
