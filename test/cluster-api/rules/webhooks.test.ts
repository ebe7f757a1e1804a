import { defineOperator } from 'evenkeel';
import {
  Cluster,
  ClusterResourceSet,
  ClusterResourceSetBinding,
  Machine,
  MachineDeployment,
  MachineDrainRule,
  MachineHealthCheck,
  MachinePool,
  MachineSet,
} from 'evenkeel/cluster-api';
import { Namespace } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { createClusterApiOperator } from '../../../src/cluster-api/operator.ts';
import { applyMergePatch } from '../../../src/model/merge-patch.ts';
import { CLUSTER_LABEL, groupSpec, machineSpec, Plane, ref, Site } from './rig.ts';
import { standInCryptography } from './stand-in-cryptography.ts';

const WEB = { matchLabels: { app: 'web' } };
const BROKEN = { matchExpressions: [{ key: 'app', operator: 'In' }] };
const tainted = (key, value?) => ({ taints: [{ key, value, effect: 'NoSchedule', propagation: 'Always' }] });
const RANGE = {
  'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size': '3',
  'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size': '5',
};
const SPECS = {
  Cluster: { infrastructureRef: ref(Site, 'a'), controlPlaneRef: ref(Plane, 'a') },
  Machine: machineSpec(),
  MachineSet: groupSpec(),
  MachineDeployment: groupSpec(),
  MachinePool: { clusterName: 'demo', template: { spec: machineSpec() } },
  MachineHealthCheck: { clusterName: 'demo', selector: WEB },
  MachineDrainRule: { drain: { behavior: 'Drain' } },
  ClusterResourceSet: { clusterSelector: WEB, resources: [{ kind: 'Secret', name: 'a' }] },
  ClusterResourceSetBinding: { clusterName: 'demo' },
};
const GROUPS = [MachineSet, MachineDeployment, MachinePool];
const template = (spec) => ({ template: { spec } });
const rollingUpdate = (amounts) => ({ rollout: { strategy: { rollingUpdate: amounts } } });
/** The rows of a table for each of some kinds, with the kind's name first. */
const each = (kinds, rows) => kinds.flatMap((kind) => rows.map(([...row]) => [kind.kind, ...row, kind]));

// No controller runs, and each object has a namespace of its own, so all tests share one cluster.
let test;
let count = 0;
beforeAll(async () => {
  const operator = (environment) =>
    defineOperator({
      ...createClusterApiOperator(environment, { cryptography: standInCryptography() }),
      controllers: [],
    });
  test = await startTestCluster({ operator, standIns: false });
});
afterAll(() => test.stop());

/** Stores a valid object of a kind, with some changes. */
async function store(kind, spec = {}, metadata = {}) {
  const namespace = `case-${++count}`;
  await test.apply(Namespace, { metadata: { name: namespace } });
  const object = { metadata: { name: 'web', namespace, ...metadata }, spec: applyMergePatch(SPECS[kind.kind], spec) };
  const stored = await test.apply(kind, object);
  return { stored, edit: (changes) => test.patch(kind, 'web', { spec: changes }, { namespace }) };
}

