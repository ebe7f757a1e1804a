import openstack, { OpenStackCluster, OpenStackMachine, OpenStackMachineTemplate } from 'evenkeel/openstack';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Admin } from '../../support/admin.ts';
import { lacks, lacksControlPlane } from '../../support/assets.ts';
import { startControlPlane } from '../../support/control-plane.ts';
import { seeded } from '../../support/seeded.ts';
import { world } from '../../support/world.ts';
import { Cluster, core, coreCrds, Machine } from '../core.ts';
import { cluster, machine, MANAGED, secrets, SMALL } from '../objects.ts';
import { StandInCloud } from '../stand-in/index.ts';
import { KINDS, UPSTREAM, upstreams } from '../upstream.ts';
import { conditionsOf } from './rig.ts';

/** Each field of a schema, with its type, its default and whether it is required. */
function* fieldsOf(schema, path: string, isRequired = false): Generator<string> {
  if (path === '.status.conditions') return;
  const {
    type = 'integer or string',
    default: given,
    enum: values = [],
    properties = {},
    required = [],
    items,
  } = schema;
  const inSpec = path.startsWith('.spec.') ? [isRequired && 'required', JSON.stringify(given), ...values] : [];
  yield [path, type, ...inSpec].filter(Boolean).join(' ');
  for (const [name, part] of Object.entries(properties))
    yield* fieldsOf(part, `${path}.${name}`, required.includes(name));
  if (items) yield* fieldsOf(items, `${path}[]`);
}

function outline({ crd: { metadata, spec } }) {
  const [{ name, schema, subresources }] = spec.versions;
  const { kind, shortNames, categories } = spec.names;
  const fields = ['spec', 'status'].flatMap((part) => [
    ...fieldsOf(schema.openAPIV3Schema.properties[part], `.${part}`),
  ]);
  // A field with a default is there whether it is required or not.
  const plain = fields.map((field) => field.replace(/ required (?=["tf])/, ' ')).sort();
  return { crd: metadata.name, name, kind, shortNames, categories, scope: spec.scope, subresources, fields: plain };
}

describe.skipIf(lacks(UPSTREAM))('Our CRDs', () => {
  it.each(KINDS.map((kind) => [kind.kind, kind]))("give %s upstream's names, fields and defaults", (_, kind) => {
    expect(outline(kind)).toEqual(outline(upstreams(kind)));
  });
});

describe.skipIf(lacksControlPlane() || lacks(UPSTREAM))('On a real API server', () => {
  let plane;
  beforeAll(async () => {
    plane = await startControlPlane();
    const admin = new Admin(plane, '');
    await Promise.all([Cluster, Machine].map((kind, index) => admin.install({ ...kind, crd: coreCrds[index] })));
  });
  afterAll(() => plane?.stop());

  it.for([
    ["upstream's", upstreams, 2],
    ['our own', (kind) => kind, 0],
  ])('a cluster with every part comes and goes under %s CRDs, which refuse nothing', async ([, choose, rewrites]) => {
    const w = await world(plane);
    await Promise.all(KINDS.map((kind) => w.aside.install(choose(kind))));
    const surroundings = { clock: w.clock, random: seeded(1), signal: new AbortController().signal };
    const cloud = new StandInCloud(surroundings, { delay: 0, quotas: { servers: 0 } });
    const before = cloud.state();
    const fetch = (url, init) => cloud.fetch(new Request(url, init));
    const start = () => w.start([...openstack({ ...surroundings, fetch }).controllers, ...core.controllers]);
    const spec = {
      ...MANAGED,
      tags: ['team'],
      apiServerLoadBalancer: { allowedCIDRs: ['192.0.2.0/24'] },
      bastion: { spec: SMALL },
    };
    const objects = [...secrets, ...cluster(spec), ...machine('cp', { trunk: true, rootVolume: { sizeGiB: 1 } })];
    for (const object of objects) await w.aside.create(object, object.metadata.name, object);
    await w.aside.create(OpenStackMachineTemplate, 'small', { spec: { template: { spec: SMALL } } });
    await start();
    await w.pass(45_000);
    expect(conditionsOf(await w.get(OpenStackMachine, 'cp')).Ready).toMatch(/^False.*Quota/);
    cloud.settings.quotas = {};
    await w.pass(45_000);
    for (const object of [await w.get(OpenStackCluster, 'land'), await w.get(OpenStackMachine, 'cp')])
      expect(Object.values(conditionsOf(object)).filter((line) => !line.startsWith('True'))).toEqual([]);

    const [written, asked] = [w.proxy.writes().length, cloud.requests.length];
    await w.stop();
    await start();
    await w.pass(20_000);
    expect(cloud.requests.length).toBeGreaterThan(asked);
    // Upstream's drop a condition's observedGeneration, which a new process finds out by one write to each object.
    expect(w.proxy.writes().slice(written)).toHaveLength(rewrites);

    await w.delete(OpenStackCluster, 'land');
    await w.delete(OpenStackMachine, 'cp');
    await w.pass(45_000);
    expect([await w.list(OpenStackCluster), cloud.state()]).toEqual([[], before]);
    expect(w.proxy.seen.filter(({ verb, status }) => verb !== 'watch' && [400, 422].includes(status))).toEqual([]);
    const complaints = w.complaints.filter(({ msg }) => rewrites === 0 || !msg.includes('.observedGeneration'));
    expect([complaints, w.findings]).toEqual([[], []]);
  });
});
