// Reads what a topology has made so far, and how far each part has come with its version.

import { type Context, TerminalError } from 'evenkeel';
import type { Cluster } from '../api/cluster.ts';
import { MachineDeployment, MachinePool } from '../api/machine-groups.ts';
import { Machine } from '../api/machine.ts';
import { LABEL, TOPOLOGY } from '../api/names.ts';
import type { Reference } from '../api/parts.ts';
import { compareVersions, isOtherRelease, parseVersion } from '../api/version.ts';
import { isDeleting } from '../core/common/metadata.ts';
import { resolveKind } from '../core/contract/resolve.ts';
import { controlPlaneFacts, type ProviderObject } from '../core/contract/roles.ts';
import { valueAt } from './objects.ts';

export interface CurrentControlPlane {
  readonly version: string | undefined;
  readonly isProvisioning: boolean;
  readonly isUpgrading: boolean;
  readonly machineTemplate: Reference | undefined;
}

export interface CurrentWorker {
  readonly kind: 'MachineDeployment' | 'MachinePool';
  readonly name: string;
  /** The name of its entry in the topology. */
  readonly entry: string;
  readonly isDeleting: boolean;
  readonly version: string | undefined;
  readonly isUpgrading: boolean;
  readonly bootstrap: Reference | undefined;
  readonly infrastructure: Reference;
}

export interface Current {
  readonly controlPlane: CurrentControlPlane | undefined;
  readonly workers: readonly CurrentWorker[];
}

export const ENTRY_LABEL = { MachineDeployment: TOPOLOGY.deploymentName, MachinePool: TOPOLOGY.poolName } as const;

/** The labels of all that a Cluster's topology makes. */
export function ownedLabels({ metadata }: Cluster): Record<string, string> {
  return { [LABEL.clusterName]: metadata.name, [TOPOLOGY.owned]: '' };
}

function isBehind(running: string, wanted: string): boolean {
  const [has, wants] = [running, wanted].map((version) => parseVersion(version)?.build.join('.'));
  return compareVersions(wanted, running) > 0 || (compareVersions(wanted, running) === 0 && !!has && has !== wants);
}

function controlPlaneOf(object: ProviderObject): CurrentControlPlane {
  const { wanted, running } = controlPlaneFacts(object);
  const holder = valueAt(object.spec, ['machineTemplate', 'spec']) ?? valueAt(object.spec, ['machineTemplate']);
  const ref = valueAt(holder, ['infrastructureRef']) as (Reference & { apiVersion?: string }) | undefined;
  return {
    version: wanted,
    isProvisioning: running.length === 0,
    isUpgrading: wanted !== undefined && running.some((version) => isBehind(version, wanted)),
    machineTemplate: ref && { apiGroup: ref.apiVersion?.split('/')[0] ?? ref.apiGroup, kind: ref.kind, name: ref.name },
  };
}

function workerOf(group: MachineDeployment | MachinePool): CurrentWorker {
  const { version, bootstrap, infrastructureRef } = group.spec.template.spec;
  const kind = group.kind as CurrentWorker['kind'];
  return {
    kind,
    name: group.metadata.name,
    entry: group.metadata.labels?.[ENTRY_LABEL[kind]] ?? '',
    isDeleting: isDeleting(group),
    version,
    // A pool's status has the versions of its kubelets.
    isUpgrading:
      kind === 'MachinePool' && !!group.status?.versions?.some((each) => isOtherRelease(each.version, version)),
    bootstrap: bootstrap.configRef,
    infrastructure: infrastructureRef,
  };
}

/** The control plane's kind, and its state if it exists. Undefined if the Cluster names none yet. */
export async function readControlPlane(ctx: Context, { metadata: { namespace }, spec }: Cluster) {
  const ref = spec?.controlPlaneRef;
  if (!ref) return undefined;
  const { kind } = await resolveKind(ctx, ref);
  return { kind, view: await ctx.get(kind, ref.name, { namespace, select: controlPlaneOf }) };
}

export async function readCurrent(ctx: Context, cluster: Cluster): Promise<Current> {
  const labels = ownedLabels(cluster);
  const { namespace } = cluster.metadata;
  const groups = [
    ...(await ctx.list(MachineDeployment, { namespace, labels, select: workerOf })),
    ...(await ctx.list(MachinePool, { namespace, labels, select: workerOf })),
  ];
  const machines = await ctx.list(Machine, {
    namespace,
    labels,
    select: ({ metadata, spec, status }) => ({
      entry: metadata.labels?.[TOPOLOGY.deploymentName],
      version: spec.version,
      isKubeletBehind: isOtherRelease(status?.nodeInfo?.kubeletVersion, spec.version),
    }),
  });
  const seen = new Set<string>();
  const workers = groups.map((group) => {
    const { kind, name, entry, version } = group;
    if (!entry || seen.has(`${kind}/${entry}`))
      throw new TerminalError(
        `${kind} ${name} has no label ${ENTRY_LABEL[kind]} of its own; correct that, or remove the label ${TOPOLOGY.owned}`,
      );
    seen.add(`${kind}/${entry}`);
    if (kind === 'MachinePool') return group;
    return {
      ...group,
      isUpgrading: machines.some((it) => it.entry === entry && (it.version !== version || it.isKubeletBehind)),
    };
  });
  return { controlPlane: (await readControlPlane(ctx, cluster))?.view, workers };
}
