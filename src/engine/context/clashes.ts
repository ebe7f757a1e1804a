// Server-side apply keeps whatever the manifest does not mention, and the merged object can be invalid although the
// manifest is not: a probe has two handlers, or two ports have one name. Dry runs find the parts that clash. The
// manager then takes them over in `managedFields`, so that its next apply removes them in the same write that sets the
// manifest. The object is never between the two states, and a crash after the first step loses nothing.

import type { Reading } from '../../cache/reading.ts';
import { type ApiError, hasCode, isStale, staleError } from '../../client/api-error.ts';
import { entriesOf } from '../../client/managed-text.ts';
import { getObject } from '../../client/requests.ts';
import { describe, type Target } from '../../client/target.ts';
import type { WireObject } from '../../client/wire-object.ts';
import { sendWrite } from '../../client/write.ts';
import { type ApplyPreview, previewApply } from '../../model/apply-preview.ts';
import { type DryRun, findClashes, type Validity } from '../../model/clash-search.ts';
import { takeOver } from '../../model/field-sets.ts';
import { deepEqual, type JsonObject, member } from '../../model/json.ts';
import { settingFields } from '../../model/json-patch.ts';
import { exactFormOf } from '../../model/large-integers.ts';
import { idOf } from '../../model/object.ts';
import type { Scope } from './scope.ts';
import { send } from './sending.ts';
import { type Intent, isRefusalKnown, rememberRefusal } from './skipping.ts';

const FIXED = new Set(['metadata', 'status']);

/** An apply to an object that exists. */
export interface Applying {
  readonly scope: Scope;
  readonly reading: Reading;
  readonly target: Target & { readonly name: string };
  readonly uid: string;
  readonly intent: Intent & { readonly manager: string };
  /** Only the object's controller may remove what another writer set. Anybody may remove the server's defaults. */
  readonly isController: boolean;
}

/** Whether the server found fields of an object invalid. An admission policy also answers 422, but blames no field. */
export function isInvalid(error: unknown): error is ApiError {
  return hasCode(error, 422) && !isStale(error) && error.causes.some(({ reason }) => reason.startsWith('FieldValue'));
}

/** Prepares an object so that an apply which was refused removes what clashes with it. False if nothing does. */
export async function takeOverClashes(applying: Applying, refusal: ApiError): Promise<boolean> {
  const { scope, reading, target, intent, isController } = applying;
  const { manager } = intent;
  const cached = reading.cache.store.entries.get(idOf(target));
  if (isRefusalKnown(cached, intent, scope.services.clock.now())) return false;
  const examined = await fetchWithManagers(applying);
  if (!examined) return false;
  const preview = previewApply(intent.body, { ...examined }, entriesOf(examined.metadata.managedFields), manager);
  const removable = preview.leftovers.filter(
    ({ fields: [top = ''], isOwned }) => !FIXED.has(top) && (isController || !isOwned),
  );
  const clashes = await findClashes(removable, faultsIn(refusal), dryRunOf(applying, preview));
  if (clashes.length === 0) {
    rememberRefusal(reading.cache.store.entries.get(idOf(target)), intent, scope.services.clock.now());
    return false;
  }
  // The search takes a while, and a status that changes often must not keep it from ever counting.
  const latest = await fetchWithManagers(applying);
  if (!latest || !deepEqual(specOf(latest), specOf(examined))) throw staleError(`apply ${describe(target)}`);
  const { uid, resourceVersion, managedFields } = latest.metadata;
  const owner = { manager, apiVersion: target.kind.apiVersion };
  const paths = clashes.map(({ steps }) => steps);
  const metadata = { uid, resourceVersion, managedFields: takeOver(entriesOf(managedFields), owner, paths) };
  await send(scope, reading, { verb: 'patch', target, body: { metadata }, query: { fieldManager: manager } });
  scope.log.info(`removing what clashes with the manifest of ${describe(target)}`, {
    fields: [...new Set(clashes.map(({ fields }) => fields.join('.')))].join(', '),
  });
  return true;
}

/** The cache keeps only a part of `managedFields`. A role without `get` is no reason to hide the server's refusal. */
async function fetchWithManagers({ scope, reading, target, uid }: Applying): Promise<WireObject | undefined> {
  const get = (): Promise<WireObject | undefined> =>
    getObject(scope.cluster.around.http, target).catch((error: unknown) =>
      hasCode(error, 403) ? undefined : Promise.reject(error),
    );
  const object = await scope.run.interruptible(reading.guard('get', target, get));
  return object?.metadata.uid === uid ? exactFormOf(object) : undefined;
}

function dryRunOf({ scope, reading, target, intent }: Applying, preview: ApplyPreview): DryRun {
  const { cluster, run } = scope;
  const query = { fieldManager: intent.manager, dryRun: 'All' };
  return async (removed) => {
    const merged = preview.without(removed);
    const metadata = { labels: member(merged.metadata, 'labels'), annotations: member(merged.metadata, 'annotations') };
    // A field that is removed is `undefined` in `merged`, and so is removed by the patch.
    const operations = settingFields({ ...specOf(merged), metadata });
    const ask = async (): Promise<Validity> => {
      run.permit('work');
      try {
        await cluster.writeTimeouts.limit(target.kind, (timeout) =>
          sendWrite(cluster.around.http, { verb: 'patch', target, body: merged, operations, query, timeout }),
        );
        return 'valid';
      } catch (error) {
        if (hasCode(error, 400, 403, 422)) return faultsIn(error);
        throw error;
      }
    };
    return run.interruptible(reading.guard('patch', target, ask));
  };
}

function faultsIn({ causes }: ApiError): string[] {
  return causes.map(({ field }) => field);
}

/** All but the metadata and the status. */
function specOf(object: object): JsonObject {
  const { metadata: _, status: __, ...spec } = object as JsonObject;
  return spec;
}
