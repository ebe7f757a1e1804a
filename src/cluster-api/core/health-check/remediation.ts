// Asks for the remediation of an unhealthy Machine: from its owner by a condition, or from a provider. For a provider,
// it creates an object with the name of the Machine from a template.

import { type Context, kind, Waiting } from 'evenkeel';
import type { MachineHealthCheck } from '../../api/health-check.ts';
import type { Machine } from '../../api/machine.ts';
import { conditionFalse, conditionOf, type ConditionState } from '../common/conditions.ts';
import { setMachineConditions } from '../common/machine-conditions.ts';
import { isDeleting, referenceTo } from '../common/metadata.ts';
import { CONTINUE } from '../common/steps.ts';
import { isMissingKindOrPermission } from '../contract/external.ts';
import { clone, cloneKind } from '../contract/templates.ts';
import type { CheckedMachine } from './assess.ts';

type TemplateRef = NonNullable<NonNullable<MachineHealthCheck['spec']['remediation']>['templateRef']>;

/** The condition that asks for a Machine's remediation. */
export function requestType({ spec }: MachineHealthCheck): string {
  return spec.remediation?.templateRef ? 'ExternallyRemediated' : 'OwnerRemediated';
}

/** Sets the Machine's conditions, and requests its remediation or withdraws the request. */
export async function updateMachine(
  ctx: Context,
  check: MachineHealthCheck,
  { machine, health, condition }: CheckedMachine,
  mayRemediate: boolean,
): Promise<void> {
  const { templateRef } = check.spec.remediation ?? {};
  const conditions: Record<string, ConditionState | undefined> = condition ? { HealthCheckSucceeded: condition } : {};
  const isNew = health.is === 'failed' && mayRemediate && conditionOf(machine, requestType(check))?.status !== 'False';
  if (templateRef && health.is === 'failed' && mayRemediate) {
    conditions.ExternallyRemediated = await request(ctx, templateRef, machine);
  } else if (templateRef && condition?.status === 'True') {
    await withdraw(ctx, templateRef, machine);
    conditions.ExternallyRemediated = undefined;
  } else if (isNew) conditions.OwnerRemediated = conditionFalse('WaitingForRemediation');
  await setMachineConditions(ctx, machine, conditions);
  if (isNew)
    ctx.event({ reason: 'MachineMarkedUnhealthy', message: `Machine ${machine.metadata.name}: ${health.message}` });
}

/** Creates the external request unless it exists, and returns the Machine's `ExternallyRemediated` condition. */
async function request(ctx: Context, ref: TemplateRef, machine: Machine): Promise<ConditionState> {
  const { name } = machine.metadata;
  // A step sets conditions only on the reconciled object, and this condition belongs on the Machine.
  let condition = conditionFalse('WaitingForRemediation');
  const explain = (error: Error): undefined => {
    const isMissing = error instanceof Waiting && (error.on === 'object' || error.on === 'kind');
    const reason = isMissing ? 'RemediationTemplateNotFound' : 'RemediationRequestCreationFailed';
    condition = conditionFalse(reason, error.message);
  };
  await ctx.step({ ...CONTINUE, explain }, async () => {
    if (await ctx.exists(cloneKind(ref), name)) return;
    const template = await ctx.need(kind(ref.apiVersion, ref.kind), ref.name);
    await clone(ctx, template, { name: { name }, cluster: machine.spec.clusterName, owner: referenceTo(machine) });
  });
  return condition;
}

async function withdraw(ctx: Context, ref: TemplateRef, { metadata: { name } }: Machine): Promise<void> {
  try {
    const stands = await ctx.get(cloneKind(ref), name, { metadataOnly: true, select: (it) => !isDeleting(it) });
    if (stands) await ctx.delete(cloneKind(ref), name);
  } catch (error) {
    // Without its kind, there is no request.
    if (!isMissingKindOrPermission(error) || error.on !== 'kind') throw error;
  }
}
