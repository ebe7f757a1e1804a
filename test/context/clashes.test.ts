import { kind } from 'evenkeel';
import { ConfigMap, DaemonSet, Deployment, Service, StatefulSet } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { call } from '../support/server.ts';
import { lacksServer, uniqueName, Widget, world } from '../support/world.ts';

const labels = { app: 'web' };
const http = { name: 'http', port: 80 };
const workload = ({ container = {}, pod = {}, ...spec } = {}) => ({
  selector: { matchLabels: labels },
  template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web', ...container }], ...pod } },
  ...spec,
});
const POD = '/spec/template/spec';
const WEB = `${POD}/containers/0`;
const set = (path, value) => ({ op: 'add', path, value });
const replace = (path, value) => ({ op: 'replace', path, value });
const podOf = ({ template }) => template.spec;
const webOf = (spec) => podOf(spec).containers.find(({ name }) => name === 'web');

/** A Widget whose child has the spec that the Widget's own holds. */
async function parentOf(of, spec, options = {}) {
  const w = await world();
  if (of.crd) await w.install(of);
  await w.create(Widget, 'a', { spec: { child: spec } });
  await w.run(({ spec }, ctx) => ctx.apply(of, { metadata: { name: 'child' }, spec: spec.child }, options));
  await w.settle();
  const jsonPatch = async (path, operations) => {
    const headers = { 'content-type': 'application/json-patch+json' };
    const reply = await call(w.server, 'PATCH', `${path}?fieldManager=editor`, operations, headers);
    expect(reply.status, reply.body.message).toBe(200);
  };
  return {
    w,
    child: () => w.get(of, 'child'),
    /** Somebody edits the child, and the manifest changes. The operator hears of both at once. */
    change: async (edits, manifest) => {
      const resume = w.proxy.lag(w.path(of).split('/').at(-1));
      if (edits.length > 0) await jsonPatch(w.path(of, 'child'), edits);
      if (manifest) await w.create(Widget, 'a', { spec: { child: manifest } });
      resume();
      await w.patch(of, 'child', { metadata: { labels: { theirs: 'kept' } } });
      await w.pass(2000);
    },
  };
}

const group = `${uniqueName('clash')}.example.com`;
const text = { type: 'string' };
const short = { type: 'string', maxLength: 20 };
const mapOf = (values, limit) => ({ type: 'object', additionalProperties: values, maxProperties: 10, ...limit });
const listOf = (limit) => ({
  type: 'array',
  maxItems: 10,
  items: { type: 'object', required: ['name'], properties: { name: short, port: { type: 'integer' } } },
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': ['name'],
  ...limit,
});
const rule = (rule) => ({ 'x-kubernetes-validations': [{ rule, message: 'no' }] });
const spec = {
  type: 'object',
  properties: {
    git: text,
    image: text,
    id: text,
    note: text,
    zone: text,
    maxItems: listOf({ maxItems: 2 }),
    maxProperties: mapOf(short, { maxProperties: 2 }),
    fewItems: listOf(rule('size(self) <= 2')),
    fewKeys: mapOf(short, rule('size(self) <= 2')),
    shares: mapOf({ type: 'integer' }, rule('self.map(k, self[k]).sum() <= 100')),
    texts: {
      type: 'object',
      properties: { a: short, b: short },
      ...rule('size(self.a) + (has(self.b) ? size(self.b) : 0) <= 8'),
    },
    listeners: listOf(rule('self.all(a, self.exists_one(b, a.port == b.port))')),
  },
  required: ['zone'],
  'x-kubernetes-validations': [
    { rule: 'has(self.git) != has(self.image)' },
    { rule: '!has(oldSelf.id) || has(self.id)' },
  ],
};
const Source = {
  ...kind(`${group}/v1`, 'Source'),
  crd: {
    metadata: { name: `sources.${group}` },
    spec: {
      group,
      names: { kind: 'Source', plural: 'sources' },
      scope: 'Namespaced',
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
        },
      ],
    },
  },
};

