// Finds the objects that ours would treat otherwise than upstream does. Each is a reason to refuse a takeover.

import type { Frozen, KubeObject, Resource } from 'evenkeel';
import type { CustomResourceDefinition } from 'evenkeel/kinds';
import { ClusterClass } from '../../api/cluster-class.ts';
import { Cluster } from '../../api/cluster.ts';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import { KubeadmConfig } from '../../api/kubeadm-config.ts';
import { MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { conditionOf } from '../../core/common/conditions.ts';
import { messageOf } from '../../core/common/error-message.ts';
import { controllerOf } from '../../core/common/metadata.ts';
import { deploymentRevisionInfo, outdatedBy, setRevisionInfo } from '../../core/common/revisions.ts';
import { outdatedBy as memberOutdatedBy } from '../../kubeadm/control-plane/outdated.ts';
import { definitionProblems } from '../../topology/variables/index.ts';
import { type ApiClient, CRD, titleOf } from '../api-client.ts';
import type { ClusterPlan } from '../plan/plan.ts';
import type { Scope } from './flags.ts';
import { pendingAnswers } from './probes.ts';

type ObjectsOf = <T>(resource: Resource<T>) => readonly Frozen<T>[];

/** What the checks need of our operator. */
export interface Rules {
  readonly resources: readonly Resource<unknown>[];
  /** What our topology controller would do to these Clusters. */
  foretell(clusters: readonly Cluster[]): Promise<readonly ClusterPlan[]>;
}

/** Returns the reasons to refuse, and what else the user should know. */
export async function checkObjects(
  client: ApiClient,
  ours: Rules,
  scope: Scope,
): Promise<{ problems: string[]; notes: string[] }> {
  const crd = await client.get<CustomResourceDefinition>(CRD, Cluster.crd.metadata);
  const stored = crd?.spec.versions.find(({ storage }) => storage)?.name;
  if (stored !== 'v1beta2')
    return {
      problems: [
        `Clusters are ${stored ? `stored at ${stored}` : 'not served'}; upgrade upstream to 1.11 or later first`,
      ],
      notes: [],
    };

  const served = await client.kinds();
  const objects = new Map<string, KubeObject[]>();
  const invalid: string[] = [];
  for (const resource of ours.resources) {
    const kind = served.find((each) => each.apiVersion === resource.apiVersion && each.kind === resource.kind);
    const listed = kind ? await client.list(kind, { namespace: scope.watchNamespace }) : [];
    objects.set(resource.kind, listed);
    for (const object of listed)
      for (const problem of resource.problems(object)) invalid.push(`${titleOf(object)}: ${problem}; correct it`);
  }
  if (invalid.length > 0) return { problems: invalid, notes: [] };
  const all = (({ kind }) => objects.get(kind) ?? []) as ObjectsOf;
  const problems = replacements(all);
  for (const clusterClass of all(ClusterClass))
    for (const problem of await definitionProblems(clusterClass.spec.variables ?? [], 'spec.variables'))
      problems.push(`${titleOf(clusterClass)}: ${problem}`);
  const notes: string[] = [];
  // An upgrade that is under way replaces Machines under either.
  const settled = all(Cluster).filter((cluster) => conditionOf(cluster, 'TopologyReconciled')?.status === 'True');
  if (settled.length > 0 && (await pendingAnswers(client, scope)).length > 0)
    return {
      problems,
      notes: ["upstream's webhooks do not answer, so it is not checked that topologies keep their Machines"],
    };
  const upToDate = new Set(all(Machine).filter(isUpToDate).map(titleOf));
  for (const { namespace, name, machines, problem } of settled.length > 0 ? await ours.foretell(settled) : []) {
    if (problem)
      notes.push(`it could not be checked that Cluster ${namespace}/${name} keeps its Machines: ${messageOf(problem)}`);
    for (const fate of machines) {
      const title = titleOf({ kind: Machine.kind, metadata: { namespace, name: fate.name } });
      if (fate.is === 'uncertain') notes.push(`${title} may be replaced, since ${fate.reasons.join(', and ')}`);
      else if (upToDate.has(title))
        problems.push(`${title} would be replaced, since by its class ${fate.reasons.join(', and ')}`);
    }
  }
  return { problems, notes };
}

function isUpToDate(machine: Machine): boolean {
  return conditionOf(machine, 'UpToDate')?.status === 'True';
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
    .filter(isUpToDate)
    .flatMap((machine) =>
      whyOutdated(machine).map(
        (reason) => `${titleOf(machine)} would be replaced, since ${reason}; roll it under upstream first`,
      ),
    );
}
