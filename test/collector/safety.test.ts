import garbageCollector from 'evenkeel/garbage-collector';
import { ClusterRole, ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { eventually, times } from '../support/admin.ts';
import { sampled } from '../support/sampled.ts';
import { lacksServer, newKind, uniqueName, Widget, world } from '../support/world.ts';

const to = ({ apiVersion, kind, metadata: { name, uid } }, blockOwnerDeletion = true) => ({
  apiVersion,
  kind,
  name,
  uid,
  blockOwnerDeletion,
});
const ownedBy = (...ownerReferences) => ({ metadata: { ownerReferences } });

/** A world whose collector sees only some groups, since other tests make and break kinds on the shared server. */
async function collecting(w, ...groups: string[]) {
  w.proxy.inject({ path: '/apis' }, async ({ seen, ask, reply }) => {
    delete seen.headers['if-none-match'];
    const document = JSON.parse((await ask()).body);
    const wanted = ['apiextensions.k8s.io', 'rbac.authorization.k8s.io', 'test.example.com', ...groups];
    reply(200, { ...document, items: document.items.filter(({ metadata }) => wanted.includes(metadata.name)) });
  });
  await w.start(garbageCollector({ namespace: w.namespace }).controllers);
  await w.settle();
}

describe.skipIf(lacksServer())('The garbage collector', () => {
  sampled([150], [1000])(
    'Unknown-kind loop: keeps %i dependents with flat requests and logs, and collects within 2 s of the CRD appearing',
    async (count) => {
      const w = await world();
      const Gadget = newKind();
      const owner = { apiVersion: Gadget.apiVersion, kind: 'Gadget', name: 'gone', uid: 'gone' };
      await times(count, (i) => w.aside.create(ConfigMap, `d${i}`, ownedBy(owner)));
      const listenAgain = w.ignoreOthersKinds();
      await collecting(w, Gadget.crd.spec.group);
      const before = w.proxy.seen.length;
      await w.pass(30_000);
      const requests = w.proxy.seen.slice(before).filter(({ verb }) => verb !== 'watch');
      expect([requests.length < 30, requests.filter(({ verb }) => verb !== 'other')]).toEqual([true, []]);
      expect([(await w.names(ConfigMap)).length, w.logs.length < 10]).toEqual([count, true]);
      expect(w.logs.filter(({ finding, repeated }) => finding && !repeated)).toMatchObject([
        { finding: 'unknown-kind', msg: expect.stringContaining('Gadget') },
      ]);

      listenAgain();
      await w.install(Gadget);
      await w.within(2000, () => w.proxy.writes({ verb: 'delete' }).length > 0);
      await w.settle();
      expect([await w.names(ConfigMap), w.findings]).toEqual([[], []]);
    },
  );

  it('never takes a stale cache for absence', async () => {
    const w = await world();
    await collecting(w);
    w.proxy.lag('widgets');
    await w.create(ConfigMap, 'child', ownedBy(to(await w.create(Widget, 'owner'))));
    await w.pass(10_000);
    expect([await w.names(ConfigMap), w.proxy.writes()]).toEqual([['child'], []]);
  });

  it.each([
    ['a 500', ({ reply }) => reply(500)],
    ['a 403', ({ reply }) => reply(403)],
    ['a 404 that is not about the object', ({ reply }) => reply(404, 'page not found')],
    ['a lost connection', ({ response }) => response.destroy()],
  ])('never takes %s for absence, and collects when it ends', async (_, fault) => {
    const w = await world();
    await collecting(w);
    const mend = w.proxy.inject({ verb: 'get', plural: 'widgets' }, fault);
    await w.create(
      ConfigMap,
      'child',
      ownedBy({ apiVersion: Widget.apiVersion, kind: 'Widget', name: 'gone', uid: 'gone' }),
    );
    await w.pass(20_000);
    expect(await w.names(ConfigMap)).toEqual(['child']);
    mend();
    await w.settle();
    expect(await w.names(ConfigMap)).toEqual([]);
  });

  it('keeps a dependent that gained an owner unseen', async () => {
    const w = await world();
    const [first, second] = [await w.create(Widget, 'first'), await w.create(Widget, 'second')];
    await w.create(ConfigMap, 'child', ownedBy(to(first)));
    await collecting(w);
    w.proxy.lag('configmaps');
    await w.patch(ConfigMap, 'child', ownedBy(to(first), to(second)));
    await w.delete(Widget, 'first');
    await w.settle();
    expect((await w.get(ConfigMap, 'child')).metadata.ownerReferences).toEqual([to(second)]);
  });

  it('deletes a dependent that changes all the time, by its UID alone', async () => {
    const w = await world();
    await w.create(ConfigMap, 'child', ownedBy(to(await w.create(Widget, 'owner'))));
    await collecting(w);
    w.proxy.inject({ verb: 'delete' }, ({ pass }) =>
      w.aside.patch(ConfigMap, 'child', { data: { at: uniqueName('x') } }).then(() => pass()),
    );
    await w.delete(Widget, 'owner');
    expect(await w.names(ConfigMap)).toEqual([]);
    expect(w.proxy.writes().map(({ body }) => Object.keys(JSON.parse(body).preconditions).sort())).toEqual([
      ['resourceVersion', 'uid'],
      ['uid'],
    ]);
  });

  it('collects the dependents of an owner that it saw go, though the kind went before it looked', async () => {
    const w = await world();
    const Gadget = newKind();
    await w.install(Gadget);
    const owner = await w.create(Gadget, 'owner');
    await w.create(ConfigMap, 'child', ownedBy(to(owner)));
    await w.create(ConfigMap, 'misnamed', ownedBy({ ...to(owner), kind: 'Unknown' }));
    await collecting(w, Gadget.crd.spec.group);
    w.proxy.inject({ verb: 'get', plural: 'gadgets' }, ({ pass }) => w.aside.uninstall(Gadget).then(() => pass()), 1);
    await w.delete(Gadget, 'owner');
    await w.settle();
    expect(await w.names(ConfigMap)).toEqual(['misnamed']);
  });

  it('keeps a dependent that changes its owner while the old one is examined', async () => {
    const w = await world();
    const [owner, keeper] = [await w.create(Widget, 'owner'), await w.create(Widget, 'keeper')];
    const held = (...owners) => ({ metadata: { ...ownedBy(...owners).metadata, finalizers: ['example.com/held'] } });
    await w.create(Secret, 'blocker', held(to(owner)));
    const child = await w.create(ConfigMap, 'child', ownedBy(to(owner, false)));
    await w.create(Secret, 'deepest', held(to(await w.create(Secret, 'grandchild', ownedBy(to(child))))));
    await w.delete(Secret, 'grandchild', { propagationPolicy: 'Foreground' });
    await w.delete(Secret, 'blocker');
    await collecting(w);
    w.proxy.inject(
      { verb: 'get', name: 'owner' },
      async ({ pass }) => {
        await w.aside.patch(ConfigMap, 'child', ownedBy(to(keeper)));
        await eventually(
          () => w.proxy.watchesOf('configmaps')[0].lines.join().includes('keeper'),
          'the collector is told',
        );
        await pass();
      },
      1,
    );
    await w.delete(Widget, 'owner', { propagationPolicy: 'Foreground' });
    await w.settle();
    expect((await w.get(ConfigMap, 'child')).metadata).not.toHaveProperty('deletionTimestamp');
  });

  it("collects in the background though the owner's kind cannot be listed", async () => {
    const w = await world();
    w.proxy.inject(
      ({ plural, verb }) => plural === 'secrets' && verb !== 'get',
      ({ reply }) => reply(500),
    );
    await w.create(ConfigMap, 'child', ownedBy({ apiVersion: 'v1', kind: 'Secret', name: 'gone', uid: 'gone' }));
    await collecting(w);
    expect(await w.names(ConfigMap)).toEqual([]);
  });

  it('keeps, and does not retry, a dependent whose owner has a name that no object can have', async () => {
    const w = await world();
    await w.create(ConfigMap, 'child', ownedBy({ apiVersion: 'v1', kind: 'Secret', name: '../x', uid: 'x' }));
    await collecting(w);
    expect([await w.names(ConfigMap), w.findings]).toMatchObject([
      ['child'],
      [{ finding: 'failing', message: expect.stringContaining('not a valid name') }],
    ]);
  });

  it('orphans busy dependents in one go, and asks for nothing outside its namespace', async () => {
    const w = await world();
    const owner = await w.create(Widget, 'owner');
    await times(5, (i) => w.aside.create(ConfigMap, `d${i}`, ownedBy(to(owner))));
    await collecting(w);
    let turn = 0;
    w.proxy.inject(
      ({ verb, plural }) => verb === 'patch' && plural === 'configmaps' && ++turn % 3 > 0,
      ({ seen, pass }) => w.aside.patch(ConfigMap, seen.name, { data: { turn: `${turn}` } }).then(() => pass()),
    );
    await w.delete(Widget, 'owner', { propagationPolicy: 'Orphan' });
    expect([
      await w.names(Widget),
      (await w.list(ConfigMap)).flatMap(({ metadata }) => metadata.ownerReferences ?? []),
    ]).toEqual([[], []]);
    expect(w.proxy.requests({ plural: 'clusterroles' })).toEqual([]);
  });

  it('orphans a dependent that its cache has not seen, before it lets the owner go', async () => {
    const w = await world();
    const owner = await w.create(Widget, 'owner');
    await collecting(w);
    w.proxy.lag('secrets');
    await w.create(Secret, 'child', ownedBy(to(owner)));
    await w.delete(Widget, 'owner', { propagationPolicy: 'Orphan' });
    await w.settle();
    expect([await w.names(Widget), (await w.get(Secret, 'child')).metadata.ownerReferences]).toEqual([[], undefined]);
  });

  it('orphans a dependent of a kind that it has not heard of yet', async () => {
    const w = await world();
    const Gadget = newKind();
    const owner = await w.create(Widget, 'owner');
    await collecting(w, Gadget.crd.spec.group);
    await w.pass(2000);
    w.proxy.lag('customresourcedefinitions');
    await w.install(Gadget);
    await w.create(Gadget, 'child', ownedBy(to(owner)));
    await w.delete(Widget, 'owner', { propagationPolicy: 'Orphan' });
    await w.settle();
    expect([await w.names(Widget), (await w.get(Gadget, 'child')).metadata.ownerReferences]).toEqual([[], undefined]);
  });

  it('holds an owner while a kind that may have dependents cannot be listed', async () => {
    const w = await world();
    await w.create(Secret, 'child', ownedBy(to(await w.create(Widget, 'owner'))));
    const mend = w.proxy.inject({ plural: 'secrets' }, ({ reply }) => reply(500));
    await collecting(w);
    await w.delete(Widget, 'owner', { propagationPolicy: 'Orphan' });
    await w.pass(60_000);
    expect(await w.names(Widget)).toEqual(['owner']);
    expect(w.findings).toContainEqual(
      expect.objectContaining({ finding: 'failing', name: 'owner', message: expect.stringContaining('secrets') }),
    );
    mend();
    await w.within(5000, () => w.findings.length === 0);
    expect([await w.names(Widget), await w.names(Secret)]).toEqual([[], ['child']]);
  });

  it('finishes deletions that began before it started, watches only metadata, and ignores Events', async () => {
    const w = await world();
    for (const policy of ['Foreground', 'Orphan', 'Background']) {
      const name = policy.toLowerCase();
      await w.create(ConfigMap, name, ownedBy(to(await w.create(Widget, name))));
      await w.delete(Widget, name, { propagationPolicy: policy });
    }
    await collecting(w);
    expect([await w.names(Widget), await w.names(ConfigMap), w.complaints]).toEqual([[], ['orphan'], []]);
    expect(
      [...w.proxy.watches].filter(({ seen }) => seen.plural === 'events' || !seen.headers.accept.includes('Metadata')),
    ).toEqual([]);
  });

  it('leaves cluster-scoped owners alone when it is narrowed to a namespace', async () => {
    const w = await world();
    await collecting(w);
    await w.create(ClusterRole, w.namespace);
    await w.delete(ClusterRole, w.namespace, { propagationPolicy: 'Orphan' });
    await w.pass(5000);
    expect((await w.get(ClusterRole, w.namespace)).metadata.finalizers).toEqual(['orphan']);
  });
});
