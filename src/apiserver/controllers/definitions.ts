import { timestamp } from '../../model/clock.ts';
import { deepEqual } from '../../model/json.ts';
import { load } from '../lifecycle/commit.ts';
import { writeAs } from '../lifecycle/write.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { customKind } from '../resources/custom/custom.ts';
import { APPROVAL, isProtectedGroup } from '../resources/custom/definition-rules.ts';
import {
  CLEANUP_FINALIZER,
  type Definition,
  type DefinitionCondition,
  type Names,
  withCondition,
} from '../resources/custom/definition.ts';
import type { Resource } from '../resources/resource.ts';
import type { State } from '../state.ts';
import { deleteAll } from './namespaces.ts';

const MANAGER = 'kube-apiserver';

function definitionNamed(state: State, name: string): Definition | undefined {
  return load(state, KINDS.definitions, '', name)?.object as Definition | undefined;
}

/** Whether another kind of the group has one of these names already. */
function namesCondition(names: Names, others: readonly Resource[]): DefinitionCondition {
  const resources = others.flatMap(({ plural, singular, shortNames = [] }) => [plural, singular, ...shortNames]);
  const kinds = others.flatMap(({ kind, listKind }) => [kind, listKind]);
  const wanted = [
    ['Plural', [names.plural], resources],
    ['Singular', [names.singular], resources],
    ['ShortNames', names.shortNames ?? [], resources],
    ['Kind', [names.kind], kinds],
    ['ListKind', [names.listKind], kinds],
  ] as const;
  const conflicts = wanted.flatMap(([what, own, taken]) =>
    own
      .filter((name) => name && taken.includes(name))
      .map((name) => ({ reason: `${what}Conflict`, message: `"${name}" is already in use` })),
  );
  const last = conflicts.at(-1);
  return last
    ? { type: 'NamesAccepted', status: 'False', ...last }
    : { type: 'NamesAccepted', status: 'True', reason: 'NoConflicts', message: 'no conflicts found' };
}

function conditionsOf(
  { metadata, spec }: Definition,
  names: DefinitionCondition,
  isServed: boolean,
): DefinitionCondition[] {
  const established = isServed
    ? { status: 'True', reason: 'InitialNamesAccepted', message: 'the initial names have been accepted' }
    : { status: 'False', reason: 'NotAccepted', message: 'not all names are accepted' };
  const conditions = [names, { type: 'Established', ...established }];
  if (!isProtectedGroup(spec.group)) return conditions;
  const approval = metadata.annotations?.[APPROVAL] ?? '';
  const verdict = approval.startsWith('unapproved')
    ? { status: 'False', reason: 'UnapprovedAnnotation', message: `not approved: "${approval}"` }
    : { status: 'True', reason: 'ApprovedAnnotation', message: `approved in ${approval}` };
  return [...conditions, { type: 'KubernetesAPIApprovalPolicyConformant', ...verdict }];
}

function establish(state: State, definition: Definition): void {
  const { registry, store, clock } = state;
  const { metadata, spec } = definition;
  const id = metadata.name ?? '';
  const names = namesCondition(
    spec.names,
    registry.stored().filter((other) => other.group === spec.group && other.id !== id),
  );
  const isAccepted = names.status === 'True';
  if (isAccepted && registry.custom(id)?.generation !== metadata.generation) {
    registry.define(id, customKind(definition, state.compilers.extensions));
    // End the open watches, which would go on using the old schema.
    store.collection(id).endWatches();
  }
  const named = isAccepted
    ? { ...definition, status: { ...definition.status, acceptedNames: spec.names } }
    : definition;
  const conditions = conditionsOf(definition, names, registry.custom(id) !== undefined);
  const next = conditions.reduce(
    (result, condition) => withCondition(result, condition, timestamp(clock.now())),
    named,
  );
  if (!deepEqual(next.status, definition.status))
    writeAs(state, MANAGER, KINDS.definitions, 'status', definition, next);
}

/** Removes a terminating CRD's finalizer once its last object is gone. */
export function releaseDefinition(state: State, id: string): void {
  const definition = definitionNamed(state, id);
  const { deletionTimestamp, finalizers = [] } = definition?.metadata ?? {};
  if (!definition || !deletionTimestamp || !finalizers.includes(CLEANUP_FINALIZER)) return;
  if (state.registry.custom(id) && !state.store.collection(id).isEmpty('')) return;
  const metadata = { ...definition.metadata, finalizers: finalizers.filter((name) => name !== CLEANUP_FINALIZER) };
  writeAs(state, MANAGER, KINDS.definitions, '', definition, { ...definition, metadata });
}

/** Serves, changes or withdraws the kind of a CRD that has changed. */
export function syncDefinition(state: State, id: string): void {
  const { registry, store } = state;
  const [definition, kind] = [definitionNamed(state, id), registry.custom(id)];
  if (definition?.metadata.deletionTimestamp) {
    if (kind) deleteAll(state, kind.storage, '');
    releaseDefinition(state, id);
  } else if (definition) establish(state, definition);
  else if (kind) {
    registry.define(id, undefined);
    store.collection(id).endWatches();
    // Its names are free for those that were refused them.
    for (const { object } of store.collection(KINDS.definitions.id).list('')) {
      if (!registry.custom(object.metadata.name ?? '')) syncDefinition(state, object.metadata.name ?? '');
    }
  }
}
