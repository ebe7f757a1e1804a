import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { checkHealth, toleranceOf } from './check-health.ts';

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 4 });
const rarely = fc.constantFrom(...Array(9).fill(false), true);
const seconds = fc.nat(100);
const state = maybe(fc.record({ status: fc.constantFrom('True', 'False'), since: seconds }));
/** All times are in seconds. Both checks look for the status False. */
const cases = fc.record({
  now: fc.nat(300),
  born: seconds,
  annotated: rarely,
  deleting: rarely,
  isWorker: fc.boolean(),
  infrastructureAt: maybe(seconds),
  initializedAt: maybe(seconds),
  reachableAt: maybe(seconds),
  host: state,
  node: fc.constantFrom('there', 'there', 'deleted', 'to come', 'to come', 'unseen'),
  ofMachine: state,
  ofNode: state,
  machineTimeout: seconds,
  nodeTimeout: seconds,
  startup: fc.constantFrom(0, 30, 90, undefined),
});

const ms = (time) => (time === undefined ? undefined : time * 1000);
const iso = (time) => new Date(ms(time)).toISOString();
const condition = (type, it) => (it ? [{ type, status: it.status, lastTransitionTime: iso(it.since) }] : []);

function checked(c, now = ms(c.now)) {
  const machine = {
    metadata: {
      creationTimestamp: iso(c.born),
      deletionTimestamp: c.deleting ? iso(0) : undefined,
      labels: c.isWorker ? {} : { 'cluster.x-k8s.io/control-plane': '' },
      annotations: c.annotated ? { 'cluster.x-k8s.io/remediate-machine': '' } : {},
    },
    status: {
      nodeRef: c.node === 'to come' ? undefined : { name: 'node' },
      conditions: [...condition('InfrastructureReady', c.host), ...condition('Cool', c.ofMachine)],
    },
  };
  const states = c.ofNode ? { Ready: { ...c.ofNode, since: ms(c.ofNode.since) } } : {};
  const checks = {
    nodeStartupTimeoutSeconds: c.startup,
    unhealthyMachineConditions: [{ type: 'Cool', status: 'False', timeoutSeconds: c.machineTimeout }],
    unhealthyNodeConditions: [{ type: 'Ready', status: 'False', timeoutSeconds: c.nodeTimeout }],
  };
  const cluster = {
    infrastructureReadyAt: ms(c.infrastructureAt),
    initializedAt: ms(c.initializedAt),
    reachableAt: ms(c.reachableAt),
  };
  return checkHealth({ machine, node: { there: states, unseen: 'unseen' }[c.node] ?? 'absent' }, checks, cluster, now);
}

/** The rules, top down. */
function expected(c) {
  if (c.deleting) return 'pending';
  if (c.annotated) return 'HasRemediateAnnotation';
  const otherwise = c.node === 'there' ? 'healthy' : 'pending';
  if (c.infrastructureAt === undefined || (c.isWorker && c.initializedAt === undefined)) return otherwise;
  const [machineMatches, nodeMatches] = [
    c.ofMachine?.status === 'False',
    c.node === 'there' && c.ofNode?.status === 'False',
  ];
  if (machineMatches && c.now - c.ofMachine.since >= c.machineTimeout) return 'UnhealthyMachine';
  if (c.node === 'deleted') return 'NodeDeleted';
  const began = Math.max(
    c.born,
    c.infrastructureAt,
    c.initializedAt ?? 0,
    c.reachableAt ?? Infinity,
    c.host?.status === 'True' ? c.host.since : 0,
  );
  if (c.node === 'to come' && c.startup !== 0 && c.now - began >= (c.startup ?? 600)) return 'NodeStartupTimeout';
  if (nodeMatches && c.now - c.ofNode.since >= c.nodeTimeout) return 'UnhealthyNode';
  return machineMatches || nodeMatches ? 'pending' : otherwise;
}

const always = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 3000 });

describe("A Machine's health", () => {
  it('is that of the first rule that applies', () => {
    const seen = new Set();
    always(cases, (c) => {
      const health = checked(c);
      expect(health.reason ?? health.is).toBe(expected(c));
      seen.add(expected(c));
    });
    expect(seen.size).toBe(7);
  });

  it('changes with time alone only from pending to failed, and just when that is due', () =>
    always(cases, (c) => {
      const { is, due = Infinity } = checked(c);
      expect(checked(c, Math.min(due - 1, 1e9)).is).toBe(is);
      if (due < Infinity) expect([due > ms(c.now), checked(c, due).is]).toEqual([true, 'failed']);
    }));

  it.each([
    ['dates from an outage', 'ConnectionDown', 'unseen', 'pending'],
    ['is belied by its Node', 'NodeReadyUnknown', { Ready: { status: 'True' } }, 'healthy'],
    ['is borne out by its Node', 'NodeReadyUnknown', { Ready: { status: 'Unknown' } }, 'failed'],
  ])('rests on NodeReady only if the Node agrees: one that %s', (_, reason, node, is) => {
    const conditions = [{ type: 'NodeReady', status: 'Unknown', reason, lastTransitionTime: iso(0) }];
    const machine = { metadata: {}, status: { nodeRef: { name: 'node' }, conditions } };
    const checks = { unhealthyMachineConditions: [{ type: 'NodeReady', status: 'Unknown', timeoutSeconds: 1 }] };
    expect(checkHealth({ machine, node }, checks, { infrastructureReadyAt: 0, initializedAt: 0 }, 5000).is).toBe(is);
  });
});

describe('The tolerance of a check', () => {
  it('is the most whole Machines within a percentage, or a number, or all', () =>
    always(fc.nat(100), fc.nat(300), (amount, machines) => {
      const under = (unhealthyLessThanOrEqualTo) =>
        toleranceOf({ triggerIf: { unhealthyLessThanOrEqualTo } }, machines);
      const { least, most } = under(`${amount}%`);
      expect([least, most * 100 <= amount * machines, (most + 1) * 100 > amount * machines]).toEqual([0, true, true]);
      expect([under(amount).most, toleranceOf(undefined, machines).most]).toEqual([amount, machines]);
    }));

  it('is its range, whatever else it says', () =>
    always(fc.nat(20), fc.nat(20), fc.nat(20), (least, most, other) => {
      const triggerIf = { unhealthyInRange: `[${least}-${most}]`, unhealthyLessThanOrEqualTo: other };
      expect(toleranceOf({ triggerIf }, other)).toEqual({ least, most });
    }));
});
