import { describe, expect, test } from 'vitest';
import { lacksControlPlane } from '../support/assets.ts';
import { deployment, widgetDefinition } from '../support/embedded.ts';
import { twins, unworded } from './twins.ts';

const FREE = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const as = (kind) => ({ headers: { accept: `application/json;as=${kind};g=meta.k8s.io;v=v1` } });

/** A collection of a built-in kind or of a custom one, and a maker of its objects. */
async function collectionOf(kind) {
  const both = await twins();
  if (kind === 'Widget') await both.define(widgetDefinition(both.group, FREE));
  const [apiVersion, plural, field] =
    kind === 'Widget' ? [`${both.group}/v1`, 'widgets', 'spec'] : ['v1', 'configmaps', 'data'];
  const make = (name, metadata = {}, content = { a: '1' }) => ({
    apiVersion,
    kind,
    metadata: { name, ...metadata },
    [field]: content,
  });
  return { both, path: both.in(apiVersion, plural), make, field };
}

describe.skipIf(lacksControlPlane()).each(['ConfigMap', 'Widget'])('both servers, for a %s,', (kind) => {
  test('create, read, replace and delete it', async () => {
    const { both, path, make, field } = await collectionOf(kind);
    expect((await both.get(`${path}/a`)).body.details.name).toBe('a');
    const { body: created } = await both.post(path, make('a', { labels: { x: 'y' } }));
    expect((await both.post(path, make('a'))).body.reason).toBe('AlreadyExists');
    await both.get(`${path}/a`);
    expect((await both.put(`${path}/a`, created)).body).toEqual(created);
    await both.put(`${path}/a?fieldManager=other`, { ...created, [field]: { a: '2', b: '3' } });
    expect((await both.put(`${path}/a`, created)).status).toBe(409);
    await both.put(`${path}/a`, make('a'));
    await both.put(`${path}/a`, make('a', { uid: 'another' }));
    await both.put(`${path}/a`, make('b'));
    await both.put(`${path}/b`, make('b'));
    await both.post(path, make('b', { resourceVersion: '5' }));
    await both.post(path, make('b', { namespace: 'default' }));
    await both.post(path, make('c', { uid: 'mine', generation: 7, deletionTimestamp: '2030-01-01T00:00:00Z' }));
    await both.post(path.replace(`namespaces/${both.id}`, 'namespaces/absent'), make('b'));
    expect((await both.delete(`${path}/a`)).body.status).toBe('Success');
    expect((await both.delete(`${path}/a`)).status).toBe(404);
  });

  test('generate a name', async () => {
    const { both, path, make } = await collectionOf(kind);
    const view = (body) => ({
      ...body,
      metadata: { ...body.metadata, name: body.metadata.name.replace(/[a-z\d]{5}$/, '*') },
    });
    expect((await both.post(path, make(undefined, { generateName: 'web-' }), { view })).body.metadata.name).toBe(
      'web-*',
    );
    await both.post(path, make(undefined, { generateName: 'w'.repeat(70) }), { view });
    expect((await both.post(path, make(undefined))).status).toBe(422);
  });

  test('store nothing in a dry run', async () => {
    const { both, path, make, field } = await collectionOf(kind);
    await both.post(`${path}?dryRun=All`, make('a'));
    expect((await both.get(`${path}/a`)).status).toBe(404);
    const { body: created } = await both.post(path, make('a'));
    await both.post(`${path}?dryRun=All`, make('a'));
    await both.patch('merge', `${path}/a?dryRun=All`, { [field]: { a: '2' } });
    await both.delete(`${path}/a?dryRun=All`);
    await both.delete(`${path}/a`, { dryRun: ['All'], propagationPolicy: 'Foreground' });
    await both.post(`${path}?dryRun=Some`, make('b'));
    expect((await both.get(`${path}/a`)).body).toEqual(created);
  });

  test('honour finalizers, preconditions and propagation policies', async () => {
    const { both, path, make } = await collectionOf(kind);
    const { metadata } = (await both.post(path, make('a', { finalizers: ['example.com/hold'] }))).body;
    expect((await both.delete(`${path}/a`, { preconditions: { uid: 'another' } })).status).toBe(409);
    await both.delete(`${path}/a`, { preconditions: { resourceVersion: '1' } });
    await both.delete(`${path}/a`, { propagationPolicy: 'Sideways' });
    await both.delete(`${path}/a`, { preconditions: { uid: metadata.uid, resourceVersion: metadata.resourceVersion } });
    await both.delete(`${path}/a`);
    await both.post(path, make('a'));
    for (const propagationPolicy of ['Foreground', 'Orphan', undefined, 'Background'])
      await both.delete(`${path}/a`, { propagationPolicy });
    await both.delete(`${path}/a`, { orphanDependents: false });
    expect((await both.patch('merge', `${path}/a`, { metadata: { finalizers: ['example.com/new'] } })).status).toBe(
      422,
    );
    await both.patch('merge', `${path}/a`, { metadata: { deletionTimestamp: null } });
    await both.patch('merge', `${path}/a`, { metadata: { finalizers: null } });
    expect((await both.get(`${path}/a`)).status).toBe(404);
    await both.post(path, make('b'));
    await both.delete(`${path}/b?propagationPolicy=Orphan`);
    await both.delete(`${path}/b?propagationPolicy=Background`);
    await both.get(`${path}/b`);
  });

  test('page, select, and delete a collection', async () => {
    const { both, path, make } = await collectionOf(kind);
    await both.get(path);
    await both.get(path, as('PartialObjectMetadataList'));
    for (const name of ['e', 'a', 'd', 'b', 'c'])
      await both.post(path, make(name, { labels: name < 'c' ? { tier: name } : {} }));
    const first = await both.get(`${path}?limit=2`);
    await both.delete(`${path}/c`);
    await both.post(path, make('cc'));
    const second = await both.get(`${path}?limit=2&continue=${first.body.metadata.continue}`);
    expect(second.body.items.map(({ metadata }) => metadata.name)).toEqual(['c', 'd']);
    await both.get(`${path}?limit=2&continue=${second.body.metadata.continue}`);
    for (const selector of ['tier', '!tier', 'tier=a', 'tier!=a', 'tier in (a,b)', 'tier notin (a),tier']) {
      await both.get(`${path}?labelSelector=${encodeURIComponent(selector)}`);
    }
    await both.get(`${path}?labelSelector=tier&limit=1`);
    await both.get(`${path}?fieldSelector=metadata.name!%3Da`);
    await both.get(`${path.replace(`/namespaces/${both.id}`, '')}?fieldSelector=metadata.namespace%3D${both.id}`);
    await both.get(
      `${path}?resourceVersion=${first.body.items[1].metadata.resourceVersion}&resourceVersionMatch=Exact`,
    );
    await both.get(path, as('PartialObjectMetadataList'));
    await both.get(`${path}/a`, as('PartialObjectMetadata'));
    await both.delete(`${path}?labelSelector=tier`);
    expect((await both.get(path)).body.items).toHaveLength(3);
  });

  test('refuse list options that are wrong', async () => {
    const { both, path } = await collectionOf(kind);
    for (const query of [
      'resourceVersionMatch=Exact',
      'sendInitialEvents=true',
      'watch=1&sendInitialEvents=true',
      'resourceVersion=0&resourceVersionMatch=Exact',
      'limit=many',
    ]) {
      expect((await both.get(`${path}?${query}`)).status).toBeGreaterThanOrEqual(400);
    }
    for (const query of ['labelSelector=a%3D%3D%3Db', 'fieldSelector=spec.x%3D1', 'continue=nonsense'])
      await both.get(`${path}?${query}`, unworded);
    await both.get(path, { ...as('PartialObjectMetadata'), view: ({ reason }) => reason });
    await both.get(path, { headers: { accept: 'text/csv' }, view: ({ reason }) => reason });
  });

  test('apply merge patches and JSON patches', async () => {
    const { both, path, make, field } = await collectionOf(kind);
    const { body: created } = await both.post(path, make('a', { finalizers: ['a.io/a', 'a.io/b'] }));
    const json = (...operations) => both.patch('json', `${path}/a`, operations, unworded);
    await both.patch('merge', `${path}/a`, { [field]: { a: null, b: '2' }, metadata: { labels: { x: 'y' } } });
    await both.patch('merge', `${path}/a`, {});
    expect(
      (await both.patch('merge', `${path}/a`, { metadata: { resourceVersion: created.metadata.resourceVersion } }))
        .status,
    ).toBe(409);
    await both.patch('merge', `${path}/a`, { metadata: { resourceVersion: null } });
    await both.patch('merge', `${path}/a`, { metadata: { uid: 'another' } });
    await both.patch('merge', `${path}/a`, { metadata: { name: 'b' } });
    await both.patch('merge', `${path}/absent`, {});
    await json(
      { op: 'add', path: '/metadata/finalizers/-', value: 'a.io/c' },
      { op: 'remove', path: '/metadata/finalizers/0' },
    );
    await json(
      { op: 'add', path: '/metadata/finalizers/-1', value: 'a.io/d' },
      { op: 'replace', path: '/metadata/finalizers/-2', value: 'a.io/e' },
    );
    await json(
      { op: 'copy', from: `/${field}/b`, path: '/metadata/labels/a.io~1b' },
      { op: 'move', from: `/${field}/b`, path: `/${field}/c` },
    );
    await json({ op: 'test', path: `/${field}/c`, value: '2' }, { op: 'replace', path: `/${field}/c`, value: '3' });
    expect((await json({ op: 'test', path: `/${field}/c`, value: '2' })).status).toBe(422);
    await json({ op: 'test', path: `/${field}/absent`, value: null });
    await json({ op: 'replace', path: `/${field}/absent`, value: '1' });
    for (const op of ['remove', 'replace', 'add', 'shuffle']) await json({ op, path: '/no/such/path', value: '1' });
    await json({ op: 'remove', path: '/metadata/finalizers/9' });
    await both.patch('strategic', `${path}/a`, { metadata: { finalizers: ['a.io/z'] } });
  });

  test('guard an apply by version and by UID', async () => {
    const { both, path, make } = await collectionOf(kind);
    expect((await both.apply('a', `${path}/a`, make('a', { uid: 'absent' }))).status).toBe(409);
    const created = await both.apply('a', `${path}/a`, make('a', { resourceVersion: '1' }));
    expect(created.status).toBe(201);
    expect((await both.apply('a', `${path}/a`, make('a', { resourceVersion: '1' }))).status).toBe(409);
    expect((await both.apply('a', `${path}/a`, make('a', { uid: 'another' }))).status).toBe(422);
    expect((await both.apply('a', `${path}/a`, make('a', { uid: created.body.metadata.uid }))).body).toEqual(
      created.body,
    );
  });

  test('share, contest and give up fields by apply', async () => {
    const { both, path, make, field } = await collectionOf(kind);
    const apply = (manager, content, metadata) => both.apply(manager, `${path}/a`, make('a', metadata, content));
    await apply('one', { a: '1', b: '1', c: '1' }, { labels: { x: 'y' } });
    await apply('two', { a: '1' });
    expect((await apply('three', { b: '2' })).body.message).toBe(
      `Apply failed with 1 conflict: conflict with "one": .${field}.b`,
    );
    await both.patch('merge', `${path}/a`, { [field]: { c: '5' } });
    await apply('three', { a: '2', b: '2', c: '2' });
    await apply('three&force=true', { b: '2' });
    await apply('one', {});
    await apply('two', { d: '1' });
    await both.patch('merge', `${path}/a`, { metadata: { managedFields: [{}] } });
    await both.patch('merge', `${path}/a`, { [field]: { e: '1' } });
    await apply('one', { e: '2' });
    await apply('one', { f: '2' });
    await both.patch('apply', `${path}/a`, make('a'));
    await both.patch('merge', `${path}/a?force=true`, {});
    await both.apply('one', `${path}/a`, make('a', { managedFields: [] }));
    await both.apply('one', `${path}/a`, { ...make('a'), kind: 'Other' });
    await both.apply('one', `${path}/b`, make('a'));
    await both.apply('one', `${path}/b`, make(undefined));
    await both.apply('one', `${path}/a`, { ...make('a'), surplus: 1 });
    await both.apply('one', `${path}/a`, make('a', { finalizers: ['a.io/a', 'a.io/a'] }));
    await both.apply('one', `${path}/a`, make('a', { labels: { x: 1 } }), unworded);
  });

  test('fold the oldest of many updaters into one', async () => {
    const { both, path, make, field } = await collectionOf(kind);
    await both.post(`${path}?fieldManager=a`, make('a'));
    for (const name of 'bcdefghijklm')
      await both.patch('merge', `${path}/a?fieldManager=${name}`, { [field]: { [name]: '1' } });
    expect((await both.get(`${path}/a`)).body.metadata.managedFields).toHaveLength(10);
  });

  test('refuse invalid metadata', async () => {
    const { both, path, make } = await collectionOf(kind);
    const owner = (name) => ({ apiVersion: 'v1', kind: 'Pod', name, uid: name, controller: true });
    for (const metadata of [
      { name: 'Upper' },
      { name: 'a'.repeat(254) },
      { labels: { 'bad key': 'x' } },
      { labels: { 'Bad.io/key': 'bad value' } },
      { labels: { key: 'v'.repeat(64) } },
      { annotations: { '-': '' } },
      { annotations: { big: 'x'.repeat(262_144) } },
      { finalizers: ['orphan', 'foregroundDeletion'] },
      { ownerReferences: [{ ...owner('a'), uid: '' }] },
      { ownerReferences: [owner('a'), owner('b')] },
    ]) {
      expect((await both.post(path, make('a', metadata))).status).toBe(422);
    }
    await both.post(path, make('a', { finalizers: ['bare'] }), { warnings: false });
    await both.post(path, make('b', { ownerReferences: [owner('a'), owner('a')] }), { warnings: false });
  });

  test('refuse bad input with the same Status', async () => {
    const { both, path, make, field } = await collectionOf(kind);
    await both.post(path, make('a'));
    for (const body of [
      '{',
      '',
      '[]',
      '"text"',
      '{"metadata":5}',
      make('b', { labels: { x: 1 } }),
      make('b', { creationTimestamp: 'noon' }),
    ]) {
      expect((await both.post(path, body, unworded)).status).toBeGreaterThanOrEqual(400);
    }
    await both.post(path, { ...make('b'), apiVersion: 'other/v1' }, unworded);
    await both.post(path, { ...make('b'), kind: 'Other' }, unworded);
    await both.post(path, { metadata: { name: 'bare' } }, unworded);
    expect((await both.post(path, make('b'), { headers: { 'content-type': 'text/plain' } })).status).toBe(415);
    expect(
      (await both.send('PATCH', `${path}/a`, {}, { headers: { 'content-type': 'application/json' } })).status,
    ).toBe(415);
    for (const type of ['merge', 'json', 'strategic']) await both.patch(type, `${path}/a`, '{"a":', unworded);
    await both.apply('a', `${path}/a`, 'a: [', unworded);
    await both.patch('merge', `${path}/a`, { metadata: { labels: 5 } }, unworded);

    await both.get(`${path}/a/nothing`);
    expect((await both.post(path, make('b', {}, { a: 'x'.repeat(3 * 2 ** 20) }))).status).toBe(413);
    const deep = JSON.stringify(make('b', {}, '*')).replace('"*"', `${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`);
    expect((await both.post(path, deep, unworded)).status).toBe(400);
    expect((await both.get(`${path}/a`)).body[field]).toEqual({ a: '1' });
  });

  test('warn of, refuse or ignore unknown fields as asked', async () => {
    const { both, path, make } = await collectionOf(kind);
    const object = (name) => ({ ...make(name, { colour: 'red' }) });
    expect((await both.post(path, object('a'))).warning).toBe('299 - "unknown field \\"metadata.colour\\""');
    await both.post(`${path}?fieldValidation=Ignore`, object('b'));
    expect((await both.post(`${path}?fieldValidation=Strict`, object('c'))).status).toBe(400);
    await both.post(`${path}?fieldValidation=Loud`, object('c'));
    await both.patch('merge', `${path}/a`, { surplus: 1 });
    await both.patch('merge', `${path}/a?fieldValidation=Strict`, { surplus: 1 }, unworded);
    const twice = JSON.stringify(make('d', { labels: { a: '1', b: '2' } })).replace('"b":', '"a":');
    expect((await both.post(`${path}?fieldValidation=Strict`, twice)).status).toBe(400);
    await both.post(path, twice);
  });

  test('treat __proto__ and constructor as ordinary keys', async () => {
    const { both, path, make, field } = await collectionOf(kind);
    const odd = (value) => JSON.parse(`{"__proto__":"${value}","constructor":"${value}"}`);
    await both.post(path, make('a', {}, odd(1)));
    await both.patch('merge', `${path}/a`, { [field]: odd(2) });
    await both.patch('json', `${path}/a`, [{ op: 'replace', path: `/${field}/__proto__`, value: '3' }]);
    await both.patch('json', `${path}/a`, [{ op: 'add', path: '/__proto__/polluted', value: 'yes' }]);
    await both.patch('strategic', `${path}/a`, { [field]: odd(4) });
    await both.patch('merge', `${path}/a`, '{"__proto__":{"polluted":"yes"}}');
    await both.apply('a', `${path}/a`, make('a', {}, odd(5)));
    const { body } = await both.apply('a&force=true', `${path}/a`, make('a', {}, odd(5)));
    expect(Object.entries(body[field])).toEqual([
      ['__proto__', '5'],
      ['constructor', '5'],
    ]);
    await both.get(`${path}/__proto__`);
    expect({}.polluted).toBeUndefined();
  });

  test('read YAML as Kubernetes does', async () => {
    const { both, path, make, field } = await collectionOf(kind);
    const head = `apiVersion: ${make().apiVersion}\nkind: ${kind}\nmetadata: {name: a}\n`;
    await both.post(path, `${head}${field}: {day: 2020-01-01, clock: 12:30}`, {
      headers: { 'content-type': 'application/yaml' },
    });
    const { status } = await both.apply('a', `${path}/a`, `${head}${field}: {mode: 0644, switch: on}`, unworded);
    expect(status).toBe(kind === 'Widget' ? 200 : 500);
  });
});

