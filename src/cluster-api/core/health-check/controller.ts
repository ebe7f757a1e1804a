import { type Context, type Controller, defineController } from 'evenkeel';
import { labelWithCluster } from '../webhooks/defaults.ts';
import { healthCheckProblems } from '../webhooks/problems.ts';
import { MachineHealthCheck } from '../../api/health-check.ts';
import {
  conditionOf,
  conditionFalse,
  setConditions,
  setMachineConditions,
  type ConditionState,
  conditionTrue,
} from '../common/conditions.ts';
import { isPaused, needCluster, refusePart } from '../common/holding.ts';
import { addOwner } from '../common/owners.ts';
import type { Settings } from '../common/settings.ts';
import { stepForEach } from '../common/steps.ts';
import { assess, type Assessment, type Judged } from './assess.ts';
import { request, withdraw } from './external.ts';
import { Machine } from '../../api/machine.ts';
import { Node } from 'evenkeel/kinds';

export function healthCheckController({ labels }: Settings): Controller {
  return defineController({ name: 'machinehealthcheck', for: MachineHealthCheck, labels, reconcile });
}

async function reconcile(given: MachineHealthCheck, ctx: Context<MachineHealthCheck>): Promise<void> {
  const cluster = await needCluster(ctx, given, 'RemediationAllowed');
  if (isPaused(ctx, given, cluster)) return;
  await refusePart(ctx, given, cluster, 'RemediationAllowed', healthCheckProblems(given));
  const check = await ctx.update(MachineHealthCheck, given, (draft) => {
    labelWithCluster(draft);
    addOwner(draft, cluster.owner);
  });
  if (cluster.deleting) return;

  const assessment = await assess(ctx, check, cluster);
  if (condemnsAnew(check, assessment)) await ctx.confirm({ kinds: [Machine, Node] });
  const { judged, leeway } = assessment;
  report(ctx, assessment);
  for (const { health } of judged) {
    if (health.is === 'pending' && Number.isFinite(health.due)) ctx.wakeAfter(Math.max(0, health.due - ctx.now()));
  }

  await stepForEach(ctx, judged, (each) => record(ctx, check, each, leeway !== undefined));
  ctx.throwIfStepFailed();
  ctx.report({ observedGeneration: check.metadata.generation });
}

function requestType({ spec }: MachineHealthCheck): string {
  return spec.remediation?.templateRef ? 'ExternallyRemediated' : 'OwnerRemediated';
}

function condemnsAnew(check: MachineHealthCheck, { judged, leeway }: Assessment): boolean {
  const types = leeway === undefined ? ['HealthCheckSucceeded'] : ['HealthCheckSucceeded', requestType(check)];
  return judged.some(
    ({ machine, health }) =>
      health.is === 'failed' && types.some((type) => conditionOf(machine, type)?.status !== 'False'),
  );
}

function report(ctx: Context<MachineHealthCheck>, { judged, healthy, leeway }: Assessment): void {
  ctx.report({
    targets: judged.length > 0 ? judged.map(({ machine }) => machine.metadata.name) : null,
    expectedMachines: judged.length,
    currentHealthy: healthy,
    remediationsAllowed: leeway ?? 0,
  });
  const message = `${judged.length - healthy} of ${judged.length} Machines are not healthy, which spec.remediation.triggerIf does not allow`;
  setConditions(ctx, {
    RemediationAllowed:
      leeway === undefined ? conditionFalse('TooManyUnhealthy', message) : conditionTrue('RemediationAllowed'),
  });
  if (leeway === undefined && judged.some(({ health }) => health.is === 'failed'))
    ctx.event({ type: 'Warning', reason: 'RemediationRestricted', message });
}

/** Writes the verdict on a Machine, and asks for its remediation or withdraws the request. */
async function record(
  ctx: Context,
  check: MachineHealthCheck,
  { machine, health, verdict }: Judged,
  mayRemediate: boolean,
): Promise<void> {
  const { templateRef } = check.spec.remediation ?? {};
  const verdicts: Record<string, ConditionState | undefined> = verdict ? { HealthCheckSucceeded: verdict } : {};
  const isNew = health.is === 'failed' && mayRemediate && conditionOf(machine, requestType(check))?.status !== 'False';
  if (templateRef && health.is === 'failed' && mayRemediate) {
    verdicts.ExternallyRemediated = await request(ctx, templateRef, machine);
  } else if (templateRef && verdict?.status === 'True') {
    await withdraw(ctx, templateRef, machine);
    verdicts.ExternallyRemediated = undefined;
  } else if (isNew) verdicts.OwnerRemediated = conditionFalse('WaitingForRemediation');
  await setMachineConditions(ctx, machine, verdicts);
  if (isNew)
    ctx.event({ reason: 'MachineMarkedUnhealthy', message: `Machine ${machine.metadata.name}: ${health.message}` });
}
