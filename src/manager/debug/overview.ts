// The overview. No response grows with the number of keys.

import { causeOf } from '../../engine/report/cause.ts';
import { titleOf } from '../../engine/report/findings.ts';
import type { Finding } from '../../model/finding.ts';
import { isDeleting } from '../../model/object.ts';
import { groupBy, type Several } from './grouping.ts';
import { type KeyState, MAX_LISTED, type Overview } from './reports.ts';
import type { Snapshot } from './snapshot.ts';
import { MAX_FINDINGS, unsettled } from './unsettled.ts';
import { Verdicts } from './verdicts.ts';

/** The findings with their objects. Those of a whole controller come first, and then those that most keys share. */
function linkedFindings(snapshot: Snapshot): Overview['findings'] {
  const { findings, graph } = snapshot;
  if (findings.length === 0) return [];
  const refs = new Map(graph.keys.flatMap(([key, node]) => snapshot.findingsOf(key, node).map((it) => [it, node.ref])));
  const rankOf = (group: Several<Finding>): number => (group[0].name === undefined ? findings.length : group.length);
  const groups = groupBy(findings, (it) => `${it.finding} ${it.controller} ${causeOf(it.message, it)}`);
  groups.sort((a, b) => rankOf(b) - rankOf(a));
  // One of each cause comes before the second of any, so that a cut hides no cause behind a large one.
  const ordered = [...groups.map(([first]) => first), ...groups.flatMap((group) => group.slice(1))];
  // A `leftover` belongs to no key, and does not name its object's group.
  const deleting = groupBy(
    graph.tracked.filter(({ object }) => object && isDeleting(object)),
    ({ ref }) => titleOf(ref),
  );
  const unique = new Map(deleting.filter(({ length }) => length === 1).map(([{ ref }]) => [titleOf(ref), ref]));
  return ordered.map((finding) => ({ ...finding, object: refs.get(finding) ?? unique.get(titleOf(finding)) }));
}

/** With `all`, the lists of findings and causes are as long as an answer allows. */
export function overview(snapshot: Snapshot, { all = false } = {}): Overview {
  const { now, manager, recorder, findings, graph } = snapshot;
  const verdicts = new Verdicts(snapshot);
  const states = new Map(manager.load().map(({ controller }) => [controller, {} as Partial<Record<KeyState, number>>]));
  for (const [key, node] of graph.keys) {
    const [counts = {}, state] = [states.get(key.controllerName), verdicts.stateOf(key, node)];
    counts[state] = (counts[state] ?? 0) + 1;
  }
  const listed = linkedFindings(snapshot).slice(0, all ? MAX_LISTED : MAX_FINDINGS);
  return {
    now,
    unsettled: unsettled(snapshot, { all }, verdicts),
    findings: listed,
    moreFindings: findings.length - listed.length,
    controllers: [...states].map(([name, counts]) => ({ name, states: counts, samples: recorder.samplesOf(name) })),
  };
}
