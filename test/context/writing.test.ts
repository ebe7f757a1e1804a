import { selectNothing } from '../../src/model/select-nothing.ts';
import { ApiError, removeCondition, setCondition } from 'evenkeel';
import {
  ClusterRole,
  ConfigMap,
  Deployment,
  Event,
  Pod,
  PodDisruptionBudget,
  SelfSubjectAccessReview,
  ServiceAccount,
} from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { gate, lacksServer, Widget, world } from '../support/world.ts';

const x = { metadata: { name: 'x' } };
const managersOf = (object) => object.metadata.managedFields.map(({ manager }) => manager).sort();
const referenceTo = ({ apiVersion, kind, metadata: { name, uid } }) => ({ apiVersion, kind, name, uid });

describe.skipIf(lacksServer())('Writing', () => {
  it.each(['apply', 'create'])('%s fills in the kind, the namespace, the owner and the field manager', async (verb) => {
    const w = await world();
    const given = await w.once((ctx) => ctx[verb](ConfigMap, { ...x, data: { text: 'a\u0085\u007f\u2028😀' } }));
    const stored = await w.get(ConfigMap, 'x');
    expect(stored.metadata.ownerReferences).toEqual([
      { ...referenceTo(await w.get(Widget, 'once')), controller: true, blockOwnerDeletion: true },
    ]);
    expect([managersOf(stored), stored.data.text, given.metadata.uid]).toEqual([
      ['test'],
      'a\u0085\u007f\u2028😀',
      stored.metadata.uid,
    ]);
  });

  it.each(['apply', 'create'])('%s takes no owner, and a field manager of its own', async (verb) => {
    const w = await world();
    await w.once((ctx) => ctx[verb](ConfigMap, { ...x, data: { a: 'b' } }, { owner: false, fieldManager: 'mine' }));
    const stored = await w.get(ConfigMap, 'x');
    expect([stored.metadata.ownerReferences, managersOf(stored)]).toEqual([undefined, ['mine']]);
  });

  it.each([
    ['apply', (ctx) => ctx.apply(ConfigMap, x)],
    ['create', (ctx, first) => first && ctx.create(ConfigMap, x)],
    ['patch', (ctx) => ctx.patch(ConfigMap, 'x', {})],
    ['update', (ctx, _, stored) => ctx.update(ConfigMap, stored, () => {})],
  ])('counts what %s returns as read, whether or not it was sent', async (verb, write) => {
    const w = await world();
    const stored = verb === 'patch' || verb === 'update' ? await w.create(ConfigMap, 'x') : undefined;
    await w.create(Widget, 'a');
    await w.run((_, ctx) => write(ctx, w.runs.length === 1, stored));
    const before = w.runs.length;
    await w.patch(ConfigMap, 'x', { data: { a: 'b' } });
    expect(w.runs).toHaveLength(before + 1);
  });

  it('shares an object among owners, each with a plain reference and a field manager of its own', async () => {
    const w = await world();
    const owners = await Promise.all([w.create(Widget, 'a'), w.create(Widget, 'b'.repeat(200))]);
    await w.run(({ metadata }, ctx) =>
      ctx.apply(ConfigMap, { ...x, data: { [metadata.name[0]]: 'here' } }, { owner: 'shared' }),
    );
    await w.settle();
    const stored = await w.get(ConfigMap, 'x');
    expect(stored.metadata.ownerReferences).toEqual(expect.arrayContaining(owners.map(referenceTo)));
    expect([stored.data, managersOf(stored).length, w.complaints]).toEqual([{ a: 'here', b: 'here' }, 2, []]);
  });

  it.each([
    [
      (ctx) => ctx.apply(ConfigMap, { metadata: { name: 'x', namespace: 'default' } }),
      'an owner must be in the same namespace',
    ],
    [(ctx) => ctx.create(ClusterRole, x), 'a cluster-scoped object cannot have a namespaced owner'],
  ])('throws where Kubernetes forbids the reference: %#', async (write, message) => {
    const w = await world();
    await expect(w.once(write)).rejects.toThrow(message);
    expect(w.proxy.writes()).toEqual([]);
  });

  it.each([
    ['controller', 'nobody', false, 'pass adopt: true'],
    ['shared', 'nobody', false, 'pass adopt: true'],
    ['controller', 'nobody', true, undefined],
    ['controller', 'another', true, 'is controlled by Widget another'],
    ['shared', 'another', true, 'is controlled by Widget another'],
  ])('as %s, of an object that %s controls, with adopt: %s', async (owner, controller, adopt, refusal) => {
    const w = await world();
    const ownerReferences =
      controller === 'another' ? [{ ...referenceTo(await w.create(Widget, 'another')), controller: true }] : [];
    await w.create(ConfigMap, 'x', { metadata: { ownerReferences }, data: { a: 'theirs' } });
    const verdict = await w.once((ctx) =>
      ctx.apply(ConfigMap, { ...x, data: { a: 'ours' } }, { owner, adopt }).then(() => undefined, String),
    );
    expect(verdict).toEqual(refusal && expect.stringContaining(refusal));
    expect((await w.get(ConfigMap, 'x')).data.a).toBe(refusal ? 'theirs' : 'ours');
  });

  it.each(['absent', 'its own'])('takes over no object that the cache wrongly shows as %s', async (shown) => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run(({ spec }, ctx) =>
      spec.size || shown !== 'absent'
        ? ctx.apply(ConfigMap, { ...x, data: { a: `ours ${spec.size}` } })
        : ctx.list(ConfigMap),
    );
    w.proxy.lag('configmaps');
    if (shown !== 'absent') await w.delete(ConfigMap, 'x');
    await w.create(ConfigMap, 'x', { data: { a: 'theirs' } });
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect((await w.get(ConfigMap, 'x')).data.a).toBe('theirs');
    expect(w.complaints).toMatchObject([{ msg: expect.stringContaining('exists and is not ours') }]);
  });

  it('applies to the reconciled object without making it its own owner', async () => {
    const w = await world();
    const { metadata } = await w.once((ctx) => ctx.apply(Widget, { metadata: { name: 'once', labels: { a: 'b' } } }));
    expect([metadata.labels.a, metadata.ownerReferences]).toEqual(['b', undefined]);
  });

  it('sends only the difference of an update, guarded by UID and resourceVersion', async () => {
    const w = await world();
    const { uid, resourceVersion } = (
      await w.create(ConfigMap, 'x', { data: { kept: '1', changed: '1', dropped: '1' } })
    ).metadata;
    const updated = await w.once(async (ctx) =>
      ctx.update(ConfigMap, await ctx.need(ConfigMap, 'x'), ({ data }) => {
        data.changed = '2';
        delete data.dropped;
      }),
    );
    expect(w.proxy.writes().map(({ body }) => JSON.parse(body))).toEqual([
      { metadata: { uid, resourceVersion }, data: { changed: '2', dropped: null } },
    ]);
    expect(updated.data).toEqual({ kept: '1', changed: '2' });
  });

  it('gives the version that the caller examined when an update changes nothing', async () => {
    const w = await world();
    await w.create(ConfigMap, 'x', { data: { v: '1' } });
    const result = await w.once(async (ctx) => {
      const examined = await ctx.need(ConfigMap, 'x');
      await ctx.patch(ConfigMap, 'x', { data: { v: '2' } });
      return ctx.update(ConfigMap, examined, () => {});
    });
    expect(result.data).toEqual({ v: '1' });
  });

  it("writes conditions on another controller's object with update, setCondition and removeCondition", async () => {
    const w = await world();
    const condition = (type) => ({
      type,
      status: 'True',
      reason: 'Old',
      message: '',
      lastTransitionTime: '2020-01-01T00:00:00Z',
    });
    await w.create(Widget, 'other');
    await w.patch(Widget, 'other/status', { status: { conditions: [condition('Kept'), condition('Dropped')] } });
    const change = (draft) => {
      setCondition(draft, { type: 'Checked', status: 'Unknown', reason: 'New' }, w.clock.now());
      removeCondition(draft, 'Dropped');
    };
    await w.once(async (ctx) => ctx.update(Widget, await ctx.need(Widget, 'other'), change, { subresource: 'status' }));
    expect((await w.get(Widget, 'other')).status.conditions).toEqual([
      condition('Kept'),
      {
        type: 'Checked',
        status: 'Unknown',
        reason: 'New',
        message: '',
        lastTransitionTime: '2030-01-01T00:00:00Z',
        observedGeneration: 1,
      },
    ]);
  });

  it('updates and patches metadata without caching more than that', async () => {
    const w = await world();
    await w.create(ConfigMap, 'x', { data: { a: 'b' } });
    const metadataOnly = { metadataOnly: true };
    const result = await w.once(async (ctx) => {
      await ctx.update(
        ConfigMap,
        await ctx.need(ConfigMap, 'x', metadataOnly),
        (draft) => void (draft.metadata.labels = { a: '1' }),
        metadataOnly,
      );
      return ctx.patch(ConfigMap, 'x', { metadata: { labels: { b: '2' } } }, metadataOnly);
    });
    expect([result.data, result.metadata.labels, (await w.get(ConfigMap, 'x')).data]).toEqual([
      undefined,
      { a: '1', b: '2' },
      { a: 'b' },
    ]);
    expect(w.proxy.watchesOf('configmaps')[0].seen.headers.accept).toContain('PartialObjectMetadata');
  });

  it('patches a scale, and gives the object that it scaled', async () => {
    const w = await world();
    const labels = { a: 'b' };
    await w.create(Deployment, 'x', {
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'c', image: 'i' }] } },
      },
    });
    w.proxy.lag('deployments');
    const scaled = await w.once((ctx) =>
      ctx.patch(Deployment, 'x', { spec: { replicas: 0 } }, { subresource: 'scale' }),
    );
    expect([scaled.kind, scaled.spec.replicas]).toEqual(['Deployment', 0]);
  });

  it('patches only the UID that its precondition names, even in a status', async () => {
    const w = await world();
    const { uid } = (await w.create(Widget, 'other')).metadata;
    const patch = (ctx, given) =>
      ctx.patch(Widget, 'other', { status: { by: given } }, { subresource: 'status', preconditions: { uid: given } });
    const verdicts = await w.once(async (ctx) => [
      (await patch(ctx, uid)).status,
      await patch(ctx, 'another').catch(({ code }) => code),
    ]);
    expect(verdicts).toEqual([{ by: uid }, 409]);
  });

  it("throws the server's refusal of an eviction as a typed error", async () => {
    const w = await world();
    await w.create(Pod, 'x', { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'c', image: 'i' }] } });
    await w.patch(Pod, 'x/status', { status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } });
    await w.create(PodDisruptionBudget, 'x', { spec: { minAvailable: 1, selector: { matchLabels: { a: 'b' } } } });
    const error = await w.once((ctx) => ctx.create(Pod, x, { subresource: 'eviction' }).catch((thrown) => thrown));
    expect(error).toBeInstanceOf(ApiError);
    expect(error).toMatchObject({
      code: 429,
      reason: 'TooManyRequests',
      message: expect.stringContaining('disruption budget'),
    });
  });

  it('gives the reply of a subresource and of a review', { tags: ['real-only'] }, async () => {
    const w = await world();
    await w.create(ServiceAccount, 'x');
    const [token, review] = await w.once(async (ctx) => [
      await ctx.create(ServiceAccount, { ...x, spec: {} }, { subresource: 'token' }),
      await ctx.create(SelfSubjectAccessReview, { spec: { resourceAttributes: { verb: 'get', resource: 'pods' } } }),
    ]);
    expect([token.kind, token.status.token.split('.').length, review.status.allowed]).toEqual([
      'TokenRequest',
      3,
      true,
    ]);
  });

  it.each([
    ['get', (ctx) => ctx.get(ConfigMap, 'x')],
    ['list', (ctx) => ctx.list(ConfigMap, { select: () => null })],
  ])('deletes only the UID that the run read with %s', async (_, read) => {
    const w = await world();
    await w.create(ConfigMap, 'x');
    w.proxy.lag('configmaps');
    const result = await w.once(async (ctx) => {
      await read(ctx);
      await w.during(w.aside.delete(ConfigMap, 'x').then(() => w.aside.create(ConfigMap, 'x')));
      return ctx.delete(ConfigMap, 'x');
    });
    expect([result, await w.names(ConfigMap)]).toEqual([{ gone: true }, ['x']]);
  });

  it('wakes for the deletion of what it wrote with selectNothing, and not for a change', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.apply(ConfigMap, { metadata: { name: 'x' } }, { select: selectNothing }));
    await w.settle();
    const before = w.runs.length;
    await w.patch(ConfigMap, 'x', { data: { a: '1' } });
    expect(w.runs).toHaveLength(before);
    await w.delete(ConfigMap, 'x');
    expect(await w.names(ConfigMap)).toEqual(['x']);
  });

  it('deletes with a propagation policy, tells that the object is held, and wakes when it is gone', async () => {
    const w = await world();
    const results = [];
    await Promise.all([w.create(Widget, 'a'), w.create(ConfigMap, 'x')]);
    await w.run(async (_, ctx) => results.push((await ctx.delete(ConfigMap, 'x', { propagation: 'Orphan' })).gone));
    expect((await w.get(ConfigMap, 'x')).metadata.finalizers).toEqual(['orphan']);
    await w.patch(ConfigMap, 'x', { metadata: { finalizers: null } });
    expect(results).toEqual([false, true]);
  });

  it('deletes nothing when a precondition fails', async () => {
    const w = await world();
    await w.create(ConfigMap, 'x');
    await expect(
      w.once((ctx) => ctx.delete(ConfigMap, 'x', { preconditions: { resourceVersion: '1' } })),
    ).rejects.toMatchObject({ code: 409 });
    expect(await w.names(ConfigMap)).toEqual(['x']);
  });

  it('writes a status now, merges it, and gives the object, though the cache is behind', async () => {
    const w = await world();
    w.proxy.lag('widgets');
    const result = await w.once(async (ctx) => {
      await w.during(w.aside.patch(Widget, 'once/status', { status: { theirs: 1, dropped: 1 } }));
      return ctx.status({ ours: 1, dropped: null });
    });
    expect([result.status, (await w.get(Widget, 'once')).status]).toEqual([
      { theirs: 1, ours: 1 },
      { theirs: 1, ours: 1 },
    ]);
  });

  it('writes no status or condition to a new object of the same name', async () => {
    const w = await world();
    const replaced = gate();
    const { uid } = (await w.create(Widget, 'a')).metadata;
    await w.run(async ({ metadata }, ctx) => {
      if (metadata.uid !== uid) return;
      await replaced;
      ctx.condition({ type: 'Old', status: true, reason: 'Old' });
      await ctx.status({ old: true });
    });
    w.proxy.lag('widgets');
    await w.delete(Widget, 'a');
    await w.create(Widget, 'a');
    replaced.open();
    await w.settle();
    expect([(await w.get(Widget, 'a')).status, w.complaints]).toEqual([undefined, []]);
  });

  it("merges conditions by type, keeping other writers' entries and an unchanged lastTransitionTime", async () => {
    const w = await world();
    const theirs = {
      type: 'Theirs',
      status: 'True',
      reason: 'R',
      message: '',
      lastTransitionTime: '2020-01-01T00:00:00Z',
    };
    const conditions = async () => (await w.get(Widget, 'a')).status.conditions;
    await w.create(Widget, 'a', { spec: { size: 1 } });
    await w.run(({ spec }, ctx) =>
      ctx.condition({ type: 'Ready', status: spec.size < 3, reason: 'Size', message: `is ${spec.size}` }),
    );
    await w.patch(Widget, 'a/status', { status: { conditions: [...(await conditions()), theirs] } });
    await w.pass(10_000);
    await w.patch(Widget, 'a', { spec: { size: 2 } });
    const ready = {
      type: 'Ready',
      status: 'True',
      reason: 'Size',
      message: 'is 2',
      observedGeneration: 2,
      lastTransitionTime: '2030-01-01T00:00:00Z',
    };
    expect(await conditions()).toEqual([ready, theirs]);
    await w.patch(Widget, 'a', { spec: { size: 3 } });
    expect(await conditions()).toMatchObject([{ status: 'False', lastTransitionTime: '2030-01-01T00:00:10Z' }, theirs]);
  });

  it.each([
    ['returns', () => {}],
    ['throws', () => Promise.reject(new Error('no'))],
    ['parks', (ctx) => ctx.wait('later')],
  ])('writes the last value of a condition once when the run %s', async (_, end) => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run((_widget, ctx) => {
      for (const reason of ['First', 'Last'])
        for (const type of ['A', 'B']) ctx.condition({ type, status: true, reason });
      return end(ctx);
    });
    await w.pass(1000);
    expect(w.proxy.writes()).toHaveLength(1);
    expect((await w.get(Widget, 'a')).status.conditions).toMatchObject([
      { type: 'A', reason: 'Last' },
      { type: 'B', reason: 'Last' },
    ]);
  });

  it('sends Events, and counts their repeats', async () => {
    const w = await world();
    const { uid } = (await w.create(Widget, 'a')).metadata;
    await w.run((_, ctx) => ctx.event({ reason: 'Looked', message: 'at it' }));
    for (let size = 20; size < 60; size++) await w.patch(Widget, 'a', { spec: { size } });
    expect(await w.list(Event)).toMatchObject([
      {
        type: 'Normal',
        reason: 'Looked',
        message: 'at it',
        count: 25,
        source: { component: 'test' },
        involvedObject: { uid },
      },
    ]);
  });

  it('reports a field that the server drops', async () => {
    const w = await world();
    await w.once((ctx) => ctx.create(ConfigMap, { ...x, dtaa: { a: 'b' } }));
    expect(w.complaints).toMatchObject([{ msg: 'the API server warns: unknown field "dtaa"' }]);
  });

  it.each([
    [(ctx) => ctx.apply(ConfigMap, { metadata: {} }), 'name of the ConfigMap is missing'],
    [(ctx) => ctx.apply(ConfigMap, { ...x, kind: 'Secret' }), 'kind must be ConfigMap'],
    [(ctx) => ctx.apply(ConfigMap, x, { owner: true }), '"owner" must be'],
    [(ctx) => ctx.create(ConfigMap, x, { adopt: true }), 'no option "adopt"'],
    [(ctx) => ctx.create(ConfigMap, x, { subresource: 'eviction' }), 'has no subresource "eviction"'],
    [(ctx) => ctx.update(ConfigMap, x, () => {}), 'an object as it was read'],
    [async (ctx) => ctx.update(Widget, await ctx.need(Widget, 'once'), async () => {}), 'must not be async'],
    [(ctx) => ctx.patch(Widget, 'once', { status: { a: 1 } }), "pass subresource: 'status'"],
    [(ctx) => ctx.patch(Widget, 'once', { spec: { a: 1 } }, { subresource: 'status' }), 'cannot change its spec'],
    [(ctx) => ctx.status({ conditions: [] }), 'use ctx.condition'],
    [(ctx) => ctx.condition({ type: 'Ready', status: true, reason: 'all is well' }), 'must be one word'],
    [(ctx) => ctx.event({ message: 'no reason' }), 'takes a reason'],
  ])('refuses a wrong call with its cause: %s', async (call, message) => {
    const w = await world();
    await expect(w.once(call)).rejects.toThrow(message);
    expect(w.proxy.writes()).toEqual([]);
  });

  it('does not bring the reconciled object back by applying to it', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const go = gate();
    await w.run(async (widget, ctx) => {
      await go;
      await ctx.apply(Widget, { metadata: { name: widget.metadata.name, labels: { seen: 'yes' } } });
    });
    const catchUp = w.proxy.lag('widgets');
    await w.delete(Widget, 'a');
    go.open();
    await w.pass(100);
    catchUp();
    await w.pass(5000);
    expect(await w.names(Widget)).toEqual([]);
  });
});
