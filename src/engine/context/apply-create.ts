import { versionOf } from '../../cache/entry.ts';
import type { KindReader } from '../../cache/kind-reader.ts';
import { ApiError } from '../../client/api-error.ts';
import { protocolError } from '../../client/http.ts';
import { sendWrite } from '../../client/write.ts';
import { describe } from '../../client/target.ts';
import { UsageError } from '../../model/errors.ts';
import { deepFreeze, isList, isRecord, jsonCopy, type JsonObject, listAt, member, textAt } from '../../model/json.ts';
import { groupKind, isSecret, type Kind } from '../../model/kind.ts';
import { exactCopy } from '../../model/large-integers.ts';
import { normalize } from '../../model/manifest.ts';
import { checkSegment, idOf, isDeleting, nameOf, type ObjectName } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { mayBeClash, takeOverClashes } from './clashes.ts';
import { dryRun } from './dry-run.ts';
import { InitialFields } from './initial-fields.ts';
import { deleteToReplace, isImmutable, isReplaceable, replacingOf, waitingForReplacement } from './replace.ts';
import { appliedWithNextGeneration } from './observed-generation.ts';
import type { ApplyOptions, CreateOptions } from './options.ts';
import { ownershipPreconditions, type Ownership, ownerReferenceTo, sharedManager } from './ownership.ts';
import { type CallScope, viewFrom, type ViewOptions } from './call-scope.ts';
import { send } from './send-write.ts';
import { mayBeFailedConversion, moveManagersToVersion, stopSharingFields, takeOverManagers } from './stale-managers.ts';
import { changesNothing, isSameResult, rememberResult } from './no-op-writes.ts';

const CREATE_OPTIONS = ['owner', 'fieldManager', 'select'];
const ATTEMPTS = 3;

type Body = JsonObject & { metadata: JsonObject };

