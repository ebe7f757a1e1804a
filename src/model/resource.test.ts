import { createRequire } from 'node:module';
import { describe, expect, inject, it } from 'vitest';
import { z } from 'zod';
import { lacksControlPlane } from '../../test/support/assets.ts';
import { installResource, serverSideApply } from '../../test/support/installed-resource.ts';
import { call } from '../../test/support/server.ts';
import { setCondition } from './condition.ts';
import { UsageError } from './errors.ts';
import { kind } from './kind.ts';
import { defineResource, isResource } from './resource.ts';

const define = (options) =>
  defineResource({
    apiVersion: 'options.resources.test/v1',
    kind: 'Website',
    spec: z.object({ image: z.string().describe('What to run'), replicas: z.int().default(1) }),
    status: z.object({ replicas: z.int(), selector: z.string(), since: z.iso.datetime() }),
    ...options,
  });
const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: 'status.replicas' };

describe('defineResource', () => {
  it('names a kind, and is told from one that someone else defines', () => {
    expect(define()).toMatchObject({ apiVersion: 'options.resources.test/v1', kind: 'Website' });
    expect([define(), kind('v1', 'Pod'), null, { crd: {} }].map(isResource)).toEqual([true, false, false, false]);
  });

  it('gives a CRD of plain, frozen JSON that carries descriptions', () => {
    const { crd } = define();
    const { image } = crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
    expect(crd).toStrictEqual(JSON.parse(JSON.stringify(crd)));
    expect(image).toEqual({ type: 'string', description: 'What to run' });
    expect(Object.isFrozen(image)).toBe(true);
  });

  it.for([
    ['Website', 'websites'],
    ['Policy', 'policies'],
    ['Gateway', 'gateways'],
    ['Class', 'classes'],
    ['Patch', 'patches'],
  ])('makes the plural of %s', ([name, plural]) => {
    expect(define({ kind: name }).crd.metadata.name).toBe(`${plural}.options.resources.test`);
  });

  it('puts a rule on one field alone, though its schema is used twice', () => {
    const text = z.string();
    const { crd } = define({ spec: z.object({ a: text, b: text }), rules: [{ path: 'spec.a', rule: 'true' }] });
    expect(crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties).toEqual({
      a: { type: 'string', 'x-kubernetes-validations': [{ rule: 'true' }] },
      b: { type: 'string' },
    });
  });

  it.for([
    [{ version: 'v1' }, 'has no option "version"'],
    [{ versions: [] }, 'give each version by its name'],
    [{ versions: { v1: {} } }, 'is the current version'],
    [{ versions: { v1alpha1: { spec: z.object({}), toCurrent() {} } } }, 'versions.v1alpha1.fromCurrent'],
    [{ apiVersion: 'v1' }, 'apiVersion is not'],
    [{ apiVersion: 'example/v1' }, 'apiVersion is not'],
    [{ apiVersion: 'example.com/V1' }, 'apiVersion is not'],
    [{ apiVersion: 'mine.k8s.io/v1' }, 'reserves'],
    [{ apiVersion: `${'a'.repeat(245)}.com/v1` }, 'over 253'],
    [{ kind: 'web site' }, 'kind is not'],
    [{ plural: 'Sites' }, 'plural is not'],
    [{ shortNames: 'ws' }, 'shortNames is not a list'],
    [{ shortNames: ['ws', 'w.s'] }, 'shortNames[1] is not'],
    [{ categories: ['All'] }, 'categories[0] is not'],
    [{ labels: { tier: 1 } }, 'labels is not a map of strings'],
    [{ scope: 'cluster' }, `'Cluster'`],
    [{ spec: undefined }, 'spec is not a zod 4 schema'],
    [{ spec: z.string() }, 'spec is not always an object'],
    [{ status: z.object({}).optional() }, 'status is not an object with named fields'],
    [{ status: z.object({ conditions: z.array(z.string()) }) }, 'status.conditions is part of every status'],
    [{ columns: [{ name: 'A', path: '.spec.image' }] }, 'columns[0] has no option "path"'],
    [{ columns: [{ name: 'A', jsonPath: '{.spec.image}' }] }, 'columns[0].jsonPath is not a JSON path'],
    [{ columns: [{ name: 'A', jsonPath: '.spec.imag' }] }, '.spec.imag, which does not exist; .spec has image'],
    [{ columns: [{ name: 'A', jsonPath: '.spec.image', type: 'integer' }] }, 'is of type string'],
    [{ columns: [{ name: 'A', jsonPath: '.spec.image', priority: -1 }] }, 'columns[0].priority'],
    [{ columns: [{ jsonPath: '.spec.image' }] }, 'columns[0] has no name'],
    [{ scale: { specReplicasPath: '.spec.replicas' } }, 'scale.statusReplicasPath is not a JSON path'],
    [{ scale: { ...scale, specReplicasPath: '.spec.image' } }, 'of type integer under .spec'],
    [{ scale: { ...scale, statusReplicasPath: '.spec.replicas' } }, 'under .status'],
    [{ rules: ['self.spec.replicas > 0'] }, 'rules[0] needs a CEL expression'],
    [{ rules: [{ rule: 'true', path: '.spec.size' }] }, 'rules[0].path names .spec.size'],
    [{ rules: [{ rule: 'true', path: '.metadata.name' }] }, 'rules[0].path names a field that'],
    [{ rules: [{ rule: 'true &&\ntrue' }] }, 'no message of one line'],
    [{ rules: [{ rule: 'true', reason: 'Bad' }] }, 'FieldValueInvalid'],
    [{ rules: [{ rule: 'true', optionalOldSelf: true }] }, 'uses oldSelf'],
  ])('refuses %j', ([options, hint]) => {
    expect(() => define(options)).toThrow(UsageError);
    expect(() => define(options)).toThrow(hint);
  });

  it('reads schemas from another copy of zod', () => {
    const other = createRequire(import.meta.url)('zod').z;
    const [ours, theirs] = [z, other].map((zod) => define({ spec: zod.object({ a: zod.int().describe('A') }) }).crd);
    expect(other.ZodObject).not.toBe(z.ZodObject);
    expect(theirs.spec.versions[0].schema).toEqual(ours.spec.versions[0].schema);
    expect(define({ spec: other.object({ a: other.int() }) }).problems({ spec: {} })).toEqual([
      'spec.a: expected number',
    ]);
  });

  it('refuses a call without options', () => {
    expect(() => defineResource()).toThrow(new UsageError('defineResource: the definition takes an object of options'));
  });
});

