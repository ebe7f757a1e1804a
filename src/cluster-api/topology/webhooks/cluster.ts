// The defaults of a Cluster's topology, and the reasons to refuse one.

import { isDeepStrictEqual } from 'node:util';
import type { AdmissionRequest, Draft } from 'evenkeel';
import { ClusterClass } from '../../api/cluster-class.ts';
import type { Cluster } from '../../api/cluster.ts';
import { MachineDeployment, MachinePool } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { isLabelValue, TOPOLOGY } from '../../api/names.ts';
import type { Topology } from '../../api/topology.ts';
import { unless } from '../../api/validation.ts';
import { isOtherRelease, minorsAhead, parseVersion, withV } from '../../api/version.ts';
import { conditionOf } from '../../core/common/conditions.ts';
import { hasAnnotation } from '../../core/common/metadata.ts';
import { classNameOf } from '../blueprint.ts';
import { variableProblems, withDefaults } from '../cluster-variables.ts';
import { ownedLabels } from '../current.ts';
import { pendingHooksOf } from '../extensions/lifecycle.ts';
import { fitProblems, incompatibilities, WORKER_LISTS } from './fit.ts';
import { isAutoscaled, settingsProblems } from './settings.ts';

export type Request = Pick<AdmissionRequest<Cluster>, 'old' | 'namespace' | 'warn' | 'get' | 'list'>;

const ALLOW_ADDING = 'unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check';
const ALLOW_VERSION = 'unsafe.topology.cluster.x-k8s.io/disable-update-version-check';

function readClass(cluster: Cluster, topology: Topology, request: Request): Promise<ClusterClass | undefined> {
  const { name, namespace } = classNameOf(cluster, topology);
  return request.get(ClusterClass, name, { namespace: namespace || request.namespace });
}

function isUsable(clusterClass: ClusterClass): boolean {
  return (
    clusterClass.status?.observedGeneration === clusterClass.metadata.generation &&
    conditionOf(clusterClass, 'VariablesReady')?.status === 'True'
  );
}

/** Where the class is not usable yet, the controller stores the defaults of the variables later. */
export async function defaultTopology(draft: Draft<Cluster>, request: Request): Promise<void> {
  const { topology } = draft.spec;
  if (!topology) return;
  topology.version = withV(topology.version);
  const clusterClass = await readClass(draft, topology, request);
  if (clusterClass && isUsable(clusterClass)) Object.assign(topology, withDefaults(topology, clusterClass));
}

/** What is wrong with a topology, whatever its class. */
export function ownProblems({ metadata }: Cluster, { version, controlPlane = {}, workers }: Topology): string[] {
  const ofEntries = WORKER_LISTS.flatMap((list) =>
    (workers?.[list] ?? []).flatMap((entry) => {
      const path = `spec.topology.workers.${list}[${entry.name}]`;
      return [
        ...unless(isLabelValue(entry.name), `${path}.name must be a label value`),
        ...unless(
          list === 'machinePools' || entry.replicas === undefined || !isAutoscaled(entry),
          `${path}.replicas cannot be set beside the autoscaler's annotations`,
        ),
        ...settingsProblems(path, entry, 'worker'),
      ];
    }),
  );
  return [
    ...unless(parseVersion(version), 'spec.topology.version must be a semantic version, such as v1.34.1'),
    ...unless(
      /^0*[1-9]\d*$/.test(metadata.annotations?.[TOPOLOGY.upgradeConcurrency] ?? '1'),
      `the annotation ${TOPOLOGY.upgradeConcurrency} must be a whole number, 1 or more`,
    ),
    ...settingsProblems('spec.topology.controlPlane', controlPlane, 'control-plane'),
    ...ofEntries,
  ];
}

