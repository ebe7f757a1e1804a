import type { Context, Kind } from 'evenkeel';
import type { OpenStackCluster } from '../api/cluster.ts';
import type { OpenStackMachine } from '../api/machine.ts';

export type Subject = OpenStackCluster | OpenStackMachine;

/** An annotation outlasts a move, as the status does not. */
export async function annotate(
  ctx: Context,
  object: Subject,
  annotations: Record<string, string | null>,
): Promise<void> {
  const { name, uid } = object.metadata;
  await ctx.patch(object, name, { metadata: { annotations } }, { preconditions: { uid } });
}

/** Fills in fields of the spec. It is an update, so that the run's conditions speak of the generation that results. */
export async function complete<T extends Subject>(ctx: Context, object: T, fields: Partial<T['spec']>): Promise<void> {
  const kind: Kind<Subject> = object;
  const latest = await ctx.need(kind, object.metadata.name);
  if (latest.metadata.uid === object.metadata.uid)
    await ctx.update(kind, latest, ({ spec }) => void Object.assign(spec, fields));
}
