import { defineResource } from 'evenkeel';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { CRD } from '../support/admin.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { call } from '../support/server.ts';
import { deployment } from './deployment.ts';

const thing = (group: string, spec: object, options = {}) =>
  defineResource({ apiVersion: `${group}/v1`, kind: 'Thing', spec: z.object(spec), ...options });

const version = (name: string, properties: object, storage = true) => ({
  name,
  served: true,
  storage,
  schema: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } } },
});

/** The options of a start with a CRD from a file. */
function fromFile(group: string, ...versions: object[]) {
  const spec = { group, scope: 'Namespaced', names: { kind: 'Thing', plural: 'things' }, versions };
  const object = { ...CRD, metadata: { name: `things.${group}` }, spec };
  return { installCrds: false, objects: [{ object, origin: 'crd.yaml:1' }] };
}

const [TEXT, INT] = [{ type: 'string' }, { type: 'integer' }];
const record = (properties: object, rest = {}) => ({ type: 'object', properties, ...rest });
const list = (items: object, rest = {}) => ({ type: 'array', items, ...rest });
const rule = (text: string) => ({ ...INT, 'x-kubernetes-validations': [{ rule: text }] });
const KEYED = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] };

/** Two schemas of one field, each with a value that it takes. */
const CHANGES = {
  type: [TEXT, 'a', INT, 1],
  shape: [record({ a: INT }), { a: 1 }, list(INT), [1]],
  number: [{ type: 'number' }, 1.5, INT, 1],
  bounds: [{ ...INT, minimum: 5, maximum: 9 }, 9, { ...INT, minimum: 0, maximum: 5, exclusiveMaximum: true }, 0],
  int64: [{ ...INT, minimum: 1, maximum: 2n ** 62n + 1n }, 99, { ...INT, maximum: 3 }, 0],
  length: [{ ...TEXT, maxLength: 9 }, 'abcdef', { ...TEXT, maxLength: 2 }, 'a'],
  choice: [{ ...TEXT, enum: ['a', 'b'] }, 'b', { ...TEXT, enum: ['a', 'c'] }, 'c'],
  pattern: [{ ...TEXT, pattern: '^a+$' }, 'aa', { ...TEXT, pattern: '^b+$' }, 'bb'],
  format: [TEXT, 'soon', { ...TEXT, format: 'date' }, '2030-01-01'],
  nullable: [{ ...TEXT, nullable: true }, null, { ...TEXT, enum: ['a'] }, 'a'],
  required: [record({ a: INT }, { required: ['a'] }), { a: 1 }, record({ b: INT }, { required: ['b'] }), { b: 1 }],
  open: [record({}, { 'x-kubernetes-preserve-unknown-fields': true }), { z: 'x' }, record({ a: INT }), { a: 1 }],
  map: [{ type: 'object', additionalProperties: TEXT }, { x: 'y' }, record({ a: INT }), { a: 1 }],
  items: [list(record({ a: INT, b: INT })), [{ a: 1, b: 2 }], list(record({ a: TEXT })), [{ a: 'x' }]],
  keyed: [
    list(record({ name: TEXT, a: INT }, { required: ['name'] }), KEYED),
    [{ name: 'n', a: 1 }],
    list(record({ name: TEXT, b: INT }, { required: ['name'] }), KEYED),
    [{ name: 'n', b: 1 }],
  ],
  rule: [rule('self > 5'), 6, rule('self < 3'), 2],
};