describe('The defaults', () => {
  it.each([
    ...each([Machine], [[{ version: '1.34.0' }, { version: 'v1.34.0', deletion: { nodeDeletionTimeoutSeconds: 10 } }]]),
    ...each(
      [Machine],
      [[{ deletion: { nodeDeletionTimeoutSeconds: 0 } }, { deletion: { nodeDeletionTimeoutSeconds: 0 } }]],
    ),
    ...each(GROUPS, [
      [template({ version: '1.34.0' }), { replicas: 1, ...template({ version: 'v1.34.0' }) }],
      [{ replicas: 0 }, { replicas: 0 }],
    ]),
    ...each(
      [MachineDeployment],
      [
        [{}, { selector: { matchLabels: CLUSTER_LABEL }, template: { metadata: { labels: CLUSTER_LABEL } } }],
        [{}, { rollout: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } } }],
        [rollingUpdate({ maxUnavailable: 2 }), rollingUpdate({ maxSurge: 1, maxUnavailable: 2 })],
      ],
    ),
    ...each([MachinePool], [[{}, template({ deletion: { nodeDeletionTimeoutSeconds: 10 } })]]),
    ...each(
      [MachineHealthCheck],
      [
        [{}, { checks: { nodeStartupTimeoutSeconds: 600 } }],
        [{ checks: { nodeStartupTimeoutSeconds: 0 } }, { checks: { nodeStartupTimeoutSeconds: 0 } }],
      ],
    ),
  ])('of a %s turn %j into %j, and label it', async (_, given, spec, kind) => {
    expect((await store(kind, given)).stored).toMatchObject({ metadata: { labels: CLUSTER_LABEL }, spec });
  });

  it('give a ClusterResourceSet its strategy, and OnDelete no rolling update', async () => {
    expect((await store(ClusterResourceSet)).stored.spec.strategy).toBe('ApplyOnce');
    const rollout = { strategy: { type: 'OnDelete' } };
    expect((await store(MachineDeployment, { rollout })).stored.spec.rollout).toEqual(rollout);
  });

  it.each([
    ['cluster.x-k8s.io/set-name', MachineSet],
    ['cluster.x-k8s.io/deployment-name', MachineDeployment],
  ])('fill an empty selector with %s', async (label, kind) => {
    const { spec } = (await store(kind, { selector: { matchLabels: null } })).stored;
    expect([spec.selector.matchLabels[label], spec.template.metadata.labels[label]]).toEqual(['web', 'web']);
  });

  it.each(each(GROUPS, [[]]))("keep the replicas of a %s in the autoscaler's range", async (_, kind) => {
    const { stored, edit } = await store(kind, {}, { annotations: RANGE });
    const sizes = [stored.spec.replicas];
    for (const replicas of [1, 4, 9]) {
      await edit({ replicas });
      sizes.push((await edit({ replicas: null })).spec.replicas);
    }
    expect(sizes).toEqual([3, 3, 4, 5]);
    const halfRange = Object.fromEntries(Object.entries(RANGE).slice(0, 1));
    expect((await store(kind, {}, { annotations: halfRange })).stored.spec.replicas).toBe(1);
  });
});

