import { Machine, MachineHealthCheck } from 'evenkeel/cluster-api';
import { describe, expect, it } from 'vitest';
import { checked, notReadyFor, WEB } from './checked-machines.ts';
import { installKind } from './late-kinds.ts';
import { despiteFailure, ownersOf } from './marks.ts';
import { CLUSTER_LABEL, GROUP, named, Repair, RepairTemplate } from './rig.ts';

const WAITING = 'False/WaitingForRemediation';
const TEMPLATE = { ...named('fix'), spec: { template: { spec: { tries: 2 } } } };
const external = (kind = 'RepairTemplate') => ({ templateRef: { apiVersion: `${GROUP}/v1`, kind, name: 'fix' } });

describe('The limit of a MachineHealthCheck, with one Machine healthy, one failed and one without a Node,', () => {
  it.each([
    [undefined, 1],
    [{ unhealthyLessThanOrEqualTo: 2 }, 0],
    [{ unhealthyLessThanOrEqualTo: 1 }, undefined],
    [{ unhealthyLessThanOrEqualTo: '66%' }, undefined],
    [{ unhealthyInRange: '[2-10]', unhealthyLessThanOrEqualTo: 0 }, 8],
    [{ unhealthyInRange: '[3-10]' }, undefined],
  ])('under %j leaves room for %s more', async (triggerIf, room) => {
    const r = await checked('well', 'ill');
    await r.machine('new', {}, WEB, { manual: true });
    await r.nodeSays('ill', 'Ready', 'False');
    await r.check({ remediation: triggerIf && { triggerIf } });
    expect([await r.verdict('ill'), (await r.checkStatus()).remediationsAllowed]).toEqual([
      'False/UnhealthyNode',
      room ?? 0,
    ]);
    expect([
      await r.says(MachineHealthCheck, 'check', 'RemediationAllowed'),
      await r.says(Machine, 'ill', 'OwnerRemediated'),
      r.events(),
    ]).toEqual(
      room === undefined
        ? ['False/TooManyUnhealthy', undefined, ['Warning RemediationRestricted']]
        : ['True/RemediationAllowed', WAITING, ['Normal MachineMarkedUnhealthy']],
    );
  });
});

describe('A MachineHealthCheck', () => {
  it('keeps time while over its limit, warns only of a failure, and remediates once it is back within', async () => {
    const r = await checked('a', 'b');
    await r.apply(RepairTemplate, TEMPLATE);
    await r.check({
      checks: notReadyFor(60),
      remediation: { ...external(), triggerIf: { unhealthyLessThanOrEqualTo: 1 } },
    });
    for (const name of ['a', 'b']) await r.nodeSays(name, 'Ready', 'False');
    expect([await r.says(MachineHealthCheck, 'check', 'RemediationAllowed'), r.events()]).toEqual([
      'False/TooManyUnhealthy',
      [],
    ]);
    await r.advance('61s');
    expect([await r.verdict('a'), await r.names(Repair)]).toEqual(['False/UnhealthyNode', []]);
    await r.nodeSays('b', 'Ready', 'True');
    expect(await r.names(Repair)).toEqual(['a']);
  });

  it("keeps the owner's answer", async () => {
    const r = await checked('a');
    await r.check();
    await r.nodeSays('a', 'Ready', 'False');
    await r.state(Machine, 'a', 'OwnerRemediated', 'False', 'RemediationDeferred');
    expect(await r.says(Machine, 'a', 'OwnerRemediated')).toBe('False/RemediationDeferred');
  });

  it('makes one request for each failed Machine in place of asking its owner, which lasts as long as the fault', async () => {
    const r = await checked('a', 'b', 'c');
    await r.apply(RepairTemplate, TEMPLATE);
    await r.check({ remediation: external() });
    await r.nodeSays('a', 'Ready', 'False');
    const first = await r.get(Repair, 'a');
    await r.nodeSays('b', 'Ready', 'False');
    expect([await r.names(Repair), await r.get(Repair, 'a'), ownersOf(first)]).toEqual([
      ['a', 'b'],
      first,
      ['Machine/a'],
    ]);
    expect(first).toMatchObject({ metadata: { labels: CLUSTER_LABEL }, spec: { tries: 2 } });
    const asked = async () => [
      await r.says(Machine, 'a', 'ExternallyRemediated'),
      await r.says(Machine, 'a', 'OwnerRemediated'),
    ];
    expect([await asked(), await r.verdict('c')]).toEqual([[WAITING, undefined], 'True/HealthCheckSucceeded']);
    await r.nodeSays('a', 'Ready', 'True');
    await r.delete(Machine, 'b');
    expect([await r.names(Repair), await asked()]).toEqual([[], [undefined, undefined]]);
  });

  it('names what a request lacks, gives its verdicts meanwhile, and recovers', async () => {
    const r = await checked('a', 'b');
    await r.nodeSays('a', 'Ready', 'False');
    const why = async () =>
      `${await r.says(Machine, 'a', 'ExternallyRemediated')}: ${await r.message(Machine, 'a', 'ExternallyRemediated')}`;
    await r.check({ remediation: external('RebootTemplate') });
    expect(await why()).toMatch(/^False\/RemediationTemplateNotFound: .*Reboot/);
    expect([await r.verdict('a'), await r.verdict('b')]).toEqual(['False/UnhealthyNode', 'True/HealthCheckSucceeded']);
    const Reboot = await installKind(r, 'Reboot', { properties: { tries: { type: 'integer', maximum: 1 } } });
    const RebootTemplate = await installKind(r, 'RebootTemplate');
    expect(await why()).toMatch(/^False\/RemediationTemplateNotFound: .*RebootTemplate.*fix/);
    await despiteFailure(r.apply(RebootTemplate, TEMPLATE));
    expect(await why()).toMatch(/^False\/RemediationRequestCreationFailed: .*spec.tries/);
    await r.patch(RebootTemplate, 'fix', { spec: { template: { spec: { tries: 1 } } } });
    expect([await why(), await r.names(Reboot), r.findings()]).toEqual([`${WAITING}: `, ['a'], []]);
  });
});
