import { describe, expect, it } from 'vitest';
import { CRD, eventually } from '../support/admin.ts';
import { call } from '../support/server.ts';
import { lacksServer, uniqueName, Widget, world } from '../support/world.ts';

const text = { type: 'string' };
const version = (name, properties) => ({
  name,
  served: true,
  storage: name === 'v2',
  schema: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } } },
});
const [V1, V2] = ['v1', 'v2'].map((name) => version(name, { size: text, note: text, memo: text }));
const clientConfig = { service: { namespace: 'default', name: 'absent' } };
const BREAKS = {
  'is dropped': { versions: [V2] },
  'is not served, and has other fields': { versions: [{ ...version('v1', { count: text }), served: false }, V2] },
  'has lost its conversion webhook': {
    conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } },
  },
};

/** A child that the manager `parent` applied at v1, to which the server can no longer convert. */
async function childAtV1(change) {
  const w = await world();
  const group = `${uniqueName('versions')}.example.com`;
  const [Old, New] = ['v1', 'v2'].map((name) => ({ apiVersion: `${group}/${name}`, kind: 'Part' }));
  const spec = { group, scope: 'Namespaced', names: { kind: 'Part', plural: 'parts' }, versions: [V1, V2] };
  const crd = { metadata: { name: `parts.${group}` }, spec };
  await w.install({ ...New, crd });
  await w.create(Old, 'child', { metadata: { labels: { a: '1', b: '1', c: '1' } }, spec: { size: 's' } }, 'parent');
  await w.patch(Old, 'child', { spec: { note: 'theirs' } });
  await w.patch(New, 'child', { spec: { memo: 'theirs' } });
  await w.patch(CRD, crd.metadata.name, { spec: change });
  const probe = { ...New, metadata: { name: 'child', labels: { probe: '' } } };
  const headers = { 'content-type': 'application/apply-patch+yaml' };
  const path = `${w.path(New, 'child')}?fieldManager=probe&dryRun=All`;
  await eventually(async () => (await call(w.server, 'PATCH', path, probe, headers)).status === 500, 'applies fail');

  const apply = ({ spec: { labels } }, ctx) =>
    ctx.apply(
      New,
      { metadata: { name: 'child', labels }, spec: { size: 's' } },
      { owner: false, fieldManager: 'parent' },
    );
  await w.run(apply);
  const want = async (labels) => {
    await w.create(Widget, 'a', { spec: { labels } });
    await w.settle();
    return w.get(New, 'child');
  };
  return { w, New, want };
}

describe.skipIf(lacksServer())('an apply to an object that was written at a version', { tags: ['real-only'] }, () => {
  it.for(Object.keys(BREAKS))('that %s removes what it no longer has, and keeps all managers', async (how) => {
    const { w, want } = await childAtV1(BREAKS[how]);
    const { metadata, spec } = await want({ a: '2' });
    expect([metadata.labels, spec]).toEqual([{ a: '2' }, { size: 's', note: 'theirs', memo: 'theirs' }]);
    expect(metadata.managedFields.filter(({ manager }) => manager === 'editor')).toMatchObject([
      { fieldsV1: { 'f:spec': { 'f:note': {}, 'f:memo': {} } } },
    ]);
    expect([w.findings, w.complaints]).toEqual([[], []]);
  });

  it("can later remove a field, though another client's write made the server discard all managers", async () => {
    const { w, New, want } = await childAtV1(BREAKS['is dropped']);
    await w.patch(New, 'child', { metadata: { managedFields: [{}] } });
    await want({ a: '1', b: '1' });
    const { metadata, spec } = await want({ a: '1' });
    expect([metadata.labels, spec.note]).toEqual([{ a: '1', c: '1' }, 'theirs']);
  });
});
