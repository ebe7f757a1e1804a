import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { appliesTo, currentRound, podFacts, treatmentOf } from './drain-plan.ts';

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 500 });
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const behavior = fc.constantFrom('Drain', 'Skip', 'WaitCompleted');
const order = fc.integer({ min: -2, max: 2 });

const labels = fc.dictionary(fc.constantFrom('a', 'b'), fc.constantFrom('x', 'y'));
const selector = optional(fc.record({ matchLabels: labels }));
const fits = (wanted, given) => Object.entries(wanted?.matchLabels ?? {}).every(([key, value]) => given[key] === value);
const inputs = (second) => optional(fc.array(fc.record({ selector, [second]: selector }), { maxLength: 2 }));
const rule = fc.record({ drain: fc.record({ behavior, order: optional(order) }), pods: inputs('namespaceSelector') });
const around = fc.record({
  hasDaemonSet: fc.boolean(),
  namespaceLabels: labels,
  rules: fc.array(rule, { maxLength: 4 }),
});
const phase = fc.constantFrom('Pending', 'Running', 'Succeeded', 'Failed');
const isOver = (it) => ['Succeeded', 'Failed'].includes(it);
const pod = (metadata, it = 'Running') => podFacts({ metadata: { name: 'p', ...metadata }, status: { phase: it } });

describe('treatmentOf', () => {
  it("skips mirror Pods and a DaemonSet's unfinished ones, whatever labels and rules say", () => {
    holds(around, phase, (given, it) => {
      const labelled = { labels: { 'cluster.x-k8s.io/drain': 'wait-completed' } };
      const mirror = pod({ ...labelled, annotations: { 'kubernetes.io/config.mirror': '' } }, it);
      expect(treatmentOf(mirror, given).behavior).toBe('Skip');
      expect(treatmentOf(pod(labelled, it), given).behavior).toBe(
        given.hasDaemonSet && !isOver(it) ? 'Skip' : 'WaitCompleted',
      );
    });
  });

  it("puts a Pod's label, in any case, before the rules", () => {
    const value = fc.mixedCase(fc.constantFrom('skip', 'wait-completed'));
    holds(around, value, (given, text) => {
      expect(
        treatmentOf(pod({ labels: { 'cluster.x-k8s.io/drain': text } }), { ...given, hasDaemonSet: false }),
      ).toEqual({
        behavior: text.length === 4 ? 'Skip' : 'WaitCompleted',
        order: 0,
      });
    });
  });

  it('otherwise follows the first rule that matches, with an order only for draining', () => {
    holds(around, labels, (given, own) => {
      const matches = (term) => fits(term.selector, own) && fits(term.namespaceSelector, given.namespaceLabels);
      const { drain = { behavior: 'Drain' } } =
        given.rules.find(({ pods }) => !pods?.length || pods.some(matches)) ?? {};
      const facts = pod({ labels: { ...own, 'cluster.x-k8s.io/drain': 'neither' } });
      expect(treatmentOf(facts, { ...given, hasDaemonSet: false })).toEqual({
        behavior: drain.behavior,
        order: drain.behavior === 'Drain' ? (drain.order ?? 0) : 0,
      });
    });
  });
});

it('A rule applies if it names no Machines, or if both selectors of one term match', () => {
  holds(inputs('clusterSelector'), labels, labels, (machines, machine, cluster) => {
    const matches = (term) => fits(term.selector, machine) && fits(term.clusterSelector, cluster);
    expect(appliesTo({ machines }, { machine, cluster })).toBe(!machines?.length || machines.some(matches));
  });
});

it('Rounds take every Pod that is in the way once, an order at a time and the lowest first', () => {
  holds(fc.array(fc.record({ behavior, order, isFinished: fc.boolean() })), (pods) => {
    const orders = [];
    let left = pods;
    for (let round = currentRound(left); round.length > 0; round = currentRound(left)) {
      orders.push(...new Set(round.map((each) => each.order)));
      expect(round.every((each) => each.order === orders.at(-1))).toBe(true);
      left = left.filter((each) => !round.includes(each));
    }
    expect(orders).toEqual([...new Set(orders)].sort((a, b) => a - b));
    expect(left).toEqual(
      pods.filter((it) => it.behavior === 'Skip' || (it.behavior === 'WaitCompleted' && it.isFinished)),
    );
  });
});
