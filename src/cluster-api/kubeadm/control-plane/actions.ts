// Performs the action that plan.ts has chosen.

import type { Random } from 'evenkeel';
import { EtcdError } from '../../../etcd-client/index.ts';
import { isStacked, KubeadmControlPlane } from '../../api/control-plane.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION } from '../../api/names.ts';
import { setMachineConditions } from '../../core/common/conditions.ts';
import { messageOf } from '../../core/common/error-message.ts';
import type { ProviderObject } from '../../core/contract/roles.ts';
import { gateTypes, type Action, type MachineState, titleOf } from './state.ts';
import { removeDeletionHook } from './deletion.ts';
import type { Dial } from './etcd-access.ts';
import { prepareJoin } from './join.ts';
import { makeMachine } from './machines.ts';
import type { Plan } from './plan.ts';
import { parseRecord } from './remediation-record.ts';
import { isMarked, refused } from './remediation.ts';
import type { ControlPlaneScope } from './scope.ts';
import type { EtcdDialer, InspectionResult } from './inspect.ts';

const CALL = 15_000;
/**
 * The gRPC codes FailedPrecondition and Unavailable. etcd refuses a membership change for some seconds after the
 * previous one.
 */
const RETRYABLE_CODES = [9, 14];

export interface ActionDependencies {
  readonly dial: EtcdDialer['dial'];
  readonly template: ProviderObject | undefined;
  readonly random: Random;
}

/**
 * Writes the health conditions on the Machines. It fails with a conflict if a Machine has changed since it was read.
 */
export function setConditionsOnMachines(
  { ctx, controlPlane }: ControlPlaneScope,
  { machines, state }: InspectionResult,
  { remedies }: Plan,
): Promise<Machine[]> {
  const types = [...gateTypes(isStacked(controlPlane)), 'UpToDate'];
  return Promise.all(
    machines.map((machine, index) => {
      const { name } = machine.metadata;
      const conditions = Object.fromEntries(types.map((type) => [type, state.machineStates[index]?.conditions[type]]));
      return setMachineConditions(
        ctx,
        machine,
        remedies.has(name) ? { ...conditions, OwnerRemediated: remedies.get(name) } : conditions,
      );
    }),
  );
}

/**
 * Stores the remediation in progress. Call it before the Machine is deleted, so that a crash cannot lose the retry
 * count.
 */
export function storeRecord({ ctx, controlPlane }: ControlPlaneScope, { record }: Plan): Promise<KubeadmControlPlane> {
  const key = ANNOTATION.remediationInProgress;
  const stored = controlPlane.metadata.annotations?.[key];
  if (stored !== undefined && !parseRecord(stored))
    ctx.event({
      type: 'Warning',
      reason: 'InvalidAnnotation',
      message: `${key} is no record of a remediation, and is removed`,
    });
  return ctx.update(KubeadmControlPlane, controlPlane, ({ metadata }) => {
    if (record) (metadata.annotations ??= {})[key] = JSON.stringify(record);
    else delete metadata.annotations?.[key];
  });
}

export async function performAction(
  scope: ControlPlaneScope,
  seen: InspectionResult,
  move: Action,
  { record }: Plan,
  tools: ActionDependencies,
): Promise<void> {
  const { ctx } = scope;
  const machineOf = ({ name }: MachineState): Machine =>
    seen.machines.find(({ metadata }) => metadata.name === name) ?? ctx.wait(`Machine ${name}`);
  const ask = async ({ node }: MachineState, call: Parameters<Dial>[2]): Promise<void> => {
    const [dial, route] = [await tools.dial(), seen.routes.find((each) => each.node === node)];
    if (typeof dial === 'string' || !route) return ctx.wait('a way to etcd');
    await dial(route, CALL, call).catch((error: unknown) => {
      if (error instanceof EtcdError && RETRYABLE_CODES.includes(error.code ?? 0))
        ctx.wait(error.message, { retry: '1s' });
      throw error;
    });
    ctx.wakeAfter(0);
  };
  switch (move.is) {
    case 'create': {
      const template = tools.template ?? ctx.wait('its infrastructure template');
      if (move.form === 'join') await prepareJoin(scope);
      const { metadata } = await makeMachine(scope, { ...move, template, replaces: record }, tools.random);
      return ctx.event({
        reason: 'MachineCreated',
        message: `Machine ${metadata.name} is to ${move.form} the cluster`,
      });
    }
    case 'delete':
      await ctx.delete(Machine, move.machineState.name);
      return ctx.event({ reason: 'MachineDeleted', message: `Machine ${move.machineState.name} is being deleted` });
    case 'release':
      return removeDeletionHook(ctx, machineOf(move.machineState));
    case 'remove-member':
      await ask(move.through, (client) => client.remove(move.member.id));
      ctx.event({ reason: 'EtcdMemberRemoved', message: `${titleOf(move.member)} has been removed` });
      // Release the Machine in this same run. Its API server has lost its etcd member, and the next run's requests
      // might be routed to it.
      return move.machineState && removeDeletionHook(ctx, machineOf(move.machineState));
    case 'move-leader':
      return ask(move.machineState, (client) => client.moveLeader(move.to.id)).catch(async (error: unknown) => {
        const OwnerRemediated = refused(`etcd's leader cannot be moved off it: ${messageOf(error)}`);
        if (isMarked(move.machineState))
          await setMachineConditions(ctx, machineOf(move.machineState), { OwnerRemediated });
        throw error;
      });
  }
}
