import { Cluster, KubeadmControlPlane, Machine, MachineDeployment } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { imageOf } from './deployments.ts';
import { inMemoryCluster, machinesOf } from './in-memory-cluster.ts';
import { lacksUpstream } from './programs.ts';
import { PROGRAMS, underUpstream } from './takeover.ts';

const CLUSTERS = ['v1beta1', 'v1beta2'];

describe.skipIf(lacksUpstream(...PROGRAMS))('evenkeel cluster takeover', () => {
  it("takes upstream's clusters over, upgrades them, and gives them back, and replaces no other Machine", async () => {
    const { management, admin, takeover } = await underUpstream();
    const machines = async () => (await Promise.all(CLUSTERS.map((name) => machinesOf(admin, name)))).flat();
    const untilReady = (version) =>
      expect.poll(machines, { timeout: 900_000 }).toMatchObject(Array(10).fill({ ready: true, version }));

    /** Whoever runs now has looked at every Machine, since it has passed a new label down, and finds all up to date. */
    async function expectKept(before, label: string) {
      const metadata = { labels: { 'example.com/manager': label } };
      for (const name of CLUSTERS) {
        await admin.patch(KubeadmControlPlane, name, { spec: { machineTemplate: { metadata } } });
        await admin.patch(MachineDeployment, `${name}-workers`, { spec: { template: { metadata } } });
      }
      await expect.poll(() => admin.names(Machine, { labelSelector: `example.com/manager=${label}` })).toHaveLength(10);
      for (const kind of [KubeadmControlPlane, MachineDeployment])
        await expect
          .poll(async () =>
            (await admin.list(kind)).map(({ metadata, spec, status }) => [
              status.observedGeneration - metadata.generation,
              status.upToDateReplicas - spec.replicas,
            ]),
          )
          .toEqual([
            [0, 0],
            [0, 0],
          ]);
      await expect.poll(machines).toEqual(before);
    }

    for (const api of CLUSTERS)
      await expect.poll(() => management.apply(inMemoryCluster(api, { api })).catch(String)).toBeUndefined();
    await untilReady('v1.33.4');
    const made = await machines();

    expect(await takeover('--image', imageOf('cluster-api'))).toMatchObject({ status: 0, stderr: '' });
    await expectKept(made, 'ours');
    for (const api of CLUSTERS) await management.apply(inMemoryCluster(api, { api, version: 'v1.34.1' }));
    await untilReady('v1.34.1');
    const upgraded = await machines();
    const older = await admin.get({ apiVersion: 'cluster.x-k8s.io/v1beta1', kind: Cluster.kind }, 'v1beta1');
    expect(older.status).toMatchObject({ controlPlaneReady: true, infrastructureReady: true });
    expect(management.log('cluster-api')).not.toMatch(/forbidden|"level":"error"/);

    expect(await takeover('--undo')).toMatchObject({ status: 0, stderr: '' });
    await expectKept(upgraded, 'upstream');
  });
});
