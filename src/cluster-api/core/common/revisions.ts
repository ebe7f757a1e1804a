// Compares the revision and the template of a MachineSet, or of its Machine, with those of its MachineDeployment.

import type { Context } from 'evenkeel';
import { MachineDeployment, MachinePool, MachineSet } from '../../api/machine-groups.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, OWN_ANNOTATION } from '../../api/names.ts';
import type { Reference } from '../../api/parts.ts';
import { withV } from '../../api/version.ts';
import { controllerNamed, createdAt } from './metadata.ts';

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

/** How a Machine compares with the template of its MachineDeployment or MachinePool. */
export interface RevisionStatus {
  /** Why it is to be replaced. */
  readonly outdatedBy: readonly string[];
  /** A later revision has begun. */
  readonly superseded: boolean;
  /** What its kubelet should run. */
  readonly version: string | undefined;
}

export async function revisionStatusOf(ctx: Context, machine: Machine): Promise<RevisionStatus | undefined> {
  const poolName = controllerNamed(machine, 'MachinePool');
  if (poolName) {
    const select = ({ spec }: MachinePool) => ({
      outdatedBy: [],
      superseded: false,
      version: spec.template.spec.version,
    });
    return ctx.get(MachinePool, poolName, { select });
  }
  const setName = controllerNamed(machine, 'MachineSet');
  if (!setName) return undefined;
  const set = await ctx.get(MachineSet, setName, {
    select: (it) => ({ ...setRevisionInfo(it), deployment: controllerNamed(it, 'MachineDeployment') }),
  });
  const deployment =
    set?.deployment && (await ctx.get(MachineDeployment, set.deployment, { select: deploymentRevisionInfo }));
  if (!set || !deployment) return undefined;
  return {
    outdatedBy: outdatedBy(ctx, set, deployment),
    superseded: set.revision < deployment.revision,
    version: machine.spec.version,
  };
}
