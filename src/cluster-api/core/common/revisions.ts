// Compares a MachineSet's revision and template with those of its MachineDeployment.

import type { Context } from 'evenkeel';
import type { MachineDeployment, MachineSet } from '../../api/machine-groups.ts';
import { ANNOTATION, OWN_ANNOTATION } from '../../api/names.ts';
import type { Reference } from '../../api/parts.ts';
import { withV } from '../../api/version.ts';
import { createdAt } from './conditions.ts';

/** The fields of a template that a Machine cannot change in place, by their paths. */
type Identity = Readonly<Record<string, string | undefined>>;

export function revisionOf({ metadata }: MachineSet | MachineDeployment): number {
  return Number(metadata.annotations?.[ANNOTATION.revision]) || 0;
}

function identityOf({ spec: { template } }: MachineSet | MachineDeployment): Identity {
  const { version, bootstrap, infrastructureRef, failureDomain } = template.spec;
  const text = (ref: Reference | undefined) => ref && `${ref.apiGroup}/${ref.kind}/${ref.name}`;
  return {
    version: version && withV(version),
    bootstrap: text(bootstrap.configRef) ?? bootstrap.dataSecretName,
    infrastructureRef: text(infrastructureRef),
    failureDomain,
  };
}

export function setRevisionInfo(set: MachineSet) {
  // The server's clock may be behind ours, and a set that was made for a rollout must not seem to precede it.
  const madeFor = Date.parse(set.metadata.annotations?.[OWN_ANNOTATION.rolloutAfter] ?? '') || 0;
  return { identity: identityOf(set), revision: revisionOf(set), made: Math.max(createdAt(set), madeFor) };
}

export function deploymentRevisionInfo(deployment: MachineDeployment) {
  return { identity: identityOf(deployment), revision: revisionOf(deployment), after: deployment.spec.rollout?.after };
}

/** Returns the reasons to replace a set's Machines, or an empty list if they are up to date. */
export function outdatedBy(
  ctx: Pick<Context, 'passed'>,
  set: ReturnType<typeof setRevisionInfo>,
  { identity, after }: ReturnType<typeof deploymentRevisionInfo>,
): string[] {
  const changed = Object.keys(identity).filter((field) => identity[field] !== set.identity[field]);
  const isDue = after !== undefined && set.made < Date.parse(after) && ctx.passed(after);
  return [...changed.map((field) => `${field} has changed`), ...(isDue ? ['rollout.after has passed'] : [])];
}
