import { project, type Query } from '../../cache/query.ts';
import type { KindReader } from '../../cache/kind-reader.ts';
import { inCluster } from '../../cache/cluster-deps.ts';
import { describe } from '../../client/target.ts';
import { UsageError } from '../../model/errors.ts';
import { groupKind, type Kind, kindId, type ServedKind } from '../../model/kind.ts';
import { type ObjectName, idOf } from '../../model/object.ts';
import { checkOptions } from '../../model/options.ts';
import { parseFields, parseLabels } from '../../model/selector.ts';
import { Waiting, WaitingForObject } from '../../model/waiting.ts';
import type { GetOptions, ListOptions } from './options.ts';
import { type CallScope, viewFrom, type ViewOptions } from './call-scope.ts';

const GET_OPTIONS = ['namespace', 'live', 'select', 'metadataOnly'];
const ONE_OPTIONS = [...GET_OPTIONS, 'subresource'];
const LIST_OPTIONS = [...GET_OPTIONS, 'labels', 'fields', 'allNamespaces', 'owned', 'index', 'value'];

export function waitingForObject({ informer: { kind }, cluster }: KindReader, name: ObjectName): Waiting {
  const { remote } = cluster.deps;
  const missing = { group: kind.group, kind: kind.kind, id: idOf(name), cluster: remote };
  return new WaitingForObject(`${describe({ kind, ...name })} does not exist${inCluster(remote)}`, missing);
}

export async function get(
  scope: CallScope,
  verb: 'get' | 'need',
  kind: Kind<unknown>,
  given: string,
  options: GetOptions & ViewOptions = {},
): Promise<unknown> {
  checkOptions(`ctx.${verb}`, options, ONE_OPTIONS);
  const kindReader = await scope.open(kind);
  const name = scope.nameFor(kindReader, given, options.namespace);
  const view = viewFrom(options);
  const entry = await scope.run.interruptible(kindReader.get(name, view, options.live));
  if (entry) return scope.recordAndProject(kindReader, name, entry, view);
  scope.run.observations.add(kindReader, name, view, []);
  if (verb === 'need') throw waitingForObject(kindReader, name);
  return undefined;
}

const PRESENCE = { metadataOnly: true, select: () => true };

export async function exists(
  scope: CallScope,
  kind: Kind<unknown>,
  name: string,
  options?: GetOptions,
): Promise<boolean> {
  checkOptions('ctx.exists', options, ['namespace', 'live']);
  return (await get(scope, 'get', kind, name, { ...options, ...PRESENCE })) !== undefined;
}

export async function list(
  scope: CallScope,
  kind: Kind<unknown>,
  options: ListOptions & ViewOptions = {},
): Promise<unknown[]> {
  checkOptions('ctx.list', options, LIST_OPTIONS);
  const kindReader = await scope.open(kind);
  const view = viewFrom(options);
  const lists = queriesOf(scope, kindReader, options).map(async (query) => {
    const entries = await scope.run.interruptible(kindReader.list(query, view, options.live));
    scope.run.observations.add(kindReader, query, view, entries);
    scope.run.noteObjects(entries);
    return entries.map((entry) => project(entry, view));
  });
  return lists.length === 1 && lists[0] ? lists[0] : ([] as unknown[]).concat(...(await Promise.all(lists)));
}

export async function kinds({ run, cluster }: CallScope): Promise<readonly ServedKind[]> {
  const served = await run.interruptible(cluster.kinds(run));
  run.observations.addAbsenceCheck(cluster, async () => {
    await cluster.request(run, () => cluster.rediscover());
    const known = new Set(served.map(groupKind));
    return (await cluster.kinds(run)).every((now) => known.has(groupKind(now)));
  });
  return served;
}

/** One query, or one for each namespace that the operator is narrowed to. */
function queriesOf(scope: CallScope, kindReader: KindReader, options: ListOptions): Query[] {
  const { kind } = kindReader.informer;
  const selectors = selectorsOf(kind, options);
  const owner = options.owned ? scope.ownerFor('owned').metadata.uid : undefined;
  const given = options.allNamespaces ? '' : scope.namespaceFor(kindReader, options.namespace);
  const namespaces = kind.namespaced && given === '' ? scope.cluster.deps.namespaces : [given];
  return namespaces.map((namespace) => ({ namespace, ...selectors, owner }));
}

/** Checks the options of a list, and gives those that look at the objects. */
export function selectorsOf(kind: Kind<unknown>, options: ListOptions): Omit<Query, 'namespace' | 'owner'> {
  const { index, value, allNamespaces } = options;
  if (allNamespaces && options.namespace !== undefined)
    throw new UsageError('ctx.list takes "namespace" or "allNamespaces", not both');
  if ((index === undefined) !== (typeof value !== 'string'))
    throw new UsageError('ctx.list takes "index" together with a string as "value"');
  if (index && kindId(index.kind) !== kindId(kind))
    throw new UsageError(`an index of ${kindId(index.kind)} cannot list ${kindId(kind)}`);
  return {
    labels: parseLabels(options.labels),
    fields: parseFields(options.fields),
    index: index && value !== undefined ? { index, value } : undefined,
  };
}