/** Why the last upgrade, or the creation, has not ended. */
async function unfinished(old: Cluster, version: string, request: Request): Promise<string | undefined> {
  const { controlPlaneRef } = old.spec;
  if (!controlPlaneRef) return undefined;
  if (pendingHooksOf(old).includes('AfterClusterUpgrade')) return `the upgrade to ${version} has not ended`;
  const running = old.status?.controlPlane?.versions ?? [];
  if (running.length === 0) return 'the control plane is provisioning';
  if (running.some((each) => isOtherRelease(each.version, version)))
    return `the control plane is not at ${version} yet`;
  const labels = ownedLabels(old);
  const groups = [
    ...(await request.list(MachineDeployment, { labels })),
    ...(await request.list(MachinePool, { labels })),
  ];
  const behind =
    groups.find(
      ({ spec, status }) =>
        spec.template.spec.version !== version ||
        status?.versions?.some((each) => isOtherRelease(each.version, version)),
    ) ?? (await request.list(Machine, { labels })).find(({ spec }) => (spec.version ?? version) !== version);
  return behind && `${behind.kind} ${behind.metadata.name} is not at ${version} yet`;
}

async function versionProblems(
  cluster: Cluster,
  old: Cluster,
  { spec }: ClusterClass,
  request: Request,
): Promise<string[]> {
  const [from = '', to = ''] = [old, cluster].map((each) => each.spec.topology && withV(each.spec.topology.version));
  if (!from || from === to) return [];
  if (hasAnnotation(cluster, ALLOW_VERSION)) {
    request.warn(`the change of spec.topology.version is not checked, because of the annotation ${ALLOW_VERSION}`);
    return [];
  }
  const [before, now] = [parseVersion(from), parseVersion(to)];
  if (before && now && now.compareMain(before) < 0) return [`spec.topology.version cannot be lowered from ${from}`];
  if (minorsAhead(to, from) > 1 && !spec.kubernetesVersions && !spec.upgrade?.external)
    return [
      `spec.topology.version may rise by one minor version from ${from}, unless the class lists kubernetesVersions`,
    ];
  const why = await unfinished(old, from, request);
  return why ? [`spec.topology.version cannot change while ${why}`] : [];
}

async function rebaseProblems(old: Cluster, now: ClusterClass, request: Request): Promise<string[]> {
  const earlier = old.spec.topology && classNameOf(old, old.spec.topology);
  if (!old.spec.topology || (earlier?.name === now.metadata.name && earlier.namespace === now.metadata.namespace))
    return [];
  const before = await readClass(old, old.spec.topology, request);
  // A Cluster that named a class by mistake has made nothing of it.
  if (!before)
    return unless(
      !old.spec.controlPlaneRef,
      `spec.topology.classRef cannot change while the earlier class ${earlier?.name} is missing; create it again`,
    );
  return incompatibilities(before, now);
}

export async function topologyProblems(cluster: Cluster, request: Request): Promise<string[]> {
  const { old, warn } = request;
  const { topology } = cluster.spec;
  if (!topology)
    return unless(
      !old?.spec.topology || !(TOPOLOGY.owned in (old.metadata.labels ?? {})),
      'spec.topology cannot be removed once it has been acted on',
    );
  if (old && !old.spec.topology && !hasAnnotation(cluster, ALLOW_ADDING))
    return [`spec.topology cannot be added to an existing Cluster without the annotation ${ALLOW_ADDING}`];
  // A class that has changed or gone must not keep anybody from pausing, labelling or deleting the Cluster.
  const problems = ownProblems(cluster, topology);
  if (isDeepStrictEqual(topology, old?.spec.topology) || problems.length > 0) return problems;

  const clusterClass = await readClass(cluster, topology, request);
  const missing = `ClusterClass ${topology.classRef.name} does not exist`;
  if (!clusterClass && old?.spec.controlPlaneRef) return [missing];
  if (!clusterClass) {
    warn(`${missing}; nothing is made until it does`);
    return [];
  }
  if (!isUsable(clusterClass))
    warn(`the variables are not checked, since ClusterClass ${topology.classRef.name} is not ready`);
  return [
    ...fitProblems(topology, clusterClass),
    ...(isUsable(clusterClass) ? await variableProblems(topology, clusterClass, old?.spec.topology) : []),
    ...(old
      ? [
          ...(await rebaseProblems(old, clusterClass, request)),
          ...(await versionProblems(cluster, old, clusterClass, request)),
        ]
      : []),
  ];
}
