import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  anyBoard,
  boardOf,
  HOOK,
  NOW,
  said,
  remediationLimitsOf,
} from '../../../../test/cluster-api/kubeadm-model/states.ts';
import { plan } from './plan.ts';

const EXTERNAL = { etcd: { is: 'external' } };
const IGNORE_RESULT = { etcd: { is: 'unseen', why: 'etcd is silent' } };
const BLIND = { ...IGNORE_RESULT, inspectionError: 'it is down' };
const UNBORN = { ...BLIND, mayHaveRun: false };
const FOR = 'controlplane.cluster.x-k8s.io/remediation-for';
const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString().replace('.000', '');
const UNDER_WAY = { remediationInProgress: { machine: 'z', timestamp: ago(10), retryCount: 0 } };

function told({ step }) {
  if (!step) return 'rest';
  if (step.is === 'wait') return `wait: ${step.why}`;
  if (step.is === 'create') return [step.form, step.failureDomain].filter(Boolean).join(' in ');
  if (step.is === 'remove-member') return `remove ${step.member.name || 'unnamed'} through ${step.through.name}`;
  return step.is === 'move-leader' ? `lead ${step.to.name}` : `${step.is} ${step.machineState.name}`;
}

function table(title: string, rows) {
  it.for(rows)(`${title}: [%s] → %s`, ([text, wanted, inputs, more]) => {
    expect(told(plan(boardOf(text, more), remediationLimitsOf(inputs)))).toMatch(
      wanted instanceof RegExp ? wanted : new RegExp(`^${wanted}$`),
    );
  });
}

