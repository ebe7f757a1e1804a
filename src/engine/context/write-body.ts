// Makes the body of an apply or a create from the caller's manifest.

import type { KindReader } from '../../cache/kind-reader.ts';
import { describe } from '../../client/target.ts';
import { UsageError } from '../../model/errors.ts';
import { isRecord, type JsonObject, listAt, member, textAt } from '../../model/json.ts';
import { groupKind, isSecret, type Kind } from '../../model/kind.ts';
import { exactCopy } from '../../model/large-integers.ts';
import { normalize } from '../../model/manifest.ts';
import { idOf, type ObjectName } from '../../model/object.ts';
import type { CallScope } from './call-scope.ts';
import type { ApplyOptions } from './options.ts';
import { type Ownership, ownerReferenceTo, sharedManager } from './ownership.ts';

export const CREATE_OPTIONS = ['owner', 'fieldManager', 'select'];

export type Body = JsonObject & { metadata: JsonObject };

/** Copies the caller's manifest, and fills in its apiVersion, kind and namespace. */
export function filledIn(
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

export function isItself({ object, otherCluster }: CallScope, kind: Kind, name: ObjectName): boolean {
  return !otherCluster && groupKind(kind) === groupKind(object) && idOf(name) === idOf(object.metadata);
}

export function addOwner(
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
