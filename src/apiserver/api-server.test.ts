import { describe, expect, test } from 'vitest';
import {
  callerOf,
  CRDS,
  deployment,
  embedded,
  eventsIn,
  PATCH,
  requestOf,
  widgetDefinition,
} from '../../test/support/embedded.ts';
import { seeded } from '../../test/support/seeded.ts';
import { ManualClock } from '../../test/support/manual-clock.ts';
import { ConnectionError } from '../client/transport.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
const FREE = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const widget = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'a' }, spec });
const get = (path, signal = new AbortController().signal) => ({ ...requestOf('GET', path), signal });

describe('the embedded API server', () => {
  test('starts with four namespaces, no timer, and no object at version 1', () => {
    const { call, clock } = embedded();
    const { items } = call('GET', '/api/v1/namespaces').body;
    expect(items.map(({ metadata }) => metadata.name)).toEqual([
      'default',
      'kube-node-lease',
      'kube-public',
      'kube-system',
    ]);
    expect(items.map(({ metadata }) => metadata.resourceVersion)).not.toContain('1');
    expect(clock.pending).toBe(0);
  });

  test('takes times, UIDs, names and addresses from its clock and its seed alone', () => {
    const run = (seed) => {
      const { call } = embedded({ random: seeded(seed) });
      return call('POST', '/api/v1/namespaces/default/services', {
        metadata: { generateName: 'a-' },
        spec: { ports: [{ port: 80 }] },
      }).body;
    };
    expect(JSON.stringify(run(1))).toBe(JSON.stringify(run(1)));
    expect(run(1).metadata.creationTimestamp).toBe('2030-01-01T00:00:00Z');
    expect(run(1).metadata.uid).not.toBe(run(2).metadata.uid);
  });

  test('tries another generated name when one is taken', () => {
    let zeros = 0;
    const random = seeded(1);
    const { call } = embedded({ random: () => (zeros-- > 0 ? 0 : random()) });
    const names = [1, 2].map(
      () => ((zeros = 5), call('POST', MAPS, { metadata: { generateName: 'a-' } }).body.metadata.name),
    );
    expect(names).toEqual(['a-bbbbb', expect.stringMatching(/^a-(?!bbbbb)\w{5}$/)]);
  });

  test('refuses an option that it does not have', () => {
    expect(() => embedded({ standins: true })).toThrow('has no option "standins"');
  });

  test('gives a copy its objects and kinds, and then keeps the two apart', () => {
    const { server, call } = embedded();
    call('POST', CRDS, widgetDefinition('example.com', FREE));
    const original = call('POST', WIDGETS, widget({ size: 1 })).body;
    const copy = callerOf(server.copy({ clock: new ManualClock(), random: seeded(2) }));
    expect(copy('GET', `${WIDGETS}/a`).body).toEqual(original);
    expect(copy('PATCH', `${WIDGETS}/a`, { spec: { size: 2 } }).body.metadata.resourceVersion).toBe(
      String(Number(original.metadata.resourceVersion) + 1),
    );
    copy('DELETE', `${CRDS}/widgets.example.com`);
    expect(copy('GET', '/apis/example.com').status).toBe(404);
    expect(call('GET', `${WIDGETS}/a`).body).toEqual(original);
    expect(call('GET', '/apis/example.com').status).toBe(200);
  });

  test('never changes an object that it has stored, so that copies can share it', () => {
    const { server, call } = embedded({ standIns: true });
    const objects = {
      '/apis/apps/v1/namespaces/default/deployments': deployment('a'),
      '/api/v1/namespaces/default/services': { metadata: { name: 'a' }, spec: { ports: [{ port: 80 }] } },
      '/api/v1/namespaces/default/pods': { metadata: { name: 'a' }, spec: deployment('a').spec.template.spec },
      '/api/v1/namespaces': { metadata: { name: 'a' } },
    };
    for (const [path, object] of Object.entries(objects)) {
      call('POST', path, object);
      const before = call('GET', path).body;
      const copy = callerOf(server.copy({ clock: new ManualClock(), random: seeded(2), standIns: true }));
      const change = { metadata: { labels: { a: 'b' }, finalizers: ['a.io/a'] } };
      const statuses = [
        copy('PATCH', `${path}/a/status`, change),
        copy('PATCH', `${path}/a`, change),
        copy('DELETE', `${path}/a`),
      ].map(({ status }) => status);
      expect(statuses).toEqual([200, 200, 200]);
      expect(call('GET', path).body).toEqual(before);
    }
  });

  test('changes the ETag of discovery when kinds come and go, and only then', () => {
    const { call } = embedded();
    const discover = (etag) =>
      call('GET', '/apis', undefined, {
        accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json',
        'if-none-match': etag,
      });
    const { etag } = discover().headers;
    call('POST', MAPS, { metadata: { name: 'a' } });
    expect(discover(etag).status).toBe(304);
    call('POST', CRDS, widgetDefinition('example.com', FREE));
    expect(discover(etag).body.items.at(-1).metadata.name).toBe('example.com');
    call('DELETE', `${CRDS}/widgets.example.com`);
    expect(discover(etag).status).toBe(304);
  });

  test('reports what it accepts and does not act on: to the client each time, and to its owner once', () => {
    const { call, warnings } = embedded();
    for (let times = 0; times < 2; times++)
      expect(call('GET', `${MAPS}?pretty=true`).headers.warning).toContain('the parameter pretty has no effect');
    call('GET', MAPS, undefined, { 'impersonate-user': 'someone' });
    call('POST', '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', { metadata: { name: 'a' } });
    call('POST', '/api/v1/namespaces/default/resourcequotas', { metadata: { name: 'a' } });
    call('DELETE', `${MAPS}/a`, { propagation: 'Orphan' });
    const definition = widgetDefinition(
      'example.com',
      { type: 'string', format: 'isbn' },
      { additionalPrinterColumns: [{ name: 'A', type: 'string', jsonPath: '.spec[1:2]' }] },
    );
    call('POST', CRDS, { ...definition, spec: { ...definition.spec, conversion: { strategy: 'Webhook' } } });
    const topics = [
      'pretty',
      'impersonation',
      'webhooks are not called',
      'not enforced',
      'no field propagation',
      'isbn',
      '.spec[1:2]',
      'conversion webhook',
    ];
    expect(warnings).toEqual(topics.map((topic) => expect.stringContaining(topic)));
  });

  test.each([
    ['JSON', 'POST', '', `${'['.repeat(1_000_000)}${']'.repeat(1_000_000)}`, {}],
    ['unfinished JSON', 'POST', '', '['.repeat(3_000_000), {}],
    ['YAML', 'PATCH', '/a?fieldManager=a', `a: ${'[a, '.repeat(500_000)}`, PATCH.apply],
    [
      'YAML aliases',
      'PATCH',
      '/a?fieldManager=a',
      ['k0: &k0 [a]', ...Array.from({ length: 40 }, (_, i) => `k${i + 1}: &k${i + 1} [*k${i}, *k${i}]`)].join('\n'),
      PATCH.apply,
    ],
    [
      'copies in a JSON patch',
      'PATCH',
      '/a',
      Array.from({ length: 60 }, (_, i) => ({ op: 'copy', from: '/spec', path: `/spec/k${i}` })),
      PATCH.json,
    ],
    [
      'moves in a JSON patch',
      'PATCH',
      '/a',
      Array.from({ length: 3000 }, () => [
        { op: 'add', path: '/x', value: {} },
        { op: 'move', from: '/spec', path: '/x/a' },
        { op: 'move', from: '/x', path: '/spec' },
      ]).flat(),
      PATCH.json,
    ],
  ])('refuses extreme nesting by %s, and stays sound', (_, method, rest, body, headers) => {
    const { call, warnings } = embedded();
    call('POST', CRDS, widgetDefinition('example.com', FREE));
    const created = call('POST', WIDGETS, widget({ a: 1 })).body;
    expect([400, 422]).toContain(call(method, WIDGETS + rest, body, headers).body.code);
    expect(call('GET', `${WIDGETS}/a`).body).toEqual(created);
    expect(warnings).toEqual([]);
  });

  test('applies an object that is nested as deeply as it allows', () => {
    const { call } = embedded();
    call('POST', CRDS, widgetDefinition('example.com', FREE));
    const nested = (leaf) => Array.from({ length: 490 }).reduce((inner) => ({ a: inner }), leaf);
    for (const leaf of [{ x: 1 }, { y: 1 }])
      expect(call('PATCH', `${WIDGETS}/a?fieldManager=a`, widget(nested(leaf)), PATCH.apply).body.spec).toEqual(
        nested(leaf),
      );
  });

  test('refuses to let patches grow an object beyond what etcd takes', () => {
    const { call } = embedded();
    call('POST', CRDS, widgetDefinition('example.com', FREE));
    call('POST', WIDGETS, widget({ a: 'x'.repeat(2 ** 20) }));
    expect(call('PATCH', `${WIDGETS}/a`, { spec: { b: 'x'.repeat(2 ** 20) } }).body.message).toBe(
      'etcdserver: request is too large',
    );
  });
});

