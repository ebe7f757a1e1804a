// `initial` hands fields over to other writers. Leaving such a field out of later applies would not do: server-side
// apply removes a field that its only owner leaves out. So a second field manager takes a share of it, and never
// applies again. The field then stays until somebody changes it, whatever the controller goes on to apply.

import { createHash } from 'node:crypto';
import type { Entry } from '../../cache/entry.ts';
import type { KindReader } from '../../cache/kind-reader.ts';
import { hasCode, staleError } from '../../client/api-error.ts';
import { describe } from '../../client/target.ts';
import { UsageError } from '../../model/errors.ts';
import { isRecord, type JsonObject, member } from '../../model/json.ts';
import { canonicalJson } from '../../model/json-text.ts';
import { isSecret, type Kind } from '../../model/kind.ts';
import { exactCopy, exactFormOf } from '../../model/large-integers.ts';
import { normalize } from '../../model/manifest.ts';
import { nameOf } from '../../model/object.ts';
import type { CallScope } from './call-scope.ts';
import { send } from './send-write.ts';

/** An apply's initial fields. */
export class InitialFields {
  /** The manifest with the initial fields, for a new object. */
  readonly created: JsonObject & { metadata: JsonObject };
  readonly #scope: CallScope;
  readonly #manifest: JsonObject;
  readonly #initial: JsonObject;

  constructor(scope: CallScope, kind: Kind, manifest: JsonObject, given: unknown) {
    if (!isRecord(given) || given.status !== undefined)
      throw new UsageError('"initial" must be a part of a manifest with no status, such as { spec: { replicas: 3 } }');
    this.#scope = scope;
    this.#manifest = manifest;
    this.#initial = exactCopy(given, scope.run.integers);
    normalize(this.#initial, isSecret(kind));
    this.created = merged(manifest, this.#initial, '') as InitialFields['created'];
  }

  /** Hands over those that the manager still owns, with their current values. It gives the object as it then is. */
  async handOver(kindReader: KindReader, existing: Entry, manager: string): Promise<Entry> {
    const { apiVersion, kind, metadata } = existing.object;
    const current = exactFormOf(existing.object);
    const owned = stillOwned(this.#initial, this.#manifest, current, existing.applied?.get(manager), '');
    if (!isRecord(owned)) return existing;
    const target = { kind: kindReader.informer.kind, ...nameOf(existing.object) };
    const identity = { name: metadata.name, namespace: metadata.namespace, uid: metadata.uid };
    const body = { apiVersion, kind, ...owned, metadata: { ...(owned.metadata as object), ...identity } };
    // One manager for each set of fields, since an apply of another set would remove the first.
    const hash = createHash('sha256')
      .update(canonicalJson(pathsOf(owned)))
      .digest('hex');
    const query = { fieldManager: `${manager.slice(0, 110)}/initial-${hash.slice(0, 8)}`, force: false };
    try {
      return (await send(this.#scope, kindReader, { verb: 'apply', target, body, query })).entry ?? existing;
    } catch (error) {
      if (!hasCode(error, 409)) throw error;
      // Somebody has just changed one of the fields, and now owns it.
      await kindReader.peek(target, true, true);
      throw staleError(`hand over the initial fields of ${describe(target)}`);
    }
  }
}

function merged(body: JsonObject, initial: JsonObject, path: string): JsonObject {
  const entries = Object.entries(initial).map(([key, value]) => {
    const given = member(body, key);
    if (given === undefined) return [key, value];
    if (isRecord(given) && isRecord(value)) return [key, merged(given, value, `${path}${key}.`)];
    throw new UsageError(`${path}${key} is both in the manifest and in "initial"; leave it out of one`);
  });
  return { ...body, ...(Object.fromEntries(entries) as JsonObject) };
}

/** The current values of those fields of `initial` that are in the field set `owned`. */
function stillOwned(initial: unknown, manifest: unknown, current: unknown, owned: unknown, path: string): unknown {
  if (!isRecord(owned)) return undefined;
  if (!isRecord(initial) || Object.keys(initial).length === 0) return manifest === undefined ? current : undefined;
  if (path !== '' && Object.keys(owned).length === 0) {
    if (manifest === undefined) return current;
    if (Object.keys(initial).every((key) => member(current, key) === undefined)) return undefined;
    if (isRecord(manifest) && Object.keys(manifest).length === 0) return undefined;
    throw new UsageError(`${path.slice(1)} is atomic, so put all of it in the manifest or all of it in "initial"`);
  }
  // Fields that were applied at another API version are unknown, so all count as owned.
  const partOf = (key: string): unknown => ('f:' in owned ? owned : member(owned, `f:${key}`));
  const entries = Object.keys(initial)
    .map((key) => [
      key,
      stillOwned(initial[key], member(manifest, key), member(current, key), partOf(key), `${path}.${key}`),
    ])
    .filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function pathsOf(value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).map(([key, part]) => [key, pathsOf(part)])) : 0;
}
