import { kind } from 'evenkeel';
import {
  Cluster,
  ClusterClass,
  MachineDeployment,
  MachineHealthCheck,
  MachinePool,
  MachineSet,
} from 'evenkeel/cluster-api';
import { LocalCluster, LocalClusterTemplate } from 'evenkeel/local-provider';
import { OpenStackCluster, OpenStackClusterTemplate } from 'evenkeel/openstack';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { crdOf, GROUP } from '../scenarios/provider.ts';
import {
  cluster,
  clusterClass,
  entry,
  entryOf,
  from,
  setting,
  size,
  template,
  v,
  workerClass,
} from '../scenarios/topology-objects.ts';
import {
  Boot,
  BootTemplate,
  Farm,
  FarmTemplate,
  Plane,
  PlaneTemplate,
  ServerTemplate,
  Site,
  SiteTemplate,
} from '../scenarios/topology-provider.ts';
import { topologyRig } from './rig.ts';

const [Old, OldTemplate] = ['Old', 'OldTemplate'].map((name) => kind(`${GROUP}/v1`, name));
const oldCrds = [Old, OldTemplate]
  .map(crdOf)
  .map((crd) => ({ ...crd, metadata: { ...crd.metadata, labels: { 'cluster.x-k8s.io/v1beta1': 'v1' } } }));

/** As a provider's webhook does, it fills in a default, refuses a size, and keeps a template's spec as it is. */
function admit({ kind: name, metadata, spec }, { old, dryRun }) {
  if (name !== 'ServerTemplate') return;
  spec.template.spec.disk ??= 10;
  if (spec.template.spec.size === 'huge') throw new Error('there is no such size');
  const isComparison = dryRun && 'topology.cluster.x-k8s.io/dry-run' in metadata.annotations;
  if (
    old &&
    !isComparison &&
    JSON.stringify(old.spec, ['template', 'spec', 'size']) !== JSON.stringify(spec, ['template', 'spec', 'size'])
  )
    throw new Error('the spec is immutable');
}

let test;
beforeAll(async () => {
  test = await topologyRig({
    admit,
    objects: [
      ...oldCrds,
      ...[LocalCluster, LocalClusterTemplate, OpenStackCluster, OpenStackClusterTemplate].map(({ crd }) => crd),
      template(OldTemplate),
      template(FarmTemplate),
      clusterClass(),
    ],
  });
});
afterAll(() => test.stop());

/** A Cluster with a class of its own, of the same name. It gives the function that changes the Cluster. */
async function make(name: string, ofClass = {}, topology = {}) {
  const change = (more) => test.put(cluster({ classRef: { name }, ...topology, ...more }, { name }));
  await test.put(clusterClass(ofClass, name));
  await change({});
  return change;
}

const ALL_WORKERS = { machineDeploymentClass: { names: ['*'] } };
const withMachines = (more = {}) => ({ ...from(PlaneTemplate), machineInfrastructure: from(ServerTemplate), ...more });
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

