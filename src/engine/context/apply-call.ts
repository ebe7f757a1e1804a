// Checks the arguments of `ctx.apply`, and works out the request for each try.

import { type Entry, versionOf } from '../../cache/entry.ts';
import type { KindReader } from '../../cache/kind-reader.ts';
import { UsageError } from '../../model/errors.ts';
import { isList, jsonCopy } from '../../model/json.ts';
import { idOf, isDeleting } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { type CallScope, viewFrom, type ViewOptions } from './call-scope.ts';
import { InitialFields } from './initial-fields.ts';
import { changesNothing } from './no-op-writes.ts';
import { appliedWithNextGeneration } from './observed-generation.ts';
import type { ApplyOptions } from './options.ts';
import { ownershipPreconditions } from './ownership.ts';
import { replacingOf, waitingForReplacement } from './replace.ts';
import { addOwner, type Body, CREATE_OPTIONS, filledIn, isItself } from './write-body.ts';

export type Options = ApplyOptions & ViewOptions;

export function checkApplyOptions(options: Options): void {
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
  const { formerManagers = [] } = options;
  if (!isList(formerManagers) || formerManagers.some((each) => typeof each !== 'string'))
    throw new UsageError('"formerManagers" must be a list of the names of field managers');
}

/** What stays the same in all tries of one call. */
export type ApplyCall = ReturnType<typeof callFor>;

export function callFor(scope: CallScope, kindReader: KindReader, object: unknown, options: Options) {
  const { kind } = kindReader.informer;
  const { body, namespace } = filledIn(scope, kindReader, object, kind);
  const name = scope.nameFor(kindReader, body.metadata.name, namespace || undefined);
  const { ownership, manager } = addOwner(scope, kindReader, body, options);
  const replacing = replacingOf(options, isItself(scope, kind, name));
  if (replacing) scope.mayRequest('delete', kind);
  if (kind.subresources.status && body.status !== undefined) {
    scope.log.warn(`ctx.apply does not write the status of a ${kind.kind}; use ctx.update with subresource: 'status'`);
    delete body.status;
  }
  const { uid, resourceVersion, ...metadata } = body.metadata;
  const given: Body = { ...body, metadata };
  const initial = options.initial === undefined ? undefined : new InitialFields(scope, kind, given, options.initial);
  const view = viewFrom(options);
  const subscription = kindReader.subscribe(idOf(name), view);
  const guards = { uid, resourceVersion };
  const isGuarded = uid !== undefined || resourceVersion !== undefined;
  return {
    scope,
    kindReader,
    options,
    name,
    given,
    guards,
    isGuarded,
    ownership,
    manager,
    replacing,
    initial,
    view,
    subscription,
  };
}

export type PlannedWrite = ReturnType<typeof writeOver>;

/** Reads the object, and returns the write for one try, unless that would change nothing. */
export async function nextWrite(call: ApplyCall): Promise<PlannedWrite | { is: 'unchanged'; existing: Entry }> {
  const { scope, kindReader, name, given, manager, ownership, initial, replacing, options } = call;
  let existing = await scope.run.interruptible(kindReader.peek(name, true, false, call.subscription));
  // An apply must not bring the reconciled object back after its deletion.
  const own = isItself(scope, kindReader.informer.kind, name) ? { uid: scope.object.metadata.uid } : undefined;
  const guard =
    own ?? (ownership && ownershipPreconditions(scope.object, ownership, options.adopt ?? false, existing?.object));
  if (existing && replacing && isDeleting(existing.object)) throw waitingForReplacement(kindReader, existing.object);
  const desired = { body: initial && !existing ? initial.created : given, manager };
  if (existing && initial) existing = await initial.handOver(kindReader, existing, manager);
  if (existing && changesNothing(existing, desired)) return { is: 'unchanged', existing };
  return writeOver(call, existing, desired, guard);
}

function writeOver(
  call: ApplyCall,
  existing: Entry | undefined,
  desired: { body: Body; manager: string },
  guard: object | undefined,
) {
  const { scope, kindReader, name, guards, manager, ownership, initial, options } = call;
  const target = { kind: kindReader.informer.kind, ...name };
  const isController = ownership === 'controller';
  const applying = existing && { scope, kindReader, target, uid: existing.object.metadata.uid, desired, isController };
  const restamped = existing && appliedWithNextGeneration(target.kind, existing.object, desired.body);
  // These bodies depend on what was read. Version 1 says that no object is expected.
  const dependsOnRead = restamped || (initial && !existing);
  const version = dependsOnRead && { resourceVersion: existing ? versionOf(existing) : '1' };
  const preconditions = { ...guard, ...version, ...jsonCopy(guards) };
  const body = { ...(restamped ?? desired.body), metadata: { ...desired.body.metadata, ...preconditions } };
  const query = { fieldManager: manager, force: options.force ?? true };
  return {
    is: 'write',
    existing,
    applying,
    restamped,
    desired,
    write: { verb: 'apply', target, body, query },
  } as const;
}
