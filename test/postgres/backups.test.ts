import { Namespace } from 'evenkeel/kinds';
import { startTestCluster } from 'evenkeel/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Database } from '../../examples/postgres/database.ts';
import operator from '../../examples/postgres/operator.ts';
import { outside } from '../../examples/postgres/outside.ts';

const secret = {
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 's3' },
  stringData: { accessKeyId: 'dummy-id', secretAccessKey: 'dummy-key' },
};
const shop = (backup) => ({
  metadata: { name: 'shop' },
  spec: {
    storage: { size: '1Gi', className: 'any' },
    backup: {
      endpoint: 'https://s3.example.com',
      bucket: 'backups',
      credentials: 's3',
      everyHours: 1,
      keep: 2,
      ...backup,
    },
  },
});

async function backedUp(backup) {
  const cluster = await startTestCluster({ operator, outside, objects: [secret], namespace: 'shop' });
  onTestFinished(() => cluster.stop());
  await cluster.apply(Database, shop(backup));
  await cluster.advance('4h30m');
  const keys = () => [...cluster.outside.bucket.keys()];
  return { cluster, keys, hours: () => keys().map((key) => /T(\d\d)/.exec(key)[1]) };
}

describe("The PostgreSQL example's backups", () => {
  it('outlive their Database, also if another takes its name', async () => {
    const { cluster, keys, hours } = await backedUp({});
    const before = keys();
    expect(hours()).toEqual(['03', '04']);
    await cluster.delete(Database, 'shop');
    await cluster.settle();
    await cluster.apply(Database, shop({}));
    await cluster.advance('3h');
    expect(keys()).toEqual(expect.arrayContaining(before));
  });

  it('do not go back in time when the period is made longer', async () => {
    const { cluster, hours } = await backedUp({});
    await cluster.patch(Database, 'shop', { spec: { backup: { everyHours: 24 } } });
    await cluster.settle();
    expect([hours(), (await cluster.get(Database, 'shop')).status.lastBackup]).toEqual([
      ['03', '04'],
      expect.stringContaining('T04'),
    ]);
  });

  it('do not hold up the deletion of a namespace', async () => {
    const { cluster } = await backedUp({ deleteWithDatabase: true });
    await cluster.delete(Namespace, 'shop');
    await cluster.settle();
    expect(await cluster.get(Namespace, 'shop')).toBeUndefined();
  });
});
