import { describe, expect, it } from 'vitest';
import { upToDate } from '../../core/common/machines.ts';
import { configChanges, configFor } from './configs.ts';
import { outdatedBy } from './outdated.ts';

const V = 'v1.30.0';
const named = (name: string) => ({ nodeRegistration: { name } });
const BOTH = { initConfiguration: named('i'), joinConfiguration: named('j'), files: [{ path: '/a' }] };

describe('The config of a new Machine', () => {
  it('has one of the two sections, and joins as a control plane', () => {
    expect(configFor('init', BOTH, V)).toEqual({ initConfiguration: named('i'), files: BOTH.files });
    expect(configFor('join', BOTH, V)).toEqual({
      joinConfiguration: { ...named('j'), controlPlane: {} },
      files: BOTH.files,
    });
  });

  it('is never empty', () => {
    expect(configFor('init', { joinConfiguration: named('j') }, V)).toEqual({ format: 'cloud-config' });
  });

  it.for([
    ['v1.30.9', undefined, undefined],
    ['v1.31.0', undefined, true],
    ['v1.35.4', undefined, true],
    ['v1.36.0', undefined, undefined],
    ['v1.33.0', false, false],
  ])('at %s, with ControlPlaneKubeletLocalMode %s, has it %s', ([version, given, gate]) => {
    const spec = { clusterConfiguration: { featureGates: { ControlPlaneKubeletLocalMode: given } } };
    expect(configFor('init', spec, version).clusterConfiguration.featureGates.ControlPlaneKubeletLocalMode).toBe(gate);
  });
});

describe('A config that exists', () => {
  const joined = (more = {}, rest = {}) => ({ joinConfiguration: { controlPlane: {}, ...more }, ...rest });
  const endpoint = { localAPIEndpoint: { bindPort: 1 } };
  it.for([
    ['has its discovery filled in', joined({ discovery: { bootstrapToken: { token: 't' } } }), {}, []],
    [
      'has another endpoint and DNS',
      joined({}, { clusterConfiguration: { controlPlaneEndpoint: 'a', dns: { imageTag: 'b' } } }),
      {},
      [],
    ],
    ['has another health timeout', joined({ timeouts: { controlPlaneComponentHealthCheckSeconds: 1 } }), {}, []],
    [
      'has old defaults',
      joined({ nodeRegistration: { imagePullPolicy: 'IfNotPresent' } }, { format: 'cloud-config' }),
      {},
      [],
    ],
    ['has empty parts', joined({ skipPhases: [] }, { files: [], ntp: {} }), { users: [] }, []],
    ['joined, and only init changed', joined(), { initConfiguration: named('i') }, []],
    ['began the cluster, and only join changed', { initConfiguration: named('i') }, { ...BOTH, files: [] }, []],
    [
      'began the cluster as others now join',
      { initConfiguration: { ...named('j'), ...endpoint } },
      { joinConfiguration: { ...named('j'), controlPlane: endpoint } },
      [],
    ],
    ['began the cluster in neither way', { initConfiguration: named('x') }, BOTH, ['files', 'initConfiguration']],
    [
      'has the default taint, where none is wanted',
      joined(),
      { joinConfiguration: { nodeRegistration: { taints: [] } } },
      ['joinConfiguration'],
    ],
    ['has another pull policy', joined({ nodeRegistration: { imagePullPolicy: 'Always' } }), {}, ['joinConfiguration']],
    [
      'has its commands in another order',
      joined({}, { bootCommands: ['a', 'b'] }),
      { bootCommands: ['b', 'a'] },
      ['bootCommands'],
    ],
    [
      'has a gate that is now false',
      joined(),
      { clusterConfiguration: { featureGates: { A: false } } },
      ['clusterConfiguration'],
    ],
  ])('%s', ([, actual, wanted, changes]) => {
    for (const version of [V, 'v1.33.0']) expect(configChanges(actual, wanted, version)).toEqual(changes);
  });
});

describe('A Machine is outdated', () => {
  const NOW = Date.parse('2030-06-01T00:00:00Z');
  const infrastructureRef = { apiGroup: 'g', kind: 'T', name: 't' };
  const from = (name: string, kind: string) => ({
    'cluster.x-k8s.io/cloned-from-name': name,
    'cluster.x-k8s.io/cloned-from-groupkind': kind,
  });
  const after = (day: string) => ({ rollout: { after: `2030-${day}T00:00:00Z` } });
  const within = (certificatesExpiryDays: number) => ({ rollout: { before: { certificatesExpiryDays } } });
  it.for([
    [undefined, { version: '1.30.0' }],
    ['version is v1.30.0, not v1.30.1', { version: 'v1.30.1' }],
    [undefined, {}, { host: from('t', 'T.g') }],
    ['not made from T t', {}, { host: from('u', 'T.g') }],
    ['not made from T t', {}, { host: from('t', 'U.g') }],
    [undefined, { kubeadmConfigSpec: BOTH }],
    ['differs in files', { kubeadmConfigSpec: BOTH }, { config: {} }],
    [undefined, after('01-01')],
    ['rollout.after', after('03-01')],
    [undefined, after('03-01'), {}, { 'evenkeel/rollout-after': '2030-03-01T00:00:00Z' }],
    [undefined, after('07-01')],
    [undefined, within(9)],
    ['certificates expire', within(10)],
  ])('by %s under %j, with %j', ([reason, spec, made, annotations]) => {
    const machine = {
      metadata: { creationTimestamp: '2030-02-01T00:00:00Z', annotations },
      spec: { version: V },
      status: { certificatesExpiryDate: '2030-06-11T00:00:00Z' },
    };
    const wanted = { version: V, machineTemplate: { spec: { infrastructureRef } }, ...spec };
    expect(outdatedBy({ machine, ...made }, wanted, (time) => time <= NOW)).toEqual(
      reason ? [expect.stringContaining(reason)] : [],
    );
  });

  it('and one whose kubelet lags is only updating', () => {
    const [current, lagging] = [V, 'v1.29.0'].map((kubelet) => ({ kubelet, wanted: V }));
    const conditions = [upToDate('', current), upToDate('', lagging), upToDate('why', lagging)];
    expect(conditions.map(({ reason }) => reason)).toEqual(['UpToDate', 'Updating', 'NotUpToDate']);
  });
});
