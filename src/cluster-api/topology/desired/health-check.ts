// The MachineHealthCheck of the control plane or of a MachineDeployment. It does no I/O.

import type { Cluster } from '../../api/cluster.ts';
import { MachineHealthCheck } from '../../api/health-check.ts';
import type { NewName } from '../../api/machine-naming.ts';
import { TOPOLOGY } from '../../api/names.ts';
import type { DeploymentEntry } from '../../api/topology.ts';
import { type Desired, type TextMap, unlessEmpty } from '../objects.ts';
import { metadataFor } from './from-template.ts';

type Setting = DeploymentEntry['healthCheck'];

/** The part of a setting that goes into the check. `maxInFlight` is the MachineDeployment's, and defines no check. */
export function definedCheck(setting: Setting) {
  const { templateRef, triggerIf } = setting?.remediation ?? {};
  return unlessEmpty({ checks: unlessEmpty(setting?.checks), remediation: unlessEmpty({ templateRef, triggerIf }) });
}

/** A definition in the topology replaces that of the class. `labels` select the part's Machines. */
export function healthCheckOf(
  cluster: Cluster,
  name: NewName,
  labels: TextMap,
  own: Setting,
  ofClass: Setting,
): Desired | undefined {
  const defined = definedCheck(own) ?? definedCheck(ofClass);
  if (!defined || own?.enabled === false) return undefined;
  const { apiVersion, kind } = MachineHealthCheck;
  const selector = { matchLabels: { ...labels, [TOPOLOGY.owned]: '' } };
  return {
    apiVersion,
    kind,
    metadata: metadataFor(cluster, name, undefined),
    spec: { clusterName: cluster.metadata.name, selector, ...defined },
  };
}
