// The MachineDeployment or MachinePool that an entry asks for. It does no I/O.

import type { Cluster } from '../../api/cluster.ts';
import type { NewName } from '../../api/machine-naming.ts';
import { TOPOLOGY } from '../../api/names.ts';
import { CORE, type Reference } from '../../api/parts.ts';
import type { DeploymentEntry } from '../../api/topology.ts';
import type { Worker } from '../blueprint.ts';
import { ENTRY_LABEL, ownedLabels } from '../current.ts';
import { type Desired, merged, type TextMap, unlessEmpty, without } from '../objects.ts';
import { metadataFor } from './from-template.ts';

export interface WorkerChoice {
  readonly name: NewName;
  readonly version: string;
  readonly bootstrap: Reference;
  readonly infrastructure: Reference;
}

/** The label that tells an entry's objects from those of the others. */
export function entryLabel({ kind, entry }: Worker): TextMap {
  return { [ENTRY_LABEL[kind]]: entry.name };
}

export function workerOf(
  cluster: Cluster,
  worker: Worker,
  { name, version, bootstrap, infrastructure }: WorkerChoice,
): Desired {
  const { entry, class: ofClass } = worker;
  const matchLabels = { ...ownedLabels(cluster), ...entryLabel(worker) };
  const labels = merged(ofClass.metadata?.labels, entry.metadata?.labels, matchLabels);
  const annotations = without(merged(ofClass.metadata?.annotations, entry.metadata?.annotations), [
    TOPOLOGY.deferUpgrade,
    TOPOLOGY.holdUpgradeSequence,
  ]);
  const { order, ...timeouts }: NonNullable<DeploymentEntry['deletion']> = { ...ofClass.deletion, ...entry.deletion };
  const clusterName = cluster.metadata.name;
  const machine = {
    clusterName,
    version,
    bootstrap: { configRef: bootstrap },
    infrastructureRef: infrastructure,
    minReadySeconds: entry.minReadySeconds ?? ofClass.minReadySeconds,
    taints: entry.taints ?? ofClass.taints,
    deletion: unlessEmpty(timeouts),
  };
  const common = {
    apiVersion: CORE.apiVersion,
    kind: worker.kind,
    metadata: metadataFor(cluster, name, { labels, annotations }),
  };
  // Without `replicas` in the entry, the field is left to an autoscaler.
  const spec = {
    clusterName,
    replicas: entry.replicas,
    template: { metadata: { labels, annotations }, spec: machine },
  };
  if (worker.kind === 'MachinePool')
    return { ...common, spec: { ...spec, failureDomains: worker.entry.failureDomains ?? worker.class.failureDomains } };

  const [own, inherited] = [worker.entry, worker.class];
  const placed = {
    failureDomain: own.failureDomain ?? inherited.failureDomain,
    readinessGates: own.readinessGates ?? inherited.readinessGates,
  };
  return {
    ...common,
    spec: {
      ...spec,
      selector: { matchLabels },
      template: { ...spec.template, spec: { ...machine, ...placed } },
      rollout: unlessEmpty({
        after: own.rollout?.after,
        strategy: own.rollout?.strategy ?? inherited.rollout?.strategy,
      }),
      deletion: unlessEmpty({ order }),
      remediation: unlessEmpty({
        maxInFlight: own.healthCheck?.remediation?.maxInFlight ?? inherited.healthCheck?.remediation?.maxInFlight,
      }),
    },
  };
}
