import {
  Cluster,
  ClusterResourceSet,
  Machine,
  MachineDeployment,
  MachineHealthCheck,
  MachinePool,
} from 'evenkeel/cluster-api';
import { ConfigMap } from 'evenkeel/kinds';
import { expect, it } from 'vitest';
import { sampled } from '../../support/sampled.ts';
import { addAddOn } from './add-ons.ts';
import { allowDisruptions } from './drain.ts';
import { emptyStage, stageWithCluster } from './stage.ts';
import { allWell, conditionsOf, nameOf } from './wire.ts';

const MINUTE = 60_000;

/** Deletes the Cluster, with a provider that answers at once, and asserts that it is gone in time. */
async function expectDeletionWithin(s, limit) {
  const deadline = s.w.clock.now() + limit;
  await s.w.delete(Cluster, 'prod');
  while ((await s.w.get(Cluster, 'prod')) && s.w.clock.now() < deadline) {
    if (!(await s.provider.step())) await s.w.pass(Math.min(500, deadline - s.w.clock.now()));
  }
  const kinds = [Cluster, Machine, MachinePool, s.kinds.InfraCluster, s.kinds.InfraMachine];
  expect((await Promise.all(kinds.map((kind) => s.w.names(kind)))).flat()).toEqual([]);
}

