import { ConfigMap, Lease } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { replica } from '../support/replica.ts';
import { gate, lacksServer, Widget, world } from '../support/world.ts';

const done = (_, ctx) => ctx.status({ done: true });

describe.skipIf(lacksServer())('Leader election', () => {
  it("lets one replica run, under a Lease with client-go's fields, while the other only watches", async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const [one, two] = [await replica(w, 'one', done), await replica(w, 'two', done)];
    await w.pass(61_000);
    expect([one.runs.length > 0, two.runs, two.proxy.watchesOf('widgets').length]).toEqual([true, [], 1]);
    expect([two.proxy.writes(), w.complaints]).toEqual([[], []]);
    expect((await w.get(Lease, 'test')).spec).toEqual({
      holderIdentity: 'one',
      leaseDurationSeconds: 15,
      leaseTransitions: 0,
      acquireTime: '2030-01-01T00:00:00.000000Z',
      renewTime: '2030-01-01T00:01:00.000000Z',
    });
    expect(one.proxy.writes({ plural: 'leases' })).toHaveLength(31);
  });

  it('hands over at once after a clean stop, but not before the last run has recorded what it made', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const held = gate();
    const one = await replica(w, 'one', (_, ctx) => held.then(() => ctx.status({ made: true })));
    const seen = [];
    await replica(w, 'two', ({ status }) => seen.push(status));
    const stopped = one.manager.stop();
    await w.pass(5000);
    expect(seen).toEqual([]);
    held.open();
    await stopped;
    await expect.poll(async () => (await w.get(Lease, 'test')).spec.holderIdentity).toBe('two');
    await w.within(1000, () => seen.length > 0);
    expect([seen[0], (await w.get(Lease, 'test')).spec.leaseTransitions]).toEqual([{ made: true }, 1]);
  });

  it.each([0, 3_600_000, -3_600_000])(
    'stops a leader that cannot renew before the next begins, with clocks %i ms apart, and converges what changed',
    async (skew) => {
      const w = await world();
      await Promise.all(['held', 'edited', 'deleted'].map((name) => w.aside.create(Widget, name)));
      let context;
      const hold = ({ metadata }, ctx) => metadata.name === 'held' && ((context = ctx), gate());
      const options = { finalize: () => 'done', timeout: '1h' };
      const one = await replica(w, 'one', hold, options);
      const copy = ({ spec }, ctx) => ctx.status({ size: spec.size ?? 0 });
      const two = await replica(w, 'two', copy, { ...options, skew });
      await w.pass(60_000);
      expect(two.runs).toEqual([]);

      one.proxy.inject({ plural: 'leases' }, ({ stall }) => stall());
      await w.pass(9999);
      expect(context.signal.aborted).toBe(false);
      await w.pass(1);
      expect(context.signal.reason.message).toContain('the lease was lost');
      await expect(context.status({ late: true })).rejects.toThrow('the lease was lost');
      await w.patch(Widget, 'edited', { spec: { size: 2 } });
      await w.delete(Widget, 'deleted');
      await w.pass(4900);
      expect([two.runs, (await w.names(Widget)).length]).toEqual([[], 3]);
      await w.pass(2000);
      expect((await w.list(Widget)).map(({ status }) => status)).toEqual([{ size: 2 }, { size: 0 }]);
    },
  );

  it('begins no write after a freeze, though none of its timers has fired yet', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const held = gate();
    const one = await replica(w, 'one', async (_, ctx) => {
      ctx.condition({ type: 'Ready', status: true, reason: 'Late' });
      await held;
      await ctx.apply(ConfigMap, { metadata: { name: 'late' } });
    });
    one.proxy.inject({ plural: 'leases' }, ({ stall }) => stall());
    one.skew = 20_000;
    held.open();
    await w.quiet();
    expect(one.proxy.writes().filter(({ plural }) => plural !== 'leases')).toMatchObject([]);
  });

  it('leads again, and runs every key, once it can renew again', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const one = await replica(w, 'one', () => undefined);
    await one.proxy.close();
    await w.pass(60_000);
    expect(one.manager.leases()).toEqual([{ name: 'test', held: false }]);
    await one.proxy.listen();
    await w.within(5000, () => one.runs.length === 2);
  });

  it("sees its predecessor's last writes, however far its own watch lags", async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const once = ({ status }, ctx) =>
      status?.child ??
      ctx.create(ConfigMap, { metadata: { generateName: 'c-' } }).then(() => ctx.status({ child: true }));
    const held = gate();
    const one = await replica(w, 'one', (widget, ctx) => held.then(() => once(widget, ctx)));
    const two = await replica(w, 'two', once);
    two.proxy.lag('widgets');
    held.open();
    await w.pass(5000);
    await one.manager.stop();
    await expect.poll(async () => (await w.get(Lease, 'test')).spec.holderIdentity).toBe('two');
    await w.within(1000, () => two.runs.length > 0);
    expect(await w.names(ConfigMap)).toHaveLength(1);
  });

  it('respects the length of a Lease that another program holds, and stops at once when one takes it', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const theirs = { holderIdentity: 'go', leaseDurationSeconds: 137, renewTime: '2001-01-01T00:00:00.000000Z' };
    await w.create(Lease, 'test', { spec: theirs });
    let signal;
    const one = await replica(w, 'one', (_, ctx) => ((signal = ctx.signal), gate()));
    await w.pass(136_000);
    expect(one.runs).toEqual([]);
    await w.within(2000, () => one.runs.length === 1);
    await w.patch(Lease, 'test', { spec: theirs });
    await expect.poll(() => signal.aborted).toBe(true);
  });

  it('keeps its leader when the Lease is deleted, or the reply to a renewal is lost', async () => {
    const w = await world();
    await w.create(Widget, 'a');
    const [one, two] = [await replica(w, 'one', () => undefined), await replica(w, 'two', () => undefined)];
    await w.delete(Lease, 'test');
    await w.pass(30_000);
    one.proxy.inject(
      { plural: 'leases', verb: 'patch' },
      ({ ask, response }) => ask().then(() => response.destroy()),
      1,
    );
    await w.pass(30_000);
    expect([one.runs.length, two.runs, (await w.get(Lease, 'test')).spec.holderIdentity]).toEqual([1, [], 'one']);
  });

  it('does not keep its successor waiting for an Event', async () => {
    const w = await world();
    const one = await replica(w, 'one', (_, ctx) => ctx.event({ reason: 'Ran', message: 'once' }));
    const two = await replica(w, 'two', () => undefined);
    one.proxy.inject({ plural: 'events' }, ({ stall }) => stall());
    await w.create(Widget, 'a');
    await w.pass(100);
    await expect.poll(() => one.proxy.requests({ plural: 'events' })).toHaveLength(1);
    void one.manager.stop();
    await w.pass(500);
    await expect.poll(() => two.manager.leases()[0].held).toBe(true);
  });

  it('aborts a write that is under way when its Lease is lost', async () => {
    const w = await world();
    const one = await replica(w, 'one', done);
    let closed = false;
    one.proxy.inject({ verb: 'patch' }, ({ stall, seen, response }) => {
      if (seen.plural === 'widgets') response.on('close', () => (closed = true));
      stall();
    });
    await w.create(Widget, 'a');
    await w.pass(100);
    await expect.poll(() => one.proxy.writes({ plural: 'widgets' })).toHaveLength(1);
    await w.pass(10_000);
    await expect.poll(() => closed).toBe(true);
  });

  it('is not settled while it stands by', async () => {
    const w = await world();
    const [one, two] = [await replica(w, 'one', done), await replica(w, 'two', done)];
    await w.pass(5000);
    expect([one.manager.busy, two.manager.busy]).toEqual([false, true]);
  });

  it('fails at the start, naming what it may not do with Leases', { tags: 'real-only' }, async () => {
    const w = await world();
    await w.grant(['get', 'list', 'watch'], Lease);
    const election = { id: 'test', namespace: w.namespace, identity: 'one' };
    const starting = w.start([w.controller(done)], { user: w.restricted, election });

    await expect(starting.then(({ started }) => started)).rejects.toThrow(
      `may not create, patch leases (group coordination.k8s.io) in ${w.namespace}; grant`,
    );
  });
});
