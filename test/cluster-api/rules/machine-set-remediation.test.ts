import { Machine, MachineSet } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { annotate, deletingOf, HOOK, REMEDIATE } from './marks.ts';
import { HostTemplate, named, Plane, ref, rig } from './rig.ts';

/** Marks a Machine as a health check would. */
async function condemn(r, name) {
  await r.state(Machine, name, 'HealthCheckSucceeded', 'False');
  await r.state(Machine, name, 'OwnerRemediated', 'False', 'WaitingForRemediation');
}

/** Gives the names of a deployment's Machines, the oldest first. Their deletions will stand still. */
async function growTo(r, count, maxInFlight) {
  const names = [];
  for (let replicas = 1; replicas <= count; replicas++) {
    await r.deployment(replicas, { remediation: { maxInFlight } });
    names.push((await r.names(Machine)).find((name) => !names.includes(name)));
    await annotate(r, Machine, names.at(-1), HOOK);
    await r.advance('2s');
  }
  return names;
}

const reasonsOf = (r, names) => Promise.all(names.map((name) => r.says(Machine, name, 'OwnerRemediated')));
const [DELETING, DEFERRED] = ['False/MachineDeleting', 'False/RemediationDeferred'];

describe('A MachineSet with unhealthy Machines', () => {
  it('deletes all that have both conditions False, and no other', async () => {
    const r = await rig();
    await r.set(4);
    const [a, b, c, d] = await r.names(Machine);
    for (const name of [a, b]) await annotate(r, Machine, name, HOOK);
    await r.state(Machine, c, 'HealthCheckSucceeded', 'False');
    await r.state(Machine, d, 'OwnerRemediated', 'False');
    expect(await r.says(MachineSet, 'web', 'Remediating')).toBe('False/NotRemediating');
    for (const name of [a, b]) await condemn(r, name);
    expect([await r.names(Machine), await deletingOf(r, Machine)]).toEqual([
      [a, b, c, d],
      [a, b],
    ]);
    expect(await reasonsOf(r, [a, b])).toEqual([DELETING, DELETING]);
    expect(await r.says(MachineSet, 'web', 'Remediating')).toBe('True/Remediating');
  });

  it('takes an annotated one first and then the newest, within a percentage that rounds up', async () => {
    const r = await rig();
    const names = await growTo(r, 4, 0);
    await annotate(r, Machine, names[0], REMEDIATE);
    for (const name of names) await condemn(r, name);
    await r.deployment(4, { remediation: { maxInFlight: '26%' } });
    expect(await reasonsOf(r, names)).toEqual([DELETING, DEFERRED, DEFERRED, DELETING]);
    await annotate(r, Machine, names[0], HOOK, null);
    expect(await reasonsOf(r, names)).toEqual([undefined, DEFERRED, DELETING, DELETING]);
    expect(new Set(await deletingOf(r, Machine))).toEqual(new Set(names.slice(2)));
  });

  it('defers while its deployment, which may have a limit, is not to be seen', async () => {
    const r = await rig();
    await r.set(1);
    const [name] = await r.names(Machine);
    // The collector cannot look up an owner of a version that is not served, and so leaves the set alone.
    const owner = { apiVersion: 'cluster.x-k8s.io/v1beta1', kind: 'MachineDeployment', name: 'web', uid: '1' };
    const { ownerReferences } = (await r.get(MachineSet, 'web')).metadata;
    await r.patch(MachineSet, 'web', {
      metadata: { ownerReferences: [...ownerReferences, { ...owner, controller: true }] },
    });
    await condemn(r, name);
    expect(await reasonsOf(r, [name])).toEqual([DEFERRED]);
  });

  it('does not count a Machine that the user deleted against maxInFlight', async () => {
    const r = await rig();
    const [a, b] = await growTo(r, 2, 1);
    await r.delete(Machine, a);
    await condemn(r, b);
    expect(await reasonsOf(r, [b])).toEqual([DELETING]);
  });

  it.each([
    ['a preflight check fails', (r) => r.patch(Plane, 'demo', { spec: { version: 'v1.34.0' } })],
    ['its template is missing', (r) => r.delete(HostTemplate, 'host')],
  ])('defers while %s, and lets off a Machine that recovers', async (_, obstruct) => {
    const r = await rig();
    await r.set(1);
    const [name] = await r.names(Machine);
    await obstruct(r);
    await condemn(r, name);
    expect(await reasonsOf(r, [name])).toEqual([DEFERRED]);
    await r.state(Machine, name, 'HealthCheckSucceeded', 'True');
    expect([await reasonsOf(r, [name]), await r.names(Machine)]).toEqual([[undefined], [name]]);
  });

  it('leaves those of an old revision to the rollout', async () => {
    const r = await rig();
    await r.deployment(1);
    const [name] = await r.names(Machine);
    await r.apply(HostTemplate, { ...named('next'), spec: { template: { spec: {} } } });
    await r.deployment(
      1,
      { rollout: { strategy: { type: 'OnDelete' } } },
      { infrastructureRef: ref(HostTemplate, 'next') },
    );
    await condemn(r, name);
    expect(await reasonsOf(r, [name])).toEqual(['False/CannotBeRemediated']);
  });
});
