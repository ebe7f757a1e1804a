// Works out all that a Cluster's topology would change, and has the server check it. It writes nothing.

import { type Context, TerminalError } from 'evenkeel';
import { MachineHealthCheck } from '../api/health-check.ts';
import type { Reference } from '../api/parts.ts';
import { isDeleting } from '../core/common/metadata.ts';
import type { Blueprint } from './blueprint.ts';
import { type Current, ownedLabels } from './current.ts';
import { clusterBuiltin } from './desired/builtins.ts';
import { ownName, partsOf } from './desired/parts.ts';
import type { Extensions } from './extensions/extensions.ts';
import { referenceFor } from './objects.ts';
import { validateExternally } from './patches/external.ts';
import { patchTemplates } from './patches/patch-templates.ts';
import type { Versions } from './upgrade/versions.ts';
import { type CheckedWrite, copyWrite, dryRun, type Write, writeOf } from './writes.ts';

/** One of Cluster API's own objects that the topology no longer has. */
export interface Removal {
  readonly kind: string;
  readonly name: string;
}

export interface Changes {
  readonly infrastructureRef: Reference;
  readonly controlPlaneRef: Reference;
  /** In the order in which they are made. Most change nothing. */
  readonly writes: readonly CheckedWrite[];
  readonly removals: readonly Removal[];
}

/** A copy that is replaced takes two rounds, and one more for each other copy that is replaced because of its name. */
const MAX_ROUNDS = 10;

/**
 * Patches can read the names of the copies, and a copy whose spec changes gets a new name. So they are applied again
 * with the new names until none changes. The next run then makes the same specs, and replaces nothing.
 */
async function writesOf(
  ctx: Context,
  extensions: Extensions,
  blueprint: Blueprint,
  current: Current,
  versions: Versions,
): Promise<Write[]> {
  const asking = { ctx, extensions, blueprint, builtin: clusterBuiltin(blueprint) };
  const taken: string[] = [];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const parts = partsOf(blueprint, current, versions, taken);
    const uses = await patchTemplates(
      asking,
      parts.flatMap((part) => part.uses),
    );
    const patched = uses.map(({ template }) => template);
    const [writes, takenBefore]: [Write[], number] = [[], taken.length];
    for (const part of parts) {
      const templates = patched.splice(0, part.uses.length);
      if (part.healthCheck) writes.push(await writeOf(ctx, part.healthCheck));
      if (part.isWaiting) continue;
      for (const copy of part.copies(templates)) {
        const write = await copyWrite(ctx, copy);
        if (write) writes.push(write);
        else taken.push(copy.id);
      }
      for (const object of part.objects(templates)) writes.push(await writeOf(ctx, object));
    }
    if (taken.length > takenBefore) continue;
    for (const patch of blueprint.class.spec.patches ?? []) await validateExternally(asking, patch, uses);
    return writes;
  }
  throw new TerminalError(`${MAX_ROUNDS} names for a new copy of a template are taken; delete the unused copies`);
}

export async function changesOf(
  ctx: Context,
  extensions: Extensions,
  blueprint: Blueprint,
  current: Current,
  versions: Versions,
): Promise<Changes> {
  const { cluster } = blueprint;
  const writes = await writesOf(ctx, extensions, blueprint, current, versions);
  const titles = new Set<string>();
  for (const { desired } of writes) {
    const title = `${desired.kind} ${desired.metadata.name}`;
    if (titles.has(title))
      throw new TerminalError(`two parts of the topology would be the ${title}; correct the class's naming templates`);
    titles.add(title);
  }

  const refOf = (part: 'infrastructure' | 'controlPlane'): Reference => {
    const { apiVersion, kind } = blueprint[part];
    const stored = cluster.spec?.[`${part}Ref`];
    const ref =
      stored ?? referenceFor({ apiVersion, kind: kind.replace(/Template$/, '') }, ownName(blueprint, part).name);
    const isMissing = writes.some(
      ({ desired, existing }) => !existing && desired.kind === ref.kind && desired.metadata.name === ref.name,
    );
    // The reference is stored before the object is made. One that was moved or restored may still be on its way, and
    // an empty one in its place would lose the cluster.
    const wasUp =
      cluster.status?.initialization?.[
        part === 'controlPlane' ? 'controlPlaneInitialized' : 'infrastructureProvisioned'
      ];
    if (stored && isMissing && (wasUp || stored.name !== ownName(blueprint, part).name))
      return ctx.wait(`${ref.kind} ${ref.name} to exist. It is not made again`, { retry: false });
    return ref;
  };
  const [infrastructureRef, controlPlaneRef] = [refOf('infrastructure'), refOf('controlPlane')];

  const checked: CheckedWrite[] = [];
  for (const write of writes)
    if (!write.existing || !isDeleting(write.existing)) checked.push(await dryRun(ctx, write));
  const checks = await ctx.list(MachineHealthCheck, {
    namespace: cluster.metadata.namespace,
    labels: ownedLabels(cluster),
    select: ({ kind, metadata: { name } }) => ({ kind, name }),
  });
  const hasEntry = ({ kind, entry }: Current['workers'][number]) =>
    blueprint.workers.some((worker) => worker.kind === kind && worker.entry.name === entry);
  const removals = [
    ...checks.filter(({ kind, name }) => !titles.has(`${kind} ${name}`)),
    ...current.workers.filter((worker) => !worker.isDeleting && !hasEntry(worker)),
  ];
  return { infrastructureRef, controlPlaneRef, writes: checked, removals };
}
