// Reads and adopts a control plane's Machines in the management cluster.

import { isStacked, KubeadmControlPlane } from '../../api/control-plane.ts';
import { CERTIFICATES_DIR, type ClusterConfiguration, KubeadmConfig } from '../../api/kubeadm-config.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION } from '../../api/names.ts';
import { minorsAhead } from '../../api/version.ts';
import { controlledMachines } from '../../core/common/machines.ts';
import {
  addOwner,
  asController,
  controllerOf,
  groupOf,
  hasAnnotation,
  isControlledBy,
} from '../../core/common/metadata.ts';
import { failIfInvalid } from '../../core/common/preconditions.ts';
import { isName, resolveKind } from '../../core/contract/resolve.ts';
import { configurationOf } from '../webhooks/control-plane.ts';
import { formOf } from './configs.ts';
import type { MachineWithSources } from './outdated.ts';
import { type ControlPlaneScope, selectorOf } from './scope.ts';

export function configNameOf({ spec }: Machine): string | undefined {
  const { configRef } = spec.bootstrap;
  const isKubeadm = configRef?.kind === KubeadmConfig.kind && configRef.apiGroup === groupOf(KubeadmConfig);
  return isKubeadm && isName(configRef.name) ? configRef.name : undefined;
}

function adoptionProblems(machine: Machine, controlPlane: KubeadmControlPlane): string[] {
  const [title, rival] = [`Machine ${machine.metadata.name}`, controllerOf(machine)];
  if (rival) return [`${title} is controlled by ${rival.kind} ${rival.name}; a Cluster can have one control plane`];
  if (configNameOf(machine) === undefined) return [`${title} cannot be adopted without a KubeadmConfig`];
  return Math.abs(minorsAhead(machine.spec.version, controlPlane.spec.version)) <= 1
    ? []
    : [`${title} cannot be adopted unless its version is within one minor version of spec.version`];
}

/**
 * Returns the Cluster's control-plane Machines, and adopts those that have no controller. Fails if one cannot be
 * adopted.
 */
export async function claimMachines({ ctx, controlPlane, cluster }: ControlPlaneScope): Promise<Machine[]> {
  const [matching, controlled] = await Promise.all([
    ctx.list(Machine, { labels: selectorOf(cluster.name) }),
    controlledMachines(ctx, controlPlane),
  ]);
  const listed = new Set(matching.map(({ metadata }) => metadata.name));
  const all = [...matching, ...controlled.filter(({ metadata }) => !listed.has(metadata.name))];
  const others = all.filter((machine) => !isControlledBy(machine, controlPlane));
  if (others.length === 0) return all;
  const problems = others.flatMap((machine) => adoptionProblems(machine, controlPlane));
  failIfInvalid(ctx, 'Available', problems);
  // The control plane may have been deleted with the `orphan` policy, and the cache may not show that yet.
  await ctx.confirm({ kinds: [KubeadmControlPlane] });
  const adopt = (machine: Machine) => ctx.update(Machine, machine, (it) => addOwner(it, asController(controlPlane)));
  return Promise.all(all.map(async (machine) => (others.includes(machine) ? adopt(machine) : machine)));
}

/** Returns the immutable settings in which the control plane's spec differs from what a Machine was created with. */
async function immutableChanges({ ctx, controlPlane }: ControlPlaneScope, machine: Machine): Promise<string[]> {
  const name = configNameOf(machine);
  const select = (config: KubeadmConfig) => configFacts(config).spec.clusterConfiguration;
  const made = name === undefined ? undefined : await ctx.get(KubeadmConfig, name, { select });
  const hasMember = made
    ? !made.etcd?.external
    : machine.spec.readinessGates?.some(({ conditionType }) => conditionType === 'EtcdMemberHealthy') || undefined;
  const folderOf = ({ certificatesDir }: ClusterConfiguration): string => certificatesDir || CERTIFICATES_DIR;
  return [
    hasMember === !isStacked(controlPlane) && `etcd cannot change from ${hasMember ? 'local' : 'external'}`,
    made &&
      folderOf(made) !== folderOf(configurationOf(controlPlane)) &&
      `certificatesDir cannot change from ${folderOf(made)}`,
  ].filter((breach) => typeof breach === 'string');
}

/**
 * Fails on a change that the webhook would have rejected. If a local etcd were treated as external, nothing would
 * protect its quorum.
 */
export async function failOnImmutableChanges(scope: ControlPlaneScope, machines: readonly Machine[]): Promise<void> {
  const breaches = new Set((await Promise.all(machines.map((machine) => immutableChanges(scope, machine)))).flat());
  const problems = [...breaches].map((it) => `spec.kubeadmConfigSpec.clusterConfiguration.${it}; change it back`);
  failIfInvalid(scope.ctx, 'Available', problems);
}

function configFacts(config: KubeadmConfig) {
  // Upstream's CRD lets it be absent.
  const { spec = {} } = config as Partial<KubeadmConfig>;
  return { spec, hasExpiry: hasAnnotation(config, ANNOTATION.certificatesExpiry) };
}

/** Reads what a Machine was made from. */
export async function readMachineSources({ ctx }: ControlPlaneScope, machine: Machine): Promise<MachineWithSources> {
  const [name, ref] = [configNameOf(machine), machine.spec.infrastructureRef];
  const { kind } = await resolveKind(ctx, ref);
  const [config, host] = await Promise.all([
    name === undefined ? undefined : ctx.get(KubeadmConfig, name, { select: configFacts }),
    isName(ref.name) ? ctx.get(kind, ref.name, { select: ({ metadata }) => metadata.annotations }) : undefined,
  ]);
  const hasServed = config !== undefined && (config.hasExpiry || formOf(config.spec) === 'join');
  return { machine, config: config?.spec, host, hasServed };
}
