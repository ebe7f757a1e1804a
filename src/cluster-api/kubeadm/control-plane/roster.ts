// A control plane's Machines, as the management cluster has them.

import { configurationOf, minorsAhead } from '../webhooks/control-plane.ts';
import { isStacked, KubeadmControlPlane } from '../../api/control-plane.ts';
import { CERTIFICATES_DIR, type ClusterConfiguration, KubeadmConfig } from '../../api/kubeadm-config.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION } from '../../api/names.ts';
import { isControlledBy } from '../../core/common/claiming.ts';
import { hasAnnotation } from '../../core/common/conditions.ts';
import { refuse } from '../../core/common/holding.ts';
import { addOwner, asController, controllerOf, groupOf } from '../../core/common/owners.ts';
import { isName, resolve } from '../../core/contract/resolve.ts';
import { formOf } from './configs.ts';
import type { Made } from './outdated.ts';
import { selectorOf, type Site } from './site.ts';

export interface Enrolled extends Made {
  /** It has joined a cluster, or has been seen to serve one. */
  readonly hasServed: boolean;
}

export function configNameOf({
  spec: {
    bootstrap: { configRef },
  },
}: Machine): string | undefined {
  const isKubeadm = configRef?.kind === KubeadmConfig.kind && configRef.apiGroup === groupOf(KubeadmConfig);
  return isKubeadm && isName(configRef.name) ? configRef.name : undefined;
}

function adoptionProblems(machine: Machine, plane: KubeadmControlPlane): string[] {
  const [title, rival] = [`Machine ${machine.metadata.name}`, controllerOf(machine)];
  if (rival) return [`${title} is controlled by ${rival.kind} ${rival.name}; a Cluster can have one control plane`];
  if (configNameOf(machine) === undefined) return [`${title} cannot be adopted without a KubeadmConfig`];
  return Math.abs(minorsAhead(machine.spec.version, plane.spec.version)) <= 1
    ? []
    : [`${title} cannot be adopted unless its version is within one minor version of spec.version`];
}

/** The Cluster's control-plane Machines. It adopts those that have no controller, and stops at any that it cannot have. */
export async function claimMachines({ ctx, plane, cluster }: Site): Promise<Machine[]> {
  const selector = selectorOf(cluster.name);
  const [matching, owned] = await Promise.all([
    ctx.list(Machine, { labels: selector }),
    ctx.list(Machine, { owned: true }),
  ]);
  const listed = new Set(matching.map(({ metadata }) => metadata.name));
  const all = [
    ...matching,
    ...owned.filter((machine) => !listed.has(machine.metadata.name) && isControlledBy(machine, plane)),
  ];
  const others = all.filter((machine) => !isControlledBy(machine, plane));
  if (others.length === 0) return all;
  refuse(
    ctx,
    'Available',
    others.flatMap((machine) => adoptionProblems(machine, plane)),
  );
  // They may have been set free by a deletion that the watch has yet to bring.
  await ctx.confirm({ kinds: [KubeadmControlPlane] });
  return Promise.all(
    all.map(async (machine) =>
      others.includes(machine)
        ? ctx.update(Machine, machine, (draft) => addOwner(draft, asController(plane)))
        : machine,
    ),
  );
}

/** What the plane's spec says otherwise than a Machine was made, though it cannot change. */
async function breachesBy({ ctx, plane }: Site, machine: Machine): Promise<string[]> {
  const name = configNameOf(machine);
  const select = (config: KubeadmConfig) => configFacts(config).spec.clusterConfiguration;
  const made = name === undefined ? undefined : await ctx.get(KubeadmConfig, name, { select });
  const hasMember = made
    ? !made.etcd?.external
    : machine.spec.readinessGates?.some(({ conditionType }) => conditionType === 'EtcdMemberHealthy') || undefined;
  const folderOf = ({ certificatesDir }: ClusterConfiguration): string => certificatesDir || CERTIFICATES_DIR;
  return [
    hasMember === !isStacked(plane) && `etcd cannot change from ${hasMember ? 'local' : 'external'}`,
    made &&
      folderOf(made) !== folderOf(configurationOf(plane)) &&
      `certificatesDir cannot change from ${folderOf(made)}`,
  ].filter((breach) => typeof breach === 'string');
}

/** Stops at a change that the webhook would have refused. If etcd were taken for external, nothing would guard its quorum. */
export async function refuseFixedChanges(site: Site, machines: readonly Machine[]): Promise<void> {
  const breaches = new Set((await Promise.all(machines.map((machine) => breachesBy(site, machine)))).flat());
  const problems = [...breaches].map(
    (breach) => `spec.kubeadmConfigSpec.clusterConfiguration.${breach}; change it back`,
  );
  refuse(site.ctx, 'Available', problems);
}

function configFacts(config: KubeadmConfig) {
  // Upstream's CRD lets it be absent.
  const { spec = {} } = config as Partial<KubeadmConfig>;
  return { spec, hasExpiry: hasAnnotation(config, ANNOTATION.certificatesExpiry) };
}

/** Reads what a Machine was made from. */
export async function enrol({ ctx }: Site, machine: Machine): Promise<Enrolled> {
  const [name, ref] = [configNameOf(machine), machine.spec.infrastructureRef];
  const { kind } = await resolve(ctx, ref);
  const [config, host] = await Promise.all([
    name === undefined ? undefined : ctx.get(KubeadmConfig, name, { select: configFacts }),
    isName(ref.name) ? ctx.get(kind, ref.name, { select: ({ metadata }) => metadata.annotations }) : undefined,
  ]);
  const hasServed = config !== undefined && (config.hasExpiry || formOf(config.spec) === 'join');
  return { machine, config: config?.spec, host, hasServed };
}
