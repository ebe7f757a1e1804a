import { idOf, nameFromId } from '../../model/object.ts';
import { UsageError } from '../../model/errors.ts';
import type { ServedKind } from '../../model/kind.ts';
import type { Snapshot } from './snapshot.ts';
import { CORE_GROUP } from './reports.ts';
import { readsOf, type ObjectNode } from './object-graph.ts';

const MAX_NAMED = 5;

/** An object as a user names it. */
export interface ObjectQuery {
  /** A kind, plural or short name, in any case, with or without `.group` or `.version.group`. */
  readonly kind: string;
  /** With a group, the query is exact, as in a link: what it leaves out, the object does not have. */
  readonly group?: string | undefined;
  readonly name: string;
  readonly namespace?: string | undefined;
  readonly cluster?: string | undefined;
}

export function matchesKind({ kind, plural, shortNames, group, apiVersion }: ServedKind, given: string): boolean {
  const [word = '', ...rest] = given.toLowerCase().split('.');
  const [qualifier, version] = [rest.join('.'), apiVersion.replace(/.*\//, '')];
  const isInGroup =
    ['', group || CORE_GROUP, `${version}.${group}`].includes(qualifier) || group.startsWith(`${qualifier}.`);
  return isInGroup && [kind.toLowerCase(), plural, ...shortNames].includes(word);
}

function some(texts: Iterable<string>): string {
  const all = [...new Set(texts)].sort();
  return all.slice(0, MAX_NAMED).join(', ') + (all.length > MAX_NAMED ? ` and ${all.length - MAX_NAMED} more` : '');
}

/** The objects with this name that no controller reconciles, but that are cached or were looked up. */
function unreconciledObjects(snapshot: Snapshot, { kind, name, cluster }: ObjectQuery): ObjectNode[] {
  const { graph } = snapshot;
  const caches = graph.cachesIn(cluster).filter((informer) => matchesKind(informer.kind, kind));
  const isNamed = (id: unknown): id is string => typeof id === 'string' && nameFromId(id).name === name;
  const cached = caches.flatMap((informer) =>
    Array.from(informer.allCached(), ([id]) => id)
      .filter(isNamed)
      .map((id) => graph.at(informer, id)),
  );
  const sought = graph.keys.flatMap(([key, node]) => [
    ...readsOf(key).flatMap(({ informer, subject }) => (isNamed(subject) ? graph.at(informer, subject) : [])),
    ...(snapshot.waitOf(key, node)?.on ?? []),
  ]);
  const isWanted = ({ ref }: ObjectNode): boolean =>
    ref.name === name &&
    ref.cluster === cluster &&
    caches.some((it) => it.kind.kind === ref.kind && it.kind.group === ref.group);
  return [...new Set([...cached, ...sought.filter(isWanted)])];
}

/** The object that a link names. It need not exist any more, nor its kind be watched. */
function linkedObject({ graph }: Snapshot, { kind, group = '', name, namespace, cluster }: ObjectQuery): ObjectNode {
  const ref = graph.refOf({ kind, group: group === CORE_GROUP ? '' : group }, idOf({ namespace, name }), cluster);
  const informer = graph.informerOf(ref);
  return informer ? graph.at(informer, idOf(ref)) : { ref, object: undefined, keys: [] };
}

/**
 * Finds the object that a user means. If they gave no namespace, cluster or group and several match, it prefers
 * `default` in the operator's own cluster, and the core group.
 */
export function findObject(snapshot: Snapshot, query: ObjectQuery): ObjectNode {
  if (query.group !== undefined) return linkedObject(snapshot, query);
  const { kind, name, namespace, cluster } = query;
  const { reconciled } = snapshot.graph;
  const kinds = new Set(reconciled.flatMap(({ keys }) => keys[0]?.informer?.kind ?? []));
  const matching = new Set([...kinds].filter((served) => matchesKind(served, kind)));
  const isPlaced = ({ ref }: ObjectNode): boolean =>
    (!ref.namespace || (namespace ?? ref.namespace) === ref.namespace) && (cluster ?? ref.cluster) === ref.cluster;
  const keyed = reconciled.filter(
    ({ ref, keys: [key] }) => ref.name === name && key?.informer && matching.has(key.informer.kind),
  );
  const named = keyed.some(isPlaced) ? keyed : [...keyed, ...unreconciledObjects(snapshot, { kind, name, cluster })];
  const placed = named.filter(isPlaced);
  const usual = placed.filter(
    ({ ref }) => (namespace ?? 'default') === (ref.namespace ?? namespace ?? 'default') && ref.cluster === cluster,
  );
  const likely = usual.length > 0 ? usual : placed;
  const core = likely.filter(({ ref }) => ref.group === '');
  const [found, rival] = core.length > 0 ? core : likely;
  if (found && !rival) return found;
  if (found) {
    const titles = placed.map(({ ref }) => ref.title);
    throw new UsageError(`that could be ${some(titles)}; give its namespace, its cluster, or its kind as KIND.GROUP`);
  }
  const troubles = snapshot.findings.filter((finding) => finding.name === undefined);
  const hints = [...snapshot.notices, ...troubles.map(({ controller, message }) => `${controller}: ${message}`)];
  const place = `${namespace ? ` in ${namespace}` : ''}${cluster ? ` in cluster ${cluster}` : ''}`;
  let why = 'it does not exist: it is gone, or was never made, or is in a namespace that is not watched';
  if (named.length > 0) why = `there is ${some(named.map(({ ref }) => ref.title))}`;
  else if (matching.size === 0 && !snapshot.graph.cachesIn(cluster).some((it) => matchesKind(it.kind, kind)))
    why =
      kinds.size > 0
        ? `the kinds that have keys are ${some([...kinds].map((served) => served.kind))}`
        : 'it watches no such kind';
  throw new UsageError([`this operator has no key for ${kind}/${name}${place}: ${why}`, ...hints].join('; '));
}
