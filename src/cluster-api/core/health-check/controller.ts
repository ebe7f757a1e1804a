import { type Context, type Controller, defineController } from 'evenkeel';
import { Node } from 'evenkeel/kinds';
import { MachineHealthCheck } from '../../api/health-check.ts';
import { Machine } from '../../api/machine.ts';
import { conditionFalse, conditionOf, conditionTrue, setConditions } from '../common/conditions.ts';
import { addOwner } from '../common/metadata.ts';
import { checkPreconditions } from '../common/preconditions.ts';
import type { Settings } from '../common/settings.ts';
import { stepForEach } from '../common/steps.ts';
import { deprecatedHealthCheckStatus } from '../deprecated/status.ts';
import { labelWithCluster } from '../webhooks/defaults.ts';
import { healthCheckProblems } from '../webhooks/problems.ts';
import { assess, type Assessment } from './assess.ts';
import { requestType, updateMachine } from './remediation.ts';

export function healthCheckController({ labels }: Settings): Controller {
  return defineController({
    name: 'machinehealthcheck',
    for: MachineHealthCheck,
    deriveStatus: deprecatedHealthCheckStatus,
    labels,
    reconcile,
  });
}

async function reconcile(given: MachineHealthCheck, ctx: Context<MachineHealthCheck>): Promise<void> {
  const cluster = await checkPreconditions(ctx, given, 'RemediationAllowed', healthCheckProblems);
  if (!cluster) return;
  const check = await ctx.update(MachineHealthCheck, given, (draft) => {
    labelWithCluster(draft);
    addOwner(draft, cluster.owner);
  });
  if (cluster.deleting) return;

  const assessment = await assess(ctx, check, cluster);
  if (marksNewMachineUnhealthy(check, assessment)) await ctx.confirm({ kinds: [Machine, Node] });
  const { checked, remediationsAllowed } = assessment;
  report(ctx, assessment);
  for (const { health } of checked) {
    if (health.is === 'pending' && Number.isFinite(health.due)) ctx.wakeAfter(Math.max(0, health.due - ctx.now()));
  }

  await stepForEach(ctx, checked, (each) => updateMachine(ctx, check, each, remediationsAllowed !== undefined));
  ctx.throwIfStepFailed();
  ctx.report({ observedGeneration: check.metadata.generation });
}

function marksNewMachineUnhealthy(check: MachineHealthCheck, { checked, remediationsAllowed }: Assessment): boolean {
  const types =
    remediationsAllowed === undefined ? ['HealthCheckSucceeded'] : ['HealthCheckSucceeded', requestType(check)];
  return checked.some(
    ({ machine, health }) =>
      health.is === 'failed' && types.some((type) => conditionOf(machine, type)?.status !== 'False'),
  );
}

function report(ctx: Context<MachineHealthCheck>, { checked, healthy, remediationsAllowed }: Assessment): void {
  ctx.report({
    targets: checked.length > 0 ? checked.map(({ machine }) => machine.metadata.name) : null,
    expectedMachines: checked.length,
    currentHealthy: healthy,
    remediationsAllowed: remediationsAllowed ?? 0,
  });
  const message = `${checked.length - healthy} of ${checked.length} Machines are not healthy, which spec.remediation.triggerIf does not allow`;
  if (remediationsAllowed !== undefined)
    return setConditions(ctx, { RemediationAllowed: conditionTrue('RemediationAllowed') });
  setConditions(ctx, { RemediationAllowed: conditionFalse('TooManyUnhealthy', message) });
  if (checked.some(({ health }) => health.is === 'failed'))
    ctx.event({ type: 'Warning', reason: 'RemediationRestricted', message });
}
