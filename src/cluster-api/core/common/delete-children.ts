import type { Context, Frozen, KubeObject } from 'evenkeel';
import { isDeleting, setConditions, conditionTrue } from './conditions.ts';
import { summarizeNames } from './merge-conditions.ts';
import { leavesOrphans } from './owners.ts';

/** Deletes a group's Machines or MachineSets, and parks the key until they are gone. */
export async function deleteChildrenAndWait(
  ctx: Context,
  group: Frozen<KubeObject>,
  members: readonly Frozen<KubeObject>[],
): Promise<'done'> {
  if (members.length === 0 || leavesOrphans(group)) {
    setConditions(ctx, { Deleting: conditionTrue('Deleting') });
    return 'done';
  }
  const message = `waiting for ${summarizeNames(members.map(({ kind, metadata }) => `${kind} ${metadata.name}`))} to go`;
  setConditions(ctx, { Deleting: conditionTrue('Deleting', message) });
  await Promise.all(
    members.filter((member) => !isDeleting(member)).map((member) => ctx.delete(member, member.metadata.name)),
  );
  return ctx.wait(message, { retry: false });
}
