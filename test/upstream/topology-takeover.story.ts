import { Cluster, Machine } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { lacks } from '../support/assets.ts';
import { imageOf } from './deployments.ts';
import { lacksUpstream } from './programs.ts';
import { PROGRAMS, underUpstream } from './takeover.ts';
import { deleteCluster, IN_MEMORY, objectsOf, TEMPLATES, untilRunning } from './topologies.ts';

describe.skipIf(lacksUpstream(...PROGRAMS) || lacks(TEMPLATES))('evenkeel cluster takeover', () => {
  it("takes a cluster of upstream's class over, upgrades it, and gives it back, and replaces no other Machine", async () => {
    const { management, admin, takeover } = await underUpstream();
    const copies = () =>
      management.kubectl([
        'get',
        'devmachinetemplates,kubeadmconfigtemplates,machinesets',
        '--output=name',
        '--selector=topology.cluster.x-k8s.io/owned',
      ]);

    /** Whoever runs after the command passes a new label from the topology down to the same Machines. */
    async function expectKept(version: string, manager: string, ...flags) {
      const before = [await untilRunning(admin, 2, version), await copies()];
      const result = await takeover(...flags);
      expect(result).toMatchObject({
        status: 0,
        stderr: '',
        stdout: expect.not.stringContaining('could not be checked'),
      });
      const metadata = { labels: { manager } };
      const [entry] = (await admin.get(Cluster, 'demo')).spec.topology.workers.machineDeployments;
      const topology = { controlPlane: { metadata }, workers: { machineDeployments: [{ ...entry, metadata }] } };
      await admin.patch(Cluster, 'demo', { spec: { topology } });
      await expect.poll(() => admin.names(Machine, { labelSelector: `manager=${manager}` })).toHaveLength(2);
      expect([await untilRunning(admin, 2, version), await copies()]).toEqual(before);
    }

    await expect.poll(() => management.apply(objectsOf(IN_MEMORY)).catch(String)).toBeUndefined();
    await expectKept('v1.33.4', 'ours', '--image', imageOf('cluster-api'));

    // With another template, so that upstream also gets copies that we made.
    const template = { apiVersion: 'bootstrap.cluster.x-k8s.io/v1beta2', kind: 'KubeadmConfigTemplate' };
    await admin.patch(Cluster, 'demo', { spec: { topology: { version: 'v1.34.1' } } });
    await admin.patch(template, 'in-memory-default-worker-bootstraptemplate', {
      spec: { template: { spec: { preKubeadmCommands: ['date'] } } },
    });
    await untilRunning(admin, 2, 'v1.34.1');
    await expect.poll(async () => (await copies()).trim().split('\n')).toHaveLength(4);
    expect(management.log('cluster-api')).not.toMatch(/forbidden|"level":"error"/);

    await expectKept('v1.34.1', 'upstream', '--undo');
    await deleteCluster(management);
  });
});
