import { secretText } from 'evenkeel';
import { ConfigMap, Deployment, Job, Secret, Service, StatefulSet } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { lacksServer, newKind, Widget, world } from '../support/world.ts';

const labels = { app: 'a' };
const workload = (image = 'one') => ({
  selector: { matchLabels: labels },
  template: { metadata: { labels }, spec: { containers: [{ name: 'main', image }] } },
});
const sent = (w, verb, plural) => w.proxy.seen.filter((seen) => seen.verb === verb && seen.plural === plural);

describe.skipIf(lacksServer())('apply with initial', () => {
  const deploy = ({ spec }, ctx) =>
    ctx.apply(
      Deployment,
      { metadata: { name: 'web' }, spec: workload(spec.image) },
      { initial: { spec: { replicas: spec.size } } },
    );

  it('sets a field at creation, keeps it, and leaves it to whoever changes it', async () => {
    const w = await world();
    await w.create(Widget, 'a', { spec: { size: 3 } });
    await w.run(deploy);
    await w.patch(Widget, 'a', { spec: { size: 9, image: 'two' } });
    expect((await w.get(Deployment, 'web')).spec).toMatchObject({ replicas: 3, ...workload('two') });
    await w.patch(Deployment, 'web', { spec: { replicas: 5 } }, 'autoscaler');
    // Three to create it and hand the field over, and one for the image.
    expect(sent(w, 'apply', 'deployments')).toHaveLength(4);
    await w.patch(Widget, 'a', { spec: { image: 'three' } });
    expect((await w.get(Deployment, 'web')).spec).toMatchObject({ replicas: 5, ...workload('three') });
  });

  it('does not undo a change that the cache has yet to see', async () => {
    const w = await world();
    await w.create(Widget, 'a', { spec: { size: 3 } });
    await w.run(deploy);
    w.proxy.lag('deployments');
    await w.aside.patch(Deployment, 'web', { spec: { replicas: 5 } }, 'autoscaler');
    await w.patch(Widget, 'a', { spec: { image: 'two' } });
    await w.settle();
    expect((await w.get(Deployment, 'web')).spec).toMatchObject({ replicas: 5, ...workload('two') });
  });

  it('generates a password once, also across a restart', async () => {
    const w = await world();
    const seen = [];
    const generate = async (_, ctx) => {
      const initial = { stringData: { password: `password-${seen.length}` } };
      seen.push(
        secretText(
          await ctx.apply(Secret, { metadata: { name: 's' }, stringData: { user: 'u' } }, { initial }),
          'password',
        ),
      );
    };
    await w.create(Widget, 'a');
    await w.run(generate);
    await w.stop();
    await w.run(generate);
    expect([seen.length > 1, [...new Set(seen)], sent(w, 'apply', 'secrets').length]).toEqual([
      true,
      ['password-0'],
      3,
    ]);
  });

  it('keeps a field that later applies no longer name, and takes over no item that another writer adds', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const { selector, template } = workload();
    await w.run(({ spec }, ctx) => {
      const initial = { spec: { replicas: 3, template: { spec: template.spec } } };
      const manifest = { metadata: { name: 'web' }, spec: { selector, template: { metadata: template.metadata } } };
      return ctx.apply(Deployment, manifest, spec.size ? {} : { initial });
    });
    await w.create(
      Deployment,
      'web',
      { spec: { template: { spec: { containers: [{ name: 'side', image: 'x' }] } } } },
      'mesh',
    );
    await w.create(Deployment, 'web', {}, 'mesh');
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    expect([(await w.get(Deployment, 'web')).spec, w.complaints]).toMatchObject([{ replicas: 3, ...workload() }, []]);
  });

  it('refuses a part of an atomic map', async () => {
    const w = await world();
    const spec = { selector: labels, ports: [{ port: 80 }] };
    const split = (ctx) =>
      ctx.apply(Service, { metadata: { name: 's' }, spec }, { initial: { spec: { selector: { b: 'c' } } } });
    await expect(w.once(split)).rejects.toThrow('spec.selector is atomic');
  });

  it('refuses a field that the manifest sets too', async () => {
    const w = await world();
    const both = (ctx) =>
      ctx.apply(ConfigMap, { metadata: { name: 'c' }, data: { a: '1' } }, { initial: { data: { a: '2' } } });
    await expect(w.once(both)).rejects.toThrow('data.a is both in the manifest and in "initial"');
  });
});

