import type { Context, Manifest } from 'evenkeel';
import type { MachinePool } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { FINALIZER, LABEL, labelValueOf, watchFilterOf } from '../../api/names.ts';
import { parseVersion, withV } from '../../api/version.ts';
import { inPlaceFields } from '../common/machines.ts';
import { isDeleting } from '../common/metadata.ts';
import { stepForEach } from '../common/steps.ts';
import { showMissingKindOrPermission } from '../contract/external.ts';
import { resolveKind } from '../contract/resolve.ts';

const UPSTREAM_MANAGER = 'machinepool-controller';

/** A pool's hosts may be at several versions, so each Machine has that of its kubelet. */
function versionOf({ spec, status }: Machine): string | undefined {
  const running = status?.nodeInfo?.kubeletVersion;
  return running && parseVersion(running) ? withV(running) : spec.version;
}

function labelsOf({ metadata, spec }: MachinePool): Record<string, string> {
  return { [LABEL.clusterName]: spec.clusterName, [LABEL.poolName]: labelValueOf(metadata.name) };
}

export function machinesOf(ctx: Context, pool: MachinePool): Promise<Machine[]> {
  return ctx.list(Machine, { owned: true, labels: labelsOf(pool) });
}

/** Keeps one Machine for each of the provider's objects of this kind. */
export async function reconcileMachines(ctx: Context, pool: MachinePool, machineKind: string): Promise<void> {
  const { clusterName, template } = pool.spec;
  const { apiGroup } = template.spec.infrastructureRef;
  const shown = showMissingKindOrPermission('InfrastructureReady');
  const { kind } = await ctx.step(shown, () => resolveKind(ctx, { apiGroup, kind: machineKind }));
  const hosts = await ctx.list(kind, {
    labels: labelsOf(pool),
    select: (host) => ({ name: host.metadata.name, deleting: isDeleting(host) }),
  });
  const machines = new Map(
    (await machinesOf(ctx, pool)).map((machine) => [machine.spec.infrastructureRef.name, machine]),
  );

  await stepForEach(ctx, hosts, async ({ name, deleting }) => {
    const existing = machines.get(name);
    if (existing ? isDeleting(existing) : deleting) return;
    const wanted: Manifest<Machine> = {
      metadata: {
        name: existing?.metadata.name ?? name,
        uid: existing?.metadata.uid,
        finalizers: [FINALIZER.machine],
        labels: { ...watchFilterOf(pool), ...template.metadata?.labels, ...labelsOf(pool) },
        annotations: template.metadata?.annotations,
      },
      spec: {
        clusterName,
        version: existing && versionOf(existing),
        bootstrap: { dataSecretName: '' },
        infrastructureRef: { apiGroup, kind: machineKind, name },
        ...inPlaceFields(template.spec),
      },
    };
    await ctx.apply(Machine, wanted, { fieldManager: 'capi-machinepool', formerManagers: [UPSTREAM_MANAGER] });
  });

  const hostNames = new Set(hosts.map(({ name }) => name));
  const hostless: Machine[] = [];
  for (const [host, machine] of machines)
    if (!isDeleting(machine) && !hostNames.has(host) && !(await ctx.exists(kind, host))) hostless.push(machine);
  if (hostless.length > 0) await ctx.confirm({ kinds: [kind] });
  await stepForEach(ctx, hostless, ({ metadata }) => ctx.delete(Machine, metadata.name));
}
