import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { watching } from '../doctor/watching.ts';
import { asset } from '../support/assets.ts';
import { evenkeel, launch } from '../support/command.ts';
import { inMemoryCluster, machinesOf } from './in-memory-cluster.ts';
import { Management } from './management.ts';
import { lacksUpstream, MANAGERS } from './programs.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.1'];

describe.skipIf(lacksUpstream(...MANAGERS, 'test-provider'))('evenkeel doctor', () => {
  it.for([
    ["upstream's", MANAGERS, MANAGERS],
    ['our', [], ['cluster-api']],
  ] as const)(
    'reports nothing while %s Cluster API creates, rolls and deletes a cluster',
    async ([, components, core]) => {
      const management = await Management.create();
      onTestFinished(() => management.close());
      const { kubeconfig } = management.server;
      await management.install([...components, 'test-provider']);
      await Promise.all(core.map((program) => management.start(program)));
      await management.start('test-provider');
      const plugins = `--flex-volume-plugin-dir=${management.folder}/plugins`;
      launch(asset('kube-controller-manager'), [`--kubeconfig=${kubeconfig}`, '--secure-port=0', plugins]);
      const doctor = await watching(kubeconfig);
      const patch = (object: string, spec: object) =>
        management.kubectl(['patch', object, '--type=merge', '-p', JSON.stringify({ spec })]);
      const allAt = (version: string) =>
        expect.poll(() => machinesOf(management.admin, 'east')).toMatchObject(Array(5).fill({ ready: true, version }));

      await management.apply(inMemoryCluster('east', { version: OLD }));
      await allAt(OLD);
      await patch('kubeadmcontrolplane/east', { version: NEW });
      await patch('machinedeployment/east-workers', { template: { spec: { version: NEW } } });
      await allAt(NEW);
      // What has been left behind needs this long to become a finding.
      await delay(55_000);
      const why = async () => (await evenkeel(['why', 'cluster/east', '--kubeconfig', kubeconfig])).stdout;
      expect(await why()).toBe('Cluster default/east is ready\n');
      await management.kubectl(['delete', 'cluster', 'east', '--timeout=300s']);

      const { status, ever, last } = await doctor.stop();
      console.log(JSON.stringify(last));
      expect({ status, ever }).toEqual({ status: 0, ever: [] });
    },
  );
});
