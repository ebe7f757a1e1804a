// Finds the objects that ours would treat otherwise than upstream does. Each is a reason to refuse a takeover.

import type { Frozen, KubeObject, Resource } from 'evenkeel';
import type { CustomResourceDefinition } from 'evenkeel/kinds';
import { Cluster } from '../../api/cluster.ts';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import { KubeadmConfig } from '../../api/kubeadm-config.ts';
import { MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { conditionOf } from '../../core/common/conditions.ts';
import { controllerOf } from '../../core/common/metadata.ts';
import { deploymentRevisionInfo, outdatedBy, setRevisionInfo } from '../../core/common/revisions.ts';
import { outdatedBy as memberOutdatedBy } from '../../kubeadm/control-plane/outdated.ts';
import { type ApiClient, CRD, titleOf } from '../api-client.ts';

type ObjectsOf = <T>(resource: Resource<T>) => readonly Frozen<T>[];

/** `resources` are the kinds of our operator. */
export async function objectProblems(
  client: ApiClient,
  resources: readonly Resource<unknown>[],
  namespace: string | undefined,
): Promise<string[]> {
  const crd = await client.get<CustomResourceDefinition>(CRD, Cluster.crd.metadata);
  const stored = crd?.spec.versions.find(({ storage }) => storage)?.name;
  if (stored !== 'v1beta2')
    return [`Clusters are ${stored ? `stored at ${stored}` : 'not served'}; upgrade upstream to 1.11 or later first`];

  const served = await client.kinds();
  const objects = new Map<string, KubeObject[]>();
  const invalid: string[] = [];
  for (const resource of resources) {
    const kind = served.find((each) => each.apiVersion === resource.apiVersion && each.kind === resource.kind);
    const listed = kind ? await client.list(kind, { namespace }) : [];
    objects.set(resource.kind, listed);
    for (const object of listed)
      for (const problem of resource.problems(object)) invalid.push(`${titleOf(object)}: ${problem}; correct it`);
  }
  if (invalid.length > 0) return invalid;
  const all = (({ kind }) => objects.get(kind) ?? []) as ObjectsOf;
  const unsupported = all(Cluster).filter(({ spec }) => spec?.topology);
  return [
    ...unsupported.map((cluster) => `${titleOf(cluster)} has a topology, which is not supported; move it elsewhere`),
    ...replacements(all),
  ];
}

/** The Machines that are up to date for upstream, and would not be for us. */
function replacements(all: ObjectsOf): string[] {
  const controllerAmong = <T extends Frozen<KubeObject>>(owners: readonly T[]) => {
    const byUid = new Map(owners.map((owner) => [owner.metadata.uid, owner]));
    return (dependent: Frozen<KubeObject>) => byUid.get(controllerOf(dependent)?.uid ?? '');
  };
  const planeOf = controllerAmong(all(KubeadmControlPlane));
  const setOf = controllerAmong(all(MachineSet));
  const deploymentOf = controllerAmong(all(MachineDeployment));
  const configs = new Map(all(KubeadmConfig).map((config) => [controllerOf(config)?.uid, config.spec]));
  // A rollout at a set time comes under either.
  const passed = () => false;

  const whyOutdated = (machine: Machine): string[] => {
    const [plane, set] = [planeOf(machine), setOf(machine)];
    const sources = { machine, config: configs.get(machine.metadata.uid), host: undefined, hasServed: true };
    if (plane) return memberOutdatedBy(sources, plane.spec, passed);
    const deployment = set && deploymentOf(set);
    return deployment ? outdatedBy({ passed }, setRevisionInfo(set), deploymentRevisionInfo(deployment)) : [];
  };
  return all(Machine)
    .filter((machine) => conditionOf(machine, 'UpToDate')?.status === 'True')
    .flatMap((machine) =>
      whyOutdated(machine).map(
        (reason) => `${titleOf(machine)} would be replaced, since ${reason}; roll it under upstream first`,
      ),
    );
}