describe.skipIf(lacksControlPlane())('a resource on a real API server', () => {
  const server = inject('server');

  it('stays as it is when its CRD is applied again', async () => {
    const resource = define({ kind: 'Steady' });
    await installResource(server, resource, { image: 'a' });
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${resource.crd.metadata.name}`;
    const { body } = await serverSideApply(server, path, resource.crd);
    expect(body.metadata.generation).toBe(1);
  });

  it('is discovered under its scope, plural, short names and categories, and has its labels', async () => {
    const others = { shortNames: ['mse'], categories: ['pets'] };
    const resource = define({ kind: 'Mouse', plural: 'mice', scope: 'Cluster', ...others, labels: { tier: 'core' } });
    await installResource(server, resource, { image: 'a' });
    await expect
      .poll(async () => (await call(server, 'GET', `/apis/${resource.apiVersion}`)).body.resources)
      .toContainEqual(expect.objectContaining({ name: 'mice', kind: 'Mouse', namespaced: false, ...others }));
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${resource.crd.metadata.name}`;
    expect((await call(server, 'GET', path)).body.metadata.labels).toEqual({ tier: 'core' });
  });

  it('always has a spec: the server demands it, or supplies it when it may be empty', async () => {
    const demanding = await installResource(server, define({ kind: 'Demanding' }), { image: 'a' });
    expect((await demanding.attempt(undefined)).body.message).toContain('spec: Required value');
    const easy = define({ kind: 'Easy', spec: z.object({ replicas: z.int().default(2) }) });
    expect((await installResource(server, easy)).object.spec).toEqual({ replicas: 2 });
  });

  it('is stored without a spec if that is optional', async () => {
    const resource = define({ kind: 'Bare', spec: z.object({ image: z.string() }).optional() });
    const { object, attempt } = await installResource(server, resource);
    expect([object.spec, resource.problems(object)]).toEqual([undefined, []]);
    expect((await attempt({})).body.message).toContain('spec.image: Required value');
  });

  it('takes conditions before any other status, and merges them by type', async () => {
    const resource = define({ kind: 'Conditioned' });
    const { path } = await installResource(server, resource, { image: 'a' });
    const draft = { apiVersion: resource.apiVersion, kind: resource.kind, metadata: { name: 'sample' } };
    const theirs = { metadata: { generation: 1 } };
    setCondition(theirs, { type: 'Theirs', status: 'Unknown', reason: 'A' }, 0);
    setCondition(draft, { type: 'Ready', status: true, reason: 'Up_1,b:c' }, 0);
    await call(server, 'PATCH', `${path}/status`, { status: theirs.status });
    const { body } = await serverSideApply(server, `${path}/status`, draft);
    expect(body.status).toEqual({ conditions: [...theirs.status.conditions, ...draft.status.conditions] });
    expect(resource.problems(body)).toEqual([]);
  });

  it('shows its columns, with types from the schemas and the age last', async () => {
    const columns = [
      { name: 'Replicas', jsonPath: 'spec.replicas', priority: 1, description: 'How many' },
      { name: 'Ready', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
      { name: 'Team', jsonPath: '.metadata.labels.example\\.com/team' },
      { name: 'Since', jsonPath: '.status.since' },
    ];
    const { path, object } = await installResource(server, define({ kind: 'Shown', columns }), { image: 'a' });
    setCondition(object, { type: 'Ready', status: true, reason: 'Up' }, 0);
    await call(server, 'PATCH', `${path}/status`, { status: object.status });
    await call(server, 'PATCH', path, { metadata: { labels: { 'example.com/team': 'blue' } } });
    const accept = 'application/json;as=Table;v=v1;g=meta.k8s.io';
    const { body } = await call(server, 'GET', path, undefined, { accept });
    expect(body.columnDefinitions.map(({ name, type, priority }) => `${name} ${type} ${priority}`)).toEqual([
      'Name string 0',
      'Replicas integer 1',
      'Ready string 0',
      'Team string 0',
      'Since date 0',
      'Age date 0',
    ]);
    expect(body.rows[0].cells).toEqual(['sample', 1, 'True', 'blue', null, expect.any(String)]);
  });

  it('is scaled through its subresource', async () => {
    const resource = define({ kind: 'Scaled', scale: { ...scale, labelSelectorPath: '.status.selector' } });
    const { path } = await installResource(server, resource, { image: 'a' });
    await call(server, 'PATCH', `${path}/status`, { status: { replicas: 2, selector: 'app=a' } });
    const { body } = await call(server, 'PATCH', `${path}/scale`, { spec: { replicas: 5 } });
    expect(body.status).toEqual({ replicas: 2, selector: 'app=a' });
    expect((await call(server, 'GET', path)).body.spec.replicas).toBe(5);
  });

  it('has its rules enforced, on the whole object and on a field', async () => {
    const rules = [
      { rule: 'self.spec.replicas <= size(self.metadata.name)', message: 'too many for its name' },
      { path: '.spec.image', rule: 'self == oldSelf', message: 'is immutable' },
    ];
    const { attempt } = await installResource(server, define({ kind: 'Ruled', rules }), { image: 'a' });
    expect((await attempt({ image: 'a', replicas: 6 })).status).toBe(200);
    expect((await attempt({ image: 'a', replicas: 7 })).body.message).toContain('too many for its name');
    expect((await attempt({ image: 'b' })).body.message).toMatch(/spec\.image: .*is immutable/);
  });
});
