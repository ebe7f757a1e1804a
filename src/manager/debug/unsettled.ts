// Lists the keys that are held up, grouped by root cause.

import { createHash } from 'node:crypto';
import type { Key } from '../../engine/schedule/key.ts';
import type { ObjectQuery } from './find-object.ts';
import { groupBy, type Several, splitLarge, sumOf } from './grouping.ts';
import type { ObjectNode } from './object-graph.ts';
import { MAX_LISTED, type Unsettled } from './reports.ts';
import type { Snapshot } from './snapshot.ts';
import { type Root, Verdicts } from './verdicts.ts';

const MAX_GROUPS = 50;
const MAX_IN_GROUP = 5;
export const MAX_FINDINGS = 20;

interface HeldUp {
  readonly key: Key;
  readonly node: ObjectNode;
  readonly root: Root;
}

/** The keys of one cause, or of several that are alike. The largest cause comes first. */
type Causes = Several<Several<HeldUp>>;

function sizeOf(causes: Causes): number {
  return sumOf(causes, ({ length }) => length);
}

/** A short name for a URL. */
function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

/** The groups of the keys that are held up, largest first. Each has an id that outlasts one answer. */
export function groupsOf(keys: Snapshot['graph']['keys'], verdicts: Verdicts): { id: string; causes: Causes }[] {
  const heldUp = keys.flatMap(([key, node]) => {
    const root = verdicts.rootOf(key, node);
    return root ? [{ key, node, root }] : [];
  });
  return groupBy(heldUp, ({ root }) => root.likeness)
    .flatMap((alike) => {
      const groups = splitLarge(
        groupBy(alike, ({ root }) => root.cause),
        ({ length }) => length,
      );
      return groups.map((causes, index) => {
        const { likeness, title } = causes[0][0].root;
        const isRest = index === groups.length - 1 && (causes.length > 1 || groups.length === 1);
        return { id: [likeness, ...(isRest ? [] : [title])].map(digestOf).join('-'), causes };
      });
    })
    .sort((a, b) => sizeOf(b.causes) - sizeOf(a.causes));
}

export function unsettled(
  snapshot: Snapshot,
  { namespace, cluster, all: wantsAll }: Pick<ObjectQuery, 'namespace' | 'cluster'> & { all?: boolean } = {},
  verdicts = new Verdicts(snapshot),
): Unsettled {
  const all = snapshot.graph.keys.filter(
    ([, { ref }]) => (namespace ?? ref.namespace) === ref.namespace && (cluster ?? ref.cluster) === ref.cluster,
  );
  const groups = groupsOf(all, verdicts);
  const largest = groups.slice(0, wantsAll ? MAX_LISTED : MAX_GROUPS);
  const findings = snapshot.findings.filter(({ name, finding }) => name === undefined || finding === 'leftover');
  const listed = findings.slice(0, wantsAll ? MAX_LISTED : MAX_FINDINGS);
  return {
    keys: all.length,
    stuck: sumOf(groups, ({ causes }) => sizeOf(causes)),
    busy: all.filter(([key, node]) => !key.isIdle && !verdicts.rootOf(key, node)).length,
    findings: listed,
    moreFindings: findings.length - listed.length,
    groups: largest.map(({ id, causes }) => ({
      id,
      cause: causes[0][0].root.cause + (causes.length > 1 ? ` (and ${causes.length - 1} like it)` : ''),
      count: sizeOf(causes),
      // The keys that wait or fail come before those that they hold up.
      keys: causes
        .flat()
        .sort((a, b) => Number(snapshot.isStuck(b.key, b.node)) - Number(snapshot.isStuck(a.key, a.node)))
        .slice(0, MAX_IN_GROUP)
        .map(({ key, node }) => verdicts.rowOf(key, node)),
    })),
    moreGroups: groups.length - largest.length,
    notices: verdicts.notices,
  };
}