describe('The next step', () => {
  table('in growing', [
    ['', 'init in x', { domains: ['y', 'x'] }, UNBORN],
    ['', 'wait: no template', { blocker: 'no template' }, UNBORN],
    ['', /^wait: .*empty cluster/],
    ['a nodeless memberless', 'wait: it is down', {}, UNBORN],
    ['a', 'join'],
    ['a, b', 'join'],
    ['a, b, c', 'rest'],
    ['a', 'join', { replicas: 2 }, EXTERNAL],
    ['a no-EtcdPodHealthy', 'join', {}, EXTERNAL],
    ['a no-NodeKubeadmLabelsAndTaintsSet', 'join'],
    ['a, b nodeless memberless', 'wait: Machine b has no Node yet'],
    ['a, b learner', /^wait: Machine b lacks EtcdMemberHealthy/],
    ['a, b apiless', /^wait: Machine b lacks APIServerPodHealthy/],
    ['a, b draining', /^wait: Machine b is being deleted/],
    ['a', 'wait: no certificates', { blocker: 'no certificates' }],
    ['a', 'wait: it is down', {}, BLIND],
    ['a', 'wait: etcd is silent', {}, IGNORE_RESULT],
  ]);

  table('in placing', [
    ['a in-x, b in-y', 'join in z', { domains: ['x', 'y', 'z'] }],
    ['a in-x, b old in-y, c old in-y', 'join in y', { domains: ['x', 'y'] }],
    ['a old in-x, b old in-x, c old in-y', 'join in y', { domains: ['x', 'y'] }],
  ]);

  const domains = { replicas: 1, domains: ['x', 'y'] };
  table('in shrinking', [
    ['a, b, c', 'delete a', { replicas: 1 }],
    ['a leader, b, c', 'lead c', { replicas: 1 }],
    ['a leader, b, c old', 'delete c', { replicas: 1 }],
    ['a old, b offered, c old offered', 'delete c', { replicas: 1 }],
    ['a old dead, b offered, c', /^wait: Machine a lacks/, { replicas: 1 }],
    ['a old, b offered, c', 'delete b', { replicas: 1 }],
    ['a old, b old dead, c', 'delete b', { replicas: 1 }],
    ['a in-x, b in-x, c in-gone', 'delete c', domains],
    ['a in-x, b in-y, c in-y', 'delete b', domains],
    ['a old in-x, b old in-y, c in-y', 'delete b', domains],
    ['a old in-x, b in-x, c in-x, d old in-y, e old in-y', 'delete d', domains],
    ['a, b, c', 'delete a', { replicas: 1, blocker: 'no certificates' }],
    ['a, b, c', 'wait: it is down', { replicas: 1 }, BLIND],
    ['a, b', 'delete a', { replicas: 1 }, EXTERNAL],
  ]);

  table('in rolling', [
    ['a old, b old, c old', 'join'],
    ['a old, b old, c old, d', 'delete a'],
    ['a old, b old, c old', 'delete a', { maxSurge: 0 }],
    ['a old, b old, c old', 'wait: no template', { maxSurge: 0, blocker: 'no template' }],
    ['a old, b old', 'join', { maxSurge: 0 }],
    ['a old leader, b old, c, d old', 'lead c'],
    ['a old, b old nodeless memberless', 'delete b', { replicas: 1 }],
    ['a old, b old young nodeless memberless', 'wait: Machine b may still be joining', { replicas: 1 }],
    ['a, b old young unnamed', 'delete b', { replicas: 1 }],
    ['a old, b old, c old, d old young nodeless memberless', 'delete d'],
  ]);

  table('for a Machine that is being deleted', [
    ['a draining, b, c', /^wait: .*drained$/],
    ['a drained leader, b, c', 'lead c'],
    ['a drained leader, b, c dead, d old', 'lead b'],
    ['a drained leader, b old, c marked, d marked', 'lead b'],
    ['a drained leader dead, b, c', 'remove a through c'],
    ['a drained, b', 'remove a through b'],
    ['a drained memberless, b', 'release a'],
    ['a drained, b, c dead', /^wait: .*only 1 of 2 etcd members/],
    ['a drained, b, c learner', /^wait: .*c has yet to finish joining/],
    ['a drained, b apiless, c apiless', /^wait: .*components are all healthy/],
    ['a drained, b drained, c', 'remove a through c'],
    ['a drained, b drained, c drained', /^wait: .*components are all healthy/],
    ['a draining, b drained, c', 'remove b through c'],
    ['a drained, b released memberless, c, d', 'wait: Machine b has yet to go'],
    ['a drained', 'release a', {}, BLIND],
    ['a drained, b', /^wait: .*it is down/, {}, BLIND],
    ['a drained, b', /^wait: .*etcd is silent/, {}, IGNORE_RESULT],
    ['a drained, b', 'release a', {}, EXTERNAL],
    ['a, b drained nodeless memberless', 'release b'],
    ['a, b drained nodeless', 'remove b through a'],
    ['a, b drained unnamed', 'remove unnamed through a'],
    ['a, b drained nodeless, c nodeless memberless', /^wait: .*only 1 of 2 etcd members/],
  ]);

  table('for a stray member', [
    ['a, b, c, d stray', 'remove d through c'],
    ['a, b, c, d stray unnamed', 'remove unnamed through c'],
    ['a, b nodeless', /^wait: Machine b has no Node/],
    ['a, b unnamed', /^wait: Machine b lacks/],
    ['a, b stray, c stray', /^wait: etcd member b cannot be removed/, { replicas: 1 }],
  ]);

  table('in remediating', [
    ['a, b dead marked, c', 'delete b'],
    ['a, b marked leader, c', 'lead c'],
    ['a marked, b dead marked, c', 'delete b'],
    ['a marked nodeless memberless', 'delete a', {}, UNBORN],
    ['a, b marked', 'delete b', {}, EXTERNAL],
    ['a, b marked nodeless', 'delete b'],
    ['a, b dead marked, c, d', 'join', { replicas: 5, ...UNDER_WAY }],
    ['a, b dead, c, d', /^wait: Machine b lacks/, { replicas: 5 }],
    ['a, b dead marked, c', /^wait: only 2 of 4/, { replicas: 5, ...UNDER_WAY }],
    ['a, b dead marked, c', 'delete b', UNDER_WAY],
  ]);

  it('lets other hooks go first only where the kubelet needs its own API server', () => {
    const state = boardOf('a drained, b');
    state.machineStates[0].annotations['pre-terminate.delete.hook.machine.cluster.x-k8s.io/backup'] = '';
    expect(told(plan(state, remediationLimitsOf()))).toMatch(/waits for the hook .*backup$/);
    expect(told(plan(state, remediationLimitsOf({ waitsForOtherHooks: false })))).toBe('remove a through b');
  });

  it('deletes no Machine that lacks the hook', () => {
    const state = boardOf('a, b');
    delete state.machineStates[0].annotations[HOOK];
    expect(told(plan(state, remediationLimitsOf({ replicas: 1 })))).toMatch(/^wait: .*hook/);
  });
});