describe('A topology', () => {
  it('has the health checks of its class, unless an entry has its own or wants none', async () => {
    const checks = (nodeStartupTimeoutSeconds) => ({ healthCheck: { checks: { nodeStartupTimeoutSeconds } } });
    const ofClass = {
      controlPlane: withMachines(checks(100)),
      workers: { machineDeployments: [workerClass(checks(200))] },
    };
    const entries = [entry('a', { healthCheck: { remediation: { maxInFlight: 2 } } }), entry('b', checks(300))];
    const change = await make('checked', ofClass, { entries });
    const found = async () =>
      (await test.own(MachineHealthCheck, 'checked'))
        .map(
          ({ spec: { checks: own, selector } }) =>
            `${own.nodeStartupTimeoutSeconds} ${selector.matchLabels['topology.cluster.x-k8s.io/deployment-name'] ?? Object.keys(selector.matchLabels).sort()[0]}`,
        )
        .sort();
    expect(await found()).toEqual(['100 cluster.x-k8s.io/control-plane', '200 a', '300 b']);
    expect((await test.own(MachineDeployment, 'checked'))[0].spec.remediation).toEqual({ maxInFlight: 2 });

    await change({ entries: [entry('a')], controlPlane: { healthCheck: { enabled: false } } });
    expect(await found()).toEqual(['200 a']);
    expect((await test.own(ServerTemplate, 'checked')).map(entryOf).filter(Boolean)).toEqual(['a']);
  });

  it('updates the objects of a pool in place, and deletes them with its entry', async () => {
    const machinePools = [workerClass({ infrastructure: from(FarmTemplate), failureDomains: ['east'] })];
    const patches = [
      setting('size', FarmTemplate, 'size', { variable: 'size' }, { machinePoolClass: { names: ['worker'] } }),
    ];
    const change = await make('pooled', { workers: { machinePools }, patches }, { entries: [], pools: [entry('p')] });
    const [{ metadata }] = await test.own(Farm, 'pooled');
    await change({ variables: size('large'), version: v(31) });
    expect(await test.own(Farm, 'pooled')).toMatchObject([
      { metadata: { uid: metadata.uid }, spec: { size: 'large' } },
    ]);
    expect(await test.own(MachinePool, 'pooled')).toMatchObject([
      {
        spec: {
          failureDomains: ['east'],
          template: { spec: { version: v(31), infrastructureRef: { kind: 'Farm', name: metadata.name } } },
        },
      },
    ]);
    await change({ variables: size('large'), version: v(31), pools: [] });
    for (const type of [MachinePool, Farm, Boot]) expect(await test.own(type, 'pooled')).toEqual([]);
  });

  it.for([
    ['local', LocalClusterTemplate, LocalCluster, { failureDomains: [{ name: 'a', controlPlane: true }] }],
    ['openstack', OpenStackClusterTemplate, OpenStackCluster, { identityRef: { name: 'cloud', cloudName: 'a' } }],
  ])("makes the %s provider's cluster from its template", async ([name, ofTemplate, made, spec]) => {
    await test.put(template(ofTemplate, spec));
    await make(name, { infrastructure: from(ofTemplate) }, { entries: [] });
    expect([await test.says(name), await test.own(made, name)]).toMatchObject(['ReconcileSucceeded', [{ spec }]]);
  });

  it('writes and reads a control plane under the v1beta1 contract', async () => {
    const controlPlane = withMachines({ ...from(OldTemplate), deletion: { nodeDrainTimeoutSeconds: 90 } });
    const patches = [setting('size', ServerTemplate, 'size', { variable: 'size' }, { controlPlane: true })];
    const change = await make('old', { controlPlane, patches }, { entries: [] });
    const [{ metadata }] = await test.own(Old, 'old');
    await test.patch(Old, metadata.name, { status: { initialized: true, ready: true, version: v(30) } });
    await change({ variables: size('large'), version: v(31) });
    const copies = await test.own(ServerTemplate, 'old');
    expect(copies).toMatchObject([{ spec: { template: { spec: { size: 'large' } } } }]);
    const [{ spec }] = await test.own(Old, 'old');
    expect(spec.machineTemplate).toEqual({
      metadata: { labels: { 'cluster.x-k8s.io/cluster-name': 'old', 'topology.cluster.x-k8s.io/owned': '' } },
      infrastructureRef: {
        apiVersion: `${GROUP}/v1`,
        kind: 'ServerTemplate',
        namespace: 'default',
        name: copies[0].metadata.name,
      },
      nodeDrainTimeout: '1m30s',
    });
    expect(await test.says('old')).toBe('ClusterUpgrading the control plane is upgrading to v1.31.0');
  });

  it("replaces a copy when its spec changes, and not for its metadata or the server's defaults", async () => {
    await test.put(template(ServerTemplate, {}, 'rotated'));
    await make('rotated', {
      workers: { machineDeployments: [workerClass({ infrastructure: from(ServerTemplate, 'rotated') })] },
    });
    const first = namesOf(await test.own(ServerTemplate, 'rotated'));
    await test.patch(ServerTemplate, 'rotated', { metadata: { labels: { team: 'red' } } });
    await test.put(template(ServerTemplate, { disk: 10 }, 'rotated'));
    await test.patch(ServerTemplate, 'rotated', { metadata: { labels: { team: 'blue' } } });
    await test.settle();
    expect(await test.own(ServerTemplate, 'rotated')).toMatchObject([
      { metadata: { name: first[0], labels: { team: 'blue' } } },
    ]);

    await test.put(template(ServerTemplate, { image: 'new' }, 'rotated'));
    const copies = await test.own(ServerTemplate, 'rotated');
    expect(copies).toMatchObject([{ spec: { template: { spec: { image: 'new', disk: 10 } } } }]);
    expect(namesOf(copies)).not.toEqual(first);
    expect((await test.own(MachineDeployment, 'rotated'))[0].spec.template.spec.infrastructureRef.name).toBe(
      copies[0].metadata.name,
    );
  });

  it("is not rolled by a patch that copies the Cluster's annotations", async () => {
    const patches = [
      setting('tags', BootTemplate, 'tags', { template: '{{ .builtin.cluster.metadata.annotations | toJson }}' }),
    ];
    const change = await make('tagged', { patches });
    const copies = await test.own(BootTemplate, 'tagged');
    expect(copies.map(({ spec }) => spec.template.spec)).toEqual([{ tags: null }]);
    await change({ version: v(31) });
    expect([await test.says('tagged'), await test.own(BootTemplate, 'tagged')]).toEqual(['ReconcileSucceeded', copies]);
  });

  it('gives patches the names that the copies will have, and replaces each only once', async () => {
    const ofPlane = { variable: 'builtin.controlPlane.machineTemplate.infrastructureRef.name' };
    const patches = [
      setting('size', ServerTemplate, 'size', { variable: 'size' }, { ...ALL_WORKERS, controlPlane: true }),
      setting('own', ServerTemplate, 'server', { variable: 'builtin.machineDeployment.infrastructureRef.name' }),
      setting('boot', ServerTemplate, 'boot', { variable: 'builtin.machineDeployment.bootstrap.configRef.name' }),
      setting('server', BootTemplate, 'server', {
        template: '{{ .builtin.machineDeployment.infrastructureRef.name }}',
      }),
      setting('plane', ServerTemplate, 'server', ofPlane, { controlPlane: true }),
    ];
    const change = await make('named', { controlPlane: withMachines(), patches });
    test.writes.length = 0;
    await change({ variables: size('large') });
    const [boots, servers] = [await test.own(BootTemplate, 'named'), await test.own(ServerTemplate, 'named')];
    expect(new Set(test.writes.filter((write) => write.includes('Template ')))).toHaveLength(3);
    const server = namesOf(servers).find((name) => name.startsWith('named-a-'));
    expect(boots).toMatchObject([{ spec: { template: { spec: { server } } } }]);
    expect(servers.map(({ spec }) => spec.template.spec)).toEqual(
      namesOf(servers).map((name) => ({
        size: 'large',
        disk: 10,
        server: name,
        boot: name === server ? boots[0].metadata.name : undefined,
      })),
    );
  });

  it('deletes an old copy also while its class is missing', async () => {
    const change = await make('orphan');
    const [set] = await test.own(MachineSet, 'orphan');
    const hold = (finalizers) => test.patch(MachineSet, set.metadata.name, { metadata: { finalizers } });
    await hold([...set.metadata.finalizers, 'example.com/hold']);
    await change({ variables: size('large') });
    await test.delete(ClusterClass, 'orphan');
    await test.settle();
    expect(await test.own(ServerTemplate, 'orphan')).toHaveLength(2);
    await hold([]);
    await test.settle();
    expect(await test.own(ServerTemplate, 'orphan')).toMatchObject([
      { spec: { template: { spec: { size: 'large' } } } },
    ]);
  });

  it('does not make a deleted control plane again', async () => {
    await make('headless', {}, { entries: [] });
    const [name] = namesOf(await test.own(Plane, 'headless'));
    await test.delete(Plane, name);
    await test.settle();
    expect([await test.own(Plane, 'headless'), await test.says('headless')]).toEqual([
      [],
      expect.stringContaining(`Plane ${name} to exist`),
    ]);
  });
});

