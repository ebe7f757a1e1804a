import { ApiError, secretText, TerminalError, Waiting } from 'evenkeel';
import { ConfigMap, Secret } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { lacksServer, Widget, world } from '../support/world.ts';

const carryOn = { continueOnError: true };
const fail = (error) => () => Promise.reject(error);

async function running(reconcile, options = {}) {
  const w = await world();
  await w.create(Widget, 'w');
  await w.run((widget, ctx) => reconcile(ctx, widget, w), options);
  const conditions = async () =>
    ((await w.get(Widget, 'w')).status?.conditions ?? []).map(({ type, status, reason, message }) =>
      [type, status, reason, message].join(' ').trim(),
    );
  return { w, conditions };
}

describe.skipIf(lacksServer())('ctx.step', () => {
  it('shows a wait, then a failure, and then success', async () => {
    const { w, conditions } = await running((ctx) =>
      ctx.step('Configured', async () => {
        if (!(await ctx.need(ConfigMap, 'settings')).data) throw new Error('no data');
      }),
    );
    expect(await conditions()).toEqual([`Configured False Waiting ConfigMap ${w.namespace}/settings does not exist`]);
    await w.create(ConfigMap, 'settings');
    expect(await conditions()).toEqual(['Configured False Failed no data']);
    await w.patch(ConfigMap, 'settings', { data: { a: 'b' } });
    await w.settle();
    expect(await conditions()).toEqual(['Configured True Succeeded']);
  });

  it("takes its reasons from the wait, the options and explain, and keeps the run's own word", async () => {
    const { conditions } = await running(async (ctx) => {
      const explain = (error) => (error.message === 'shown' ? { status: 'Unknown', reason: 'Silent' } : undefined);
      await ctx.step({ ...carryOn, condition: ['A', 'B'], reason: 'Ours' }, fail(new Error('no')));
      await ctx.step('A', () => 'a later success hides no failure');
      await ctx.step({ ...carryOn, condition: 'C', reason: 'Ours' }, () => ctx.wait('it', { reason: 'Its' }));
      await ctx.step({ ...carryOn, condition: 'D', explain }, fail(new Error('shown')));
      await ctx.step({ ...carryOn, condition: 'E', explain }, fail(new Error('hidden')));
      await ctx.step({ condition: 'F', successReason: false }, () => undefined);
      await ctx.step({ condition: 'G', successReason: 'Made' }, () => undefined);
    });
    expect(await conditions()).toEqual([
      'A False Ours no',
      'B False Ours no',
      'C False Its it',
      'D Unknown Silent shown',
      'G True Made',
    ]);
  });

  it('carries on, and then fails the run with every failure', async () => {
    const results = [];
    const { w } = await running(async (ctx) => {
      for (const work of [fail(new Waiting('a')), fail(new Error('one')), fail(new TerminalError('two')), () => 4])
        results.push(await ctx.step(carryOn, work));
    });
    expect(results).toEqual([undefined, undefined, undefined, 4]);
    expect(JSON.stringify(w.complaints)).toMatch(/2 steps failed; one; .*two/);
    await w.within(1000, () => w.runs.length > 1);
  });

  it('parks if its steps only wait, with the earliest of their timers', async () => {
    const { w } = await running(async (ctx) => {
      await ctx.step(carryOn, fail(new Waiting('a', { retry: '7s' })));
      await ctx.step(carryOn, fail(new Waiting('b', { retry: '9s' })));
    });
    await w.pass(8000);
    expect([w.gaps, w.parked.length, w.complaints]).toEqual([[7000], 1, []]);
  });

  it('keeps the finalizer when a step has failed, whatever finalize returns', async () => {
    const finalize = async (_, ctx) => {
      void ctx.step(carryOn, () => ctx.need(ConfigMap, 'permit'));
      return 'done';
    };
    const { w } = await running(() => undefined, { finalize });
    await w.delete(Widget, 'w');
    expect(await w.names(Widget)).toEqual(['w']);
    await w.create(ConfigMap, 'permit');
    expect(await w.names(Widget)).toEqual([]);
  });

  it('stops at throwIfStepFailed only after a failure', async () => {
    const reached = [];
    await running(async (ctx) => {
      for (const work of [() => 1, fail(new Waiting('a'))]) {
        await ctx.step(carryOn, work);
        ctx.throwIfStepFailed();
        reached.push(true);
      }
    });
    expect(reached).toEqual([true]);
  });

  it.each([
    ['another object', ConfigMap, 2],
    ['the reconciled object', Widget, 1],
  ])('shows nothing of a stale write to %s, and reruns', async (_, kind, passes) => {
    const [errors, passed] = [[], []];
    const { w, conditions } = await running(async (ctx, widget, { aside, runs }) => {
      if (runs.length > 1) return void passed.push(true);
      const object = kind === Widget ? widget : await aside.create(ConfigMap, 'w');
      await aside.patch(kind, 'w', { metadata: { labels: { a: 'theirs' } } });
      await ctx.step({ ...carryOn, condition: 'A' }, () =>
        ctx
          .update(kind, object, (draft) => void (draft.metadata.labels = { a: 'ours' }))
          .catch((error) => Promise.reject(errors[errors.push(error) - 1])),
      );
      passed.push(true);
    });
    await expect.poll(() => w.runs.length).toBeGreaterThan(1);
    await w.settle();
    expect([errors.map(ApiError.isStale), passed.length, await conditions(), w.complaints]).toEqual([
      [true],
      passes,
      [],
      [],
    ]);
  });

  it.each([
    [['A', Promise.resolve()], /takes a function/],
    [[{ condition: 'A', reason: 'two words' }, () => 1], /one word/],
    [[{ type: 'A' }, () => 1], /no option "type"/],
  ])('refuses %j', async (given, message) => {
    const w = await world();
    await expect(w.once((ctx) => ctx.step(...given))).rejects.toThrow(message);
  });
});

