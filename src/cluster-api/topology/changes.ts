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

export async function changesOf(
  ctx: Context,
  extensions: Extensions,
  blueprint: Blueprint,
  current: Current,
  versions: Versions,
): Promise<Changes> {
  const { cluster } = blueprint;
  const parts = partsOf(blueprint, current, versions);
  const asking = { ctx, extensions, blueprint, builtin: clusterBuiltin(blueprint) };
  const patched = (
    await patchTemplates(
      asking,
      parts.flatMap(({ uses }) => uses),
    )
  ).map(({ template }) => template);

  const writes: Write[] = [];
  for (const part of parts) {
    const templates = patched.splice(0, part.uses.length);
    if (part.healthCheck) writes.push(await writeOf(ctx, part.healthCheck));
    if (part.isWaiting) continue;
    const copies: Write[] = [];
    for (const copy of part.copies(templates)) copies.push(await copyWrite(ctx, copy));
    writes.push(...copies);
    const names = copies.map(({ desired }) => desired.metadata.name);
    for (const object of part.objects(templates, names)) writes.push(await writeOf(ctx, object));
  }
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
