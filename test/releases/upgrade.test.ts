import { defineController, defineResource, defineWebhook } from 'evenkeel';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { lacksControlPlane } from '../support/assets.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { call } from '../support/server.ts';
import { deployment } from './deployment.ts';

/**
 * 1 has a size, and a finalizer.
 * 2 adds a color, a validating webhook, an older version with its conversion, and a controller with a finalizer.
 * 3 drops the color, that webhook and that controller; adds a tier and a defaulting webhook; and renames the first one.
 */
function releasesIn(group: string) {
  const versions = {
    v1alpha1: {
      spec: z.object({ count: z.int() }),
      toCurrent: ({ spec }) => ({ spec: { size: spec.count } }),
      fromCurrent: ({ spec }) => ({ spec: { count: spec.size } }),
    },
  };
  const shop = (spec, status, options = {}) =>
    defineResource({
      apiVersion: `${group}/v1`,
      kind: 'Shop',
      spec: z.object(spec),
      status: z.object(status),
      ...options,
    });
  const text = z.string().optional();
  const One = shop({ size: z.int().max(100) }, { seen: z.int() });
  const Two = shop({ size: z.int(), color: text }, { seen: z.int(), backup: text }, { versions });
  const Three = shop({ size: z.int(), tier: text }, { seen: z.int() }, { versions });
  const finalize = () => 'done';
  const keeper = (name, kind) =>
    defineController({ name, for: kind, reconcile: ({ spec }, ctx) => ctx.status({ seen: spec.size }), finalize });
  const backup = defineController({
    name: 'backup',
    for: Two,
    reconcile: (_, ctx) => ctx.status({ backup: 'made' }),
    finalize,
  });
  const validating = defineWebhook({ for: Two, validate: ({ spec }) => (spec.size === 13 ? ['unlucky'] : []) });
  const defaulting = defineWebhook({ for: Three, default: ({ spec }) => void (spec.tier ??= 'basic') });
  return {
    Shop: One,
    1: { controllers: [keeper('keeper', One)] },
    2: { controllers: [keeper('keeper', Two), backup], webhooks: [validating] },
    3: { controllers: [keeper('manager', Three)], webhooks: [defaulting] },
  };
}

describe.skipIf(lacksControlPlane())('An operator that goes through three releases and back', () => {
  it('loses nothing that is stored, and blocks nothing without a finding', async () => {
    const plane = await startControlPlane();
    onTestFinished(() => plane.stop());
    const { w, group, start } = await deployment(plane);
    const { Shop, ...releases } = releasesIn(group);
    const OldShop = { apiVersion: `${group}/v1alpha1`, kind: 'Shop' };
    const running = new Map();
    const findings = () => [...running.values()].flatMap((replica) => replica.findings());
    const tryWrite = async (spec, kind = Shop) => {
      const headers = { 'content-type': 'application/apply-patch+yaml' };
      const object = { apiVersion: kind.apiVersion, kind: 'Shop', metadata: { name: 'probe' }, spec };
      const { body } = await call(
        plane,
        'PATCH',
        `${w.path(kind, 'probe')}?dryRun=All&fieldManager=a`,
        object,
        headers,
      );
      return body.spec ?? body.message;
    };
    /** The API server takes up a changed CRD or webhook a moment later. */
    const expectWrite = (spec, outcome, kind?) =>
      expect.poll(() => tryWrite(spec, kind), { timeout: 10_000 }).toEqual(outcome);
    const stored = new Map();
    const store = async (name, spec) => {
      await w.create(Shop, name, { spec });
      await w.pass(1000);
      const { spec: kept, status } = await w.get(Shop, name);
      expect({ spec: kept, status }).toMatchObject({ spec, status: { seen: spec.size } });
      stored.set(name, { spec: kept, status });
    };
    /** A write is what makes pruning last. */
    const expectNothingLost = async () => {
      for (const [name, fields] of stored)
        expect(await w.patch(Shop, name, { metadata: { labels: { at: String(w.clock.now()) } } })).toMatchObject(
          fields,
        );
    };
    const join = async (release: number) => {
      running.set(release, await start(releases[release], { elect: true }));
      await w.pass(20_000);
      await expectNothingLost();
    };
    const leave = async (release: number, how: 'stop' | 'kill') => {
      await running.get(release)[how]();
      running.delete(release);
      await w.pass(how === 'kill' ? 60_000 : 1000);
      // While the API server still calls a webhook that was removed, the clock must not run.
      await expectWrite({ size: 1 }, expect.objectContaining({ size: 1 }));
      await w.pass(15_000);
    };
    /** Deletes an object, and gives the finalizers that hold it, each of which a finding must name. */
    const remove = async (name) => {
      stored.delete(name);
      await w.delete(Shop, name);
      await w.pass(1000);
      const held = (await w.get(Shop, name))?.metadata.finalizers ?? [];
      const told = findings().filter((finding) => finding.name === name);
      expect(told.flatMap(({ message }) => message.match(/evenkeel\/\w+/g))).toEqual(held);
      return held.toSorted();
    };

    await join(1);
    await store('first', { size: 1 });
    await store('first-to-go', { size: 1 });

    await join(2);
    await expectWrite({ size: 13 }, expect.stringContaining('unlucky'));
    await expectWrite({ count: 2 }, { count: 2 }, OldShop);
    expect(await remove('first-to-go')).toEqual([]);
    await leave(1, 'stop');
    await store('second', { size: 200, color: 'red' });
    await store('second-to-go', { size: 2, color: 'blue' });
    expect(stored.get('second').status.backup).toBe('made');

    await join(3);
    await expectWrite({ size: 3 }, { size: 3, tier: 'basic' });
    // Each webhook is served by one of the two replicas behind the address.
    for (let attempt = 0; attempt < 5; attempt++) expect(await tryWrite({ size: 13 })).toContain('unlucky');
    expect(w.logs.filter(({ finding }) => finding)).toEqual([]);
    await leave(2, 'kill');
    await expectWrite({ size: 13 }, { size: 13, tier: 'basic' });
    await expectNothingLost();
    await store('third', { size: 3, tier: 'gold' });
    await store('third-to-go', { size: 3 });
    expect(findings()).toEqual([]);
    expect(await remove('second-to-go')).toEqual(['evenkeel/backup', 'evenkeel/keeper']);

    await join(2);
    await leave(3, 'stop');
    await expectWrite({ size: 3 }, { size: 3 });
    await expectWrite({ size: 13 }, expect.stringContaining('unlucky'));
    await expectNothingLost();
    expect([await w.get(Shop, 'second-to-go'), findings()]).toEqual([undefined, []]);

    await join(1);
    await expectWrite({ count: 2 }, { count: 2 }, OldShop);
    expect(findings()).toEqual([]);
    await leave(2, 'stop');
    await expectWrite({ size: 13 }, { size: 13 });
    await expectNothingLost();
    expect(stored.get('third').spec.tier).toBe('gold');
    expect(await tryWrite({ count: 2 }, OldShop)).toContain('conversion webhook');
    expect(findings()).toMatchObject([
      { finding: 'invalid', name: 'second' },
      { finding: 'leftover', name: Shop.crd.metadata.name },
    ]);
    expect(await remove('third-to-go')).toEqual(['evenkeel/backup', 'evenkeel/manager']);
    await store('last', { size: 4 });
    expect(await remove('last')).toEqual([]);
    await w.stop();
  });
});
