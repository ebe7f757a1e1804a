// Server-side apply keeps whatever the manifest does not mention, and the merged object can be invalid although the
// manifest is not: a probe has two handlers, or two ports have one name. Dry runs find the parts that clash. The
// manager then takes them over in `managedFields`, so that its next apply removes them in the same write that sets the
// manifest. The object is never between the two states, and a crash after the first step loses nothing.

import type { KindReader } from '../../cache/kind-reader.ts';
import { ApiError, hasCode, staleError } from '../../client/api-error.ts';
import { entriesOf } from '../../client/managed-text.ts';
import { getObject } from '../../client/requests.ts';
import { describe, type Target } from '../../client/target.ts';
import type { WireObject } from '../../client/wire-object.ts';
import { sendWrite } from '../../client/write.ts';
import { type ApplyPreview, type RetainedField, previewApply } from '../../model/apply-preview.ts';
import { isContradiction } from '../../model/clash-proof.ts';
import { findClashes, type Validity } from '../../model/clash-search.ts';
import { takeOver } from '../../model/field-sets.ts';
import { deepEqual, type JsonObject, member } from '../../model/json.ts';
import { settingFields } from '../../model/json-patch.ts';
import { isSecret } from '../../model/kind.ts';
import { exactFormOf } from '../../model/large-integers.ts';
import { isBuiltIn } from '../../model/managed-fields.ts';
import { idOf } from '../../model/object.ts';
import type { CallScope } from './call-scope.ts';
import { send } from './send-write.ts';
import { type DesiredWrite, isRefusalKnown, rememberRefusal } from './no-op-writes.ts';

const FIXED = new Set(['metadata', 'status']);
const LIMITS = new Set(['FieldValueTooLong', 'FieldValueTooMany']);

/** An apply to an object that exists. */
export interface ApplyRequest {
  readonly scope: CallScope;
  readonly kindReader: KindReader;
  readonly target: Target & { readonly name: string };
  readonly uid: string;
  readonly desired: DesiredWrite & { readonly manager: string };
  /** Only the object's controller may remove what another writer set. Anybody may remove the server's defaults. */
  readonly isController: boolean;
}

/**
 * Whether an apply may have been rejected because existing fields clash with the manifest. An admission policy also
 * answers 422, but names no field. A limit on size or count is not a clash, because we never remove fields to make
 * room.
 */
export function mayBeClash(error: unknown): error is ApiError {
  if (!hasCode(error, 422) || ApiError.isStale(error)) return false;
  const reasons = error.causes.map(({ reason }) => reason);
  return reasons.some((reason) => reason.startsWith('FieldValue')) && !reasons.some((reason) => LIMITS.has(reason));
}

/**
 * Takes over the fields that clash with a rejected manifest, so that the next apply removes them. Returns false if no
 * field clashes.
 */
export async function takeOverClashes(applying: ApplyRequest, refusal: ApiError): Promise<boolean> {
  const { scope, kindReader, target, desired, isController } = applying;
  const { manager } = desired;
  const cached = kindReader.informer.cached(idOf(target));
  if (isRefusalKnown(cached, desired, scope.deps.clock.now())) return false;
  const examined = await fetchWithManagers(applying);
  if (!examined) return false;
  const preview = previewApply(desired.body, { ...examined }, entriesOf(examined.metadata.managedFields), manager);
  const removable = preview.retained.filter(
    ({ fields: [top = ''], isOwned }) => !FIXED.has(top) && (isController || !isOwned),
  );
  const clashes = await findClashes(removable, faultsIn(refusal), async (removed) =>
    validityOf(await dryRun(applying, preview.without(removed))),
  );
  if (clashes.length === 0 || !(await areAllClashes(applying, preview, clashes))) {
    rememberRefusal(kindReader.informer.cached(idOf(target)), desired, scope.deps.clock.now());
    return false;
  }
  // The dry runs take time. Only the spec is compared, so that frequent status updates cannot make every attempt stale.
  const latest = await fetchWithManagers(applying);
  if (!latest || !deepEqual(specOf(latest), specOf(examined))) throw staleError(`apply ${describe(target)}`);
  const { uid, resourceVersion, managedFields } = latest.metadata;
  const owner = { manager, apiVersion: target.kind.apiVersion };
  const paths = clashes.map(({ steps }) => steps);
  const metadata = { uid, resourceVersion, managedFields: takeOver(entriesOf(managedFields), owner, paths) };
  await send(scope, kindReader, { verb: 'patch', target, body: { metadata }, query: { fieldManager: manager } });
  scope.log[clashes.some(({ isOwned }) => isOwned) ? 'warn' : 'info'](
    `removing what clashes with the manifest of ${describe(target)}`,
    {
      fields: [...new Set(clashes.map(({ fields }) => fields.join('.')))].join(', '),
    },
  );
  return true;
}

