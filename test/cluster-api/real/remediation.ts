import { Cluster, Machine, MachineDeployment, MachineHealthCheck } from 'evenkeel/cluster-api';
import { Event, Node } from 'evenkeel/kinds';
import { expect, it } from 'vitest';
import { stageWithCluster } from './stage.ts';
import { allWell, CLUSTER_NAME, conditionsOf, isDeleting, nameOf, ownersOf } from './wire.ts';

const fail = (s, machine) => s.provider.report(machine.status.nodeRef.name, { Ready: 'False' });
const recover = (s, machine) => s.provider.report(machine.status.nodeRef.name);
const eventsOf = async (s) => (await s.w.list(Event)).map(({ type, reason }) => `${type} ${reason}`);

export function remediation(contract) {
  it('has the owner replace a Machine within 1 s of its timeout, and no sooner', async () => {
    const s = await stageWithCluster(contract);
    const [sick, well] = await s.addDeployment({ replicas: 2 });
    await s.addCheck();
    const check = await s.w.get(MachineHealthCheck, 'check');
    expect([check.metadata.labels, check.metadata.finalizers, ownersOf(check)]).toEqual([
      { [CLUSTER_NAME]: 'prod' },
      undefined,
      ['Cluster/prod'],
    ]);
    expect(check.status).toMatchObject({
      expectedMachines: 2,
      currentHealthy: 2,
      remediationsAllowed: 2,
      targets: [sick, well].map(nameOf),
      observedGeneration: check.metadata.generation,
    });
    expect(conditionsOf(check)).toEqual({ RemediationAllowed: 'True/RemediationAllowed', Paused: 'False/NotPaused' });

    const { status } = await fail(s, sick);
    await s.pass(Date.parse(status.conditions[0].lastTransitionTime) + 29_999 - s.w.clock.now());
    expect(await s.conditions(Machine, nameOf(sick))).toMatchObject({
      NodeReady: 'False/NodeNotReady',
      NodeHealthy: 'False/NodeNotHealthy',
      HealthCheckSucceeded: 'True/HealthCheckSucceeded',
    });
    expect((await s.w.get(MachineHealthCheck, 'check')).status).toMatchObject({
      currentHealthy: 1,
      remediationsAllowed: 1,
    });

    await s.w.pass(1001);
    const marked = await s.w.get(Machine, nameOf(sick));
    expect([isDeleting(marked), conditionsOf(marked)]).toMatchObject([
      true,
      { HealthCheckSucceeded: 'False/UnhealthyNode', OwnerRemediated: 'False/MachineDeleting' },
    ]);
    for (const [kind, name] of [
      [MachineDeployment, 'workers'],
      [Cluster, 'prod'],
    ])
      expect(await s.conditions(kind, name)).toMatchObject({ Remediating: 'True/Remediating' });

    await s.settle();
    const names = await s.w.names(Machine);
    expect([names.includes(nameOf(sick)), names.includes(nameOf(well)), s.provider.hosts.size]).toEqual([
      false,
      true,
      3,
    ]);
    expect((await s.w.get(MachineDeployment, 'workers')).status).toMatchObject(allWell(2));
    expect((await s.w.get(MachineHealthCheck, 'check')).status).toMatchObject({ currentHealthy: 2, targets: names });
    expect(await eventsOf(s)).toContain('Normal MachineMarkedUnhealthy');
  });

  it(
    'asks the provider for external remediation, and withdraws the request when the Machine recovers',
    { tags: ['long'] },
    async () => {
      const s = await stageWithCluster(contract);
      const { Remediation, RemediationTemplate } = s.kinds;
      const machines = await s.addDeployment({ replicas: 2 });
      await s.w.create(RemediationTemplate, 'reboot', { spec: { template: { spec: { action: 'reboot' } } } });
      const templateRef = {
        apiVersion: RemediationTemplate.apiVersion,
        kind: RemediationTemplate.kind,
        name: 'reboot',
      };
      await s.addCheck({ remediation: { templateRef } });
      for (const machine of machines) await fail(s, machine);
      await s.pass(31_000);
      for (const name of machines.map(nameOf)) {
        const request = await s.w.get(Remediation, name);
        expect(request).toMatchObject({
          metadata: {
            labels: { [CLUSTER_NAME]: 'prod' },
            annotations: { 'cluster.x-k8s.io/cloned-from-name': 'reboot' },
          },
          spec: { action: 'reboot' },
        });
        expect(request.metadata.ownerReferences).toMatchObject([{ kind: 'Machine', name }]);
        const { HealthCheckSucceeded, ExternallyRemediated, OwnerRemediated } = await s.conditions(Machine, name);
        expect([HealthCheckSucceeded, ExternallyRemediated, OwnerRemediated]).toEqual([
          'False/UnhealthyNode',
          'False/WaitingForRemediation',
          undefined,
        ]);
      }

      await recover(s, machines[0]);
      await s.settle();
      expect(await s.w.names(Remediation)).toEqual([nameOf(machines[1])]);
      expect(await s.conditions(Machine, nameOf(machines[0]))).toMatchObject({
        HealthCheckSucceeded: 'True/HealthCheckSucceeded',
        Ready: 'True/Ready',
      });
      expect(s.w.proxy.writes({ verb: 'delete', plural: 'machines' })).toEqual([]);
    },
  );

  it('gives verdicts and remediates nothing while too many are unhealthy', { tags: ['long'] }, async () => {
    const s = await stageWithCluster(contract);
    const [lost, sick] = await s.addDeployment({ replicas: 3 });
    await s.addCheck({ remediation: { triggerIf: { unhealthyLessThanOrEqualTo: '50%' } } });
    const changes = s.recordComingsAndGoings();
    await fail(s, sick);
    await s.workload.delete(Node, lost.status.nodeRef.name);
    await s.pass(31_000);
    const check = await s.w.get(MachineHealthCheck, 'check');
    expect([check.status, conditionsOf(check)]).toMatchObject([
      { expectedMachines: 3, currentHealthy: 1, remediationsAllowed: 0 },
      { RemediationAllowed: 'False/TooManyUnhealthy' },
    ]);
    const verdicts = (await s.w.list(Machine))
      .map(conditionsOf)
      .map((all) => [all.NodeReady, all.HealthCheckSucceeded, all.OwnerRemediated]);
    expect(verdicts).toEqual([
      ['False/NodeDeleted', 'False/NodeDeleted', undefined],
      ['False/NodeNotReady', 'False/UnhealthyNode', undefined],
      ['True/NodeReady', 'True/HealthCheckSucceeded', undefined],
    ]);
    expect(changes()).toEqual([]);
    expect(await eventsOf(s)).toContain('Warning RemediationRestricted');

    await recover(s, sick);
    await s.settle();
    expect(s.w.proxy.writes({ verb: 'delete', plural: 'machines', status: 200 }).map(({ name }) => name)).toEqual([
      nameOf(lost),
    ]);
    expect((await s.w.get(MachineHealthCheck, 'check')).status).toMatchObject({
      currentHealthy: 3,
      remediationsAllowed: 1,
    });
  });

  it('replaces no more Machines at once than maxInFlight', { tags: ['long'] }, async () => {
    const s = await stageWithCluster(contract);
    const machines = await s.addDeployment({ replicas: 2, remediation: { maxInFlight: 1 } });
    await s.addCheck();
    for (const machine of machines) await fail(s, machine);
    await s.w.pass(31_000);
    const states = (await s.w.list(Machine)).map((machine) => conditionsOf(machine).OwnerRemediated);
    expect(states.sort()).toEqual(['False/MachineDeleting', 'False/RemediationDeferred']);
    let most = 0;
    await s.settle(async () => void (most = Math.max(most, (await s.w.list(Machine)).filter(isDeleting).length)));
    expect([most, s.provider.hosts.size]).toEqual([1, 4]);
    expect((await s.w.get(MachineDeployment, 'workers')).status).toMatchObject(allWell(2));
  });
}
