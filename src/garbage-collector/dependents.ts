import { type Context, kind, type Kind, type ServedKind } from 'evenkeel';
import type { Metadata } from './policy.ts';

/** Which kinds the collector looks after. */
export type Coverage = (kind: ServedKind) => boolean;

export function isCollected({ kind: name, group, verbs }: ServedKind): boolean {
  const isEvent = name === 'Event' && (group === '' || group === 'events.k8s.io');
  return !isEvent && ['list', 'watch', 'delete'].every((verb) => verbs.includes(verb));
}

/** The kind of an object, or of the one that a reference names. */
export function kindOf(named: Kind): Kind {
  return kind(named.apiVersion, named.kind);
}

/** Every object that names the reconciled one as an owner. It parks while any kind cannot be listed. */
export async function dependents(ctx: Context, covers: Coverage): Promise<Metadata[]> {
  const kinds = (await ctx.kinds()).filter(covers);
  return (await Promise.all(kinds.map((served) => ctx.list(served, { owned: true, metadataOnly: true })))).flat();
}

/** Removes an object's references to these owners. */
export async function detach(ctx: Context, object: Metadata, uids: readonly string[]): Promise<void> {
  await ctx.update(
    kindOf(object),
    object,
    ({ metadata }) => {
      metadata.ownerReferences = metadata.ownerReferences?.filter(({ uid }) => !uids.includes(uid));
    },
    { metadataOnly: true },
  );
}
