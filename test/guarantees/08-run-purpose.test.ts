import { createTrigger } from 'evenkeel';
import { ConfigMap } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { times } from '../support/admin.ts';
import { gate, lacksServer, Widget, world } from '../support/world.ts';

const aborted = ({ signal }) =>
  new Promise((resolve) => signal.addEventListener('abort', () => resolve(signal.reason)));
const verdictOf = (call) =>
  Promise.resolve()
    .then(call)
    .then(
      () => 'worked',
      ({ name }) => name,
    );

/** A world whose first run ignores its abort until `release` opens. */
async function hungWorld(options = {}) {
  const w = await world();
  const release = gate();
  const finalized = [];
  await w.create(Widget, 'a');
  const finalize = ({ metadata }) => (finalized.push(metadata.uid), 'done');
  await w.run(() => w.runs.length === 1 && release, { finalize, ...options });
  return { w, release, finalized };
}

describe.skipIf(lacksServer())('8. No run outlives its purpose', () => {
  it.each([
    ['at the deadline', (w) => w.pass(60_000), 'longer than 1m'],
    ["when the object's deletion begins", (w) => w.delete(Widget, 'held'), 'being deleted'],
    [
      'when the object vanishes',
      (w) => w.patch(Widget, 'held', { metadata: { finalizers: null } }).then(() => w.delete(Widget, 'held')),
      'being deleted',
    ],
    ['at shutdown', (w) => w.stop(), 'stopping'],
  ])('aborts the signal %s', async (_, event, message) => {
    const w = await world();
    let reason;
    await w.create(Widget, 'held', { metadata: { finalizers: ['example.com/other'] } });
    await w.run(async (_widget, ctx) => (reason ??= await aborted(ctx)));
    expect(reason).toBeUndefined();
    await event(w);
    expect(reason).toMatchObject({ name: 'AbortError', message: expect.stringContaining(message) });
  });

  it('frees the slots of as many runs as there are workers that never settle, runs other keys, and refuses late writes', async () => {
    const w = await world();
    const contexts = [];
    await times(32, (i) => w.aside.create(Widget, `stuck${i}`));
    await w.run(({ metadata }, ctx) => metadata.name !== 'free' && new Promise(() => contexts.push(ctx)));
    await w.create(Widget, 'free');
    await w.pass(59_999);
    expect(w.runsOf('free')).toBe(0);
    await w.pass(1);
    expect(w.runsOf('free')).toBe(1);
    expect(await verdictOf(() => contexts[0].apply(ConfigMap, { metadata: { name: 'late' } }))).toBe('AbortError');
    expect(await verdictOf(() => contexts[0].get(ConfigMap, 'late'))).toBe('AbortError');
    expect(w.proxy.writes()).toEqual([]);
  });

  it('rejects a read that is under way at the abort', async () => {
    const w = await world();
    let verdict;
    w.proxy.inject({ plural: 'configmaps' }, ({ stall }) => stall());
    await w.create(Widget, 'a');
    await w.run(async (_, ctx) => (verdict ??= await verdictOf(() => ctx.list(ConfigMap))), { timeout: '3s' });
    await w.pass(3000);
    expect(verdict).toBe('AbortError');
  });

  it('lets status and condition work for 10 s after the abort, and no longer', async () => {
    const w = await world();
    let ctx;
    await w.create(Widget, 'a');
    await w.run((_, given) => new Promise(() => (ctx = given)));
    await w.pass(69_999);
    await ctx.status({ made: 'a server' });
    ctx.condition({ type: 'Made', status: true, reason: 'Late' });
    await w.pass(1);
    expect(await verdictOf(() => ctx.status({ made: 'another' }))).toBe('AbortError');
    ctx.condition({ type: 'Made', status: false, reason: 'TooLate' });
    expect((await w.get(Widget, 'a')).status).toMatchObject({ made: 'a server', conditions: [{ reason: 'Late' }] });
  });

  it('lets a run record what it made at shutdown, and hands that to finalize after a deletion', async () => {
    const w = await world();
    const found = [];
    const options = { finalize: ({ status }) => (found.push(status.made), 'done') };
    const reconcile = async (_, ctx) => {
      await aborted(ctx);
      await ctx.status({ made: w.runs.length });
    };
    await w.create(Widget, 'a');
    await w.run(reconcile, options);
    await w.stop();
    expect((await w.get(Widget, 'a')).status).toEqual({ made: 1 });
    await w.run(reconcile, options);
    await w.delete(Widget, 'a');
    expect([found, w.complaints]).toEqual([[2], []]);
  });

  it.each([
    ['is answered', (w, answer) => (answer.open(), w.quiet())],
    ['times out', (w) => w.pass(5000)],
  ])('holds the key until a sent write %s, even one that the run did not await', async (_, end) => {
    const w = await world();
    const answer = gate();
    const finalized = [];
    w.proxy.inject(
      { verb: 'create', plural: 'configmaps' },
      ({ stall, pass }) => (stall(), answer.then(() => w.during(pass()))),
    );
    await w.create(Widget, 'a');
    await w.run((_widget, ctx) => void ctx.create(ConfigMap, { metadata: { name: 'x' } }).catch(() => {}), {
      finalize: () => (finalized.push('a'), 'done'),
    });
    await w.delete(Widget, 'a');
    await w.pass(25_000);
    expect(finalized).toEqual([]);
    await end(w, answer);
    expect(finalized).toEqual(['a']);
  });

  it('reports a hang 10 s after the abort, starts no other reconcile beside it, and clears when it ends', async () => {
    const { w, release } = await hungWorld();
    await w.pass(69_999);
    expect(w.findings).toEqual([]);
    await w.pass(1);
    expect(w.findings).toMatchObject([{ finding: 'hang', name: 'a', remedy: expect.stringContaining('ctx.signal') }]);
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    await w.pass(300_000);
    expect(w.runs).toHaveLength(1);
    release.open();
    await w.quiet();
    expect([w.runs.length, w.findings]).toEqual([2, []]);
  });

  it("starts a reconcile beside a hung run with overlap: 'always'", async () => {
    const { w } = await hungWorld({ overlap: 'always' });
    await w.pass(69_999);
    expect(w.runs).toHaveLength(1);
    await w.within(100, () => w.runs.length === 2);
  });

  it("starts not even finalize beside a hung run with overlap: 'never'", async () => {
    const { w, release, finalized } = await hungWorld({ overlap: 'never' });
    await w.delete(Widget, 'a');
    await w.pass(300_000);
    expect(finalized).toEqual([]);
    release.open();
    await w.quiet();
    expect([finalized.length, await w.names(Widget)]).toEqual([1, []]);
  });

  it('finalizes beside a hung run, and once more when that run ends', async () => {
    const { w, release, finalized } = await hungWorld();
    const { uid } = (await w.delete(Widget, 'a')).metadata;
    await w.pass(9999);
    expect(finalized).toEqual([]);
    await w.pass(1);
    expect([finalized, await w.names(Widget)]).toEqual([[uid], []]);
    release.open();
    await w.pass(120_000);
    expect([finalized, w.findings, w.operator.keys()]).toEqual([[uid, uid], [], []]);
  });

  it('does not finalize once more if another object has taken the name, even unseen', async () => {
    const { w, release, finalized } = await hungWorld();
    await w.delete(Widget, 'a');
    await w.pass(10_000);
    w.proxy.lag('widgets');
    await w.create(Widget, 'a');
    release.open();
    await w.pass(1000);
    expect([finalized.length, w.runs.length > 1]).toEqual([1, true]);
  });

  it('has one run of a key at a time, also when its object is replaced', async () => {
    const w = await world();
    const finish = gate();
    const uids = [];
    await w.create(Widget, 'a');
    await w.run(({ metadata }) => (uids.push(metadata.uid), finish));
    await w.patch(Widget, 'a', { spec: { size: 1 } });
    await w.delete(Widget, 'a');
    const { uid } = (await w.create(Widget, 'a')).metadata;
    expect(uids).toHaveLength(1);
    finish.open();
    await w.quiet();
    expect(uids.slice(1)).toEqual([uid]);
  });

  it('refuses ctx once its run has ended', async () => {
    const w = await world();
    let ctx;
    await w.create(Widget, 'a');
    await w.run((_, given) => void (ctx = given));
    await expect(ctx.status({ late: true })).rejects.toThrow('after its run had ended');
    await expect(ctx.get(ConfigMap, 'x')).rejects.toThrow('after its run had ended');
  });

  it('drops a call that returns no promise once its run is aborted, and warns of one once it has ended', async () => {
    const w = await world();
    const contexts = {};
    await Promise.all([w.create(Widget, 'aborted'), w.create(Widget, 'ended')]);
    await w.run(({ metadata: { name } }, ctx) => {
      contexts[name] = ctx;
      return name === 'aborted' && aborted(ctx);
    });
    await w.delete(Widget, 'aborted');
    for (const ctx of [contexts.aborted, contexts.ended]) {
      ctx.event({ reason: 'Progress', message: 'half way' });
      ctx.condition({ type: 'Ready', status: true, reason: 'Up' });
      ctx.report({ late: true });
      ctx.wakeAfter(100);
      ctx.passed(w.clock.now() + 100);
      ctx.track(createTrigger(), 'key');
    }
    await w.pass(1000);
    expect([w.runs.length, w.proxy.writes()]).toEqual([2, []]);
    expect(w.complaints.map(({ name, msg }) => [name, msg.split(':')[0]].join(' '))).toEqual(
      ['event', 'condition', 'report', 'wakeAfter', 'passed', 'track'].map((call) => `ended ctx.${call} did nothing`),
    );
  });

  it('names work that takes longer than the timeout and starts again, and not work that gets further', async () => {
    const w = await world();
    await Promise.all([w.create(Widget, 'again'), w.create(Widget, 'further')]);
    await w.run(
      async ({ metadata: { name } }, ctx) => {
        for (let part = 0; part < 8; part++) {
          if (name === 'further' && (await ctx.get(ConfigMap, `part${part}`))) continue;
          await new Promise((resolve) => w.clock.after(400, resolve));
          ctx.signal.throwIfAborted();
          if (name === 'further') await ctx.apply(ConfigMap, { metadata: { name: `part${part}` } });
          else await ctx.status({ part });
        }
      },
      { timeout: '1s' },
    );
    await w.pass(2600);
    expect(w.findings).toMatchObject([
      {
        finding: 'failing',
        name: 'again',
        message: expect.stringMatching(/starts from the beginning.*longer than 1s/),
        remedy: expect.stringContaining('"timeout"'),
      },
    ]);
    await w.pass(5000);
    expect([(await w.names(ConfigMap)).length, w.findings.length]).toEqual([8, 1]);
  });

  it('stops after 10 s though a run hangs, and leaves no timer', async () => {
    const { w } = await hungWorld();
    const began = w.clock.now();
    await w.stop();
    expect(w.clock.now() - began).toBe(10_000);
    await expect.poll(() => [w.clock.pending, w.proxy.sockets.size]).toEqual([0, 0]);
  });
});