const everywhere = {
  "a Service's port is edited": {
    of: Service,
    spec: { ports: [http] },
    edits: [replace('/spec/ports/0/port', 81), set('/spec/ports/-', { name: 'theirs', port: 9090 })],
    look: ({ ports }) => ports.map(({ name, port }) => `${name} ${port}`).sort(),
    is: ['http 80', 'theirs 9090'],
  },
  "a Service's only port, which has no name, is edited": {
    of: Service,
    spec: { ports: [{ port: 80 }] },
    edits: [replace('/spec/ports/0/port', 81), set('/spec/sessionAffinity', 'ClientIP')],
    look: ({ ports, sessionAffinity }) => [ports.map(({ port }) => port), sessionAffinity],
    is: [[80], 'ClientIP'],
  },
  "a port's protocol, which the manifest leaves out, is edited": {
    of: Service,
    spec: { ports: [http] },
    edits: [replace('/spec/ports/0/protocol', 'UDP')],
    look: ({ ports }) => ports.map(({ protocol }) => protocol),
    is: ['TCP'],
  },
  "a Deployment's strategy becomes Recreate": {
    of: Deployment,
    spec: workload(),
    edits: [set('/spec/replicas', 7)],
    next: workload({ strategy: { type: 'Recreate' } }),
    look: ({ strategy, replicas }) => [strategy, replicas],
    is: [{ type: 'Recreate' }, 7],
  },
  "a custom resource's rule allows one of two fields, and needs the others": {
    of: Source,
    spec: { git: 'ours', zone: 'a' },
    edits: [replace('/spec', { image: 'theirs', id: 'theirs', note: 'theirs', zone: 'b' })],
    next: { git: 'ours' },
    look: (spec) => spec,
    is: { git: 'ours', id: 'theirs', note: 'theirs', zone: 'b' },
  },
  "a custom resource's rule wants each port once": {
    of: Source,
    spec: { git: 'ours', zone: 'a', listeners: [http] },
    edits: [replace('/spec/listeners/0/name', 'renamed'), set('/spec/listeners/-', { name: 'theirs', port: 81 })],
    look: ({ listeners }) => listeners.map(({ name }) => name).sort(),
    is: ['http', 'theirs'],
  },
};

const [a, b, theirs] = ['a', 'b', 'theirs'].map((name) => ({ name }));
/** A field with a limit, its value in the manifest, what somebody adds, and the manifest's next value. */
const limits = [
  ['maxItems', [a], ['-', theirs], [a, b]],
  ['maxProperties', { a: '1' }, ['theirs', '1'], { a: '1', b: '1' }],
  ['fewItems', [a], ['-', theirs], [a, b]],
  ['fewKeys', { a: '1' }, ['theirs', '1'], { a: '1', b: '1' }],
  ['shares', { a: 10 }, ['theirs', 60], { a: 50 }],
  ['texts', { a: 'a' }, ['b', 'theirs'], { a: 'longer' }],
] as const;

const sidecar = {
  name: 'sidecar',
  image: 'sidecar',
  volumeMounts: ['data', 'theirs'].map((name) => ({ name, mountPath: `/${name}` })),
};

