// Compares a desired object with the stored one, by dry runs, and applies it.

import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ApiError, type Context, kind, type Manifest, selectNothing, TerminalError } from 'evenkeel';
import { LABEL, OWN_ANNOTATION, TOPOLOGY } from '../api/names.ts';
import { isDeleting, titleOf } from '../core/common/metadata.ts';
import type { Copy } from './desired/parts.ts';
import { type Desired, type Existing, type Fields, referenceFor, withoutStatus } from './objects.ts';

/** The same field manager as upstream's, so that our apply can remove the fields that upstream applied. */
const MANAGER = 'capi-topology';
const IDENTITY = [LABEL.clusterName, TOPOLOGY.owned, TOPOLOGY.deploymentName, TOPOLOGY.poolName];

export interface Write {
  readonly desired: Desired;
  readonly existing: Existing | undefined;
}

/** A write that the server has accepted as a dry run. */
export interface CheckedWrite extends Write {
  readonly result: Existing;
}

const kindOf = ({ apiVersion, kind: name }: Desired) => kind<{ spec?: Fields }>(apiVersion, name);

function manifestOf({ desired, existing }: Write) {
  // The UID keeps the apply from making anew an object that has just been deleted.
  const { uid, generateName = desired.metadata.generateName } = existing?.metadata ?? {};
  return {
    ...desired,
    metadata: { ...desired.metadata, uid, generateName: existing ? existing.metadata.generateName : generateName },
  } as Manifest<Existing>;
}

/** Reads the object of that name. It throws if that is not this topology's, so that nobody else's is overwritten. */
export async function writeOf(ctx: Context, desired: Desired): Promise<Write> {
  const { name, namespace, labels } = desired.metadata;
  const existing = await ctx.get(kindOf(desired), name, { namespace, select: withoutStatus });
  const other = existing && IDENTITY.find((key) => existing.metadata.labels?.[key] !== labels?.[key]);
  if (existing && other)
    throw new TerminalError(
      `${titleOf(existing)} exists, and its label ${other} is not this topology's; correct that, or delete it`,
    );
  return { desired, existing };
}

export async function dryRun(ctx: Context, write: Write): Promise<CheckedWrite> {
  const options = { owner: false, fieldManager: MANAGER, dryRun: true, select: withoutStatus } as const;
  return { ...write, result: await ctx.apply(kindOf(write.desired), manifestOf(write), options) };
}

export function changesSomething({ existing, result }: CheckedWrite): boolean {
  const content = (object: Existing | undefined) =>
    object && [object.spec, object.metadata.labels, object.metadata.annotations];
  return !isDeepStrictEqual(content(existing), content(result));
}

export async function apply(ctx: Context, write: Write): Promise<void> {
  await ctx.apply(kindOf(write.desired), manifestOf(write), {
    owner: false,
    fieldManager: MANAGER,
    select: selectNothing,
  });
}

function annotated(desired: Desired, key: string, value: string): Desired {
  return {
    ...desired,
    metadata: { ...desired.metadata, annotations: { ...desired.metadata.annotations, [key]: value } },
  };
}

/**
 * Returns the write that keeps a stored copy, or undefined if its spec would change. Where the server's defaults make
 * the two specs differ, a dry run decides, and an annotation remembers that.
 */
async function keeping(ctx: Context, { desired, existing }: Write): Promise<Write | undefined> {
  if (!existing || isDeleting(existing)) return undefined;
  if (isDeepStrictEqual(desired.spec, existing.spec)) return { desired, existing };
  const hash = createHash('sha256')
    .update(JSON.stringify([desired.spec, existing.spec]))
    .digest('hex')
    .slice(0, 16);
  const kept = { desired: annotated(desired, OWN_ANNOTATION.templateHash, hash), existing };
  if (existing.metadata.annotations?.[OWN_ANNOTATION.templateHash] === hash) return kept;
  const stored = async (spec: Desired['spec']) =>
    (await dryRun(ctx, { desired: annotated({ ...desired, spec }, TOPOLOGY.dryRun, ''), existing })).result.spec;
  try {
    const wanted = await stored(desired.spec);
    // A newer provider may have defaults that the stored copy lacks.
    return isDeepStrictEqual(wanted, existing.spec) || isDeepStrictEqual(wanted, await stored(existing.spec))
      ? kept
      : undefined;
  } catch (error) {
    // The provider does not allow the change even as a dry run.
    if (error instanceof ApiError && [400, 403, 422].includes(error.code) && !error.isStale) return undefined;
    throw error;
  }
}

/** The write for a part's copy of a template. Undefined if its name is taken by a copy with another spec or kind. */
export async function copyWrite(ctx: Context, { desired, inUse }: Copy): Promise<Write | undefined> {
  if (inUse && !isDeepStrictEqual(referenceFor(desired, inUse.name), { ...inUse })) return undefined;
  const write = await writeOf(ctx, desired);
  // A copy that somebody has deleted gets its name again, since a new name would replace its Machines.
  if (!write.existing || (inUse && isDeleting(write.existing))) return write;
  // A new name exists if a run was interrupted, which may have wanted another spec.
  return keeping(ctx, write);
}
