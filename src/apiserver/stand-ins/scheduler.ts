import type { JsonObject } from '../../model/json.ts';
import { matchesLabels } from '../../model/selector.ts';
import { KINDS } from '../resources/built-in/built-in.ts';
import { selectorAt } from '../resources/built-in/checks.ts';
import { type ApiObject, at, recordAt, recordsAt, textAt } from '../schema/fields.ts';
import { conditionOf } from './conditions.ts';
import type { Sync } from './sync.ts';

const REQUIRED_TERMS = 'affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms';

function tolerates(spec: JsonObject, taint: JsonObject): boolean {
  return recordsAt(spec, 'tolerations').some(
    ({ key = taint.key, effect = taint.effect, operator, value }) =>
      key === taint.key && effect === taint.effect && (operator === 'Exists' || value === taint.value),
  );
}

/** Whether a Pod's spec allows a Node, by its name, labels and taints. */
export function fits(spec: JsonObject, node: ApiObject): boolean {
  const { name, labels = {} } = node.metadata;
  const terms = recordsAt(spec, REQUIRED_TERMS);
  const meets = (matchExpressions: unknown, values: Record<string, string>): boolean =>
    matchesLabels(selectorAt({ term: { matchExpressions } }, 'term') ?? [], values);
  return (
    (spec.nodeName ?? name) === name &&
    Object.entries(recordAt(spec, 'nodeSelector')).every(([key, value]) => labels[key] === value) &&
    (terms.length === 0 ||
      terms.some(
        (term) => meets(term.matchExpressions, labels) && meets(term.matchFields, { 'metadata.name': name ?? '' }),
      )) &&
    recordsAt(node, 'spec.taints').every(
      (taint) =>
        // Every new Node gets such a taint, and nothing here would remove it.
        textAt(taint, 'key').startsWith('node.kubernetes.io/') ||
        taint.effect === 'PreferNoSchedule' ||
        tolerates(spec, taint),
    )
  );
}

/** The name of the usable Node that has the fewest Pods of this namespace, if there is one. */
export function pickNode(spec: JsonObject, sync: Sync): string | undefined {
  const usable = sync
    .all(KINDS.nodes)
    .filter((node) => !at(node, 'spec.unschedulable') && (conditionOf(node, 'Ready')?.status ?? 'True') === 'True')
    .filter((node) => fits(spec, node));
  if (usable.length === 0) return undefined;
  const load = new Map(usable.map(({ metadata }) => [metadata.name, 0]));
  for (const name of sync.all(KINDS.pods).map((pod) => textAt(pod, 'spec.nodeName')))
    if (load.has(name)) load.set(name, (load.get(name) ?? 0) + 1);
  return [...load].sort(([, a], [, b]) => a - b)[0]?.[0];
}