export async function apply(
  scope: CallScope,
  kind: Kind<unknown>,
  object: unknown,
  options: ApplyOptions & ViewOptions = {},
): Promise<unknown> {
  checkOptions('ctx.apply', options, [
    ...CREATE_OPTIONS,
    'force',
    'adopt',
    'initial',
    'replace',
    'formerManagers',
    'dryRun',
  ]);
  if (options.dryRun && (options.initial ?? options.replace ?? options.formerManagers))
    throw new UsageError(
      '"dryRun" cannot be combined with "initial", "replace" or "formerManagers", which take several writes',
    );
  const kindReader = await scope.open(kind);
  const { informer } = kindReader;
  const { body, namespace } = filledIn(scope, kindReader, object, informer.kind);
  const name = scope.nameFor(kindReader, body.metadata.name, namespace || undefined);
  const { ownership, manager } = addOwner(scope, kindReader, body, options);

  const { formerManagers = [] } = options;
  if (!isList(formerManagers) || formerManagers.some((each) => typeof each !== 'string'))
    throw new UsageError('"formerManagers" must be a list of the names of field managers');
  const replacing = replacingOf(options, isItself(scope, informer.kind, name));
  if (replacing) scope.mayRequest('delete', informer.kind);
  if (informer.kind.subresources.status && body.status !== undefined) {
    scope.log.warn(`ctx.apply does not write the status of a ${kind.kind}; use ctx.update with subresource: 'status'`);
    delete body.status;
  }
  const { uid, resourceVersion, ...metadata } = body.metadata;
  const given: Body = { ...body, metadata };
  const initial =
    options.initial === undefined ? undefined : new InitialFields(scope, informer.kind, given, options.initial);
  const view = viewFrom(options);
  const subscription = kindReader.subscribe(idOf(name), view);
  const target = { kind: informer.kind, ...name };
  const query = { fieldManager: manager, force: options.force ?? true };
  const isGuarded = uid !== undefined || resourceVersion !== undefined;
  for (let attempt = 1; ; attempt++) {
    let existing = await scope.run.interruptible(kindReader.peek(name, true, false, subscription));
    // An apply must not bring the reconciled object back after its deletion.
    const own = isItself(scope, informer.kind, name) ? { uid: scope.object.metadata.uid } : undefined;
    const guard =
      own ?? (ownership && ownershipPreconditions(scope.object, ownership, options.adopt ?? false, existing?.object));
    const desired = { body: initial && !existing ? initial.created : given, manager };
    if (existing && replacing && isDeleting(existing.object)) throw waitingForReplacement(kindReader, existing.object);
    if (existing && initial) existing = await initial.handOver(kindReader, existing, manager);
    if (existing && changesNothing(existing, desired)) return scope.recordAndProject(kindReader, name, existing, view);
    const isController = ownership === 'controller';
    const applying = existing && {
      scope,
      kindReader,
      target,
      uid: existing.object.metadata.uid,
      desired,
      isController,
    };
    const restamped = existing && appliedWithNextGeneration(informer.kind, existing.object, desired.body);
    // These bodies depend on what was read. Version 1 says that no object is expected.
    const dependsOnRead = restamped || (initial && !existing);
    const version = dependsOnRead && { resourceVersion: existing ? versionOf(existing) : '1' };
    const preconditions = { ...guard, ...version, ...jsonCopy({ uid, resourceVersion }) };
    const guarded = { ...(restamped ?? desired.body), metadata: { ...desired.body.metadata, ...preconditions } };
    const write = { verb: 'apply', target, body: guarded, query } as const;
    if (options.dryRun) {
      // The outcome depends on the stored object, so the key runs again when that changes.
      if (existing) scope.recordAndProject(kindReader, name, existing, view);
      const result = await dryRun(scope, kindReader, write);
      // The server has shown that the real apply would change nothing, so that need not be sent.
      if (existing && !restamped && isSameResult(existing, result, manager))
        rememberResult(informer.cached(idOf(name)), existing, desired);
      return options.select ? options.select(result.object as never) : result.object;
    }
    try {
      if (applying && formerManagers.length > 0) await takeOverManagers(applying, formerManagers);
      if (applying && existing) await stopSharingFields(applying, existing);
      const { entry } = await send(scope, kindReader, write);
      if (!entry) throw protocolError('no object in reply to an apply');
      rememberResult(informer.cached(idOf(name)), entry, { body: restamped ?? desired.body, manager });
      kindReader.wrote(name);
      // Hand the initial fields over at once, since the next run may not pass them.
      if (initial && !existing && !isGuarded && attempt < ATTEMPTS) continue;
      return scope.recordAndProject(kindReader, name, entry, view);
    } catch (error) {
      if (attempt === ATTEMPTS) throw error;
      if (applying && mayBeFailedConversion(error) && (await moveManagersToVersion(applying))) continue;
      if (
        applying &&
        query.force &&
        mayBeClash(error) &&
        resourceVersion === undefined &&
        !(replacing && isImmutable(error)) &&
        (await takeOverClashes(applying, error))
      )
        continue;
      if (existing && replacing && mayBeClash(error) && !isGuarded && isReplaceable(scope, existing, manager)) {
        await deleteToReplace(scope, kindReader, existing.object, initial?.created ?? given, {
          ...replacing,
          refusal: error,
        });
        continue;
      }
      // If the precondition that we added failed, the cache is fresh now and a retry can succeed. A precondition that
      // the caller gave would fail again.
      if (!ApiError.isStale(error) || isGuarded) throw error;
    }
  }
}

export async function create(
  scope: CallScope,
  kind: Kind<unknown>,
  object: unknown,
  options: CreateOptions & ViewOptions & { readonly subresource?: string } = {},
): Promise<unknown> {
  const subresource = member(options, 'subresource');
  checkOptions('ctx.create', options, subresource === undefined ? [...CREATE_OPTIONS, 'subresource'] : ['subresource']);
  const kindReader = await scope.open(kind);
  const { informer } = kindReader;
  if (options.subresource !== undefined) return createSubresource(scope, kindReader, object, options.subresource);
  const { body, namespace } = filledIn(scope, kindReader, object, informer.kind);
  const target = { kind: informer.kind, namespace };
  const view = viewFrom(options);
  if (!informer.kind.verbs.includes('get')) {
    // Kinds such as SubjectAccessReview are never stored, so there is nothing to cache or track.
    scope.run.throwIfRefused('work');
    const answer = deepFreeze(
      await kindReader.request('create', target, () =>
        sendWrite(scope.cluster.deps.http, { verb: 'create', target, body }),
      ),
    );
    return options.select ? options.select(answer as never) : answer;
  }
  checkSegment(`name or generateName of the ${kind.kind}`, body.metadata.name ?? body.metadata.generateName);
  const { manager } = addOwner(scope, kindReader, body, options);
  // A generated name is not known yet. This subscription starts the watch now, so that no event of the new object is
  // missed.
  const placeholder = kindReader.subscribe(idOf({ namespace, name: '%' }), view);
  try {
    await scope.run.interruptible(kindReader.ready(namespace));
    const { entry } = await send(scope, kindReader, { verb: 'create', target, body, query: { fieldManager: manager } });
    if (!entry) throw protocolError('no object in reply to a create');
    const name = nameOf(entry.object);
    const subscription = kindReader.subscribe(idOf(name), view);
    subscription.open();
    const latest = informer.cached(idOf(name));
    if ((!latest || versionOf(latest) !== versionOf(entry)) && subscription.sees(entry, latest)) {
      // The object changed again before our reply arrived, so the key must run again.
      scope.run.listener.wake({
        cluster: scope.cluster.deps.remote,
        id: idOf(name),
        before: entry,
        after: latest,
        origin: scope.run.writeRecord,
        managers: undefined,
      });
    }
    return scope.recordAndProject(kindReader, name, entry, view);
  } finally {
    placeholder.cancel();
  }
}

