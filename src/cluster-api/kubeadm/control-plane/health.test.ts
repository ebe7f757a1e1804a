import { describe, expect, it } from 'vitest';
import { boardOf, HEALTH, said } from '../../../../test/cluster-api/kubeadm-model/states.ts';
import { EtcdAccess } from './etcd-access.ts';
import { inspectEtcd } from './inspect-etcd.ts';
import { healthConditions, nodeFacts, podCondition, ROLE } from './health.ts';
import { available, componentsHealthy, etcdHealthy } from './overall-health.ts';

const short = ({ status, reason }) => `${status[0]}/${reason}`;
const TAINT = { key: ROLE, effect: 'NoSchedule' };

describe('A static Pod', () => {
  const running = (container, ready = 'False') => ({
    phase: 'Running',
    conditions: [{ type: 'Ready', status: ready }],
    containerStatuses: [container],
  });
  it.for([
    [undefined, 'F/Provisioning'],
    [running({ state: { running: {} }, lastState: { terminated: {} } }, 'True'), 'T/Running'],
    [running({ state: { running: {} } }), 'F/Provisioning'],
    [running({ state: { waiting: { reason: 'ContainerCreating' } } }), 'F/Provisioning'],
    [running({ state: { waiting: { reason: 'CrashLoopBackOff' } } }), 'F/Failed'],
    [running({ state: { waiting: {} }, lastState: { terminated: {} } }), 'F/Failed'],
    [running({ state: { terminated: {} } }), 'F/Failed'],
    [{ phase: 'Succeeded' }, 'F/Failed'],
    [{ phase: 'Failed' }, 'F/Failed'],
    [{ phase: 'Unknown' }, 'U/InspectionFailed'],
  ])('with the status %j is %s', ([status, condition]) => {
    expect(short(podCondition({ metadata: { name: 'p' }, status }))).toBe(condition);
  });
});

describe("A Machine's member, Pod and Node", () => {
  const node = (labels = { [ROLE]: '' }, taints = [TAINT], ready = 'True') =>
    nodeFacts({ metadata: { labels }, spec: { taints }, status: { conditions: [{ type: 'Ready', status: ready }] } });
  const { etcd } = boardOf('a, b learner, c dead');
  it.for([
    [{}, 'T/Healthy T/Said T/Set'],
    [{ nodeName: 'b' }, 'F/NotHealthy T/Said T/Set'],
    [{ nodeName: 'c' }, 'F/NotHealthy T/Said T/Set'],
    [{ nodeName: 'd' }, 'F/NotHealthy T/Said T/Set'],
    [{}, 'U/InspectionFailed T/Said T/Set', { is: 'unseen', why: 'silence' }],
    [{}, 'T/Set', { is: 'external' }],
    [{ pods: {} }, 'T/Healthy F/DoesNotExist T/Set'],
    [{ node: undefined }, 'T/Healthy U/InspectionFailed U/InspectionFailed'],
    [{ node: node(undefined, undefined, 'Unknown') }, 'T/Healthy U/InspectionFailed T/Set'],
    [
      { node: node(undefined, [TAINT, { key: 'node.kubernetes.io/unreachable' }]) },
      'T/Healthy U/InspectionFailed T/Set',
    ],
    [{ node: node({}) }, 'T/Healthy T/Said F/NotSet'],
    [{ node: node(undefined, []) }, 'T/Healthy T/Said F/NotSet'],
    [{ node: node(undefined, []), wantsTaint: false }, 'T/Healthy T/Said T/Set'],
  ])('with %j are %s', ([changes, wanted, other]) => {
    const found = { nodeName: 'a', node: node(), pods: { EtcdPodHealthy: said('True') }, wantsTaint: true, ...changes };
    const { EtcdMemberHealthy, EtcdPodHealthy, NodeKubeadmLabelsAndTaintsSet } = healthConditions(found, other ?? etcd);
    expect(
      [EtcdMemberHealthy, EtcdPodHealthy, NodeKubeadmLabelsAndTaintsSet].filter(Boolean).map(short).join(' '),
    ).toBe(wanted);
  });
});

