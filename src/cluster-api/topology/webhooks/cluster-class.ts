// The reasons to refuse a ClusterClass, its change or its deletion.

import type { AdmissionRequest } from 'evenkeel';
import type { ClusterClass } from '../../api/cluster-class.ts';
import { Cluster } from '../../api/cluster.ts';
import { SUBDOMAIN } from '../../api/machine-naming.ts';
import { eachOf, unless } from '../../api/validation.ts';
import { compareVersions, minorsAhead, parseVersion } from '../../api/version.ts';
import { summarizeNames } from '../../core/common/conditions.ts';
import { messageOf } from '../../core/common/error-message.ts';
import { classNameOf, templateReferencesOf } from '../blueprint.ts';
import { definedCheck } from '../desired/health-check.ts';
import { type Named, nameFrom } from '../names.ts';
import { definitionProblems } from '../variables/index.ts';
import { fitProblems, incompatibilities, WORKER_LISTS } from './fit.ts';
import { patchProblems } from './patches.ts';
import { settingsProblems } from './settings.ts';

type Request = AdmissionRequest<ClusterClass>;

function namingProblems(path: string, template: string | undefined, entry?: Named['entry']): string[] {
  try {
    const { name } = nameFrom(template, { cluster: 'cluster', entry }, 'xxxxx');
    return unless(
      SUBDOMAIN.test(name),
      `${path}.naming.template must give a DNS subdomain: lower-case letters, digits, - and .`,
    );
  } catch (error) {
    return [`${path}.naming.template: ${messageOf((error as Error).cause ?? error)}`];
  }
}

function versionProblems(versions: readonly string[] = []): string[] {
  return eachOf('spec.kubernetesVersions', versions, (version, index) => {
    const last = versions[index - 1];
    if (!version.startsWith('v') || !parseVersion(version)) return [' must be a semantic version, such as v1.34.1'];
    if (last === undefined) return [];
    if (versions.indexOf(version) < index || compareVersions(version, last) < 0) return [` must be above ${last}`];
    return unless(!(minorsAhead(version, last) > 1), ` skips a minor version after ${last}`);
  });
}

/** What is wrong with a class by itself, apart from its variables. */
export function ownClassProblems(clusterClass: ClusterClass): string[] {
  const { infrastructure, controlPlane, workers = {}, kubernetesVersions } = clusterClass.spec;
  const badReferences = templateReferencesOf(clusterClass).filter(
    ({ apiVersion, kind, name }) =>
      !/^[^/]+\/[^/]+$/.test(apiVersion) || !/.Template$/.test(kind) || !SUBDOMAIN.test(name),
  );
  const ofWorkers = WORKER_LISTS.flatMap((list) =>
    (workers[list] ?? []).flatMap((worker) => {
      const path = `spec.workers.${list}[${worker.class}]`;
      const entry = { variable: list === 'machinePools' ? 'machinePool' : 'machineDeployment', name: 'entry' } as const;
      return [...settingsProblems(path, worker, 'worker'), ...namingProblems(path, worker.naming?.template, entry)];
    }),
  );
  return [
    ...badReferences.map(
      ({ kind, name }) =>
        `the templateRef to ${kind} ${name} needs an apiVersion GROUP/VERSION, a kind that ends in Template, and a valid name`,
    ),
    ...namingProblems('spec.infrastructure', infrastructure.naming?.template),
    ...namingProblems('spec.controlPlane', controlPlane.naming?.template),
    ...settingsProblems('spec.controlPlane', controlPlane, 'control-plane'),
    ...unless(
      !definedCheck(controlPlane.healthCheck) || controlPlane.machineInfrastructure,
      'spec.controlPlane.healthCheck needs machineInfrastructure',
    ),
    ...ofWorkers,
    ...versionProblems(kubernetesVersions),
    ...patchProblems(clusterClass),
  ];
}

async function usersOf({ metadata }: ClusterClass, request: Request): Promise<Cluster[]> {
  const clusters = await request.list(Cluster, { allNamespaces: true });
  return clusters.filter((cluster) => {
    const used = cluster.spec.topology && classNameOf(cluster, cluster.spec.topology);
    return used?.name === metadata.name && used.namespace === metadata.namespace;
  });
}

export async function classProblems(clusterClass: ClusterClass, request: Request): Promise<string[]> {
  const { old } = request;
  const problems = [
    ...ownClassProblems(clusterClass),
    ...(await definitionProblems(clusterClass.spec.variables ?? [], 'spec.variables')),
  ];
  if (!old || old.metadata.generation === clusterClass.metadata.generation) return problems;
  // Only what this change would break counts, so that one broken Cluster does not freeze the class.
  const broken = (await usersOf(old, request)).flatMap(({ metadata, spec: { topology } }) => {
    const earlier = topology ? fitProblems(topology, old) : [];
    const later = topology ? fitProblems(topology, clusterClass) : [];
    return later
      .filter((problem) => !earlier.includes(problem))
      .map((problem) => `Cluster ${metadata.namespace}/${metadata.name} would break: ${problem}`);
  });
  return [...problems, ...incompatibilities(old, clusterClass), ...broken];
}

export async function classDeletionProblems(clusterClass: ClusterClass, request: Request): Promise<string[]> {
  const users = (await usersOf(clusterClass, request)).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  return unless(users.length === 0, `it is used by the Cluster ${summarizeNames(users)}; delete or rebase that first`);
}
