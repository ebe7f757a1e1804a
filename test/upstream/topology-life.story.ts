import { Cluster } from 'evenkeel/cluster-api';
import { describe, expect, it, onTestFinished } from 'vitest';
import { lacks } from '../support/assets.ts';
import { Management } from './management.ts';
import { lacksUpstream } from './programs.ts';
import { complaintsOf, deleteCluster, IN_MEMORY, objectsOf, TEMPLATES, untilRunning } from './topologies.ts';

describe.skipIf(lacksUpstream('test-provider') || lacks(TEMPLATES))(
  "Upstream's in-memory class, under our core",
  () => {
    it('gives a cluster that is created, scaled, upgraded and deleted', async () => {
      const management = await Management.create();
      onTestFinished(() => management.close());
      const { admin } = management;
      await management.install(['test-provider']);
      await management.start('cluster-api');
      await Promise.all([management.start('test-provider'), management.start('garbage-collector')]);

      await management.apply(objectsOf(IN_MEMORY));
      const created = await untilRunning(admin, 2, 'v1.33.4');

      await management.apply(objectsOf(IN_MEMORY, { CONTROL_PLANE_MACHINE_COUNT: '3', WORKER_MACHINE_COUNT: '2' }));
      expect(await untilRunning(admin, 5, 'v1.33.4')).toEqual(expect.arrayContaining(created));
      await management.apply(objectsOf(IN_MEMORY));
      await untilRunning(admin, 2, 'v1.33.4');

      await admin.patch(Cluster, 'demo', { spec: { topology: { version: 'v1.34.1' } } });
      await untilRunning(admin, 2, 'v1.34.1');

      await deleteCluster(management);
      expect(complaintsOf(management)).toEqual([]);
    });
  },
);
