import { Cluster, KubeadmControlPlaneTemplate, Machine, MachineDeployment } from 'evenkeel/cluster-api';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Host, hosts, HostTemplate, outside } from '../kubeadm-model/hosts.ts';
import { object } from '../scenarios/objects.ts';
import { crdOf } from '../scenarios/provider.ts';
import {
  cluster,
  clusterClass,
  entry,
  from,
  setting,
  size,
  template,
  v,
  workerClass,
} from '../scenarios/topology-objects.ts';
import { BootTemplate, FarmTemplate, Server, ServerTemplate } from '../scenarios/topology-provider.ts';
import { topologyRig } from './rig.ts';

const waiting = (name: string) => ({ [`topology.cluster.x-k8s.io/${name}`]: '' });

/** Each changes the wishes. `value` is new each time, and `name` is that of an entry, which may not exist. */
const EDITS = {
  variable: (wish, value) => (wish.size = value),
  override: ({ entries }, value, name) => entries[name] && (entries[name].variables = { overrides: size(value) }),
  'override with the same value': (wish, _, name) =>
    wish.entries[name] && (wish.entries[name].variables = { overrides: size(wish.size) }),
  "control plane's override": (wish, value) => (wish.plane.variables = { overrides: size(value) }),
  'bootstrap template': (wish, value) => (wish.boot = value),
  'machine template': (wish, value) => (wish.host = value),
  "template's labels": (wish, value) => (wish.templateLabel = value),
  "class's failure domain": (wish, value) => (wish.worker.failureDomain = value),
  "class's labels": (wish, value) => (wish.worker.metadata = { labels: { tier: value } }),
  "class's patch": (wish, value) => (wish.command = value),
  "control plane's labels": (wish, value) => (wish.plane.metadata = { labels: { tier: value } }),
  timeout: ({ entries }, value, name) =>
    entries[name] && (entries[name].deletion = { nodeDrainTimeoutSeconds: Number(value.slice(1)) }),
  version: (wish, _, name) => (wish.minor = Math.min(35, wish.minor + (name === 'a' ? 2 : 1))),
  deferral: ({ entries }, _, name) =>
    entries[name] &&
    (entries[name].metadata = entries[name].metadata ? undefined : { annotations: waiting('defer-upgrade') }),
  hold: ({ entries }, _, name) =>
    entries[name] && (entries[name].metadata = { annotations: waiting('hold-upgrade-sequence') }),
  entry: ({ entries }, _, name) => (entries[name] ? delete entries[name] : (entries[name] = {})),
};

function objectsFor(wish) {
  const command = { template: `[echo ${wish.command}]` };
  const patches = [
    setting('size', ServerTemplate, 'size', { variable: 'size' }),
    setting('image', ServerTemplate, 'image', { variable: 'builtin.machineDeployment.version' }),
    setting('host', HostTemplate, 'size', { variable: 'size' }, { controlPlane: true }),
    setting('command', KubeadmControlPlaneTemplate, 'kubeadmConfigSpec/preKubeadmCommands', command, {
      controlPlane: true,
    }),
  ];
  const entries = Object.entries(wish.entries).map(([name, more]) => entry(name, { replicas: 1, ...more }));
  return [
    cluster({ version: v(wish.minor), variables: size(wish.size), controlPlane: wish.plane, entries }),
    clusterClass({
      controlPlane: { ...from(KubeadmControlPlaneTemplate), machineInfrastructure: from(HostTemplate) },
      workers: { machineDeployments: [workerClass(wish.worker)] },
      patches,
    }),
    template(BootTemplate, { script: wish.boot }),
    {
      ...template(HostTemplate, { image: wish.host }),
      metadata: { name: 'standard', labels: { team: wish.templateLabel } },
    },
  ];
}

