import { defineController, defineOperator, defineResource, withVersions } from 'evenkeel';
import { startEmbedded } from 'evenkeel/embedded';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { Admin, CRD } from '../support/admin.ts';
import { Shop } from './shop.ts';

const Farm = defineResource({
  apiVersion: 'example.com/v1',
  kind: 'Farm',
  spec: z.object({ size: z.int() }),
  status: z.object({ seen: z.int() }),
});
const OldFarm = { apiVersion: 'example.com/v1alpha1', kind: 'Farm' };

const v1alpha1 = {
  spec: z.object({ count: z.int(), region: z.string().optional() }),
  status: z.object({ seen: z.int(), conditions: z.array(z.string()) }),
  scale: { specReplicasPath: '.spec.count', statusReplicasPath: '.status.seen' },
  toCurrent: ({ spec }) => ({ spec: { size: spec.count }, status: {}, labels: { old: undefined } }),
  fromCurrent: ({ spec, status, crd }) => ({
    spec: { count: spec.size, region: crd('farms.example.com')?.labels?.region },
    status: { conditions: status?.conditions?.map(({ type }) => type) },
    labels: { old: 'yes' },
  }),
};

describe('withVersions', () => {
  it('serves a version that has its own conditions, labels and scale, and that reads a CRD', async () => {
    const cluster = await startEmbedded();
    onTestFinished(() => cluster.stop());
    const reconcile = (_, ctx) => ctx.condition({ type: 'Ready', status: true, reason: 'Fine' });
    const controllers = [defineController({ name: 'farms', for: Farm, reconcile })];
    const resources = [withVersions(Farm, { v1alpha1 })];
    await cluster.start(defineOperator({ name: 'farms', controllers, resources }), {
      installCrds: true,
      logLevel: 'warn',
    });
    const admin = new Admin(await cluster.serve(), 'default');

    await admin.create(OldFarm, 'a', { spec: { count: 2 } });
    await expect
      .poll(() => admin.get(OldFarm, 'a'))
      .toMatchObject({ metadata: { labels: { old: 'yes' } }, status: { conditions: ['Ready'] } });
    await admin.patch(CRD, 'farms.example.com', { metadata: { labels: { region: 'north' } } });
    expect((await admin.get(OldFarm, 'a')).spec).toEqual({ count: 2, region: 'north' });
    await admin.patch(OldFarm, 'a/scale', { spec: { replicas: 5 } });
    const { metadata, spec } = await admin.get(Farm, 'a');
    expect([metadata.labels, spec, Farm.crd.spec.versions.length]).toEqual([undefined, { size: 5 }, 1]);
  });

  it('refuses a resource that has versions, and a column that names no field', () => {
    expect(() => withVersions(Shop, { v1alpha1 })).toThrow('withVersions Shop: its first argument must be');
    const columns = [{ name: 'Size', jsonPath: '.spec.size' }];
    expect(() => withVersions(Farm, { v1alpha1: { ...v1alpha1, columns } })).toThrow(
      '.spec.size, which does not exist',
    );
  });
});