/**
 * Checks that each field of another manager really contradicts the manifest. The search alone would also pick fields
 * whose removal merely satisfies a limit or a quota.
 */
async function areAllClashes(
  applying: ApplyRequest,
  preview: ApplyPreview,
  found: readonly RetainedField[],
): Promise<boolean> {
  const { kind } = applying.target;
  for (const part of found.filter(({ isOwned }) => isOwned)) {
    const others = new Set(found.filter((other) => other !== part));
    const refusal = await dryRun(applying, preview.without(others));
    if (!mayBeClash(refusal)) return false;
    // Built-in validation gives a limit its own reason, so any other rejection is a clash. For a Secret the message is
    // redacted, so we cannot tell whether a webhook rejected it.
    const isFromKubernetes =
      isBuiltIn(kind.apiVersion) && !isSecret(kind) && !refusal.serverMessage.includes('admission webhook');
    if (isFromKubernetes || refusal.causes.every(({ reason }) => reason === 'FieldValueDuplicate')) continue;
    const isProved = await isContradiction(part, faultsIn(refusal), async (substitute) =>
      validityOf(await dryRun(applying, preview.without(others, new Map([[part, substitute]])))),
    );
    if (!isProved) return false;
  }
  return true;
}

/**
 * Gets the object from the server, because the cache keeps only a part of `managedFields`. A 403 returns undefined, so
 * that the caller reports the original rejection.
 */
export async function fetchWithManagers({
  scope,
  kindReader,
  target,
  uid,
}: ApplyRequest): Promise<WireObject | undefined> {
  const get = (): Promise<WireObject | undefined> =>
    getObject(scope.cluster.deps.http, target).catch((error: unknown) =>
      hasCode(error, 403) ? undefined : Promise.reject(error),
    );
  const object = await scope.run.interruptible(kindReader.request('get', target, get));
  return object?.metadata.uid === uid ? exactFormOf(object) : undefined;
}

/** Sends the merged object as a dry run, and returns the server's error if it is rejected. */
function dryRun(
  { scope, kindReader, target, desired }: ApplyRequest,
  merged: JsonObject,
): Promise<ApiError | undefined> {
  const { cluster, run } = scope;
  // The search tries fields under made-up names, which must not cause unknown-field warnings.
  const query = { fieldManager: desired.manager, dryRun: 'All', fieldValidation: 'Ignore' };
  const metadata = { labels: member(merged.metadata, 'labels'), annotations: member(merged.metadata, 'annotations') };
  // A field that is removed is `undefined` in `merged`, and so is removed by the patch.
  const operations = settingFields({ ...specOf(merged), metadata });
  const ask = async (): Promise<ApiError | undefined> => {
    run.throwIfRefused('work');
    try {
      await cluster.writeTimeouts.limit(target.kind, (timeout) =>
        sendWrite(cluster.deps.http, { verb: 'patch', target, body: merged, operations, query, timeout }),
      );
      return undefined;
    } catch (error) {
      if (hasCode(error, 400, 403, 422)) return error;
      throw error;
    }
  };
  return run.interruptible(kindReader.request('patch', target, ask));
}

function validityOf(refusal: ApiError | undefined): Validity {
  return refusal ? faultsIn(refusal) : 'valid';
}

function faultsIn({ causes }: ApiError): string[] {
  return causes.map(({ field }) => field);
}

/** Returns the object without its metadata and status. */
function specOf(object: object): JsonObject {
  const { metadata: _, status: __, ...spec } = object as JsonObject;
  return spec;
}
