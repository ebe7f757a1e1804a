import { Cluster, Machine, MachineHealthCheck } from 'evenkeel/cluster-api';
import { Node } from 'evenkeel/kinds';
import { describe, expect, it } from 'vitest';
import { checked, notReadyFor, WEB } from './checked-machines.ts';
import { annotate, despiteFailure, HOOK, ownersOf, PAUSED, REMEDIATE } from './marks.ts';
import { CLUSTER_LABEL, conditionOf, Host, named, Plane, ref, Site } from './rig.ts';

const HEALTHY = 'True/HealthCheckSucceeded';

describe('A MachineHealthCheck', () => {
  it('belongs to its Cluster, and judges those of its Machines that match and are not exempt', async () => {
    const r = await checked('b', 'a');
    await r.machine('unlabelled');
    await r.machine('foreign', { clusterName: 'other' }, WEB);
    await r.machine('paused', {}, WEB);
    await annotate(r, Machine, 'paused', PAUSED);
    await r.machine('skipped', {}, { ...WEB, annotations: { 'cluster.x-k8s.io/skip-remediation': '' } });
    await r.check();
    const check = await r.get(MachineHealthCheck, 'check');
    expect([ownersOf(check), check.metadata.labels, check.metadata.finalizers]).toEqual([
      ['Cluster/demo'],
      CLUSTER_LABEL,
      undefined,
    ]);
    expect(check.status).toMatchObject({
      targets: ['a', 'b'],
      expectedMachines: 2,
      currentHealthy: 2,
      remediationsAllowed: 2,
      observedGeneration: 1,
    });
    const verdicts = await Promise.all((await r.names(Machine)).map(r.verdict));
    expect(verdicts).toEqual([HEALTHY, HEALTHY, undefined, undefined, undefined, undefined]);
    await r.check({ selector: { matchLabels: { app: 'none' } } });
    expect([(await r.checkStatus()).targets, (await r.checkStatus()).expectedMachines]).toEqual([undefined, 0]);
  });

  it('ignores a stray spec.template', async () => {
    const r = await checked('a');
    await r.check({ template: { kind: 'HostTemplate', name: 'stray' } });
    expect((await r.get(MachineHealthCheck, 'check')).spec.template).toEqual({ kind: 'HostTemplate', name: 'stray' });
    expect([await r.verdict('a'), (await r.checkStatus()).observedGeneration]).toEqual([HEALTHY, 1]);
  });

  it.each([
    ['HasRemediateAnnotation', (r) => annotate(r, Machine, 'a', REMEDIATE)],
    ['NodeDeleted', (r) => r.workload.delete(Node, 'a')],
  ])('fails a Machine at once for %s, asks its owner, and deletes nothing', async (reason, harm) => {
    const r = await checked('a');
    await r.check();
    await harm(r);
    expect([await r.verdict('a'), await r.says(Machine, 'a', 'OwnerRemediated'), r.events()]).toEqual([
      `False/${reason}`,
      'False/WaitingForRemediation',
      ['Normal MachineMarkedUnhealthy'],
    ]);
  });

  it.each([
    ['UnhealthyNode', notReadyFor(60), (r, status) => r.nodeSays('a', 'Ready', status)],
    [
      'UnhealthyMachine',
      { unhealthyMachineConditions: [{ type: 'Cool', status: 'False', timeoutSeconds: 60 }] },
      (r, status) => r.state(Machine, 'a', 'Cool', status),
    ],
  ])('leaves the verdict until the timeout, then gives %s, and takes it back', async (reason, checks, tell) => {
    const r = await checked('a');
    await r.check({ checks });
    await tell(r, 'False');
    await r.advance('58s');
    expect([await r.verdict('a'), (await r.checkStatus()).currentHealthy]).toEqual([HEALTHY, 0]);
    await r.advance('3s');
    expect(await r.verdict('a')).toBe(`False/${reason}`);
    await tell(r, 'True');
    expect([await r.verdict('a'), (await r.checkStatus()).currentHealthy]).toEqual([HEALTHY, 1]);
  });

  it('gives a Node 600 s to come, and those again once the host is ready', async () => {
    const r = await checked();
    await r.check();
    for (const name of ['never', 'late']) await r.machine(name, {}, WEB, { manual: true });
    await r.advance('300s');
    await r.patch(Host, 'late', { spec: { manual: false, nodeless: true } });
    const verdicts = [];
    for (const time of ['295s', '6s', '294s', '6s']) {
      await r.advance(time);
      verdicts.push([await r.verdict('never'), await r.verdict('late')]);
    }
    const failed = 'False/NodeStartupTimeout';
    expect(verdicts).toEqual([
      [undefined, undefined],
      [failed, undefined],
      [failed, undefined],
      [failed, failed],
    ]);
  });

  it('fails no Machine before the infrastructure is ready, and no worker before the control plane is', async () => {
    const r = await checked();
    await r.apply(Site, { ...named('new'), spec: {} });
    await r.apply(Plane, { ...named('new'), spec: {} });
    await r.apply(Cluster, {
      ...named('new'),
      spec: { infrastructureRef: ref(Site, 'new'), controlPlaneRef: ref(Plane, 'new') },
    });
    const labels = { ...WEB.labels, 'cluster.x-k8s.io/control-plane': '' };
    await r.machine('head', { clusterName: 'new' }, { labels }, { manual: true });
    await r.machine('worker', { clusterName: 'new' }, WEB, { manual: true });
    await r.check({ clusterName: 'new', checks: { nodeStartupTimeoutSeconds: 30 } });
    await r.advance('1m');
    await r.status(Site, 'new', { initialization: { provisioned: true } });
    expect([await r.verdict('head'), await r.verdict('worker')]).toEqual([undefined, undefined]);
    await r.advance('31s');
    expect([await r.verdict('head'), await r.verdict('worker')]).toEqual(['False/NodeStartupTimeout', undefined]);
  });

  it('holds an outage against no Machine, during it or afterwards', async () => {
    const r = await checked('a');
    const unhealthyMachineConditions = [{ type: 'NodeReady', status: 'Unknown', timeoutSeconds: 10 }];
    await r.check({ checks: { unhealthyMachineConditions, nodeStartupTimeoutSeconds: 30 } });
    const before = conditionOf(await r.get(Machine, 'a'), 'HealthCheckSucceeded');
    await r.disconnect();
    await r.advance('20m');
    expect(await r.says(Machine, 'a', 'NodeReady')).toBe('Unknown/ConnectionDown');
    await r.connect();
    expect([conditionOf(await r.get(Machine, 'a'), 'HealthCheckSucceeded'), r.events()]).toEqual([before, []]);
  });

  it('gives a Machine that could not join during an outage its whole startup time afterwards', async () => {
    const r = await checked();
    await r.machine('late', {}, WEB, { nodeless: true });
    await r.check({ checks: { nodeStartupTimeoutSeconds: 30 } });
    await r.disconnect();
    await r.advance('20m');
    await r.connect();
    await r.advance('28s');
    expect(await r.verdict('late')).toBeUndefined();
    await r.advance('3s');
    expect(await r.verdict('late')).toBe('False/NodeStartupTimeout');
  });

  it('judges nothing while the cluster cannot be reached, and at once when it can', async () => {
    const r = await checked('a');
    await r.check();
    await r.disconnect();
    await r.workload.delete(Node, 'a');
    await r.advance('20m');
    expect(await r.verdict('a')).toBe(HEALTHY);
    await r.connect();
    expect(await r.verdict('a')).toBe('False/NodeDeleted');
  });

  it('counts a Machine that is being deleted as not healthy, and does not judge it', async () => {
    const r = await checked('a');
    await r.check();
    await annotate(r, Machine, 'a', HOOK);
    await r.delete(Machine, 'a');
    expect(await r.checkStatus()).toMatchObject({ expectedMachines: 1, currentHealthy: 0 });
    await r.nodeSays('a', 'Ready', 'False');
    expect([await r.verdict('a'), await r.says(Machine, 'a', 'OwnerRemediated')]).toEqual([HEALTHY, undefined]);
  });

  it('judges nothing in a Cluster that is being deleted', async () => {
    const r = await checked('a');
    await r.check();
    await annotate(r, Cluster, 'demo', PAUSED);
    await r.delete(Cluster, 'demo');
    await r.nodeSays('a', 'Ready', 'False');
    expect(await r.verdict('a')).toBe(HEALTHY);
  });

  it.each(['another', 'other'])(
    'shares a Machine with the check "%s", and the one that finds a fault wins',
    async (name) => {
      const r = await checked('a');
      await r.check();
      await r.check(
        { checks: { unhealthyNodeConditions: [{ type: 'DiskPressure', status: 'True', timeoutSeconds: 0 }] } },
        name,
      );
      const verdicts = [];
      for (const [type, status] of [
        ['Ready', 'False'],
        ['DiskPressure', 'True'],
        ['Ready', 'True'],
        ['DiskPressure', 'False'],
      ]) {
        await r.nodeSays('a', type, status);
        verdicts.push(await r.verdict('a'));
      }
      expect([verdicts, r.findings()]).toEqual([[...Array(3).fill('False/UnhealthyNode'), HEALTHY], []]);
    },
  );

  it.each([
    [{ selector: { matchExpressions: [{ key: 'app', operator: 'Like' }] } }, 'spec.selector: '],
    [{ selector: {} }, 'spec.selector is empty'],
    [{ remediation: { triggerIf: { unhealthyLessThanOrEqualTo: 'half' } } }, 'unhealthyLessThanOrEqualTo'],
  ])('names the fault in %j, judges nothing, and recovers', async (fault, message) => {
    const r = await checked('a');
    await r.nodeSays('a', 'Ready', 'False');
    await despiteFailure(r.check(fault));
    expect(await r.message(MachineHealthCheck, 'check', 'RemediationAllowed')).toContain(message);
    expect(await r.verdict('a')).toBeUndefined();
    await r.check();
    expect([await r.verdict('a'), r.findings()]).toEqual(['False/UnhealthyNode', []]);
  });
});