describe('a connection in process', () => {
  test('sends nothing if its signal has aborted', async () => {
    const { server, call } = embedded();
    const request = { ...requestOf('POST', MAPS, { metadata: { name: 'a' } }), signal: AbortSignal.abort('too late') };
    await expect(server.connect().send(request)).rejects.toBe('too late');
    expect(call('GET', `${MAPS}/a`).status).toBe(404);
  });

  test("ends a watch with its signal's reason, and frees its timers", async () => {
    const { server, clock } = embedded();
    const controller = new AbortController();
    const { body } = await server
      .connect()
      .send(get(`${MAPS}?watch=1&timeoutSeconds=30&allowWatchBookmarks=true`, controller.signal));
    const reading = eventsIn(body).next();
    expect(clock.pending).toBe(2);
    controller.abort('enough');
    await expect(reading).rejects.toBe('enough');
    expect(clock.pending).toBe(0);
  });

  test('closes a watch when its reader leaves the loop', async () => {
    const { server, clock } = embedded();
    const { body } = await server.connect().send(get('/api/v1/namespaces?watch=1&timeoutSeconds=30'));
    for await (const line of body) if (line.includes('default')) break;
    expect(clock.pending).toBe(0);
  });

  test('cuts its own watches when it closes, and leaves other connections open', async () => {
    const { server, call } = embedded();
    const [closing, staying] = [server.connect(), server.connect()];
    const [cut, kept] = await Promise.all(
      [closing, staying].map(async (transport) => eventsIn((await transport.send(get(`${MAPS}?watch=1`))).body)),
    );
    closing.close();
    call('POST', MAPS, { metadata: { name: 'a' } });
    await expect(cut.next()).rejects.toBeInstanceOf(ConnectionError);
    await expect(closing.send(get(MAPS))).rejects.toMatchObject({ fault: 'refused', sent: false });
    expect((await kept.next()).value.type).toBe('ADDED');
  });

  test('is refused once the server has closed, which leaves no timer', async () => {
    const { server, clock } = embedded();
    const transport = server.connect();
    const { body } = await transport.send(get(`${MAPS}?watch=1&timeoutSeconds=30&allowWatchBookmarks=true`));
    server.close();
    expect(clock.pending).toBe(0);
    expect((await eventsIn(body).next()).done).toBe(true);
    await expect(transport.send(get(MAPS))).rejects.toMatchObject({ fault: 'refused' });
  });
});