/** Makes each list of edits in one go, and expects exactly those Machines to go that the plan has named. */
async function expectForetold(rounds): Promise<number[]> {
  const wish = { minor: 31, size: 'x', boot: 'x', host: 'x', command: 'x', templateLabel: 'x' };
  Object.assign(wish, { plane: { replicas: 1 }, worker: {}, entries: { a: {}, b: {} } });
  const kubeadm = template(KubeadmControlPlaneTemplate, { kubeadmConfigSpec: { postKubeadmCommands: ['date'] } });
  const test = await topologyRig({
    objects: [crdOf(Host), crdOf(HostTemplate), kubeadm, ...objectsFor(wish)],
    neighbours: [hosts],
    outside: outside(),
  });
  onTestFinished(() => test.stop());
  const machines = async () => (await test.list(Machine)).map(({ metadata }) => metadata.name).sort();
  const copies = async () =>
    (await Promise.all([BootTemplate, ServerTemplate, HostTemplate].map((type) => test.own(type))))
      .flat()
      .map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  async function atRest() {
    for (let before; ; await test.advance('30s')) {
      const now = await machines();
      if (now.join() === before) return now;
      before = now.join();
    }
  }

  const counts = [];
  let [before, count] = [await atRest(), 0];
  expect(before).toHaveLength(3);
  for (const edits of rounds) {
    const old = objectsFor(wish).map((each) => JSON.stringify(each));
    for (const [edit, name] of edits) EDITS[edit](wish, `n${++count}`, name);
    const changed = objectsFor(wish).filter((each) => !old.includes(JSON.stringify(each)));
    test.writes.length = 0;
    const plans = await test.plan(...changed);
    expect([test.writes, plans.flatMap(({ problem }) => problem ?? [])]).toEqual([[], []]);
    const earlier = await copies();
    await test.put(...changed);
    const [after, later] = [await atRest(), await copies()];
    const deleted = plans.flatMap(({ objects }) =>
      objects.flatMap(({ action, kind, name }) =>
        action === 'delete' && kind.endsWith('Template') ? `${kind} ${name}` : [],
      ),
    );
    expect(new Set(deleted)).toEqual(new Set(earlier.filter((title) => !later.includes(title))));
    const foretold = plans.flatMap((plan) => plan.machines.map(({ name }) => name)).sort();
    expect(foretold, `${JSON.stringify(edits)}, then ${await test.says()}`).toEqual(
      before.filter((name) => !after.includes(name)),
    );
    counts.push(foretold.length);
    before = after;
  }
  return counts;
}

const edit = fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.constantFrom('a', 'b', 'c'));
const roundsOf = (seed: number, numRuns: number) =>
  fc.sample(fc.array(edit, { minLength: 1, maxLength: 3 }), { seed, numRuns, unbiased: true });

describe('The plan foretells exactly the Machines that are replaced', () => {
  it('in a few random changes', async () => {
    expect(Math.max(...(await expectForetold(roundsOf(1, 2))))).toBeGreaterThan(0);
  });

  it('in an upgrade that a deferred entry stops half way', { tags: 'long' }, async () => {
    const rounds = [
      [['deferral', 'b'], ['version', 'a'], ['version', 'a'], ['variable']],
      [['bootstrap template'], ["class's patch"]],
      [['deferral', 'b']],
    ];
    expect(await expectForetold(rounds)).toEqual([2, 0, 3]);
  });

  it.for([2, 3, 4])('in many random changes, with the seed %i', { tags: 'long', timeout: 900_000 }, async (seed) => {
    expect(await expectForetold(roundsOf(seed, 20))).toEqual(expect.arrayContaining([0, 1]));
  });
});