describe.skipIf(lacksServer())('Small reads and waits', () => {
  it('ctx.exists wakes only when the object comes or goes', async () => {
    const seen = [];
    const { w } = await running(async (ctx) => seen.push(await ctx.exists(ConfigMap, 'x')));
    await w.create(ConfigMap, 'x');
    await w.patch(ConfigMap, 'x', { metadata: { labels: { a: 'b' } } });
    await w.delete(ConfigMap, 'x');
    expect(seen).toEqual([false, true, false]);
  });

  it('ctx.wait sets no timer with retry: false', async () => {
    const { w } = await running((ctx) => ctx.wait('a change', { retry: false }));
    await w.pass(300_000);
    expect([w.runs.length, w.parked.length]).toEqual([1, 1]);
  });

  it("secretText gives a Secret's value as text, which stays out of the log", async () => {
    const w = await world();
    await w.create(Secret, 's', { stringData: { password: 'pässword-1', empty: '' } });
    const texts = await w.once(async (ctx) => {
      const secret = await ctx.get(Secret, 's');
      ctx.log.info(`it is ${secretText(secret, 'password')}`);
      return ['password', 'empty', 'absent', 'constructor'].map((key) => secretText(secret, key));
    });
    expect(texts).toEqual(['pässword-1', '', undefined, undefined]);
    expect(JSON.stringify(w.logs)).not.toContain('pässword-1');
  });

  it('ApiError.isStale is false for a conflict between field managers', async () => {
    const w = await world();
    await w.create(ConfigMap, 'x', { data: { a: 'theirs' } });
    const manifest = { metadata: { name: 'x' }, data: { a: 'ours' } };
    const error = await w.once((ctx) => ctx.apply(ConfigMap, manifest, { owner: false, force: false }).catch((e) => e));
    expect([error.reason, ApiError.isStale(error)]).toEqual(['Conflict', false]);
  });
});
