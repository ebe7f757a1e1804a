import { defineOperator, defineResource, defineWebhook } from 'evenkeel';
import { startEmbedded } from 'evenkeel/embedded';
import { Secret } from 'evenkeel/kinds';
import { check, defineScenario } from 'evenkeel/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { Admin } from '../support/admin.ts';
import shops, { keeper, OldShop, Shop } from './shop.ts';

async function embedded(operator = shops) {
  const cluster = await startEmbedded();
  onTestFinished(() => cluster.stop());
  const logs = [];
  const options = { installCrds: true, logLevel: 'warn', logDestination: { write: (line) => logs.push(line) } };
  const running = await cluster.start(operator, options);
  return { cluster, running, options, logs, admin: new Admin(await cluster.serve(), 'default') };
}

describe('Webhooks on the embedded server', () => {
  it('default, validate and convert, and keep what an older version has no field for', async () => {
    const { admin, running, logs } = await embedded();
    await admin.create(OldShop, 'a', { spec: { count: 2 } });
    await expect
      .poll(() => admin.get(Shop, 'a'))
      .toMatchObject({ spec: { size: 2, color: 'green' }, status: { seen: 2 } });
    await admin.patch(Shop, 'a', { spec: { color: 'red' } });
    expect((await admin.patch(OldShop, 'a', { spec: { count: 3 } })).spec).toEqual({ count: 3 });
    const { metadata, spec } = await admin.get(Shop, 'a');
    expect([spec, metadata.annotations]).toEqual([{ size: 3, color: 'red' }, undefined]);
    await expect(admin.patch(OldShop, 'a', { spec: { count: 1 } })).rejects.toThrow('spec.size may not shrink');
    await expect(admin.create(Shop, 'b', { spec: { size: 1, mood: 'throws' } })).rejects.toThrow('denied the request');
    await expect(admin.create(Shop, 'b', { spec: { size: 1, mood: 'waits' } })).rejects.toThrow('it waited');
    await admin.create(Shop, 'beast', { spec: { size: 666 } });
    await expect(admin.get(OldShop, 'beast')).rejects.toThrow('that size has no count');
    await running.settled();
    expect(logs).toEqual([]);
  });

  it('let an object go that was stored before their rule was made', async () => {
    const { cluster, running, options, admin } = await embedded(
      defineOperator({ name: 'shops', controllers: [keeper] }),
    );
    await admin.create(Shop, 'a', { spec: { size: 13 } });
    await expect.poll(() => admin.get(Shop, 'a')).toMatchObject({ status: { seen: 13 } });
    await running.stop();
    await cluster.start(shops, options);
    await expect(admin.patch(Shop, 'a', { metadata: { labels: { a: 'b' } } })).rejects.toThrow('unlucky');
    await admin.delete(Shop, 'a');
    await expect.poll(() => admin.names(Shop)).toEqual([]);
  });

  it("are given no object without the spec that its type has, though somebody else's CRD allows that", async () => {
    const names = { apiVersion: 'example.com/v1', kind: 'Crate' };
    const spec = z.object({ size: z.int() });
    const Crate = defineResource({ ...names, spec });
    const validate = (crate, { old }) => (crate.spec.size < (old ? old.spec.size : 0) ? ['it shrinks'] : []);
    const { cluster, admin } = await embedded();
    await admin.install(defineResource({ ...names, spec: spec.optional() }));
    await admin.create(Crate, 'early');
    await cluster.start(
      defineOperator({ name: 'guard', controllers: [], webhooks: [defineWebhook({ for: Crate, validate })] }),
      { logLevel: 'error' },
    );
    await expect(admin.create(Crate, 'late')).rejects.toThrow('denied the request: spec: expected');
    await admin.patch(Crate, 'early', { metadata: { labels: { a: 'b' } } });
    expect((await admin.patch(Crate, 'early', { spec: { size: 1 } })).spec).toEqual({ size: 1 });
  });

  it("guard a built-in kind until their operator stops, and keep a Secret's data out of the message", async () => {
    const validate = ({ data }) => [`${atob(data.key)} is weak`];
    const webhooks = [defineWebhook({ for: Secret, validate })];
    const { admin, running } = await embedded(defineOperator({ name: 'guard', controllers: [], webhooks }));
    const write = () => admin.create(Secret, 'a', { data: { key: btoa('hush-hush') } });
    await expect(write()).rejects.toThrow('[redacted] is weak');
    await running.stop();
    await expect(write()).resolves.toMatchObject({ kind: 'Secret' });
  });

  it('refuse the flags that are for a real one', async () => {
    const { cluster } = await embedded();
    await expect(cluster.start(shops, { webhookService: 'a' })).rejects.toThrow('in process');
  });
});

describe('Webhooks in the simulator', () => {
  const scenarioWith = (count) =>
    defineScenario({
      operator: shops,
      objects: [{ ...OldShop, metadata: { name: 'a' }, spec: { count } }],
      goal: (world) => world.list(Shop).every(({ spec, status }) => spec.color === 'green' && status.seen === count),
    });

  it('default and convert', async () => {
    expect(await check(scenarioWith(2), { runs: 30 })).toMatchObject({ runs: 30, findings: [] });
  });

  it('deny', async () => {
    await expect(check(scenarioWith(13), { runs: 1 })).rejects.toThrow('must not be unlucky');
  });
});
