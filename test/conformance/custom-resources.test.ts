import { describe, expect, test } from 'vitest';
import { lacksControlPlane } from '../support/assets.ts';
import { CRDS, widgetDefinition } from '../support/embedded.ts';
import { twins, unworded } from './twins.ts';
import { few, integer, keyed, list, object, ruled, text, widgets } from './widgets.ts';

describe.skipIf(lacksControlPlane())('both servers', () => {
  test('leave a stored object editable, and give it new defaults, when its schema changes', async () => {
    const { both, path, widget } = await widgets(object({ a: text, b: text, c: integer, gone: text }));
    await both.post(path, widget({ a: 'long', b: 'x', c: 0, gone: 'x' }));
    const stricter = object({
      a: { ...text, maxLength: 1 },
      b: text,
      c: ruled(integer, 'self > 0'),
      fresh: { ...text, default: 'x' },
    });
    await both.patch(
      'merge',
      `${CRDS}/widgets.${both.group}`,
      { spec: widgetDefinition(both.group, stricter).spec },
      { view: ({ spec }) => spec },
    );
    await expect.poll(async () => (await both.askReal('GET', `${path}/a`)).body.spec.fresh).toBe('x');
    await both.get(`${path}/a`);
    const change = async (spec) => (await both.patch('merge', `${path}/a`, { spec }, { warnings: false })).status;
    expect([await change({ b: 'y' }), await change({ a: 'longer' }), await change({ c: -1 })]).toEqual([200, 422, 422]);
  });

  test('serve several versions of a kind', async () => {
    const both = await twins();
    const definition = widgetDefinition(both.group, object({ a: text, b: { ...text, default: 'v1' } }));
    const [old] = widgetDefinition(both.group, object({ a: text, c: { ...text, default: 'beta' } })).spec.versions;
    definition.spec.versions.push(
      { ...old, name: 'v1beta1', storage: false, deprecated: true, deprecationWarning: 'use v1' },
      { ...old, name: 'v2', storage: false, served: false },
    );
    await both.define(definition);
    const at = (version) => both.in(`${both.group}/${version}`, 'widgets');
    const widget = (version, spec) => ({
      apiVersion: `${both.group}/${version}`,
      kind: 'Widget',
      metadata: { name: 'a' },
      spec,
    });
    expect((await both.post(at('v1beta1'), widget('v1beta1', { a: '1' }))).warning).toContain('use v1');
    await both.get(`${at('v1')}/a`);
    await both.get(at('v1beta1'));
    await both.patch('merge', `${at('v1')}/a`, { spec: { a: '3' } }, { view: ({ spec }) => spec });
    expect((await both.get(`${at('v2')}/a`)).status).toBe(404);
    await both.get(`/apis/${both.group}`);
    await both.get(`/apis/${both.group}/v1`, {
      view: ({ resources }) => resources.map((each) => ({ ...each, storageVersionHash: undefined })),
    });
    const headers = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };
    const view = ({ items }) => items.find(({ metadata }) => metadata.name === both.group);
    await expect
      .poll(async () =>
        view((await both.askReal('GET', '/apis', undefined, headers)).body)?.versions.filter(
          ({ freshness }) => freshness === 'Current',
        ),
      )
      .toHaveLength(2);
    await both.get('/apis', { headers, view });
  });

  test('show printer columns, select by declared fields, and scale', async () => {
    const columns = {
      Size: ['integer', '.spec.size'],
      Ready: ['string', '.status.conditions[?(@.type=="Ready")].status'],
      App: ['string', '.metadata.labels.a\\.io/app'],
      Tags: ['string', '.spec.tags'],
      First: ['string', '.spec.tags[0]'],
      Wrong: ['boolean', '.spec.size'],
    };
    const { both, path, widget } = await widgets(object({ size: integer, colour: text, tags: list(text) }), {
      additionalPrinterColumns: Object.entries(columns).map(([name, [type, jsonPath]]) => ({
        name,
        type,
        jsonPath,
        description: name,
      })),
      selectableFields: [{ jsonPath: '.spec.colour' }],
      subresources: {
        status: {},
        scale: {
          specReplicasPath: '.spec.size',
          statusReplicasPath: '.status.size',
          labelSelectorPath: '.status.selector',
        },
      },
    });
    await both.post(path, {
      ...widget({ size: 1, colour: 'red', tags: ['x'] }),
      metadata: { name: 'a', labels: { 'a.io/app': 'web' } },
    });
    await both.post(path, widget({}, 'b'));
    await both.patch('merge', `${path}/a/status`, {
      status: { size: 1, selector: 'a=b', conditions: [{ type: 'Other' }, { type: 'Ready', status: 'True' }] },
    });
    const view = (table) => ({ ...table, columnDefinitions: table.columnDefinitions.slice(1) });
    const { body } = await both.get(path, {
      headers: { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' },
      view,
    });
    expect(body.rows[0].cells).toEqual(['a', 1, 'True', 'web', '["x"]', 'x', null]);
    expect((await both.get(`${path}?fieldSelector=spec.colour%3Dred`)).body.items).toHaveLength(1);
    await both.get(`${path}/a/scale`);
    await both.get(`${path}/b/scale`);
    await both.patch('merge', `${path}/a/scale`, { spec: { replicas: 3 } });
    await both.patch('merge', `${path}/a`, { spec: { size: -1 } });
    expect((await both.get(`${path}/a`)).body.spec.size).toBe(3);
  });

  test('refuse CRDs that are not sound', async () => {
    const both = await twins();
    const refuse = async (definition) => {
      const view = ({ reason, details }) => ({
        reason,
        fields: [...new Set(details?.causes?.map(({ field }) => field))].sort((a, b) => a.localeCompare(b)),
      });
      expect
        .soft(
          (await both.post(`${CRDS}?dryRun=All`, definition, { view, warnings: false })).status,
          JSON.stringify(definition.spec),
        )
        .toBe(422);
    };
    for (const schema of [
      object({ a: {} }),
      { type: 'array' },
      { type: 'text' },
      object({ a: text }, { additionalProperties: false }),
      object({ a: text }, { additionalProperties: text }),
      { ...text, $ref: '#/a' },
      { ...text, pattern: '(?=a)' },
      { ...text, default: 1 },
      object({ a: text }, { default: { b: 1 } }),
      list(text, { uniqueItems: true }),
      list(object({ name: text }), { 'x-kubernetes-list-type': 'map' }),
      keyed(object({ name: text }, { required: [] })),
      list(object({ a: text }), { 'x-kubernetes-list-type': 'set' }),
      { ...text, anyOf: [text, integer] },
      { type: 'object', 'x-kubernetes-embedded-resource': true },
      ruled(integer, 'self >'),
      ruled(integer, 'nonsense(self)'),
      ruled(integer, 'other > 1'),
      ruled(integer, '1 + 1'),
      ruled(object({ a: few(object({ b: integer })) }), 'self.a.all(x, x.c > 1)'),
      few(ruled(integer, 'self == oldSelf')),
    ]) {
      await refuse(widgetDefinition(both.group, schema));
    }
    const sound = widgetDefinition(both.group, text);
    const [version] = sound.spec.versions;
    await refuse({ ...sound, metadata: { name: 'other' } });
    await refuse(widgetDefinition('nodot', text));
    await refuse(widgetDefinition('a.k8s.io', text));
    for (const change of [
      { scope: 'Global' },
      { versions: [{ ...version, schema: undefined }] },
      { versions: [{ ...version, storage: false }] },
      { names: { plural: 'widgets', kind: 'Bad Kind' } },
    ]) {
      await refuse({ ...sound, spec: { ...sound.spec, ...change } });
    }
  });

  test('establish a CRD, refuse it a name that is taken, and delete its objects with it', async () => {
    const both = await twins();
    const definition = widgetDefinition(both.group, object({}));
    const status = {
      view: (body) => ({ ...body.status, generation: body.metadata.generation, finalizers: body.metadata.finalizers }),
    };
    const conditionsOf = async (name) =>
      (await both.askReal('GET', `${CRDS}/${name}.${both.group}`)).body.status?.conditions;
    await both.post(CRDS, definition);
    await expect
      .poll(() => conditionsOf('widgets'))
      .toContainEqual(expect.objectContaining({ type: 'Established', status: 'True' }));
    await both.get(`${CRDS}/widgets.${both.group}`, status);
    await both.post(
      CRDS,
      {
        ...definition,
        metadata: { name: `gadgets.${both.group}` },
        spec: { ...definition.spec, names: { plural: 'gadgets', kind: 'Widget' } },
      },
      status,
    );
    await expect.poll(() => conditionsOf('gadgets')).toHaveLength(2);
    await both.get(`${CRDS}/gadgets.${both.group}`, { view: (body) => body.status.conditions });
    await both.patch('merge', `${CRDS}/widgets.${both.group}`, { spec: { scope: 'Cluster' } }, unworded);

    const path = both.in(`${both.group}/v1`, 'widgets');
    const widget = (name, finalizers) => ({
      apiVersion: `${both.group}/v1`,
      kind: 'Widget',
      metadata: { name, finalizers },
    });
    const { body: held } = await both.post(path, widget('held', ['a.io/a']));
    const watch = await both.watch(`${path}?watch=1&resourceVersion=${held.metadata.resourceVersion}`);
    await both.delete(`${CRDS}/widgets.${both.group}`, undefined, status);
    expect((await watch.next(1))[0].object.metadata).toHaveProperty('deletionTimestamp');
    await both.post(path, widget('late'));
    await both.patch('merge', `${path}/held`, { metadata: { finalizers: null } });
    expect(await watch.next(2)).toEqual([expect.objectContaining({ type: 'DELETED' }), undefined]);
    await both.get(`${CRDS}/widgets.${both.group}`);
    expect((await both.get(path)).status).toBe(404);
  });
});