describe.skipIf(lacksServer())('apply with replace', () => {
  async function staged(replace) {
    const w = await world();
    await w.create(Widget, 'a', { spec: { service: 'one' } });
    await w.run(({ spec }, ctx) =>
      ctx.apply(
        StatefulSet,
        { metadata: { name: 'db' }, spec: { ...workload(), serviceName: spec.service, replicas: spec.size } },
        { replace },
      ),
    );
    return { w, before: (await w.get(StatefulSet, 'db')).metadata.uid };
  }

  it('makes a child again whose immutable field differs', async () => {
    const { w, before } = await staged(true);
    await w.patch(Widget, 'a', { spec: { size: 2 } });
    expect((await w.get(StatefulSet, 'db')).metadata.uid).toBe(before);
    await w.patch(Widget, 'a', { spec: { service: 'two' } });
    await w.settle();
    const { metadata, spec } = await w.get(StatefulSet, 'db');
    expect([metadata.uid === before, spec.serviceName, w.complaints]).toEqual([false, 'two', []]);
    expect(w.proxy.seen.filter(({ query }) => query.has('dryRun'))).toHaveLength(1);
  });

  it('deletes with the propagation that it is given, and parks until the child is gone', async () => {
    const { w } = await staged({ propagation: 'Orphan' });
    await w.patch(StatefulSet, 'db', { metadata: { finalizers: ['example.com/hold'] } });
    await w.patch(Widget, 'a', { spec: { service: 'two' } });
    await w.settle();
    expect(w.parked[0].waitsFor).toContain('so that it can be made again');
    expect(JSON.stringify(sent(w, 'delete', 'statefulsets')[0].body)).toContain('Orphan');
    await w.patch(StatefulSet, 'db', { metadata: { finalizers: null } });
    await w.settle();
    expect((await w.get(StatefulSet, 'db')).spec.serviceName).toBe('two');
  });

  it("does not leave a Job's Pods behind, and neither does delete", async () => {
    const w = await world();
    await w.create(Widget, 'a', { spec: { image: 'one' } });
    await w.run(({ spec: { image } }, ctx) => {
      const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image }] } };
      return image
        ? ctx.apply(Job, { metadata: { name: 'j' }, spec: { template } }, { replace: true })
        : ctx.delete(Job, 'j', { ifExists: true });
    });
    for (const image of ['two', null]) await w.patch(Widget, 'a', { spec: { image } });
    expect(sent(w, 'delete', 'jobs').map(({ body }) => JSON.parse(body).propagationPolicy)).toEqual([
      'Background',
      'Background',
    ]);
  });

  it("never deletes somebody else's object", async () => {
    const w = await world();
    await w.create(Secret, 's', { type: 'example.com/theirs' });
    const ours = (ctx) =>
      ctx.apply(Secret, { metadata: { name: 's' }, type: 'Opaque' }, { owner: false, replace: true });
    await expect(w.once(ours)).rejects.toMatchObject({ code: 422 });
    expect(sent(w, 'delete', 'secrets')).toEqual([]);
  });

  it.each([
    ['unless it is asked to', false, { service: 'two' }],
    ['if the new one would be refused too', true, { service: 'two', size: -1 }],
  ])('deletes nothing %s', async (_, replace, spec) => {
    const { w, before } = await staged(replace);
    await w.patch(Widget, 'a', { spec });
    await w.within(60_000, () => w.findings.length > 0);
    expect([w.findings[0].finding, (await w.get(StatefulSet, 'db')).metadata.uid]).toEqual(['failing', before]);
  });
});

describe.skipIf(lacksServer())('A subresource', () => {
  it('is read, and wakes the key when its object comes or changes', async () => {
    const w = await world();
    const seen = [];
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) =>
      seen.push((await ctx.get(Deployment, 'web', { subresource: 'scale' }))?.spec.replicas),
    );
    await w.create(Deployment, 'web', { spec: { ...workload(), replicas: 2 } });
    await w.patch(Deployment, 'web/scale', { spec: { replicas: 4 } });
    await expect.poll(() => [...new Set(seen)]).toEqual([undefined, 2, 4]);
  });

  it('that the kind lacks is refused', async () => {
    const w = await world();
    await expect(w.once((ctx) => ctx.get(ConfigMap, 'a', { subresource: 'scale' }))).rejects.toThrow('no subresource');
  });
});

