import { describe, expect, test } from 'vitest';
import { deployment, widgetDefinition } from '../support/embedded.ts';
import { unworded } from './twins.ts';
import { patching, rule, webhookTwins } from './webhook-twins.ts';
import { integer, object } from './widgets.ts';

const MAPS = { rules: [rule('', 'v1', 'configmaps')] };
const allow = () => ({ allowed: true });
const map = (name, data = { a: '1' }, labels) => ({ metadata: { name, labels }, data });
const called = (requests) => requests.map(({ webhook, operation }) => `${webhook} ${operation}`);

describe('stored admission webhooks', () => {
  test('see each write, patch it in order, and are called again if they ask for it', async () => {
    const { both, configure, reviewed } = await webhookTwins({
      count: ({ object }) => patching({ op: 'add', path: '/data/count', value: `${Object.keys(object.data).length}` }),
      add: () => ({ ...patching({ op: 'add', path: '/data/b', value: '2' }), warnings: ['b was added'] }),
      check: allow,
    });
    const writes = { rules: [rule('', 'v1', 'configmaps', ['CREATE', 'UPDATE'])] };
    await configure('mutating', { count: { ...writes, reinvocationPolicy: 'IfNeeded' }, add: writes });
    await configure('validating', { check: MAPS });
    const path = `${both.core}/configmaps`;
    const created = await both.post(path, map('a'));
    expect(created).toMatchObject({ body: { data: { a: '1', b: '2', count: '3' } }, warning: '299 - "b was added"' });
    expect(called(reviewed())).toEqual(['count CREATE', 'add CREATE', 'count CREATE', 'check CREATE']);
    await both.patch('merge', `${path}/a`, { data: { c: '3' } });
    expect(called(reviewed())).toEqual(['count UPDATE', 'add UPDATE', 'check UPDATE']);
    await both.post(`${path}?dryRun=All`, map('b'));
    expect(reviewed()[0].dryRun).toBe(true);
    await both.delete(`${path}/a`);
    expect(reviewed()).toMatchObject([{ operation: 'DELETE', object: null, oldObject: { data: { c: '3' } } }]);
  });

  test('deny in their own words, and fail by their policy', async () => {
    const { both, configure } = await webhookTwins({
      echo: ({ object }) => JSON.parse(object.data.response),
      ignored: () => Promise.reject(new Error('down')),
    });
    await configure('mutating', { ignored: { ...MAPS, failurePolicy: 'Ignore' }, echo: MAPS });
    const status = async (response, options) =>
      (await both.post(`${both.core}/configmaps?dryRun=All`, map('a', { response: JSON.stringify(response) }), options))
        .status;
    expect(await status({ allowed: true })).toBe(201);
    expect(await status({ allowed: false })).toBe(400);
    expect(await status({ allowed: false, status: { code: 403, reason: 'Forbidden' } })).toBe(403);
    const details = { kind: 'ConfigMap', name: 'a' };
    expect(await status({ allowed: false, status: { code: 422, reason: 'Invalid', message: 'no', details } })).toBe(
      422,
    );
    for (const broken of [
      undefined,
      { allowed: true, uid: 'another' },
      { ...patching(), patchType: undefined },
      patching({ op: 'remove', path: '/data/absent' }),
    ])
      expect(await status(broken, unworded)).toBe(500);
  });

  test('are narrowed by scope, selectors and match conditions', async () => {
    const { both, configure, reviewed } = await webhookTwins({ labelled: allow, named: allow, never: allow });
    await configure('mutating', {
      labelled: { ...MAPS, objectSelector: { matchLabels: { checked: 'yes' } } },
      named: { ...MAPS, matchConditions: [{ name: 'b', expression: 'request.name == "b"' }] },
      never: { rules: [{ ...MAPS.rules[0], scope: 'Cluster' }, rule('', 'v1', 'configmaps/status')] },
    });
    const path = `${both.core}/configmaps`;
    await both.post(path, map('a', undefined, { checked: 'yes' }));
    await both.post(path, map('b'));
    await both.post(path, map('c'));
    await both.patch('merge', `${path}/a`, { metadata: { labels: null } });
    expect(called(reviewed())).toEqual(['labelled CREATE', 'named CREATE', 'labelled UPDATE']);
  });

  test('see a Scale as a Scale, and may patch it', async () => {
    const { both, configure, requests } = await webhookTwins({
      cap: () => patching({ op: 'replace', path: '/spec/replicas', value: 3 }),
    });
    await configure('mutating', { cap: { rules: [rule('apps', 'v1', '*/scale')] } });
    const path = both.in('apps/v1', 'deployments');
    await both.post(path, deployment('web'));
    expect((await both.patch('merge', `${path}/web/scale`, { spec: { replicas: 9 } })).body.spec.replicas).toBe(3);
    const kind = { group: 'autoscaling', version: 'v1', kind: 'Scale' };
    for (const side of Object.values(requests)) expect(side).toMatchObject([{ kind, subResource: 'scale' }]);
  });

  test('see the name and the UID that a generated object is stored with', async () => {
    const { both, configure, requests } = await webhookTwins({ check: allow });
    await configure('validating', { check: MAPS });
    const { body } = await both.askEmbedded('POST', `${both.core}/configmaps`, { metadata: { generateName: 'a-' } });
    const { name, uid } = body.metadata;
    expect(requests.embedded).toMatchObject([{ name, object: { metadata: { name, uid } } }]);
  });
});

