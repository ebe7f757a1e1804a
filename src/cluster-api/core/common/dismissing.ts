import type { Context, Frozen, KubeObject } from 'evenkeel';
import { isDeleting, setConditions, conditionTrue } from './conditions.ts';
import { some } from './merge.ts';
import { leavesOrphans } from './owners.ts';

/** Deletes what a group controls, and holds its own deletion until that has gone. */
export async function dismiss(
  ctx: Context,
  group: Frozen<KubeObject>,
  members: readonly Frozen<KubeObject>[],
): Promise<'done'> {
  if (members.length === 0 || leavesOrphans(group)) {
    setConditions(ctx, { Deleting: conditionTrue('Deleting') });
    return 'done';
  }
  const message = `waiting for ${some(members.map(({ kind, metadata }) => `${kind} ${metadata.name}`))} to go`;
  setConditions(ctx, { Deleting: conditionTrue('Deleting', message) });
  await Promise.all(
    members.filter((member) => !isDeleting(member)).map((member) => ctx.delete(member, member.metadata.name)),
  );
  return ctx.wait(message, { retry: false });
}
