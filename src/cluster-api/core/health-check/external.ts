// External remediation: we create an object with the Machine's name from a template, and a provider acts on it.

import { type Context, kind, Waiting } from 'evenkeel';
import type { MachineHealthCheck } from '../../api/health-check.ts';
import type { Machine } from '../../api/machine.ts';
import { conditionFalse, type ConditionState } from '../common/conditions.ts';
import { isDeleting, referenceTo } from '../common/metadata.ts';
import { CONTINUE } from '../common/steps.ts';
import { isMissingKindOrPermission } from '../contract/external.ts';
import { clone, cloneKind } from '../contract/templates.ts';

export type TemplateRef = NonNullable<NonNullable<MachineHealthCheck['spec']['remediation']>['templateRef']>;

/** Makes the request unless it exists, and gives the Machine's `ExternallyRemediated` condition. */
export async function request(ctx: Context, ref: TemplateRef, machine: Machine): Promise<ConditionState> {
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

export async function withdraw(ctx: Context, ref: TemplateRef, { metadata: { name } }: Machine): Promise<void> {
  try {
    const stands = await ctx.get(cloneKind(ref), name, { metadataOnly: true, select: (it) => !isDeleting(it) });
    if (stands) await ctx.delete(cloneKind(ref), name);
  } catch (error) {
    // Without its kind, there is no request.
    if (!isMissingKindOrPermission(error) || error.on !== 'kind') throw error;
  }
}
