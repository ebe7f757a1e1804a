import { secretText } from 'evenkeel';
import { PersistentVolumeClaim, Pod, Secret } from 'evenkeel/kinds';
import { defineScenario } from 'evenkeel/testing';
import { Database } from './database.ts';
import operator from './operator.ts';
import { outside } from './outside.ts';

const HOUR = 3_600_000;
const backup = {
  endpoint: 'https://s3.example.com',
  bucket: 'backups',
  credentials: 's3',
  everyHours: 1,
  keep: 1,
  deleteWithDatabase: true,
};

export default defineScenario({
  operator,
  outside,
  objects: [
    {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: 'growing' },
      provisioner: 'example.com',
      allowVolumeExpansion: true,
    },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 's3' },
      stringData: { accessKeyId: 'simulated-id', secretAccessKey: 'simulated-key' },
    },
    {
      apiVersion: 'postgres.example.com/v1',
      kind: 'Database',
      metadata: { name: 'shop' },
      spec: { replicas: 0, storage: { size: '1Gi', className: 'growing' }, backup },
    },
  ],
  // Over an hour goes by after the last step, so a later backup is made and the first is pruned.
  steps: [
    (world) =>
      world.patch(Database, 'shop', { spec: { replicas: 1, storage: { size: '2Gi' }, settings: { work_mem: '8MB' } } }),
  ],
  invariants: {
    'each backup is from an hour of its own': ({ outside: { bucket } }) =>
      new Set([...bucket.keys()].map((key) => key.split(':')[0])).size === bucket.size,
  },
  goal(world) {
    const pods = world.list(Pod).map(({ spec }) => spec?.containers[0]?.args?.join());
    const sizes = world.list(PersistentVolumeClaim).map(({ status }) => status?.capacity?.storage);
    const { bucket, postgres } = world.outside;
    const thisHour = new Date(Math.floor(world.now() / HOUR) * HOUR).toISOString().split(':')[0];
    return (
      pods.join() === '--work_mem=8MB,--work_mem=8MB' &&
      sizes.join() === '2Gi,2Gi' &&
      postgres.password === secretText(world.get(Secret, 'shop'), 'password') &&
      bucket.size <= backup.keep &&
      [...bucket.keys()].some((key) => key.includes(`/${thisHour}`))
    );
  },
});