describe.skipIf(lacksServer())('Deleting an optional child', () => {
  it('sends nothing while it is absent, and deletes it when it appears, however late the watch is', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    await w.run((_, ctx) => ctx.delete(ConfigMap, 'extra', { ifExists: true }));
    const catchUp = w.proxy.lag('configmaps');
    await w.aside.create(ConfigMap, 'extra');
    await w.patch(Widget, 'a', { spec: { size: 2 } });
    expect(sent(w, 'delete', 'configmaps')).toEqual([]);
    catchUp();
    await expect.poll(() => w.get(ConfigMap, 'extra')).toBeUndefined();
  });

  it('is always sent by finalize, which has no later run', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const finalize = (_, ctx) => ctx.delete(ConfigMap, 'extra', { ifExists: true }).then(() => 'done');
    await w.run((_, ctx) => ctx.delete(ConfigMap, 'extra', { ifExists: true }), { finalize });
    w.proxy.lag('configmaps');
    await w.aside.create(ConfigMap, 'extra');
    await w.delete(Widget, 'a');
    expect(await w.get(ConfigMap, 'extra')).toBeUndefined();
  });
});

describe.skipIf(lacksServer())('A controller', () => {
  it('with finalizeUnmatched finalizes an object that stops matching, and takes it back', async () => {
    const w = await world();
    const calls = [];
    await w.create(Widget, 'a', { metadata: { labels } });
    const finalize = () => calls.push('finalize') && 'done';
    await w.run(() => calls.at(-1) === 'reconcile' || calls.push('reconcile'), {
      labels,
      finalize,
      finalizeUnmatched: true,
    });
    await w.patch(Widget, 'a', { metadata: { labels: null } });
    await w.settle();
    expect((await w.get(Widget, 'a')).metadata.finalizers).toBeUndefined();
    await w.patch(Widget, 'a', { metadata: { labels } });
    await w.settle();
    expect([calls, (await w.get(Widget, 'a')).metadata.finalizers]).toEqual([
      ['reconcile', 'finalize', 'reconcile'],
      ['evenkeel/test'],
    ]);
    expect(() => w.controller(() => {}, { finalizeUnmatched: true })).toThrow('needs "labels"');
  });

  it('that is optional waits for its kind without a finding', async () => {
    const w = await world();
    const Gadget = newKind();
    await w.run(() => {}, { for: Gadget, optional: true });
    await w.settle();
    expect([w.findings, w.complaints]).toEqual([[], []]);
    await w.aside.install(Gadget);
    await w.aside.create(Gadget, 'a');
    await w.within(30_000, () => w.runsOf('a') > 0);
  });

  it('leaves a paused object alone, deletion included, and says why', async () => {
    const w = await world();
    const pause = (value) => w.patch(Widget, 'a', { metadata: { annotations: { 'evenkeel/paused': value } } });
    await w.create(Widget, 'a');
    await w.run(() => {}, { finalize: () => 'done' });
    const before = w.runsOf('a');
    await pause('true');
    await w.patch(Widget, 'a', { spec: { size: 2 } });
    expect([w.runsOf('a'), w.parked[0].waitsFor]).toEqual([before, expect.stringContaining('evenkeel/paused')]);
    await pause('false');
    expect(w.runsOf('a')).toBe(before + 1);
    await pause('');
    await w.delete(Widget, 'a');
    await w.pass(60_000);
    expect(await w.get(Widget, 'a')).toBeDefined();
    await pause(null);
    expect(await w.get(Widget, 'a')).toBeUndefined();
  });
});

describe.skipIf(lacksServer())('Several namespaces', () => {
  it('are reconciled and listed, and no other is', async () => {
    const w = await world();
    const [second, third] = [await w.elsewhere(), await w.elsewhere()];
    for (const admin of [w, second, third]) await admin.create(Widget, 'a');
    const lists = new Map();
    const reconcile = async ({ metadata }, ctx) =>
      lists.set(
        metadata.namespace,
        await ctx.list(ConfigMap, { allNamespaces: true, labels, select: (each) => each.metadata.namespace }),
      );
    await w.start([w.controller(reconcile)], { namespace: [w.namespace, second.namespace] });
    for (const admin of [w, second, third]) await admin.create(ConfigMap, 'c', { metadata: { labels } });
    const both = [second.namespace, w.namespace];
    expect(Object.fromEntries(lists)).toEqual({ [w.namespace]: both, [second.namespace]: both });
    expect(w.proxy.seen.filter(({ plural, namespace }) => /widgets|configmaps/.test(plural) && !namespace)).toEqual([]);
  });

  it('go on while one of them is forbidden, which is a finding', { tags: ['real-only'] }, async () => {
    const w = await world();
    const second = await w.elsewhere();
    await w.grant(['get', 'list', 'watch'], Widget);
    await w.create(Widget, 'a');
    await w.start([w.controller(() => {})], { namespace: [w.namespace, second.namespace], user: w.restricted });
    await w.settle();
    expect([w.runsOf('a'), w.findings]).toMatchObject([
      1,
      [{ finding: 'forbidden', message: expect.stringContaining(second.namespace) }],
    ]);
  });
});
