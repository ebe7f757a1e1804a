// Carrying out a plan.

import type { Random } from 'evenkeel';
import { EtcdError } from '../../../etcd-client/index.ts';
import { isStacked, KubeadmControlPlane } from '../../api/control-plane.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION } from '../../api/names.ts';
import { setMachineConditions } from '../../core/common/conditions.ts';
import { messageOf } from '../../core/common/error-message.ts';
import type { ProviderObject } from '../../core/contract/roles.ts';
import { gateTypes, type Move, type Seat, titleOf } from './board.ts';
import { release } from './deletion.ts';
import type { Dial } from './etcd-access.ts';
import { prepareJoin } from './join.ts';
import { makeMachine } from './machines.ts';
import type { Plan } from './plan.ts';
import { parseRecord } from './remediation-record.ts';
import { isMarked, refused } from './remediation.ts';
import type { Site } from './site.ts';
import type { Means, Survey } from './survey.ts';

const CALL = 15_000;
/** gRPC's "not now" and "unavailable". etcd refuses a change of members for some seconds after the last. */
const PASSING = [9, 14];

export interface Tools {
  readonly dial: Means['dial'];
  readonly template: ProviderObject | undefined;
  readonly random: Random;
}

/** Writes the control plane's conditions on its Machines. It fails if one has changed since it was looked at. */
export function stateOnMachines(
  { ctx, plane }: Site,
  { machines, board }: Survey,
  { remedies }: Plan,
): Promise<Machine[]> {
  const types = [...gateTypes(isStacked(plane)), 'UpToDate'];
  return Promise.all(
    machines.map((machine, index) => {
      const { name } = machine.metadata;
      const verdicts = Object.fromEntries(types.map((type) => [type, board.seats[index]?.verdicts[type]]));
      return setMachineConditions(
        ctx,
        machine,
        remedies.has(name) ? { ...verdicts, OwnerRemediated: remedies.get(name) } : verdicts,
      );
    }),
  );
}

/** Comes before the deletion that it tells of, so that no crash loses the count of retries. */
export function storeRecord({ ctx, plane }: Site, { record }: Plan): Promise<KubeadmControlPlane> {
  const key = ANNOTATION.remediationInProgress;
  const stored = plane.metadata.annotations?.[key];
  if (stored !== undefined && !parseRecord(stored))
    ctx.event({
      type: 'Warning',
      reason: 'InvalidAnnotation',
      message: `${key} is no record of a remediation, and is removed`,
    });
  return ctx.update(KubeadmControlPlane, plane, ({ metadata }) => {
    if (record) (metadata.annotations ??= {})[key] = JSON.stringify(record);
    else delete metadata.annotations?.[key];
  });
}

export async function carryOut(site: Site, seen: Survey, move: Move, { record }: Plan, tools: Tools): Promise<void> {
  const { ctx } = site;
  const machineOf = ({ name }: Seat): Machine =>
    seen.machines.find(({ metadata }) => metadata.name === name) ?? ctx.wait(`Machine ${name}`);
  const ask = async ({ node }: Seat, call: Parameters<Dial>[2]): Promise<void> => {
    const [dial, route] = [await tools.dial(), seen.routes.find((each) => each.node === node)];
    if (typeof dial === 'string' || !route) return ctx.wait('a way to etcd');
    await dial(route, CALL, call).catch((error: unknown) => {
      if (error instanceof EtcdError && PASSING.includes(error.code ?? 0)) ctx.wait(error.message, { retry: '1s' });
      throw error;
    });
    ctx.wakeAfter(0);
  };
  switch (move.is) {
    case 'create': {
      const template = tools.template ?? ctx.wait('its infrastructure template');
      if (move.form === 'join') await prepareJoin(site);
      const { metadata } = await makeMachine(site, { ...move, template, replaces: record }, tools.random);
      return ctx.event({
        reason: 'MachineCreated',
        message: `Machine ${metadata.name} is to ${move.form} the cluster`,
      });
    }
    case 'delete':
      await ctx.delete(Machine, move.seat.name);
      return ctx.event({ reason: 'MachineDeleted', message: `Machine ${move.seat.name} is being deleted` });
    case 'release':
      return release(ctx, machineOf(move.seat));
    case 'remove-member':
      await ask(move.through, (client) => client.remove(move.member.id));
      ctx.event({ reason: 'EtcdMemberRemoved', message: `${titleOf(move.member)} has been removed` });
      // Its API server is useless from now on, and may be the one that another look at the cluster would go to.
      return move.seat && release(ctx, machineOf(move.seat));
    case 'move-leader':
      return ask(move.seat, (client) => client.moveLeader(move.to.id)).catch(async (error: unknown) => {
        const OwnerRemediated = refused(`etcd's leader cannot be moved off it: ${messageOf(error)}`);
        if (isMarked(move.seat)) await setMachineConditions(ctx, machineOf(move.seat), { OwnerRemediated });
        throw error;
      });
  }
}