async function createSubresource(
  scope: CallScope,
  kindReader: KindReader,
  object: unknown,
  subresource: string,
): Promise<unknown> {
  const { kind } = kindReader.informer;
  const { body, namespace } = filledIn(scope, kindReader, object, subresourceOf(kindReader, subresource));
  const name = scope.nameFor(kindReader, body.metadata.name, namespace || undefined);
  const { reply } = await send(scope, kindReader, { verb: 'create', target: { kind, ...name, subresource }, body });
  scope.run.noteSecret({ stringData: { token: textAt(member(reply, 'status'), 'token') } });
  return deepFreeze(reply);
}

export function subresourceOf({ informer: { kind } }: KindReader, subresource: string): Kind {
  const found = member(kind.subresources, subresource) as Kind | undefined;
  if (found) return found;
  throw new UsageError(
    `${kind.kind} has no subresource "${subresource}"; it has ${Object.keys(kind.subresources).join(', ') || 'none'}`,
  );
}

/** Copies the caller's manifest, and fills in its apiVersion, kind and namespace. */
function filledIn(
  scope: CallScope,
  kindReader: KindReader,
  object: unknown,
  type: Kind,
): { body: Body; namespace: string } {
  if (!isRecord(object)) throw new UsageError(`the ${type.kind} to write must be an object`);
  const copy = exactCopy(object, scope.run.integers);
  for (const field of ['apiVersion', 'kind'] as const) {
    if ((copy[field] ?? type[field]) !== type[field])
      throw new UsageError(`the object's ${field} must be ${type[field]}, or left out`);
  }
  const metadata = isRecord(copy.metadata) ? copy.metadata : {};
  const namespace = scope.oneNamespaceFor(kindReader, metadata.namespace as string | undefined);
  if (namespace === '') delete metadata.namespace;
  else metadata.namespace = namespace;
  const body = { apiVersion: type.apiVersion, kind: type.kind, ...copy, metadata };
  normalize(body, isSecret(type));
  return { body, namespace };
}

function isItself({ object, otherCluster }: CallScope, kind: Kind, name: ObjectName): boolean {
  return !otherCluster && groupKind(kind) === groupKind(object) && idOf(name) === idOf(object.metadata);
}

function addOwner(
  scope: CallScope,
  kindReader: KindReader,
  { metadata }: Body,
  options: ApplyOptions,
): { ownership?: Ownership; manager: string } {
  const { identity, otherCluster } = scope;
  const { kind } = kindReader.informer;
  const name = {
    namespace: textAt(metadata, 'namespace'),
    name: textAt(metadata, 'name') || textAt(metadata, 'generateName'),
  };

  const ownership = options.owner ?? (otherCluster || isItself(scope, kind, name) ? false : 'controller');
  if (![false, 'controller', 'shared'].includes(ownership))
    throw new UsageError(`"owner" must be 'controller', 'shared' or false`);
  if (ownership === false) {
    if (options.adopt) throw new UsageError('"adopt" has no meaning without an owner');
    return { manager: options.fieldManager ?? identity.controller };
  }
  const owner = scope.ownerFor('owner');
  const reference = ownerReferenceTo(owner, ownership, describe({ kind, ...name }), name.namespace);
  metadata.ownerReferences = [
    ...listAt(metadata, 'ownerReferences').filter((other) => member(other, 'uid') !== reference.uid),
    reference,
  ];
  return {
    ownership,
    manager:
      options.fieldManager ??
      (ownership === 'shared' ? sharedManager(identity.controller, owner) : identity.controller),
  };
}