describe('An unhealthy Machine', () => {
  it.for([
    ['a marked', 'CannotBeRemediated'],
    ['a marked, b, c dead', 'CannotBeRemediated'],
    ['a marked, b apiless, c apiless', 'CannotBeRemediated'],
    ['a marked, b, c nodeless memberless', 'RemediationDeferred'],
    ['a marked, b, c, d draining', 'RemediationDeferred'],
    ['a marked, b, c', 'RemediationDeferred', {}, IGNORE_RESULT],
    ['a marked, b, c', 'RemediationDeferred', {}, { ...BLIND, ...EXTERNAL }],
    ['a marked, b, c', 'RemediationDeferred', { blocker: 'no template' }],
    ['a marked, b', 'RemediationDeferred', UNDER_WAY],
    ['a marked, b, c', 'MachineDeleting'],
  ])('in [%s] is told %s', ([text, reason, inputs, more]) => {
    const { remedies, step } = plan(boardOf(text, more), remediationLimitsOf(inputs));
    expect([remedies.get('a').reason, step?.is === 'delete']).toEqual([reason, reason === 'MachineDeleting']);
  });

  it('is taken in order: asked for, without a Node, by the gravest fault, and the oldest', () => {
    const faults = [
      'NodeKubeadmLabelsAndTaintsSet',
      'SchedulerPodHealthy',
      'ControllerManagerPodHealthy',
      'APIServerPodHealthy',
      'EtcdPodHealthy',
      'EtcdMemberHealthy',
    ];
    const marked = [
      'a marked',
      ...faults.map((type, index) => `m${index} marked no-${type}`),
      'n marked nodeless memberless',
      'o marked',
      'z marked',
    ];
    const order = [];
    while (order.length < marked.length) {
      const state = boardOf([...marked.filter((each) => !order.includes(each.split(' ')[0])), 'ok'].join(', '));
      const asked = state.machineStates.find(({ name }) => name === 'z');
      if (asked) asked.annotations['cluster.x-k8s.io/remediate-machine'] = '';
      order.push(plan(state, remediationLimitsOf()).step.machineState.name);
    }
    expect(order.join(' ')).toBe('z n m5 m4 m3 m2 m1 m0 a o');
  });

  it('gives way to the next if it cannot go itself', () => {
    const state = boardOf('a marked, b dead marked, c');
    state.machineStates[0].annotations['cluster.x-k8s.io/remediate-machine'] = '';
    const next = plan(state, remediationLimitsOf());
    expect([told(next), next.remedies.get('a').reason]).toEqual(['delete b', 'CannotBeRemediated']);
  });

  it.for([
    [3599, {}, 3],
    [3600, {}, 0],
    [60, { minHealthyPeriodSeconds: 60, maxRetry: 0 }, 0],
    [59, { retryPeriodSeconds: 60 }, 'RemediationDeferred'],
    [60, { retryPeriodSeconds: 60, maxRetry: 3 }, 3],
    [60, { maxRetry: 2 }, 'CannotBeRemediated'],
  ])('that was the second retry %i s ago, under %j, gets %s', ([seconds, limits, outcome]) => {
    const state = boardOf('a marked, b, c');
    state.machineStates[0].annotations[FOR] = JSON.stringify({ machine: 'z', timestamp: ago(seconds), retryCount: 2 });
    const { record, remedies } = plan(state, remediationLimitsOf({ limits }));
    expect(record ?? remedies.get('a').reason).toEqual(
      typeof outcome === 'string' ? outcome : { machine: 'a', timestamp: ago(0), retryCount: outcome },
    );
  });

  it('loses its mark when it recovers', () => {
    const state = boardOf('a marked, b, c');
    state.machineStates[0].conditions.HealthCheckSucceeded = said('True');
    expect(plan(state, remediationLimitsOf())).toMatchObject({
      step: undefined,
      remedies: new Map([['a', undefined]]),
    });
  });

  it.for([
    ['z draining, b, c', true],
    ['b, c', true],
    ['z, b, c', false],
    ['a, b, c', false],
    ['b, c young', false],
  ])('is remembered in [%s]: %s', ([text, isKept]) => {
    expect(plan(boardOf(text), remediationLimitsOf(UNDER_WAY)).record).toBe(
      isKept ? UNDER_WAY.remediationInProgress : undefined,
    );
  });
});

