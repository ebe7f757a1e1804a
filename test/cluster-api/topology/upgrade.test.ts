import { Cluster, MachineDeployment } from 'evenkeel/cluster-api';
import { describe, expect, it, onTestFinished } from 'vitest';
import { afterStep, nextStep, spanOf, upgradeStateOf } from '../../../src/cluster-api/topology/upgrade/next-step.ts';
import { controlPlaneSteps, planProblem, workerSteps } from '../../../src/cluster-api/topology/upgrade/plan.ts';
import { cluster, clusterClass, entry, entryOf, size, v } from '../scenarios/topology-objects.ts';
import { ServerTemplate } from '../scenarios/topology-provider.ts';
import { topologyRig } from './rig.ts';

const annotated = (name: string) => ({ metadata: { annotations: { [`topology.cluster.x-k8s.io/${name}`]: '' } } });
const [DEFER, HOLD] = ['defer-upgrade', 'hold-upgrade-sequence'].map(annotated);
const LISTED = [30, 31, 32, 33, 34, 35].map(v);

/** The state in which an upgrade from 1.30 begins. An entry whose name starts with `pool` is one. */
function stateOf(target: number, entries, { concurrency, upgrading = [] } = {}) {
  const workers = Object.entries(entries).map(([name, more]) => ({
    kind: name.startsWith('pool') ? 'MachinePool' : 'MachineDeployment',
    entry: entry(name, more),
  }));
  const annotations = { 'topology.cluster.x-k8s.io/upgrade-concurrency': concurrency };
  return upgradeStateOf(
    { cluster: { metadata: { annotations } }, topology: { version: v(target) }, workers },
    {
      controlPlane: { version: v(30) },
      workers: workers.map(({ kind, entry: { name } }) => ({
        kind,
        name,
        entry: name,
        version: v(30),
        isUpgrading: upgrading.includes(name),
      })),
    },
  );
}

function stepFrom(state) {
  const controlPlane = controlPlaneSteps(spanOf(state), LISTED);
  return nextStep(state, { controlPlane, workers: workerSteps(spanOf(state), controlPlane) });
}

/** Who takes which minor version, until nobody can. */
function course(state): string[] {
  const step = stepFrom(state);
  const who = step.is === 'control-plane' ? 'plane' : step.taking?.map(({ name }) => name).join('+');
  return who ? [`${who} ${step.version.split('.')[1]}`, ...course(afterStep(state, step))] : [];
}

describe('The order of an upgrade', () => {
  it.for([
    [
      'takes workers as seldom as it can',
      35,
      { a: {} },
      {},
      'plane 31, plane 32, plane 33, a 33, plane 34, plane 35, a 35',
    ],
    ['takes one entry at a time', 31, { b: {}, a: {} }, {}, 'plane 31, b 31, a 31'],
    [
      'takes as many as the annotation says',
      31,
      { a: {}, b: {}, c: {} },
      { concurrency: '2' },
      'plane 31, a+b 31, c 31',
    ],
    ['takes one if the annotation is no number', 31, { a: {}, b: {} }, { concurrency: 'all' }, 'plane 31, a 31, b 31'],
    ['counts pools apart', 31, { a: {}, b: {}, pool: {} }, {}, 'plane 31, a+pool 31, b 31'],
    ['passes a deferred entry', 31, { a: DEFER, b: {} }, {}, 'plane 31, b 31'],
    ['holds the rest of one list', 31, { a: {}, b: HOLD, c: {}, pool: {} }, {}, 'plane 31, a+pool 31'],
    [
      'stops a chain at the skew of a deferred entry',
      35,
      { a: DEFER, b: {} },
      {},
      'plane 31, plane 32, plane 33, b 33',
    ],
    ['does not begin while a worker is upgrading', 31, { a: {} }, { upgrading: ['a'] }, ''],
  ])('%s', ([, target, entries, options, expected]) => {
    expect(course(stateOf(target, entries, options)).join(', ')).toBe(expected);
  });

  it('counts a deployment that is still rolling against the limit', () => {
    const state = stateOf(31, { a: {}, b: {}, c: {} }, { concurrency: '2', upgrading: ['c'] });
    expect(stepFrom({ ...state, controlPlane: { version: v(31) } }).taking).toMatchObject([{ name: 'a' }]);
  });

  it('takes the last listed version of each minor version on the way', () => {
    const listed = ['v1.30.0', 'v1.30.9', 'v1.31.1', 'v1.31.4', 'v1.32.0', 'v1.32.2'];
    expect(controlPlaneSteps({ controlPlane: v(30), target: v(32) }, listed)).toEqual(['v1.31.4', v(32)]);
  });

  it.for([
    [[32, 33, 34], [33, 34], 'the control plane would skip a minor version from v1.30.0 to v1.32.0'],
    [[31, 31, 32, 33, 34], [33, 34], 'which is no upgrade'],
    [[31, 32, 33], [33, 34], 'the control plane would not arrive at v1.34.0'],
    [[31, 32, 33, 34], [34], 'the workers would skip a minor version'],
    [[31, 32, 33, 34], [32.5, 34], 'which the control plane never has'],
  ])('refuses the plan %j, with the workers at %j', ([plane, workers, problem]) => {
    const plan = { controlPlane: plane.map(v), workers: workers.map((each) => (each % 1 ? `v1.${each}` : v(each))) };
    expect(planProblem({ controlPlane: v(30), workers: v(30), target: v(34) }, plan)).toContain(problem);
  });
});

describe('The topology controller', () => {
  it('goes from 1.30 to 1.35, and writes nothing to an entry that waits', { tags: 'long' }, async () => {
    const test = await topologyRig({ objects: [clusterClass(), cluster({ entries: [entry('a'), entry('b')] })] });
    onTestFinished(() => test.stop());
    const sizes = async () =>
      (await test.own(ServerTemplate)).map((copy) => `${entryOf(copy)} ${copy.spec.template.spec.size}`).sort();
    const to35 = (b) =>
      cluster({ version: v(35), variables: size('large'), entries: [entry('a'), entry('b', b), entry('c')] });

    await test.put(to35({ ...HOLD, replicas: 5 }));
    expect(test.steps.splice(0)).toEqual(['plane v1.31.0', 'plane v1.32.0', 'plane v1.33.0', 'a v1.33.0']);
    expect(await test.says()).toMatch(/^MachineDeploymentsUpgradeDeferred .*demo-b-\w+: deferred; c: to be created/);
    expect(await sizes()).toEqual(['a large', 'b small']);
    expect((await test.own(MachineDeployment)).map(({ spec }) => spec.replicas)).toEqual([0, 0]);
    expect((await test.get(Cluster, 'demo')).status).toMatchObject({
      controlPlane: { upgradePlan: [{ version: v(34) }, { version: v(35) }] },
      workers: { upgradePlan: [{ version: v(33) }, { version: v(35) }] },
    });

    await test.put(to35({}));
    expect(test.steps).toEqual(['b v1.33.0', 'plane v1.34.0', 'plane v1.35.0', 'a v1.35.0', 'b v1.35.0']);
    expect([await test.says(), await sizes()]).toEqual(['ReconcileSucceeded', ['a large', 'b large', 'c large']]);
    const { metadata, status } = await test.get(Cluster, 'demo');
    expect(Object.keys(metadata.annotations).filter((key) => key.includes('x-k8s.io'))).toEqual([]);
    expect([status.controlPlane?.upgradePlan, status.workers?.upgradePlan]).toEqual([undefined, undefined]);
  });
});