describe('Bad input is named in the condition, and nothing is half applied:', () => {
  const onSite = setting('site', SiteTemplate, 'size', { variable: 'size' }, { infrastructureCluster: true });
  const rendering = (text: string, name = 'odd') =>
    setting(name, BootTemplate, name, { template: `{{ if eq .size "odd" }}${text}{{ end }}` });
  const loop = (count: number) => `{{ range until ${count} }}{{ range until 100 }}{{ end }}{{ end }}`;
  const many = Array.from({ length: 200 }, (_, index) => rendering(loop(400), `p${index}`));
  const missing = {
    ...setting('odd', BootTemplate, 'no/such', { variable: 'size' }),
    enabledIf: '{{ eq .size "odd" }}',
  };
  let count = 0;

  it.for([
    ['a value that is too long', 'far too long', [], /size.*9/],
    ['an object that the server refuses', 'huge', [], /ServerTemplate.*no such size/],
    ['a patch whose path is missing', 'odd', [missing], /the patch odd fails for the bootstrap template of a/],
    [
      'a template that calls itself',
      'odd',
      [
        setting('odd', BootTemplate, 'odd', {
          template: '{{ define "x" }}{{ template "x" }}{{ end }}{{ if eq .size "odd" }}{{ template "x" }}{{ end }}',
        }),
      ],
      /the patch odd fails/,
    ],
    [
      'a template that loops',
      'odd',
      [rendering('{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}')],
      /the patch odd fails.*steps/,
    ],
    [
      'a template that grows',
      'odd',
      [rendering('{{ $x := "x" }}{{ range until 99 }}{{ $x = print $x $x }}{{ end }}')],
      /the patch odd fails/,
    ],
    [
      'patches that make a template too large',
      'odd',
      ['first', 'second'].map((name) => rendering('{{ repeat 800000 "x" }}', name)),
      /the patch second fails.*1\.5 MiB/,
    ],
    ['many templates that are each below the limit', 'odd', many, /the patch p[1-9]\d* fails.*steps together/],
  ])('%s', async ([, value, patches, problem]) => {
    const name = `bad-${++count}`;
    const change = await make(name, { patches: [onSite, clusterClass().spec.patches, patches].flat() });
    test.writes.length = 0;
    await test.apply(Cluster, cluster({ classRef: { name }, variables: size(value) }, { name }));
    await test.apply(Cluster, cluster({ entries: [], controlPlane: { replicas: count } }));
    await test.advance('1s');
    expect(await test.says(name)).toMatch(new RegExp(`^ReconcileFailed .*${problem.source}`));
    expect(test.writes.filter((write) => write.includes(name))).toEqual([]);
    expect((await test.own(Plane))[0].spec.replicas).toBe(count);

    await change({ variables: size('large') });
    expect([await test.says(name), (await test.own(Site, name))[0].spec.size]).toEqual(['ReconcileSucceeded', 'large']);
  });
});

describe('All these Clusters', () => {
  it('get no write at rest, nor after a restart', async () => {
    await make('resting', { controlPlane: withMachines() });
    test.writes.length = 0;
    await test.advance('1m');
    await test.restart();
    await test.advance('5s');
    await test.settle();
    expect([test.writes, test.findings()]).toEqual([[], []]);
  });
});

it('makes a deleted copy of a template again under its name, so that no Machine is replaced', async () => {
  const test = await topologyRig({ objects: [clusterClass(), cluster()] });
  onTestFinished(() => test.stop());
  const [{ spec }] = await test.list(MachineDeployment);
  const { name } = spec.template.spec.infrastructureRef;
  await test.delete(ServerTemplate, name);
  await test.settle();
  expect((await test.list(MachineDeployment))[0].spec).toEqual(spec);
  expect(await test.get(ServerTemplate, name)).toBeDefined();
});