describe("A control plane's components, etcd and availability", () => {
  const around = (more = {}) => ({ nodes: [], hostless: [], isNew: () => false, ...more });
  const sums = (state, more) =>
    [componentsHealthy, etcdHealthy, available].map((sum) => short(sum(state, around(more)))).join(' ');
  it.for([
    ['a, b, c', 'T/Healthy T/Healthy T/Available'],
    ['a, b, c dead', 'F/NotHealthy F/NotHealthy T/Available'],
    ['a, b dead, c dead', 'F/NotHealthy F/NotHealthy F/NotAvailable'],
    ['a apiless, b apiless', 'F/NotHealthy T/Healthy F/NotAvailable'],
    ['a', 'F/NotHealthy T/Healthy T/Available', { nodes: ['a', 'x'] }],
    ['a, b, c, d stray', 'T/Healthy F/NotHealthy F/NotAvailable'],
    ['a, b memberless', 'T/Healthy F/NotHealthy F/NotAvailable'],
    ['a, b unnamed', 'T/Healthy F/NotHealthy T/Available', { isNew: () => true }],
    ['a, b nodeless', 'F/NotHealthy F/NotHealthy T/Available'],
    ['a, b drained memberless', 'F/NotHealthy F/NotHealthy T/Available'],
  ])('in [%s] are %s', ([text, wanted, more]) => {
    expect(sums(boardOf(text), more)).toBe(wanted);
  });

  it('disregard what is unknown of a Machine without a host', () => {
    const state = boardOf('a, b nodeless memberless');
    for (const type of HEALTH) state.machineStates[1].conditions[type] = said('Unknown');
    expect(sums(state, {})).toBe('U/HealthUnknown U/HealthUnknown T/Available');
    expect(sums(state, { hostless: ['b'] })).toBe('T/Healthy T/Healthy T/Available');
  });
});

describe('The client certificate for etcd', () => {
  it('is made once a day for each authority, and never for one who has only its certificate', async () => {
    const signers = [];
    const cryptography = { client: async ({ key }) => void signers.push(key) };
    const access = new EtcdAccess({});
    for (const [key, hours] of [
      ['ours', 0],
      ['ours', 23],
      ['theirs', 23],
      ['ours', 24],
    ])
      await access.open({ ctx: { now: () => hours * 3_600_000 }, cryptography }, { cert: 'public', key });
    expect(signers).toEqual(['ours', 'theirs', 'ours']);
  });
});

describe('A survey of etcd', () => {
  const MEMBERS = ['a', 'b', 'c'].map((name) => ({ id: name, name, isLearner: false }));
  const fail = (message: string) => () => Promise.reject(new Error(message));
  async function surveyOf(quirks) {
    const dial = ({ node }, _, use) => {
      const { says, ...calls } = quirks[node] ?? {};
      const status = async () => ({ id: node, clusterId: '1', leader: 'b', ...says });
      return use({ status, alarms: async () => [], members: async () => MEMBERS, ...calls });
    };
    const found = await inspectEtcd(
      dial,
      MEMBERS.map(({ name }) => ({ node: name })),
      new AbortController().signal,
    );
    return found.why ?? found.members.map(({ name, fault }) => (fault ? `${name}: ${fault}` : name)).join(', ');
  }
  const each = (quirk) => ({ a: quirk, b: quirk, c: quirk });

  it.for([
    ['finds a member that is silent', { a: { status: fail('refused') } }, 'a: refused, b, c'],
    ['finds one that is cut off', { c: { says: { leader: undefined } } }, 'a, b, c: it sees no leader'],
    ['finds an impostor', { c: { says: { id: 'a' } } }, 'a, b, c: another member answers in its place'],
    [
      'finds an alarm',
      { b: { alarms: async () => [{ id: 'c', alarm: 'NOSPACE' }] } },
      'a, b, c: it has the alarm NOSPACE',
    ],
    ["takes the leader's list", { a: { members: async () => [] } }, 'a, b, c'],
    [
      'takes no list from one without a quorum',
      { b: { alarms: fail('timed out'), members: async () => [] } },
      'a, b, c',
    ],
    [
      'has no list without a leader',
      each({ says: { leader: undefined } }),
      'etcd cannot be inspected: it has no leader',
    ],
    ['has none if all fail', each({ members: fail('broken') }), 'etcd cannot be inspected: broken'],
    [
      'has none for two clusters',
      { a: { says: { clusterId: '2' } } },
      expect.stringContaining('several etcd clusters'),
    ],
  ])('%s', async ([, quirks, wanted]) => {
    expect(await surveyOf(quirks)).toEqual(wanted);
  });
});
