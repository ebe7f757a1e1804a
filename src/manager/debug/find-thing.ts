import type { Key } from '../../engine/schedule/key.ts';
import { idOf } from '../../model/object.ts';
import { UsageError } from '../../model/errors.ts';
import type { ServedKind } from '../../model/kind.ts';
import type { Moment } from './moment.ts';
import { noticesOf, type Wanted } from './surveys.ts';
import { readsOf, type Thing } from './things.ts';

const MAX_NAMED = 5;

function answersTo({ kind, plural, shortNames, group, apiVersion }: ServedKind, given: string): boolean {
  const [word = '', ...rest] = given.toLowerCase().split('.');
  const [qualifier, version] = [rest.join('.'), apiVersion.replace(/.*\//, '')];
  const isInGroup = ['', group, `${version}.${group}`].includes(qualifier) || group.startsWith(`${qualifier}.`);
  return isInGroup && [kind.toLowerCase(), plural, ...shortNames].includes(word);
}

function some(texts: Iterable<string>): string {
  const all = [...new Set(texts)].sort();
  return all.slice(0, MAX_NAMED).join(', ') + (all.length > MAX_NAMED ? ` and ${all.length - MAX_NAMED} more` : '');
}

/** An object that has no key, though it is in the cache or somebody has looked for it. */
function findRead(
  { manager, things }: Moment,
  { kind, name, namespace = 'default', cluster }: Wanted,
): Thing | undefined {
  for (const cache of manager.cluster(cluster)?.caches.filter((each) => answersTo(each.kind, kind)) ?? []) {
    const id = idOf({ namespace: cache.kind.namespaced ? namespace : '', name });
    const isRead = (key: Key): boolean => readsOf(key).some((read) => read.cache === cache && read.subject === id);
    if (cache.store.entries.has(id) || things.reconciled.some(({ keys }) => keys.some(isRead)))
      return things.at(cache, id);
  }
  return undefined;
}

/** Without a namespace or a cluster, it is the only one of that name, or else the one in `default` of our own cluster. */
export function findThing(moment: Moment, { kind, name, namespace, cluster }: Wanted): Thing {
  const { reconciled } = moment.things;
  const kinds = new Set(reconciled.flatMap(({ keys }) => keys[0]?.cache?.kind ?? []));
  const matching = new Set([...kinds].filter((served) => answersTo(served, kind)));
  const named = reconciled.filter(
    ({ ref, keys: [key] }) => ref.name === name && key?.cache && matching.has(key.cache.kind),
  );
  const placed = named.filter(
    ({ ref }) =>
      (!ref.namespace || (namespace ?? ref.namespace) === ref.namespace) && (cluster ?? ref.cluster) === ref.cluster,
  );
  const usual = placed.filter(
    ({ ref }) => (namespace ?? 'default') === (ref.namespace ?? namespace ?? 'default') && ref.cluster === cluster,
  );
  const [found, rival] = usual.length > 0 ? usual : placed;
  if (found && !rival) return found;
  if (found) {
    const titles = placed.map(({ ref }) => `${ref.title}${ref.group && matching.size > 1 ? ` (${ref.group})` : ''}`);
    throw new UsageError(`that could be ${some(titles)}; give its namespace, its cluster, or its kind as KIND.GROUP`);
  }
  const read = named.length > 0 ? undefined : findRead(moment, { kind, name, namespace, cluster });
  if (read) return read;
  const troubles = moment.findings.filter((finding) => finding.name === undefined);
  const hints = [...noticesOf(moment), ...troubles.map(({ controller, message }) => `${controller}: ${message}`)];
  const place = `${namespace ? ` in ${namespace}` : ''}${cluster ? ` in cluster ${cluster}` : ''}`;
  let why = `it does not exist, or is in a namespace that is not watched`;
  if (named.length > 0) why = `there is ${some(named.map(({ ref }) => ref.title))}`;
  else if (matching.size === 0)
    why =
      kinds.size > 0
        ? `the kinds that have keys are ${some([...kinds].map((served) => served.kind))}`
        : 'it has no keys at all';
  throw new UsageError([`this operator has no key for ${kind}/${name}${place}: ${why}`, ...hints].join('; '));
}
