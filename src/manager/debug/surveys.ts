// Views of all keys and clusters. Each is cut to a size that does not grow with their number.

import type { Cluster } from '../../cache/cluster.ts';
import { causeOf } from '../../engine/report/cause.ts';
import { titleOf } from '../../engine/report/findings.ts';
import type { Key } from '../../engine/schedule/key.ts';
import { chainsFrom, type Web } from './chains.ts';
import type { Moment } from './moment.ts';
import {
  type ClusterPage,
  type ClusterRow,
  KEY_STATES,
  type KeyPage,
  type KeyRow,
  type KeyState,
  type Overview,
  PAGE_SIZE,
  type Unsettled,
} from './reports.ts';
import type { Thing } from './things.ts';

const MAX_GROUPS = 50;
const MAX_IN_GROUP = 5;
const MAX_FINDINGS = 20;

/** An object as a user names it. */
export interface Wanted {
  /** A kind, plural or short name, in any case, with or without `.group` or `.version.group`. */
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string | undefined;
  readonly cluster?: string | undefined;
}

/** Which rows are wanted. Every word of `search` must be in a row. */
export interface Filter {
  readonly search: string;
  readonly state: string;
  readonly controller: string;
  readonly offset: number;
}

function allKeys({ things }: Moment): (readonly [Key, Thing])[] {
  return things.reconciled.flatMap((thing) => thing.keys.map((key) => [key, thing] as const));
}

function matcherFor(search: string): (text: () => string) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text().toLowerCase().includes(word));
}

export function noticesOf({ manager }: Moment): string[] {
  const leases = manager.leases();
  const others = leases.filter(({ held }) => !held).length;
  return [
    ...(manager.outage === undefined ? [] : [`the cluster is unreachable: ${manager.outage}`]),
    ...(manager.ready ? [] : ['the controllers have not started']),
    ...(others === 0
      ? []
      : [
          `this replica holds ${leases.length - others} of ${leases.length} leases, and knows only the keys under those`,
        ]),
  ];
}

/** The root cause of one key, whatever the other keys of its object do. */
function rootOf(moment: Moment, key: Key, thing: Thing): { cause: string; likeness: string } {
  const alone = { ...thing, keys: [key] };
  const web: Web<Thing> = {
    refOf: (other) => other.ref,
    faultsOf: (other) => moment.faultsOf(other === thing ? alone : other),
    waitsOf: (other) => moment.waitsOf(other === thing ? alone : other),
    childrenOf: (other) => (other === thing ? [] : moment.childrenOf(other)),
    unreadinessOf: (other) => moment.unreadinessOf(other),
    standingOf: (other) => moment.standingOf(other),
  };
  const [chain] = chainsFrom(thing, web, 1);
  const root = chain?.links.at(-1)?.object ?? thing.ref;
  if (chain?.is !== 'cycle') {
    const end = chain?.end ?? `waits: ${key.parked}`;
    return { cause: `${root.title} ${end}`, likeness: `${root.kind} ${causeOf(end, root)}` };
  }
  const titles = [chain.start, ...chain.links.map(({ object }) => object)].map(({ title }) => title);
  const members = titles.slice(titles.indexOf(root.title), -1).sort();
  return { cause: `${members.join(' and ')} wait for each other, in a cycle`, likeness: members.join() };
}

export function unsettled(
  moment: Moment,
  { namespace, cluster }: Pick<Wanted, 'namespace' | 'cluster'> = {},
): Unsettled {
  const all = allKeys(moment).filter(
    ([, { ref }]) => (namespace ?? ref.namespace) === ref.namespace && (cluster ?? ref.cluster) === ref.cluster,
  );
  const groups = new Map<string, { causes: Set<string>; count: number; keys: KeyRow[] }>();
  let busy = 0;
  for (const [key, thing] of all) {
    if (!moment.isStuck(key, thing)) {
      if (!key.atRest) busy++;
      continue;
    }
    const { cause, likeness } = rootOf(moment, key, thing);
    const group = groups.get(likeness) ?? { causes: new Set(), count: 0, keys: [] };
    groups.set(likeness, group);
    group.causes.add(cause);
    if (++group.count <= MAX_IN_GROUP) group.keys.push(moment.rowOf(key, thing));
  }
  const largest = [...groups.values()].sort((a, b) => b.count - a.count).slice(0, MAX_GROUPS);
  return {
    keys: all.length,
    stuck: [...groups.values()].reduce((sum, { count }) => sum + count, 0),
    busy,
    findings: moment.findings.filter(({ name }) => name === undefined).slice(0, MAX_FINDINGS),
    groups: largest.map(({ causes: [first = '', ...like], count, keys }) => ({
      cause: like.length > 0 ? `${first} (and ${like.length} like it)` : first,
      count,
      keys,
    })),
    moreGroups: groups.size - largest.length,
    notices: noticesOf(moment),
  };
}