describe('On any board', () => {
  const anyTerms = fc.record({
    replicas: fc.constantFrom(1, 3, 5),
    maxSurge: fc.nat(1),
    remediationInProgress: fc.constantFrom(undefined, UNDER_WAY.remediationInProgress),
  });
  function always(holds, more = {}) {
    const seen = new Set();
    const property = fc.property(anyBoard, anyTerms, (text, inputs) => {
      const state = boardOf(text, more);
      const { step } = plan(state, remediationLimitsOf(inputs));
      seen.add(step?.is);
      return !step || step.is === 'wait' || holds(step, state, inputs);
    });
    fc.assert(property, { seed: 7, numRuns: 1500 });
    return seen;
  }
  const hasQuorum = (members, isUp = ({ fault }) => !fault) => {
    const voters = members.filter(({ isLearner }) => !isLearner);
    return voters.filter(isUp).length * 2 > voters.length;
  };

  it('a quorum survives the step, also if a new member then dies, or a released host ran any unclaimed member', () => {
    const seen = always((step, { machineStates, etcd: { members } }) => {
      if (!hasQuorum(members)) return true;
      if (step.is === 'remove-member') return hasQuorum(members.filter((each) => each !== step.member));
      if (step.is === 'create') return members.length === 1 || hasQuorum([...members, { fault: 'dead' }]);
      if (step.is === 'move-leader') return !step.to.fault && !step.to.isLearner;
      const others = members.filter(({ name }) => name !== step.machineState.name);
      if (step.is === 'delete') return hasQuorum(others) || step.machineState.node === undefined;
      return (
        machineStates.length === 1 || hasQuorum(members, ({ fault, name }) => !fault && name !== step.machineState.name)
      );
    });
    expect([...seen]).toEqual(expect.arrayContaining(['create', 'delete', 'release', 'remove-member', 'move-leader']));
  });

  it('the member of a Machine that stays is never removed, and no Machine is released with its member', () => {
    const seen = always((step, { machineStates, etcd }) => {
      if (step.is === 'release')
        return machineStates.length === 1 || etcd.members.every(({ name }) => name !== step.machineState.node);
      const host =
        step.is === 'remove-member' &&
        machineStates[machineStates.findIndex(({ name }) => name === 'abcdef'[Number(step.member.id) - 1])];
      return !host || host.deletingSince !== undefined;
    });
    expect(seen).toContain('remove-member');
  });

  it('nothing is made or deleted beside a deletion, and nothing is made beyond the surge or to init', () => {
    const seen = always((step, { machineStates }, { replicas, maxSurge }) => {
      if (step.is !== 'create' && step.is !== 'delete') return true;
      const isCalm = machineStates.every(({ deletingSince }) => deletingSince === undefined);
      return (
        isCalm &&
        (step.is === 'delete'
          ? machineStates.length > 1
          : step.form === 'join' && machineStates.length < replicas + maxSurge)
      );
    });
    expect(seen).toContain('create');
  });

  it.for([BLIND, IGNORE_RESULT])('only the last Machine is let go while %j', (more) => {
    expect(always((step, { machineStates }) => step.is === 'release' && machineStates.length === 1, more)).toContain(
      'wait',
    );
  });
});