describe.skipIf(lacksControlPlane())('Installing a CRD over that of another release', () => {
  it('keeps the newer fields when an older release starts as a standby, and says so', async () => {
    const { w, group, start } = await deployment();
    const Old = thing(group, { size: z.int() });
    const New = thing(group, { size: z.int(), color: z.string() }, { status: z.object({ seen: z.int() }) });
    await start({ resources: [New] }, { elect: true });
    await w.create(New, 'a', { spec: { size: 1, color: 'red' } });
    await w.patch(New, 'a/status', { status: { seen: 1 } });
    await start({ resources: [Old] }, { elect: true });
    expect(JSON.stringify(await w.get(CRD, New.crd.metadata.name))).toContain('"color"');
    expect(await w.patch(New, 'a', { spec: { size: 2 } })).toMatchObject({
      spec: { size: 2, color: 'red' },
      status: { seen: 1 },
    });
    expect(w.complaints).toMatchObject([
      { msg: expect.stringMatching(/validation is now looser or gone: v1: spec \(required\)$/) },
      { msg: expect.stringContaining('v1: spec.color'), remedy: expect.stringContaining('--allow-crd-narrowing') },
    ]);
  });

  it('narrows it when the flag asks for that', async () => {
    const { w, group, start } = await deployment();
    const Old = thing(group, { size: z.int().max(3) });
    await start({ resources: [thing(group, { size: z.int(), color: z.string() })] });
    await start({ resources: [Old] }, { allowCrdNarrowing: true });
    expect([(await w.get(CRD, Old.crd.metadata.name)).spec, w.complaints]).toEqual([Old.crd.spec, []]);
  });

  it('lets a release that it knows to be older loosen only the status, until the newest starts again', async () => {
    const { w, group, start } = await deployment();
    const Old = thing(
      group,
      { disk: z.string().optional(), n: z.int(), gone: z.int() },
      { status: z.object({ seen: z.int() }) },
    );
    const New = thing(
      group,
      { disk: z.string(), n: z.int().max(5) },
      {
        status: z.object({ seen: z.int().max(5) }),
        rules: [{ path: '.spec.disk', rule: 'self == oldSelf', message: 'is immutable' }],
      },
    );
    const install = async (resource, options?) => {
      await start({ resources: [resource] }, options);
      return (await w.get(CRD, `things.${group}`)).spec.versions[0].schema.openAPIV3Schema.properties;
    };
    await install(Old);
    for (let starts = 0; starts < 2; starts++) expect((await install(New)).spec.properties.disk).toEqual(TEXT);
    expect(JSON.stringify(w.complaints)).toMatch(/stricter validation is not installed: v1: spec.disk \(x-kub/);
    const exact = await install(New, { allowCrdNarrowing: true });
    const spec = { ...exact.spec, properties: { ...exact.spec.properties, gone: expect.anything() } };

    const rolledBack = await install(Old);
    expect(rolledBack.spec).toEqual(spec);
    expect(rolledBack.status.properties.seen.maximum).not.toBe(5);
    expect(w.complaints.slice(-2)).toMatchObject([
      { msg: expect.stringMatching(/looser or gone: v1: status.seen \(maximum\)$/) },
      { msg: expect.stringMatching(/the validation of a later definition stays: .*spec.disk/) },
    ]);
    expect(await install(New)).toEqual({ ...exact, spec });
  });

  it('names each CEL rule that a new definition removes', async () => {
    const { w, group, start } = await deployment();
    for (const size of [rule('self == oldSelf'), INT]) await start({}, fromFile(group, version('v1', { size })));
    expect(w.complaints).toMatchObject([{ msg: expect.stringMatching(/gone: v1: spec.size \(self == oldSelf\)$/) }]);
  });

  it('installs a field that is newly named among unknown ones as defined, and prunes nothing in it', async () => {
    const { w, group, start } = await deployment();
    const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };
    const ports = (rest) =>
      list(record({ name: TEXT, proto: { ...TEXT, default: 'TCP' } }, { required: ['name'], ...rest }), KEYED);
    const open = (properties) => version('v1', { net: record(properties, OPEN) });
    await start({}, fromFile(group, open({})));
    for (let starts = 0; starts < 2; starts++) {
      await start({}, fromFile(group, open({ ports: ports({}) })));
      expect((await w.get(CRD, `things.${group}`)).spec.versions).toEqual([open({ ports: ports(OPEN) })]);
    }
  });

  it.each([false, true])('says how to replace the version that objects are stored at (flag: %s)', async (flag) => {
    const { group, start } = await deployment();
    await start({}, fromFile(group, version('v1alpha1', { a: INT })));
    await expect(start({}, { ...fromFile(group, version('v1', { a: INT })), allowCrdNarrowing: flag })).rejects.toThrow(
      /stores objects at v1alpha1, which this definition lacks; keep v1alpha1 in "versions" beside v1/,
    );
  });

  it('keeps the fields of all releases that install at once', async () => {
    const { w, group, start } = await deployment();
    const fields = ['a', 'b', 'c', 'd', 'e', 'f'];
    await Promise.all(fields.map((field) => start({ resources: [thing(group, { [field]: z.int() })] })));
    const [{ schema }] = (await w.get(CRD, `things.${group}`)).spec.versions;
    expect(Object.keys(schema.openAPIV3Schema.properties.spec.properties)).toEqual(fields);
  });

  it.each([
    [0, 2],
    [2, 0],
  ])('takes the values of both schemas from a file, and then rests (%i, %i)', async (...order) => {
    const { w, group, start } = await deployment();
    const column = (index) => Object.fromEntries(Object.entries(CHANGES).map(([name, row]) => [name, row[index]]));
    const install = (index) => start({}, fromFile(group, version('v1', column(index))));
    for (const index of order) await install(index);
    const Thing = { apiVersion: `${group}/v1`, kind: 'Thing' };
    const stored = async (spec) => {
      const { body } = await call(w.server, 'POST', `${w.path(Thing)}?dryRun=All`, {
        ...Thing,
        metadata: { name: 'a' },
        spec,
      });
      return body.spec ?? body.message;
    };
    // The second comes first, since it shows that the server has taken up the change.
    for (const index of order.toReversed())
      await expect.poll(() => stored(column(index + 1)), { timeout: 10_000 }).toEqual(column(index + 1));
    for (const spec of [{ choice: 'z' }, { rule: 4 }, { pattern: 'ab' }, { bounds: 10 }])
      expect(await stored(spec)).toContain('is invalid');

    const before = await w.get(CRD, `things.${group}`);
    for (const index of order) {
      await install(index);
      expect((await w.get(CRD, `things.${group}`)).spec).toEqual(before.spec);
    }
  });

  it('goes without a CEL rule that costs too much under the wider bounds, and says so', async () => {
    const { w, group, start } = await deployment();
    const costly = { 'x-kubernetes-validations': [{ rule: 'self.all(a, self.all(b, a == b || !a.contains(b)))' }] };
    const names = (maxItems, maxLength, rest = costly) => list({ ...TEXT, maxLength }, { maxItems, ...rest });
    const withNames = (schema) => version('v1', { names: schema, size: rule('self > 0') });
    await start({}, fromFile(group, withNames(names(100, 5))));
    await start({}, fromFile(group, withNames(names(1, 2000))));
    expect((await w.get(CRD, `things.${group}`)).spec.versions).toEqual([withNames(names(100, 2000, {}))]);
    expect(JSON.stringify(w.complaints)).toContain('refuses for the joined schema, at spec.names');
  });

  it('keeps a version, and stores no object at one with fewer fields', async () => {
    const { w, group, start } = await deployment();
    const [alpha, stable] = [version('v1alpha1', { a: INT }), version('v1', { a: INT, b: INT })];
    await start({}, fromFile(group, alpha));
    await start({}, fromFile(group, { ...alpha, storage: false }, stable));
    await start({}, fromFile(group, alpha));
    expect((await w.get(CRD, `things.${group}`)).spec.versions).toEqual([{ ...alpha, storage: false }, stable]);
    expect(w.complaints).toMatchObject([{ msg: expect.stringMatching(/the storage version v1; the version v1$/) }]);
  });
});
