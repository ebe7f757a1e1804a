import { defineController, defineOperator, defineResource, defineWebhook } from 'evenkeel';
import { ConfigMap, Event, Lease, ValidatingWebhookConfiguration } from 'evenkeel/kinds';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { z } from 'zod';
import { manifestsFor } from '../../src/codegen/deployment/manifests.ts';
import { lacksControlPlane } from '../support/assets.ts';
import { type ControlPlane, startControlPlane } from '../support/control-plane.ts';
import { call } from '../support/server.ts';
import { deployment } from './deployment.ts';

const finalize = () => 'done';
const same = ({ spec }) => ({ spec });
const alphaOf = ({ spec }) => ({ v1alpha1: { spec, toCurrent: same, fromCurrent: same } });
const leftover = (fields: object, text: string) => ({
  finding: 'leftover',
  ...fields,
  message: expect.stringContaining(text),
});

describe.skipIf(lacksControlPlane())('What an earlier release leaves behind', () => {
  // Kinds whose conversion fails would hamper the tests on the shared one.
  let plane: ControlPlane;
  beforeAll(async () => void (plane = await startControlPlane()));
  afterAll(() => plane?.stop());

  async function things() {
    const made = await deployment(plane);
    const definition = { apiVersion: `${made.group}/v1`, kind: 'Thing', spec: z.object({ size: z.int().optional() }) };
    const Thing = defineResource(definition);
    const release = (options = {}) => ({
      controllers: [defineController({ name: 'keeper', for: Thing, reconcile() {}, ...options })],
    });
    const create = async (name: string, fields = {}) => {
      await made.w.create(Thing, name, { spec: {}, ...fields });
      await made.w.pass(1000);
    };
    const refusal = async (kind = Thing) =>
      (await call(plane, 'PATCH', `${made.w.path(kind, 'a')}?dryRun=All`, { spec: { size: 13 } })).body.message ?? '';
    const guard = defineWebhook({ for: Thing, validate: ({ spec }) => (spec.size === 13 ? ['unlucky'] : []) });
    return { ...made, definition, Thing, release, create, refusal, guard };
  }

  it.each([
    ['drops finalize', {}, {}, true],
    ['renames its controller', {}, { name: 'renamed', finalize }, true],
    ['drops a finalizer with a name of its own', { finalizer: 'example.com/own' }, {}, true],
    ['drops finalize, after one that kept no Lease', {}, {}, false],
    ['renames its controller, after one that kept no Lease', {}, { name: 'renamed', finalize }, false, 310_000],
    ['drops its own finalizer, after one that kept no Lease', { finalizer: 'example.com/own' }, {}, false],
  ])('is a finding when a release %s', async (_, before, after, recorded, wait = 20_000) => {
    const { w, start, Thing, release, create } = await things();
    const first = await start(release({ finalize, ...before }), { recorded });
    await create('a');
    await first.stop();
    const second = await start(release(after));
    await w.pass(20_000);
    expect(second.findings()).toEqual([]);
    await w.delete(Thing, 'a');
    await w.pass(recorded ? 1000 : wait);
    expect(second.findings()).toMatchObject([leftover({ name: 'a' }, before.finalizer ?? 'evenkeel/keeper')]);
    expect(await w.list(Event)).toMatchObject([{ reason: 'Leftover' }]);
    await w.patch(Thing, 'a', { metadata: { finalizers: null } });
    expect(second.findings()).toEqual([]);
  });

  it('is a finding when no controller is for the kind any more', async () => {
    const { w, start } = await things();
    const controller = defineController({ name: 'maps', for: ConfigMap, reconcile() {}, finalize });
    const first = await start({ controllers: [controller] }, { namespace: w.namespace });
    await w.create(ConfigMap, 'a');
    await first.stop();
    const second = await start({}, { namespace: w.namespace });
    await w.delete(ConfigMap, 'a');
    await w.pass(1000);
    expect(second.findings()).toMatchObject([leftover({ kind: 'ConfigMap', name: 'a' }, 'evenkeel/maps')]);
  });

  it('is none while the earlier release runs, and is one within a minute of its being killed', async () => {
    const { w, start, Thing, release, create } = await things();
    const first = await start(release({ finalize: (_, ctx) => ctx.wait('the backup') }));
    await create('a');
    const second = await start(release());
    await w.delete(Thing, 'a');
    await w.pass(70_000);
    expect(w.logs.filter(({ finding }) => finding)).toEqual([]);
    await first.kill();
    await w.within(60_000, () => second.findings().length > 0);
    expect(second.findings()).toMatchObject([leftover({ name: 'a' }, 'evenkeel/keeper')]);
  });

  it("is none for another operator's finalizer", async () => {
    const { w, start, Thing, release, create } = await things();
    const ours = await start(release({ finalize }));
    const backup = release({ name: 'backup', finalize: (_, ctx) => ctx.wait('the backup') });
    await start({ ...backup, name: 'backups' }, { installCrds: false });
    await create('a', { metadata: { finalizers: ['example.com/somebody'] } });
    await w.delete(Thing, 'a');
    await w.pass(320_000);
    expect((await w.get(Thing, 'a')).metadata.finalizers).toEqual(['example.com/somebody', 'evenkeel/backup']);
    expect(ours.findings()).toEqual([]);
  });

  it('does not say that nobody removes the finalizer of an operator that keeps no Lease', async () => {
    const { w, start, Thing, release, create } = await things();
    const ours = await start(release());
    const backup = release({ name: 'backup', finalize: (_, ctx) => ctx.wait('the backup') });
    await start({ ...backup, name: 'backups' }, { installCrds: false, recorded: false });
    await create('a');
    await w.delete(Thing, 'a');
    await w.pass(60_000);
    expect(ours.findings()).toEqual([]);
    await w.pass(260_000);
    expect(ours.findings()).toMatchObject([leftover({ name: 'a' }, 'may belong to another operator')]);
    expect(ours.findings()[0].message).not.toContain('no running controller');
    expect(ours.findings()[0].remedy).toMatch(/^first find out/);
  });

  it('is a finding, if it is the finalizer of an operator that was killed and renamed', async () => {
    const { w, name, start, Thing, release, create } = await things();
    const first = await start(release({ finalize }));
    await create('a');
    await first.kill();
    const second = await start({ ...release(), name: `${name}-renamed` });
    await w.delete(Thing, 'a');
    await w.pass(70_000);
    expect(second.findings()).toMatchObject([leftover({ name: 'a' }, 'evenkeel/keeper')]);
  });

  it("is told from another operator's finalizer without the right to list Leases", async () => {
    const { w, start, definition, release } = await things();
    const Thing = defineResource({ ...definition, status: z.object({ seen: z.boolean() }) });
    const unrecorded = (options) => start(release({ for: Thing, finalize, ...options }), { recorded: false });
    const first = await unrecorded({ reconcile: (_, ctx) => ctx.status({ seen: true }) });
    await unrecorded({ name: 'backup', finalize: (_, ctx) => ctx.wait('the backup') });
    await w.create(Thing, 'a', { spec: {} });
    await w.pass(1000);
    await first.stop();
    await w.grant(['get', 'list', 'watch'], Thing, { everywhere: true });
    await w.grant(['get', 'create', 'patch'], Lease);
    const second = await start(release({ for: Thing, name: 'renamed' }), { user: w.restricted, installCrds: false });
    await w.delete(Thing, 'a');
    await w.pass(320_000);
    expect(second.findings()).toMatchObject([leftover({ name: 'a' }, 'evenkeel/keeper')]);
    expect(second.findings()[0].message).not.toContain('evenkeel/backup');
  });

  it("is a finding when a renamed controller cannot remove its predecessor's fields", async () => {
    const { w, start, release, create } = await things();
    const applying = (data) => (_, ctx) => ctx.apply(ConfigMap, { metadata: { name: 'child' }, data });
    const first = await start(release({ reconcile: applying({ kept: '', dropped: '' }) }));
    await create('a');
    await first.stop();
    const second = await start(release({ name: 'renamed', reconcile: applying({ kept: '' }) }));
    await w.pass(40_000);
    expect(second.findings()).toMatchObject([leftover({ controller: 'keeper' }, 'data.dropped')]);
  });

  it('is removed, if it is a webhook and the release installs, once the earlier one has stopped', async () => {
    const { w, start, release, create, refusal, guard } = await things();
    const first = await start({ ...release(), webhooks: [guard] });
    await create('a');
    await expect.poll(refusal).toContain('unlucky');
    const second = await start(release());
    await w.pass(60_000);
    expect(await refusal()).toContain('unlucky');
    await first.stop();
    await w.pass(1000);
    await expect.poll(refusal, { timeout: 10_000 }).toBe('');
    expect(second.findings()).toEqual([]);
  });

  it('is a finding, if it is a webhook and the release does not install', async () => {
    const { w, name, start, release, guard } = await things();
    const first = await start({ ...release(), webhooks: [guard] });
    const second = await start(release(), { installCrds: false });
    await w.pass(60_000);
    expect(second.findings()).toEqual([]);
    await first.stop();
    await w.pass(10_000);
    const { kind } = ValidatingWebhookConfiguration;
    expect(second.findings()).toMatchObject([leftover({ kind, name }, 'validate.things.')]);
    await w.delete(ValidatingWebhookConfiguration, name);
    await w.pass(10_000);
    expect(second.findings()).toEqual([]);
  });

  it('is a finding, if it is the webhook of an operator that was renamed', async () => {
    const { name, start, release, guard } = await things();
    await (await start({ ...release(), webhooks: [guard] })).stop();
    const second = await start({ ...release(), name: `${name}-renamed` });
    expect(second.findings()).toMatchObject([leftover({ name }, 'validate.things.')]);
  });

  it('is a finding, if it is the webhook of an operator that was renamed, only once that is killed', async () => {
    const { w, name, start, release, guard } = await things();
    const first = await start({ ...release(), webhooks: [guard] });
    const second = await start({ ...release(), name: `${name}-renamed` });
    await w.pass(70_000);
    expect(w.logs.filter(({ finding }) => finding)).toEqual([]);
    await first.kill();
    await w.pass(310_000);
    expect(second.findings()).toMatchObject([leftover({ name }, 'validate.things.')]);
  });

  it('is kept, if it is a webhook that no release recorded', async () => {
    const { w, name, start, release, create, refusal, guard } = await things();
    await start({ ...release(), webhooks: [guard] }, { recorded: false });
    await create('a');
    const { webhooks } = await w.get(ValidatingWebhookConfiguration, name);
    const clientConfig = { url: 'https://127.0.0.1:1/policy' };
    const policy = { ...webhooks[0], name: 'validate.policy.example.com', clientConfig, rules: [] };
    await w.patch(ValidatingWebhookConfiguration, name, { webhooks: [...webhooks, policy] });
    const second = await start(release());
    await w.pass(20_000);
    expect((await w.get(ValidatingWebhookConfiguration, name)).webhooks).toHaveLength(2);
    await expect.poll(refusal).toContain('unlucky');
    expect(second.findings()).toMatchObject([leftover({ name }, 'validate.policy.example.com')]);
    expect(second.findings()[0].remedy).toMatch(/^first find out/);
  });

  it('is a finding, if it is a conversion and the release does not install its CRDs', async () => {
    const { w, start, definition, Thing } = await things();
    const first = await start({ resources: [defineResource({ ...definition, versions: alphaOf(definition) })] });
    const second = await start({ resources: [Thing] }, { installCrds: false });
    await w.pass(60_000);
    expect(second.findings()).toEqual([]);
    await first.stop();
    await w.pass(10_000);
    expect(second.findings()).toMatchObject([leftover({ name: Thing.crd.metadata.name }, 'v1alpha1')]);
  });

  it('is found with nothing but the roles from evenkeel manifests', async () => {
    const { w, name, group, start, definition, release, guard } = await things();
    const Dropped = defineResource({ ...definition, kind: 'Dropped', versions: alphaOf(definition) });
    await (await start({ ...release(), resources: [Dropped], webhooks: [guard] })).stop();

    const operator = defineOperator({ name, ...release() });
    const access = [{ group, resource: 'things', verbs: ['get', 'list', 'watch'], namespaced: true }];
    const printed = manifestsFor(operator, { access, reconciles: true }, { image: 'a', namespace: w.namespace });
    for (const object of printed.filter(({ kind }) => kind.includes('Role')))
      await w.create(object, object.metadata.name, object);
    const user = { token: plane.token, as: `system:serviceaccount:${w.namespace}:${name}` };
    const mayGet = async (path) => (await call(plane, 'GET', path, undefined, { 'impersonate-user': user.as })).status;
    await expect.poll(() => Promise.all([w.path(definition), w.path(Lease)].map(mayGet))).toEqual([200, 200]);

    const second = await start(release(), { user, installCrds: false });
    expect(second.findings()).toMatchObject([
      leftover({ name }, 'validate.things.'),
      leftover({ name: Dropped.crd.metadata.name }, 'an earlier release converted its versions'),
    ]);
  });
});