/** The embedded server does not make these checks. */
const onRealServer = {
  'a probe, a volume and a variable each get another source': {
    of: Deployment,
    spec: workload({
      container: { livenessProbe: { httpGet: { port: 80 } }, env: [{ name: 'MODE', value: 'ours' }] },
      pod: { volumes: [{ name: 'data', emptyDir: {} }] },
    }),
    edits: [
      replace(`${WEB}/livenessProbe`, { tcpSocket: { port: 80 }, periodSeconds: 99 }),
      replace(`${WEB}/env`, [
        { name: 'MODE', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        { name: 'THEIRS', value: 'kept' },
      ]),
      replace(`${POD}/volumes/0`, { name: 'data', configMap: { name: 'theirs' } }),
    ],
    look: (spec) => [webOf(spec).livenessProbe, webOf(spec).env, podOf(spec).volumes],
    is: [
      expect.objectContaining({ httpGet: expect.anything(), periodSeconds: 99 }),
      [
        { name: 'MODE', value: 'ours' },
        { name: 'THEIRS', value: 'kept' },
      ],
      [{ name: 'data', emptyDir: {} }],
    ],
  },
  "a container's named port is edited": {
    of: Deployment,
    spec: workload({ container: { ports: [{ name: 'http', containerPort: 80 }] } }),
    edits: [replace(`${WEB}/ports/0/containerPort`, 81)],
    look: (spec) => webOf(spec).ports,
    is: [{ name: 'http', containerPort: 80, protocol: 'TCP' }],
  },
  'the manifest drops a probe of which somebody set a part': {
    of: Deployment,
    spec: workload({ container: { livenessProbe: { httpGet: { port: 80 } } } }),
    edits: [set(`${WEB}/livenessProbe/periodSeconds`, 99)],
    next: workload(),
    look: (spec) => webOf(spec).livenessProbe,
    is: undefined,
  },
  "a limit falls below somebody's request": {
    of: Deployment,
    spec: workload(),
    edits: [set(`${WEB}/resources`, { requests: { cpu: '2', memory: '1Gi' } })],
    next: workload({ container: { resources: { limits: { cpu: '1' } } } }),
    look: (spec) => webOf(spec).resources,
    is: { limits: { cpu: '1' }, requests: { memory: '1Gi' } },
  },
  "the manifest drops a volume that somebody's sidecar mounts": {
    of: Deployment,
    spec: workload({ pod: { volumes: [{ name: 'data', emptyDir: {} }] } }),
    edits: [set(`${POD}/volumes/-`, { name: 'theirs', emptyDir: {} }), set(`${POD}/containers/-`, sidecar)],
    next: workload(),
    look: (spec) => podOf(spec).containers.find(({ name }) => name === 'sidecar').volumeMounts,
    is: [{ name: 'theirs', mountPath: '/theirs' }],
  },
  "a StatefulSet's strategy becomes OnDelete": {
    of: StatefulSet,
    spec: workload(),
    next: workload({ updateStrategy: { type: 'OnDelete' } }),
    look: ({ updateStrategy }) => updateStrategy,
    is: { type: 'OnDelete' },
  },
  "a DaemonSet's surge rules out the default for unavailable Pods": {
    of: DaemonSet,
    spec: workload(),
    edits: [replace('/spec/updateStrategy/rollingUpdate', { maxSurge: 1, maxUnavailable: 0 })],
    next: workload({ updateStrategy: { rollingUpdate: { maxUnavailable: 2 } } }),
    look: ({ updateStrategy }) => updateStrategy.rollingUpdate,
    is: { maxSurge: 0, maxUnavailable: 2 },
  },
  'a Service is made a load balancer with source ranges': {
    of: Service,
    spec: { type: 'ClusterIP', ports: [http] },
    edits: [replace('/spec/type', 'LoadBalancer'), set('/spec/loadBalancerSourceRanges', ['10.0.0.0/8'])],
    look: ({ type, loadBalancerSourceRanges, ports }) => [type, loadBalancerSourceRanges, ports[0].nodePort],
    is: ['ClusterIP', undefined, undefined],
  },
};

describe.skipIf(lacksServer())('An apply whose merged object is invalid', () => {
  async function comesToMatch({ of, spec, edits = [], next, look, is }) {
    const { w, child, change } = await parentOf(of, spec);
    const before = await child();
    await change(edits, next);
    const after = await child();
    expect(look(after.spec)).toEqual(is);
    expect([after.metadata.uid, after.spec.clusterIP]).toEqual([before.metadata.uid, before.spec.clusterIP]);
    expect(after.metadata.labels.theirs).toBe('kept');
    expect(w.complaints.filter((line) => !JSON.stringify(line).includes('removing what clashes'))).toEqual([]);
    const sent = w.proxy.writes().length;
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect(w.proxy.writes().length).toBe(sent);
  }

  for (const [name, example] of Object.entries(everywhere))
    it(`removes only what clashes when ${name}`, () => comesToMatch(example));
  for (const [name, example] of Object.entries(onRealServer))
    it(`removes only what clashes when ${name}`, { tags: ['real-only'] }, () => comesToMatch(example));

  it("warns when it removes another writer's field, and not when it removes a default", async () => {
    const edited = await parentOf(Service, { ports: [http] });
    await edited.change([replace('/spec/ports/0/port', 81)]);
    expect(edited.w.complaints.map((line) => JSON.stringify(line))).toEqual([expect.stringContaining('spec.ports')]);
    const defaulted = await parentOf(Deployment, workload());
    await defaulted.change([], workload({ strategy: { type: 'Recreate' } }));
    expect(defaulted.w.complaints).toEqual([]);
  });

  it.each(limits)('removes nothing to make room under the limit of %s', async (field, first, [key, added], next) => {
    const { w, child, change } = await parentOf(Source, { git: 'ours', zone: 'a', [field]: first });
    await change([set(`/spec/${field}/${key}`, added)]);
    const before = await child();
    await change([], { git: 'ours', zone: 'a', [field]: next });
    expect((await child()).spec).toEqual(before.spec);
    expect(JSON.stringify(w.complaints)).toContain(`spec.${field}`);
  });

  it('removes nothing to make room when a limit shows only once a clash is gone', async () => {
    const { w, child, change } = await parentOf(Source, { git: 'ours', zone: 'a', fewItems: [a] });
    await change([set('/spec/fewItems/-', theirs)]);
    const edits = [{ op: 'remove', path: '/spec/git' }, set('/spec/image', 'theirs')];
    await change(edits, { git: 'ours', zone: 'a', fewItems: [a, b] });
    expect((await child()).spec).toMatchObject({ image: 'theirs', fewItems: [a, theirs] });
    expect(JSON.stringify(w.complaints)).toContain('spec.fewItems');
  });

  it("keeps somebody's key in a ConfigMap that would be too large", { tags: ['real-only'] }, async () => {
    const w = await world();
    await w.create(Widget, 'a', { spec: { size: 10 } });
    await w.run(({ spec }, ctx) =>
      ctx.apply(ConfigMap, { metadata: { name: 'child' }, data: { ours: 'x'.repeat(spec.size) } }),
    );
    await w.settle();
    await w.patch(ConfigMap, 'child', { data: { theirs: 'y'.repeat(600_000) } });
    await w.create(Widget, 'a', { spec: { size: 500_000 } });
    await w.pass(2000);
    const { ours, theirs } = (await w.get(ConfigMap, 'child')).data;
    expect([ours.length, theirs?.length]).toEqual([10, 600_000]);
    expect(JSON.stringify(w.complaints)).toContain('Too long');
  });

  it('leaves the manager able to drop a field afterwards', async () => {
    const { child, change } = await parentOf(Deployment, workload());
    await change([], workload({ strategy: { type: 'Recreate' }, minReadySeconds: 5 }));
    expect((await child()).spec.minReadySeconds).toBe(5);
    await change([], workload());
    const { minReadySeconds, strategy } = (await child()).spec;
    expect([minReadySeconds, strategy.type]).toEqual([undefined, 'RollingUpdate']);
  });

  it('changes nothing if the manifest is invalid too, and searches once', async () => {
    const { w, child, change } = await parentOf(Deployment, workload());
    const before = await child();
    await change([], workload({ strategy: { type: 'Recreate' }, replicas: -1 }));
    const dryRuns = () => w.proxy.writes().filter(({ query }) => query.has('dryRun')).length;
    const searched = dryRuns();
    await w.pass(20_000);
    expect([dryRuns(), w.proxy.writes({ status: 200 })]).toEqual([searched, []]);
    expect(searched).toBeLessThan(20);
    expect((await child()).spec).toEqual(before.spec);
    expect(JSON.stringify(w.complaints)).toContain('spec.replicas');
  });

  it.each([[{ owner: false }], [{ owner: 'shared' }], [{ force: false }]])(
    "with %j removes nothing of another writer's",
    async (options) => {
      const { w, child, change } = await parentOf(Service, { ports: [http] }, options);
      await change([replace('/spec/ports/0/port', 81)]);
      expect((await child()).spec.ports).toMatchObject([{ port: 81 }]);
      expect(JSON.stringify(w.complaints)).toContain('spec.ports');
    },
  );

  it("removes the server's defaults from an object that has no owner", async () => {
    const { child, change } = await parentOf(Deployment, workload(), { owner: false });
    await change([], workload({ strategy: { type: 'Recreate' } }));
    expect((await child()).spec.strategy).toEqual({ type: 'Recreate' });
  });
});
