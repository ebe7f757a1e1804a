import type { KubeadmControlPlane } from '../../api/control-plane.ts';
import type { KubeadmConfigSpec } from '../../api/kubeadm-config.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, OWN_ANNOTATION } from '../../api/names.ts';
import type { Reference } from '../../api/parts.ts';
import { withV } from '../../api/version.ts';
import { createdAt } from '../../core/common/metadata.ts';
import { DAY } from '../../core/pki/cluster-certificates.ts';
import { configChanges } from './configs.ts';

/**
 * A Machine with its config and its infrastructure machine. If one of those is missing, it is taken to be up to date.
 */
export interface MachineWithSources {
  readonly machine: Machine;
  readonly config: KubeadmConfigSpec | undefined;
  /** The annotations of its infrastructure machine. */
  readonly host: Readonly<Record<string, string>> | undefined;
  /** It has joined a cluster, or has been seen to serve one. */
  readonly hasServed: boolean;
}

export function isCloneOf(template: Reference, annotations: MachineWithSources['host'] = {}): boolean {
  const [name, kind] = [annotations[ANNOTATION.clonedFromName], annotations[ANNOTATION.clonedFromGroupKind]];
  return !name || !kind || (name === template.name && kind === `${template.kind}.${template.apiGroup}`);
}

/** Why a Machine is to be replaced. */
export function outdatedBy(
  { machine, config, host }: MachineWithSources,
  { version, kubeadmConfigSpec = {}, machineTemplate, rollout = {} }: KubeadmControlPlane['spec'],
  passed: (time: number) => boolean,
): string[] {
  const [has, wants] = [withV(machine.spec.version ?? version), withV(version)];
  const template = machineTemplate.spec.infrastructureRef;
  const changes = config ? configChanges(config, kubeadmConfigSpec, has) : [];
  const after = Date.parse(rollout.after ?? '');
  // The server's clock may be behind ours, and the annotation keeps a new Machine from seeming old.
  const predates =
    createdAt(machine) < after && machine.metadata.annotations?.[OWN_ANNOTATION.rolloutAfter] !== rollout.after;
  const [expiry, days] = [machine.status?.certificatesExpiryDate, rollout.before?.certificatesExpiryDays];
  return [
    has !== wants && `its version is ${has}, not ${wants}`,
    !isCloneOf(template, host) && `it is not made from ${template.kind} ${template.name}`,
    changes.length > 0 && `its KubeadmConfig differs in ${changes.join(', ')}`,
    predates && passed(after) && 'spec.rollout.after has passed',
    expiry && days && passed(Date.parse(expiry) - days * DAY) && `its certificates expire at ${expiry}`,
  ].filter((reason) => typeof reason === 'string');
}
