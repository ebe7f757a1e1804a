import { type Context, kind, type OwnerReference, TerminalError } from 'evenkeel';
import { Namespace } from 'evenkeel/kinds';
import type { Part } from './cluster-template.ts';

/**
 * Creates the parts that are not yet in `made`. The Cluster owns the others from the start, so that they are deleted
 * with it.
 */
export async function createParts(
  ctx: Context,
  { name, namespace }: { name: string; namespace: string },
  parts: readonly Part[],
  made: Map<Part, OwnerReference>,
): Promise<true> {
  const todo = parts
    .filter((part) => !made.has(part))
    .map((part) => ({ part, type: kind<{ spec: object }>(part.kind.apiVersion, part.kind.kind) }));
  for (const { type } of made.size === 0 ? todo : []) {
    const existing = await ctx.get(type, name, { namespace });
    if (existing?.metadata.ownerReferences?.some((owner) => owner.kind === 'Cluster' && owner.name === name))
      ctx.wait(`the ${type.kind} of an earlier Cluster ${name} to be collected`);
    if (existing)
      throw new TerminalError(`${type.kind} ${namespace}/${name} exists; choose another name, or delete that first`);
  }
  if (!(await ctx.exists(Namespace, namespace)))
    await ctx.create(Namespace, { metadata: { name: namespace } }, { owner: false });
  for (const { part, type } of todo) {
    const object = { metadata: { name, namespace, ownerReferences: [...made.values()].slice(0, 1) }, spec: part.spec };
    const { metadata } = await ctx.create(type, object, { owner: false });
    made.set(part, { apiVersion: type.apiVersion, kind: type.kind, name, uid: metadata.uid });
  }
  return true;
}