export function faults() {
  it('Duplicate watch: five checks share one Node watch, and nothing runs or is logged while nothing changes', async () => {
    const s = await stageWithCluster('v1beta2');
    const { w, workload } = s;
    const [machine] = await s.addDeployment({ replicas: 2 });
    for (const name of ['a', 'b', 'c', 'd', 'e']) await s.addCheck({}, name);
    const healthy = async () => (await w.list(MachineHealthCheck)).map(({ status }) => status.currentHealthy);
    expect([await healthy(), w.dials.length, workload.proxy.watchesOf('nodes').length]).toEqual([
      [2, 2, 2, 2, 2],
      1,
      1,
    ]);
    // One list, whether it is streamed or falls back to pages.
    expect(workload.proxy.requests({ plural: 'nodes', name: '' }).length).toBeLessThanOrEqual(3);

    const activity = () => [s.runs.length, w.logs.length, w.proxy.writes().length, workload.proxy.writes().length];
    const before = activity();
    await w.pass(11 * MINUTE);
    expect(s.runs.slice(before[0])).toEqual([]);
    expect([activity(), workload.proxy.watchesOf('nodes').length]).toEqual([before, 1]);

    await s.provider.report(machine.status.nodeRef.name, { Ready: 'False' });
    await s.settle();
    expect([await healthy(), w.dials.length, workload.proxy.watchesOf('nodes').length]).toEqual([
      [1, 1, 1, 1, 1],
      1,
      1,
    ]);
  });

  sampled([10], [60])(
    'Back-off build-up: an add-on is applied within 5 s of the server answering, after %i min',
    async (minutes) => {
      const s = await emptyStage('v1beta1');
      const restore = await s.cutOff('refuses');
      await s.addCluster();
      await addAddOn(s, 'network');
      await s.w.pass(minutes * MINUTE);
      expect((await s.conditions(ClusterResourceSet, 'network')).ResourcesApplied).toMatch(/^False\//);
      expect(await s.conditions(Cluster, 'prod')).toMatchObject({ RemoteConnectionProbe: 'False/ProbeFailed' });
      expect([s.w.findings, s.w.complaints.filter(({ msg }) => /unreachable/.test(msg)).length]).toEqual([[], 1]);

      await restore();
      await s.w.within(5000, () => s.workload.proxy.writes({ plural: 'configmaps', status: 201 }).length > 0);
      expect(await s.workload.names(ConfigMap)).toEqual(['network']);
      expect(await s.conditions(ClusterResourceSet, 'network')).toMatchObject({ ResourcesApplied: 'True/Applied' });
      expect(await s.conditions(Cluster, 'prod')).toMatchObject({ Available: 'True/Available' });
    },
  );

  it("fails a Machine without a Node within 1 s of its startup timeout, counted from the server's stamp", async () => {
    // With the clock behind the server's, the Machine's creation is the latest of the times that count.
    const s = await stageWithCluster('v1beta2', Date.now() - 5000);
    await s.addCheck({ checks: { nodeStartupTimeoutSeconds: 30 } });
    s.provider.holds.add('kubelet');
    const [machine] = await s.addDeployment();
    await s.w.pass(Date.parse(machine.metadata.creationTimestamp) + 29_999 - s.w.clock.now());
    expect((await s.conditions(Machine, nameOf(machine))).HealthCheckSucceeded ?? '').not.toMatch(/^False/);
    await s.w.pass(1001);
    expect(await s.conditions(Machine, nameOf(machine))).toMatchObject({
      HealthCheckSucceeded: 'False/NodeStartupTimeout',
    });
  });

  it('makes all Machines on a server that takes 2 s for each write, with no run past its deadline', async () => {
    const s = await stageWithCluster('v1beta2');
    const isForSet = ({ query }) => query.get('fieldManager')?.includes('machineset');
    s.w.proxy.inject(isForSet, ({ stall, pass }) => {
      stall();
      s.w.clock.after(2000, () => void s.w.during(pass()));
    });
    await s.w.create(MachineDeployment, 'workers', { spec: s.deploymentSpec({ replicas: 7 }) });
    await s.w.pass(2 * MINUTE);
    expect([(await s.w.names(Machine)).length, s.w.complaints]).toEqual([7, []]);
  });

  sampled(['froze during a drain'], ['has just frozen', 'was frozen when the operator started'])(
    'Hung worker: a Cluster whose API server %s is gone within 10 s',
    async (when) => {
      const s = await stageWithCluster('v1beta2');
      const [machine] = await s.addDeployment({ replicas: 2 });
      await s.addPool();
      await s.addCheck();
      await addAddOn(s, 'network');
      await s.addPod('guarded', machine, { labels: { guarded: 'yes' } });
      await allowDisruptions(s, 0);
      if (when.includes('started')) await s.w.stop();
      await s.cutOff('is frozen');
      s.provider.holds.add('kubelet');
      if (when.includes('started')) await s.start();
      if (when.includes('drain')) await s.w.delete(Machine, nameOf(machine));
      await expectDeletionWithin(s, 10_000);
    },
  );

  sampled([['is frozen', 'restarts']], [['refuses', 'runs on']])(
    'counts no Machine as unhealthy while the cluster %s and the operator %s, nor when it is back',
    async (how, operator) => {
      const s = await stageWithCluster('v1beta2');
      const machines = await s.addDeployment({ replicas: 2 });
      const unhealthyMachineConditions = ['NodeReady', 'NodeHealthy'].map((type) => ({
        type,
        status: 'Unknown',
        timeoutSeconds: 10,
      }));
      await s.addCheck({ checks: { nodeStartupTimeoutSeconds: 30, unhealthyMachineConditions } });
      // The last that the operator hears of this Node is bad, and it recovers unseen.
      await s.provider.report(machines[0].status.nodeRef.name, { Ready: 'False' });
      await s.settle();
      const changes = s.recordComingsAndGoings();
      const restore = await s.cutOff(how);
      await s.provider.report(machines[0].status.nodeRef.name);
      if (operator === 'restarts') {
        await s.w.stop();
        await s.start();
      }
      await s.w.pass(7 * MINUTE);
      expect(await s.conditions(Cluster, 'prod')).toMatchObject({ RemoteConnectionProbe: 'False/ProbeFailed' });
      expect((await s.w.list(Machine)).map(conditionsOf)).toMatchObject(
        machines.map(() => ({ NodeReady: 'Unknown/ConnectionDown', NodeHealthy: 'Unknown/ConnectionDown' })),
      );

      await restore();
      await s.pass(MINUTE);
      const verdicts = s.w.proxy
        .writes({ plural: 'machines', subresource: 'status' })
        .flatMap(({ body }) => JSON.parse(body).status?.conditions ?? [])
        .filter(({ type }) => ['HealthCheckSucceeded', 'OwnerRemediated'].includes(type));
      expect(new Set(verdicts.map(({ reason }) => reason))).toEqual(new Set(['HealthCheckSucceeded']));
      expect(changes()).toEqual([]);
      expect((await s.w.get(MachineDeployment, 'workers')).status).toMatchObject(allWell(2));
      expect((await s.w.get(MachineHealthCheck, 'check')).status.currentHealthy).toBe(2);
    },
  );
}
