import { Cluster, Machine } from 'evenkeel/cluster-api';
import { describe, expect, it, onTestFinished } from 'vitest';
import { lacks } from '../support/assets.ts';
import { evenkeel } from '../support/command.ts';
import { imageOf, runDeployments } from './deployments.ts';
import { Management } from './management.ts';
import { lacksUpstream, MANAGERS } from './programs.ts';
import { deleteCluster, IN_MEMORY, objectsOf, TEMPLATES, untilRunning } from './topologies.ts';

const ALL = [...MANAGERS, 'test-provider'] as const;

describe.skipIf(lacksUpstream(...ALL) || lacks(TEMPLATES))('evenkeel cluster takeover', () => {
  it("takes a cluster of upstream's class over, upgrades it, and gives it back, and replaces no other Machine", async () => {
    const management = await Management.create();
    onTestFinished(() => management.close());
    const { admin, server } = management;
    await management.install(ALL, { all: true });
    await management.start('garbage-collector');
    runDeployments(management);
    const takeover = (...flags) =>
      evenkeel(['cluster', 'takeover', '--kubeconfig', server.kubeconfig, '--yes', ...flags]);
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
