import { describe, it, onTestFinished } from 'vitest';
import { buildPeers, RIVAL } from '../../bench/compare/peers.ts';
import { createItems, itemsIn, settle } from '../../bench/items.ts';
import { Relay } from '../../bench/relay.ts';
import { evenkeel } from '../support/command.ts';
import { scratchFolder } from '../support/scratch-folder.ts';
import { kubeconfigFor } from '../support/server.ts';
import { eventually } from '../support/waiting.ts';
import { Cluster, lacksCluster } from './cluster.ts';
import {
  expectExactly,
  LOOPS,
  plantDeadApis,
  plantLoops,
  plantStalls,
  SLOW,
  STALLS,
  untilNamespacesAreHeld,
} from './faults.ts';
import { keepBusy } from './healthy.ts';

async function started() {
  const cluster = await Cluster.start();
  onTestFinished(() => cluster.stop());
  return cluster;
}

describe.skipIf(lacksCluster())('evenkeel doctor, in its usual minute', { tags: ['long'], timeout: 900_000 }, () => {
  it('names every fault that kubectl and kube-controller-manager plant, and nothing of their healthy work', async () => {
    const cluster = await started();
    const kubeconfig = await cluster.prepare();
    await keepBusy(cluster);
    await plantStalls(cluster);
    await untilNamespacesAreHeld(cluster);
    await plantDeadApis(cluster);
    await plantLoops(cluster);
    const { stdout } = await evenkeel(['doctor', '--kubeconfig', kubeconfig, '--json']);
    expectExactly(JSON.parse(stdout).findings, [...STALLS, ...LOOPS, ...SLOW]);
  });

  it("names those of controller-runtime's five faults that show in the cluster", async ({ skip }) => {
    const [peer] = buildPeers([RIVAL]);
    if (!peer) return skip('it needs Go');
    const cluster = await started();
    const { server } = cluster;
    await settle(server, 'default', '--install-crds');
    const kubeconfig = await cluster.prepare();
    await cluster.call('POST', '/api/v1/nodes', { metadata: { name: 'node' } });
    const remotes = {};
    for (const work of ['duplicate-watch', 'unknown-kind', 'lost-wake-up', 'back-off', 'hung-worker']) {
      const remote = (remotes[work] = await new Relay(server).listen());
      onTestFinished(() => remote.close());
      const away = scratchFolder({ kubeconfig: kubeconfigFor(remote.endpoint) })('kubeconfig');
      if (work === 'back-off') remote.close();
      await createItems(server, work, 1);
      const [program, ...args] = peer.command(work);
      cluster.run('nice', [program, ...args], {
        KUBECONFIG: server.kubeconfig,
        REMOTE_KUBECONFIG: away,
        NAMESPACE: work,
        WORK: work,
        // With client-go's pings, the call would hang for only 45 s, and the Item would be gone by the report.
        HTTP2_READ_IDLE_TIMEOUT_SECONDS: '0',
      });
    }
    const item = (work: string) => `${itemsIn(work)}/item-0`;
    // The controller looks for an owner of this kind, as the garbage collector does for this reference.
    const ownerReferences = [{ apiVersion: 'late.example.com/v1', kind: 'Owner', name: 'item-0', uid: '1' }];
    await cluster.call('PATCH', item('unknown-kind'), { metadata: { ownerReferences } });
    await eventually(
      async () => (await cluster.call('GET', item('hung-worker'))).status?.value,
      'the other cluster has answered',
    );
    remotes['hung-worker'].freeze();
    await cluster.call('DELETE', item('hung-worker'));

    const { stdout } = await evenkeel(['doctor', '--kubeconfig', kubeconfig, '--json']);
    expectExactly(JSON.parse(stdout).findings, [
      /^stall 1 Item hung-worker\/item-0: .* by the finalizer bench.example.com\/cluster \(set by controller-runtime\)$/,
      /^unknown-kind 1 Item unknown-kind\/item-0: .* no kind Owner in late.example.com\/v1/,
    ]);
  });
});