describe('Validation', () => {
  const machineRows = [
    [{ bootstrap: { configRef: null } }, 'bootstrap'],
    [{ version: '1.34' }, 'version must be a semantic version'],
  ];
  const taintRows = [
    [tainted('a b'), 'taints[0].key must be'],
    [tainted('a', 'b c'), 'taints[0].value must be'],
    [tainted('node.cluster.x-k8s.io/uninitialized'), 'is managed by Cluster API'],
    [tainted('node.cluster.x-k8s.io/outdated-revision'), 'is managed by Cluster API'],
    [tainted('node.kubernetes.io/not-ready'), 'is managed by Kubernetes'],
    [tainted('node.cloudprovider.kubernetes.io/shutdown'), 'is managed by Kubernetes'],
    [tainted('node-role.kubernetes.io/master'), 'is no longer used'],
    [tainted('node-role.kubernetes.io/control-plane'), 'is only for control-plane Machines'],
  ];

  it.each([
    ...each(
      [Cluster],
      [
        [
          { infrastructureRef: null, controlPlaneRef: null, paused: true },
          'needs an infrastructureRef, a controlPlaneRef or a topology',
        ],
        [{ clusterNetwork: { pods: { cidrBlocks: ['10.0.0.0/33'] } } }, 'pods.cidrBlocks'],
        [{ clusterNetwork: { services: { cidrBlocks: ['fd00::/64', '10.0.0.0'] } } }, 'services.cidrBlocks'],
      ],
    ),
    ...each([Machine], [...machineRows, ...taintRows]),
    ...each(
      [MachineSet, MachineDeployment],
      taintRows.map(([spec, problem]) => [template(spec), problem]),
    ),
    ...each([MachinePool], [[template(tainted('a')), 'a MachinePool cannot have taints']]),
    ...each(GROUPS, [
      ...machineRows.map(([spec, problem]) => [template(spec), problem]),
      [template({ clusterName: 'other' }), 'must equal spec.clusterName'],
      [{ template: { metadata: { labels: { a: 'b c' } } } }, 'the value of a is not valid'],
      [{ template: { metadata: { annotations: { 'a b': '' } } } }, 'a b is not a valid key'],
    ]),
    ...each(
      [MachineSet, MachineDeployment],
      [
        [{ selector: BROKEN }, 'spec.selector: '],
        [{ selector: { matchLabels: { app: 'other' } } }, 'must match spec.template.metadata.labels'],
        [{ machineNaming: { template: '{{ .cluster.name }}' } }, '{{ .random }}'],
        [{ machineNaming: { template: 'A_{{ .random }}' } }, 'machineNaming.template'],
      ],
    ),
    ...each(
      [MachineDeployment],
      [
        [rollingUpdate({ maxSurge: 'one' }), 'maxSurge must be'],
        [rollingUpdate({ maxUnavailable: '1' }), 'maxUnavailable must be'],
        [rollingUpdate({ maxSurge: 0 }), 'may not both be 0'],
        [{ remediation: { maxInFlight: 'all' } }, 'maxInFlight must be'],
      ],
    ),
    ...each(
      [MachineHealthCheck],
      [
        [{ selector: { matchLabels: null } }, 'spec.selector is empty'],
        [{ selector: BROKEN }, 'spec.selector: '],
        [{ selector: { matchLabels: { 'cluster.x-k8s.io/cluster-name': 'other' } } }, 'names another cluster'],
        [{ checks: { nodeStartupTimeoutSeconds: 29 } }, 'at least 30'],
        [{ remediation: { triggerIf: { unhealthyLessThanOrEqualTo: 'half' } } }, 'unhealthyLessThanOrEqualTo must be'],
      ],
    ),
    ...each(
      [ClusterResourceSet],
      [
        [{ clusterSelector: { matchLabels: null } }, 'spec.clusterSelector is empty'],
        [{ clusterSelector: BROKEN }, 'spec.clusterSelector: '],
      ],
    ),
    ...each(
      [MachineDrainRule],
      [
        [{ drain: { behavior: 'Skip', order: 1 } }, 'order goes only with'],
        [{ drain: { behavior: 'WaitCompleted', order: 0 } }, 'order goes only with'],
        [{ machines: [{ selector: BROKEN }] }, 'spec.machines[0].selector'],
        [{ machines: [{ clusterSelector: BROKEN }] }, 'spec.machines[0].clusterSelector'],
        [{ pods: [{ selector: BROKEN }] }, 'spec.pods[0].selector'],
        [{ pods: [{ namespaceSelector: BROKEN }] }, 'spec.pods[0].namespaceSelector'],
      ],
    ),
  ])('refuses a %s with %j', async (_, spec, problem, kind) => {
    await expect(store(kind, spec)).rejects.toThrow(problem);
  });

  it.each([
    ...each([Cluster, MachineDeployment], [['must be a label value', { name: 'a'.repeat(64) }]]),
    ...each(
      [MachineSet, MachineDeployment],
      [
        [
          'Nonsense is not All',
          { annotations: { 'machineset.cluster.x-k8s.io/skip-preflight-checks': 'All, Nonsense' } },
        ],
      ],
    ),
    ...each(GROUPS, [['must be a whole number', { annotations: { ...RANGE, [Object.keys(RANGE)[0]]: 'few' } }]]),
  ])("refuses a %s's metadata with: %s", async (_, problem, metadata, kind) => {
    await expect(store(kind, {}, metadata)).rejects.toThrow(problem);
  });

  it.each([
    ...each(
      [Cluster],
      [
        [{ infrastructureRef: null }, 'spec.infrastructureRef cannot be removed'],
        [{ controlPlaneRef: null }, 'spec.controlPlaneRef cannot be removed'],
      ],
    ),
    ...each(
      [Machine, ...GROUPS, MachineHealthCheck, ClusterResourceSetBinding],
      [[{ clusterName: 'other' }, 'spec.clusterName cannot be changed']],
    ),
    ...each(
      [ClusterResourceSet],
      [
        [{ strategy: 'Reconcile' }, 'spec.strategy cannot be changed'],
        [{ clusterSelector: { matchLabels: { more: 'yes' } } }, 'spec.clusterSelector cannot be changed'],
      ],
    ),
  ])('refuses to change a %s by %j', async (_, changes, problem, kind) => {
    const { edit } = await store(kind);
    await expect(edit(changes)).rejects.toThrow(problem);
  });

  it("admits a pool's Machine without a bootstrap source, and a field that it does not know", async () => {
    const ownerReferences = [{ apiVersion: MachinePool.apiVersion, kind: 'MachinePool', name: 'a', uid: '1' }];
    const { stored } = await store(Machine, { bootstrap: { configRef: null }, colour: 'red' }, { ownerReferences });
    expect([stored.spec.bootstrap, stored.spec.colour]).toEqual([{}, 'red']);
  });
});