describe.skipIf(lacksControlPlane())('both servers', () => {
  test('apply strategic patches with their directives', async () => {
    const both = await twins();
    const path = both.in('apps/v1', 'deployments');
    await both.post(path, deployment('a'));
    const patch = (body, options) => both.patch('strategic', `${path}/a`, body, options);
    const pod = (spec, options) => patch({ spec: { template: { spec } } }, options);
    const named = (...names) => names.map((name) => ({ name, image: `${name}:1` }));
    await pod({ containers: named('b', 'c') });
    await pod({ containers: [{ name: 'web', env: [{ name: 'A', value: '1' }], args: ['x'] }, ...named('d', 'b')] });
    await pod({ '$setElementOrder/containers': ['d', 'web', 'b'].map((name) => ({ name })) });
    await pod({
      containers: [
        { name: 'c', $patch: 'delete' },
        { name: 'web', env: null, args: ['y'] },
      ],
    });
    await pod({ containers: [{ image: 'nameless' }] }, unworded);
    const { body } = await pod({ containers: [...named('only'), { $patch: 'replace' }] });
    expect(body.spec.template.spec.containers).toHaveLength(1);
    await patch({ spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } } });
    await patch({ metadata: { finalizers: ['a.io/a', 'a.io/b'], labels: { a: 'b' } } });
    await patch({
      metadata: {
        finalizers: ['a.io/c'],
        '$deleteFromPrimitiveList/finalizers': ['a.io/a'],
        labels: { $patch: 'replace', c: 'd' },
      },
    });
    await patch({ metadata: { labels: { $patch: 'delete' } } });
  });

  test('tell an absent kind from an absent object', async () => {
    const both = await twins();
    for (const path of [
      `${both.core}/nothings/a`,
      both.in('apps/v1', 'nothings'),
      both.in('apps/v9', 'deployments/a'),
      '/api/v1/pods/a',
    ]) {
      const { status, body } = await both.get(path);
      expect([status, body.details?.name]).toEqual([404, undefined]);
    }
    expect((await both.post(`${both.core}/configmaps/a`, {})).status).toBe(405);
    expect((await both.get(both.in('absent.example.com/v1', 'widgets/a'))).status).toBe(404);
  });
});