export function overview(moment: Moment): Overview {
  const { now, manager, recorder, findings, things } = moment;
  const states = new Map(manager.load().map(({ controller }) => [controller, {} as Partial<Record<KeyState, number>>]));
  for (const [key] of allKeys(moment)) {
    const [counts = {}, state] = [states.get(key.controllerName), moment.stateOf(key)];
    counts[state] = (counts[state] ?? 0) + 1;
  }
  const refs = new Map(findings.length > 0 ? things.reconciled.map(({ ref }) => [ref.title, ref]) : []);
  return {
    now,
    unsettled: unsettled(moment),
    findings: findings.slice(0, MAX_FINDINGS).map((finding) => ({ ...finding, object: refs.get(titleOf(finding)) })),
    moreFindings: Math.max(0, findings.length - MAX_FINDINGS),
    controllers: [...states].map(([name, counts]) => ({ name, states: counts, samples: recorder.samplesOf(name) })),
  };
}

/** Those with findings come first, then those that are not at rest. */
export function keyPage(moment: Moment, { search, state, controller, offset }: Filter): KeyPage {
  const matches = matcherFor(search);
  const rows = allKeys(moment)
    .map(([key, thing]) => moment.rowOf(key, thing))
    .filter((row) => (state === '' || row.state === state) && (controller === '' || row.controller === controller))
    .filter((row) =>
      matches(() => `${row.object.title} ${row.controller} ${row.findings.join(' ')} ${row.note ?? ''}`),
    );
  const rank = (row: KeyRow): number => (row.findings.length > 0 ? -1 : KEY_STATES.indexOf(row.state));
  rows.sort(
    (a, b) => rank(a) - rank(b) || (a.object.title < b.object.title ? -1 : Number(a.object.title > b.object.title)),
  );
  return { total: rows.length, keys: rows.slice(offset, offset + PAGE_SIZE) };
}

function watchesOf(cluster: Cluster | undefined): ClusterRow['watches'] {
  const watches = (cluster?.caches ?? []).flatMap(({ kind, feeds, store }) =>
    feeds.all.map(({ target, state }) => ({
      kind: kind.group ? `${kind.plural}.${kind.group}` : kind.plural,
      namespace: target.namespace ?? '',
      state: state.is,
      objects: store.entries.size,
    })),
  );
  return watches.sort((a, b) => (a.kind < b.kind ? -1 : 1));
}

/** Our own cluster comes first, then those that are down. */
export function clusterPage({ manager, now }: Moment, { search, offset }: Filter): ClusterPage {
  const { outage } = manager;
  const matches = matcherFor(search);
  const others = manager
    .clusters()
    .map(
      ({ name, health }) =>
        ({
          name,
          state: health?.state ?? 'connecting',
          message: health?.message,
          lastSuccess: health?.lastSuccess,
        }) as const,
    )
    .sort((a, b) => Number(a.state === 'up') - Number(b.state === 'up'));
  const own = {
    name: undefined,
    state: outage === undefined ? 'up' : 'down',
    message: outage,
    lastSuccess: manager.cluster()?.around.http.lastSuccess,
  } as const;
  const all = [own, ...others].filter(({ name = 'home', state }) => matches(() => `${name} ${state}`));
  return {
    now,
    total: all.length,
    clusters: all
      .slice(offset, offset + PAGE_SIZE)
      .map((row) => ({ ...row, watches: watchesOf(manager.cluster(row.name)) })),
  };
}