describe('The plan', () => {
  it("says that a pool's Machines may be replaced when only the provider's object changes", async () => {
    const machinePools = [workerClass({ infrastructure: from(FarmTemplate) })];
    const objects = [template(FarmTemplate), clusterClass({ workers: { machinePools }, patches: undefined })];
    const test = await topologyRig({ objects: [...objects, cluster({ entries: [], pools: [entry('p')] })] });
    onTestFinished(() => test.stop());
    const [{ apiVersion, kind, metadata }] = await test.own({ apiVersion: Machine.apiVersion, kind: 'MachinePool' });
    const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
    const infrastructureRef = { apiGroup: 'provider.example.com', kind: Server.kind, name: 'member' };
    await test.put(
      object(Machine, 'member', {
        metadata: { name: 'member', labels: { 'cluster.x-k8s.io/cluster-name': 'demo' }, ownerReferences },
        spec: { clusterName: 'demo', bootstrap: { dataSecretName: '' }, infrastructureRef },
      }),
    );
    expect(await test.plan(template(FarmTemplate))).toMatchObject([{ machines: [] }]);
    expect(await test.plan(template(FarmTemplate, { image: 'new' }))).toMatchObject([
      { machines: [{ name: 'member', is: 'uncertain', reasons: [expect.stringMatching(/^Farm demo-p-\w+ changes/)] }] },
    ]);
    const [{ objects: gone }] = await test.plan(cluster({ entries: [] }));
    expect(gone.map(({ action, kind: of }) => `${action} ${of}`)).toEqual([
      'delete MachinePool',
      'delete Boot',
      'delete Farm',
    ]);
  });

  it('replaces no Machine of what is paused or is being deleted', async () => {
    const demo = cluster({ entries: [entry('a', { replicas: 1 })] }, { finalizers: ['example.com/hold'] });
    const test = await topologyRig({ objects: [clusterClass(), demo] });
    onTestFinished(() => test.stop());
    const edited = template(BootTemplate, { script: 'new' });
    const paused = { metadata: { annotations: { 'cluster.x-k8s.io/paused': '' } } };
    await test.patch(MachineDeployment, (await test.own(MachineDeployment))[0].metadata.name, paused);
    expect(await test.plan(edited)).toMatchObject([{ machines: [{ is: 'outdated' }] }]);

    await test.patch(Cluster, 'demo', { spec: { paused: true } });
    expect(await test.plan(edited)).toMatchObject([{ skipped: 'paused', objects: [], machines: [] }]);
    const resumed = { ...demo, spec: { ...demo.spec, paused: false } };
    expect(await test.plan(edited, resumed)).toMatchObject([{ machines: [{ is: 'outdated' }] }]);
    await test.delete(Cluster, 'demo');
    expect(await test.plan(edited)).toMatchObject([{ skipped: 'deleting', objects: [], machines: [] }]);
  });

  it('checks a Cluster against the class that comes with it, and passes on every other refusal', async () => {
    const test = await topologyRig({ webhooks: true });
    onTestFinished(() => test.stop());
    await test.put(clusterClass());
    await test.put(cluster());
    const patches = [
      setting('team', BootTemplate, 'team', { template: '{{ .builtin.cluster.metadata.labels.team }}' }),
    ];
    const machineDeployments = [workerClass(), workerClass({ class: 'new' })];
    const wider = clusterClass({ workers: { machineDeployments } });
    // The Cluster keeps the default that it has stored.
    wider.spec.variables[0].schema.openAPIV3Schema.default = 'large';
    const entries = [entry('a'), entry('b', { class: 'new' })];
    const created = async (...objects) =>
      (await test.plan(...objects))[0].objects.flatMap(({ action, name }) =>
        action === 'create' ? name.slice(0, -6) : [],
      );

    expect(await created(wider, cluster({ entries }))).toEqual(['demo-b', 'demo-b', 'demo-b']);
    expect(await created(wider, cluster({ entries }, { name: 'more' }))).toContain('more-b');
    expect(await test.plan(wider, cluster({ entries, version: v(29) }))).toContain('cannot be lowered');
    expect(await test.plan(wider, cluster({ entries: [entry('a', { replicas: 'two' })] }))).toContain('replicas');
    const misrouted = cluster({ entries });
    misrouted.spec.clusterNetwork = { pods: { cidrBlocks: ['everywhere'] } };
    expect(await test.plan(wider, misrouted)).toContain('cidrBlocks must be ranges');
    expect(
      await test.plan(wider, cluster({ entries: [entry('b', { class: 'new', deletion: { order: 'Any' } })] })),
    ).toContain('deletion.order');

    await test.put(clusterClass({ patches }));
    await test.put(cluster({}, { labels: { team: 'red' } }));
    wider.spec.patches = patches;
    expect(await created(wider, cluster({ entries }, { labels: { team: 'blue' } }))).toContain('demo-a');
  });
});