describe('a conversion webhook', () => {
  /** Widgets with `spec.size` at v1 and `spec.count` at v2, which is stored. A size of 13 cannot be converted. */
  async function converting(handlers = {}, delay = () => Promise.resolve()) {
    const pair = await webhookTwins({
      ...handlers,
      async convert({ objects, desiredAPIVersion: apiVersion }, side) {
        await delay(objects, side);
        const sizes = objects.map(({ spec }) => spec?.size ?? spec?.count);
        if (sizes.includes(13)) return { result: { status: 'Failure', message: 'unlucky' } };
        const field = apiVersion.endsWith('/v1') ? 'size' : 'count';
        const convertedObjects = objects.map((each, index) => ({
          ...each,
          apiVersion,
          spec: each.spec && { [field]: sizes[index] },
          metadata: { ...each.metadata, finalizers: ['example.com/not-kept'] },
        }));
        return { result: { status: 'Success' }, convertedObjects };
      },
    });
    const { both, clientConfig } = pair;
    const definition = widgetDefinition(both.group, object({ size: integer }), { storage: false });
    definition.spec.versions.push(
      ...widgetDefinition(both.group, object({ count: integer }), { name: 'v2' }).spec.versions,
    );
    const webhook = { clientConfig: clientConfig('convert'), conversionReviewVersions: ['v1'] };
    definition.spec.conversion = { strategy: 'Webhook', webhook };
    await both.define(definition);
    const [v1, v2] = ['v1', 'v2'].map((version) => both.in(`${both.group}/${version}`, 'widgets'));
    const widget = (version, name, spec) => ({
      apiVersion: `${both.group}/${version}`,
      kind: 'Widget',
      metadata: { name },
      spec,
    });
    return { ...pair, v1, v2, widget };
  }
  const view = (body) => ({ ...body, metadata: { ...body.metadata, managedFields: undefined } });

  test('serves reads and writes at a version that is not stored, and a list with one call', async () => {
    const { both, v1, v2, widget, requests } = await converting();
    expect((await both.post(v1, widget('v1', 'a', { size: 1 }))).body.spec).toEqual({ size: 1 });
    expect((await both.get(`${v2}/a`)).body.spec).toEqual({ count: 1 });
    await both.post(v2, widget('v2', 'b', { count: 2 }));
    requests.embedded.length = 0;
    expect((await both.get(v1)).body.items.map(({ spec }) => spec.size)).toEqual([1, 2]);
    expect(requests.embedded).toHaveLength(1);
    await both.patch('merge', `${v1}/a`, { spec: { size: 3 } });
    expect((await both.patch('merge', `${v1}/b`, { spec: { size: 4 } }, { view })).body.metadata.generation).toBe(2);
    expect((await both.post(v1, widget('v1', 'c', { size: 13 }))).body.message).toMatch(/failed: unlucky$/);
    await both.delete(`${v1}/a`);
    expect((await both.get(v2, { view: ({ items }) => items.map(view) })).body).toMatchObject([{ spec: { count: 4 } }]);
  });

  test('keeps the order of a watch, though an early event is converted last', async () => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const { both, v1, v2, widget } = await converting({}, ([first], side) =>
      side === 'embedded' && first.spec.count === 2 ? held : undefined,
    );
    await both.post(v2, widget('v2', 'a', { count: 1 }));
    const watch = await both.watch(`${v1}?watch=1`);
    const events = await watch.next(1);
    await both.post(v2, widget('v2', 'b', { count: 2 }));
    await both.patch('merge', `${v2}/a`, { spec: { count: 3 } });
    await both.delete(`${v2}/a`);
    release();
    events.push(...(await watch.next(3)));
    expect(events.map(({ type, object: { spec } }) => `${type} ${spec.size}`)).toEqual([
      'ADDED 1',
      'ADDED 2',
      'MODIFIED 3',
      'DELETED 3',
    ]);
  });

  test('lets an admission webhook see a write at its own version, unless it matches exactly', async () => {
    const { both, v1, widget, configure, reviewed } = await converting({
      double: ({ object: { spec } }) => patching({ op: 'replace', path: '/spec/count', value: spec.count * 2 }),
      exact: allow,
    });
    const rules = [rule(both.group, 'v2', 'widgets')];
    await configure('mutating', { double: { rules }, exact: { rules, matchPolicy: 'Exact' } });
    expect((await both.post(v1, widget('v1', 'a', { size: 2 }))).body.spec).toEqual({ size: 4 });
    expect(reviewed()).toMatchObject([{ webhook: 'double', kind: { version: 'v2' }, requestKind: { version: 'v1' } }]);
  });
});
