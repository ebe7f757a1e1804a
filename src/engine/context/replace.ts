import type { Entry } from '../../cache/entry.ts';
import type { KindReader } from '../../cache/kind-reader.ts';
import { ApiError, hasCode } from '../../client/api-error.ts';
import { describe } from '../../client/target.ts';
import { sendWrite } from '../../client/write.ts';
import { UsageError } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import { nameOf, type StoredObject } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { Waiting } from '../../model/waiting.ts';
import type { CallScope } from './call-scope.ts';
import { confirm } from './confirm.ts';
import { PROPAGATIONS, remove } from './delete.ts';
import type { ApplyOptions, DeleteOptions } from './options.ts';

export type Replacing = Pick<DeleteOptions, 'propagation'>;

/** Checks the option `replace` of an apply. */
export function replacingOf({ replace = false, owner }: ApplyOptions, isItself: boolean): Replacing | undefined {
  if (replace === false) return undefined;
  const replacing = replace === true ? {} : replace;
  checkOptions('"replace"', replacing, ['propagation']);
  if (!PROPAGATIONS.includes(replacing.propagation))
    throw new UsageError(`the "propagation" of "replace" must be 'Background', 'Foreground' or 'Orphan'`);
  if (isItself || owner === 'shared')
    throw new UsageError('"replace" is for a child with one owner, not for a shared one or the reconciled object');
  return replacing;
}

/** Whether an object is the reconciled object's child; or has no owner, and was applied by this field manager. */
export function isReplaceable({ object: parent }: CallScope, { object, applied }: Entry, manager: string): boolean {
  const { ownerReferences = [] } = object.metadata;
  return ownerReferences.length > 0
    ? ownerReferences.every(({ uid }) => uid === parent.metadata.uid)
    : (applied?.has(manager) ?? false);
}

/** Whether the server's only objection is an immutable field. Removing other fields cannot help then. */
export function isImmutable({ causes, serverMessage }: ApiError): boolean {
  return causes.length === 1 && /immutable|may not change|updates to statefulset spec/.test(serverMessage);
}

export function waitingForReplacement({ informer: { kind } }: KindReader, existing: StoredObject): Waiting {
  return new Waiting(
    `${describe({ kind, ...nameOf(existing) })} is being deleted, so that it can be made again`,
    'object',
  );
}

/**
 * Deletes an object that cannot be changed to match its manifest, and parks the key until it is gone. It deletes
 * nothing, and throws the `refusal` of the change, unless the server would accept the manifest as a new object.
 */
export async function deleteToReplace(
  scope: CallScope,
  kindReader: KindReader,
  existing: StoredObject,
  body: JsonObject,
  { propagation = 'Background', refusal }: Replacing & { readonly refusal: ApiError },
): Promise<void> {
  const { kind } = kindReader.informer;
  const { namespace, name } = nameOf(existing);

  const write = { verb: 'create', target: { kind, namespace }, body, query: { dryRun: 'All' } } as const;
  const objection: unknown = await kindReader
    .request('create', write.target, () => sendWrite(scope.cluster.deps.http, write))
    .then(
      () => undefined,
      (error: unknown) => error,
    );
  // The server looks for the name only after validation and admission.
  const isValid = objection === undefined || (objection instanceof ApiError && objection.reason === 'AlreadyExists');
  if (!isValid && !hasCode(objection, 400, 403, 422)) throw objection;
  if (!isValid && objection instanceof ApiError) {
    refusal.message += `; it is not replaced, since a dry run of a new one is refused too: ${objection.serverMessage}`;
    throw refusal;
  }
  await confirm(scope);
  scope.log.info(
    `deleting ${describe({ kind, namespace, name })} to replace it, since it cannot be changed to match its manifest`,
  );
  const options = { namespace: namespace || undefined, preconditions: { uid: existing.metadata.uid }, propagation };
  if (!(await remove(scope, kind, name, options)).gone) throw waitingForReplacement(kindReader, existing);
}
