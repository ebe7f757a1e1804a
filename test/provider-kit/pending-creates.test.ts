import { Waiting } from 'evenkeel';
import { Cluster, isPaused, PendingCreates } from 'evenkeel/cluster-api/provider';
import { describe, expect, it } from 'vitest';
import { Host, startWith } from './fixtures.ts';

const BLOCK_MOVE = 'clusterctl.cluster.x-k8s.io/block-move';

/** Runs a reconciler that counts how often it gets past `settle`, and that sends each create in `queue` once. */
async function start(options?, controller = {}) {
  const state = { passes: 0, queue: [] };
  const cluster = await startWith(() => {
    const creates = new PendingCreates(options);
    return {
      ...controller,
      async reconcile(host, ctx) {
        await creates.settle(host, ctx);
        state.passes++;
        const create = !(await isPaused(host, ctx)) && state.queue.shift();
        if (create) await creates.track(host, ctx, () => create(ctx, () => creates.forget(host)));
      },
    };
  });
  /** Whether a run gets past `settle` within that time. */
  async function passesWithin(duration) {
    const before = state.passes;
    await cluster.k.advance(duration);
    return state.passes > before;
  }
  const isBlocked = async () => BLOCK_MOVE in ((await cluster.k.get(Host, 'h')).metadata.annotations ?? {});
  return { ...cluster, state, passesWithin, isBlocked };
}

const lostReply = () => Promise.reject(new Error('the connection broke'));

describe('PendingCreates', () => {
  it.for([
    [undefined, '8s'],
    [{ settleSeconds: 60 }, '58s'],
  ])('holds the key after a create with an unknown outcome (%o)', async ([options, almost]) => {
    const { addHost, state, passesWithin } = await start(options);
    state.queue.push(lostReply);
    await addHost();
    expect([state.passes, await passesWithin(almost), await passesWithin('2s')]).toEqual([1, false, true]);
  });

  it.for([
    [undefined, false],
    [{ listsLag: false }, true],
  ])('holds the key after a create that succeeded, unless the lists never lag (%o)', async ([options, passes]) => {
    const { addHost, patch, state } = await start(options);
    state.queue.push(async () => 'created');
    await addHost();
    const before = state.passes;
    await patch(Host, 'h', { spec: { providerID: 'a' } });
    expect(state.passes > before).toBe(passes);
  });

  it('does not hold the key after a clear refusal', async () => {
    const { k, addHost, state } = await start({ isOutcomeUnknown: () => false });
    state.queue.push(() => Promise.reject(new Waiting('over quota', { retry: '3s' })));
    await addHost();
    await k.advance('4s');
    expect(state.passes).toBeGreaterThan(1);
  });

  it('holds the key after an aborted create, whatever isOutcomeUnknown says', async () => {
    const { k, addHost, state, passesWithin } = await start({ isOutcomeUnknown: () => false }, { timeout: '2s' });
    state.queue.push(({ signal }) => new Promise((_, reject) => (signal.onabort = () => reject(signal.reason))));
    await addHost();
    await k.advance('1s');
    expect([await passesWithin('8s'), await passesWithin('4s')]).toEqual([false, true]);
  });

  it.for([
    [undefined, { isNewHeld: false, isHeldAfterRestart: true }],
    [{ blockMove: false }, { isNewHeld: true, isHeldAfterRestart: true }],
    [{ wasStarted: () => false }, { isNewHeld: false, isHeldAfterRestart: false }],
  ])('holds an object that an earlier process may have worked on (%o)', async ([options, expected]) => {
    const { k, addHost, state, passesWithin } = await start(options);
    await addHost();
    const isNewHeld = state.passes === 0;
    await k.advance('1m');
    state.passes = 0;
    await k.restart();
    await passesWithin('8s');
    expect({ isNewHeld, isHeldAfterRestart: state.passes === 0 }).toEqual(expected);
    await k.advance('6s');
    expect(state.passes).toBeGreaterThan(0);
  });

  it('takes a forgotten object for one that it has never seen', async () => {
    const { addHost, patch, state, passesWithin } = await start({ listsLag: false });
    state.queue.push(async (_ctx, forget) => forget());
    await addHost();
    await patch(Host, 'h', { spec: { providerID: 'a' } });
    expect([state.passes, await passesWithin('11s')]).toEqual([1, true]);
  });

  it.for([-1, Number.NaN, '10s'])('refuses settleSeconds: %o', (settleSeconds) => {
    expect(() => new PendingCreates({ settleSeconds })).toThrow('must be a number of seconds');
  });
});

describe('The annotation block-move', () => {
  it('is there before a pause, goes once the cloud has settled, and comes back afterwards', async () => {
    const { k, addHost, patch, state, isBlocked } = await start();
    await addHost();
    expect(await isBlocked()).toBe(true);

    state.queue.push(lostReply);
    await patch(Host, 'h', { spec: { providerID: 'a' } });
    await patch(Cluster, 'prod', { spec: { paused: true } });
    expect(await isBlocked()).toBe(true);
    await k.advance('10s');
    expect(await isBlocked()).toBe(false);

    await patch(Cluster, 'prod', { spec: { paused: false } });
    expect(await isBlocked()).toBe(true);
  });

  it('is not set on an object of no Cluster, until just before a create', async () => {
    const { addHost, patch, state, isBlocked } = await start();
    await addHost({});
    expect(await isBlocked()).toBe(false);

    let stored;
    state.queue.push(async (ctx) => (stored = (await ctx.get(Host, 'h', { live: true })).metadata.annotations));
    await patch(Host, 'h', { spec: { providerID: 'a' } });
    expect(stored).toHaveProperty([BLOCK_MOVE]);
  });

  it('is never set with blockMove: false', async () => {
    const { addHost, state, isBlocked } = await start({ blockMove: false, wasStarted: () => false });
    state.queue.push(async () => 'created');
    await addHost();
    expect([state.queue, await isBlocked()]).toEqual([[], false]);
  });
});
