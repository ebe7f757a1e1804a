import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { surplusOf } from './deletion-order.ts';

const rarely = fc.constantFrom(false, false, false, true);
const status = fc.constantFrom('True', 'True', 'Unknown', 'False');
const traits = fc.record({
  name: fc.constantFrom(...'abcdefghij'.split('')),
  born: fc.nat(3),
  deleting: rarely,
  annotated: rarely,
  nodeless: rarely,
  NodeHealthy: status,
  HealthCheckSucceeded: status,
});
const group = fc.uniqueArray(traits, { selector: ({ name }) => name, maxLength: 8, size: 'max' });

function machineOf(it) {
  return {
    metadata: {
      name: it.name,
      creationTimestamp: new Date(it.born * 1000).toISOString(),
      deletionTimestamp: it.deleting ? '2000-01-01T00:00:00Z' : undefined,
      annotations: it.annotated ? { 'cluster.x-k8s.io/delete-machine': '' } : undefined,
    },
    status: {
      nodeRef: it.nodeless ? undefined : { name: it.name },
      conditions: ['NodeHealthy', 'HealthCheckSucceeded'].map((type) => ({ type, status: it[type] })),
    },
  };
}

const chosen = (all, replicas, order) =>
  surplusOf(all.map(machineOf), replicas, order).map(({ metadata }) => metadata.name);
const always = (holds) =>
  fc.assert(fc.property(group, fc.nat(8), fc.constantFrom('Oldest', 'Newest', 'Random', undefined), holds), {
    seed: 1,
    numRuns: 500,
  });

describe('The surplus of a set', () => {
  it('leaves just the replicas, or all that there are, once those that are going have gone', () =>
    always((all, replicas, order) => {
      const [living, names] = [all.filter(({ deleting }) => !deleting), chosen(all, replicas, order)];
      expect(living.filter(({ name }) => !names.includes(name))).toHaveLength(Math.min(replicas, living.length));
      expect(names).toHaveLength(Math.max(0, living.length - replicas));
    }));

  it('is taken from the annotated, then the unhealthy, then by age, and then by name', () =>
    always((all, replicas, order) => {
      const keyOf = (it) => {
        const isUnhealthy = it.nodeless || it.NodeHealthy === 'False' || it.HealthCheckSucceeded === 'False';
        return `${it.annotated ? 0 : isUnhealthy ? 1 : 2} ${{ Oldest: it.born, Newest: 9 - it.born }[order]} ${it.name}`;
      };
      const queue = all
        .filter(({ deleting }) => !deleting)
        .map(keyOf)
        .sort();
      const names = chosen(all, replicas, order);
      expect(names).toEqual(queue.slice(0, names.length).map((key) => key.at(-1)));
    }));

  it('is the same in whatever order they are listed, and after a crash halfway through', () =>
    always((all, replicas, order) => {
      const [first, ...rest] = chosen(all, replicas, order);
      const later = all.map((it) => (it.name === first ? { ...it, deleting: true } : it)).reverse();
      expect(chosen(later, replicas, order)).toEqual(rest);
    }));
});
