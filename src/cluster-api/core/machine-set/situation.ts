import { type Context, Waiting } from 'evenkeel';
import { amountOf, isAmount } from '../../api/amount.ts';
import { MachineDeployment, type MachineSet } from '../../api/machine-groups.ts';
import { skippedChecks } from '../../api/preflight-checks.ts';
import type { ClusterFacts } from '../common/cluster-facts.ts';
import { controllerNamed } from '../common/owners.ts';
import { revisionOf } from '../common/revisions.ts';
import { find } from '../contract/provided.ts';
import { controlPlaneState } from '../contract/roles.ts';
import { findTemplates, type Templates } from '../contract/templates.ts';
import { preflightFailure } from './preflight.ts';
import type { Leeway } from './remediation.ts';

/** What a set may do, for reasons outside itself and its Machines. */
export interface Situation extends Leeway {
  readonly templates: Templates | Waiting;
}

export async function situationOf(ctx: Context, set: MachineSet, cluster: ClusterFacts): Promise<Situation> {
  const name = controllerNamed(set, 'MachineDeployment');
  const deployment = name === undefined ? undefined : await ctx.get(MachineDeployment, name, { select: termsOf });
  const templates = await findTemplates(ctx, set.spec.template.spec);
  return {
    templates,
    isSuperseded: revisionOf(set) < (deployment?.revision ?? 0),
    // A deployment that the watch has yet to bring may have a limit.
    maxInFlight: name === undefined ? Infinity : (deployment?.maxInFlight ?? 0),
    obstacle: templates instanceof Waiting ? templates.message : await preflight(ctx, set, cluster, templates),
  };
}

function termsOf(deployment: MachineDeployment): { revision: number; maxInFlight: number } {
  const { replicas = 1, remediation: { maxInFlight = Infinity } = {} } = deployment.spec;
  return {
    revision: revisionOf(deployment),
    maxInFlight: isAmount(maxInFlight) ? amountOf(maxInFlight, replicas, 'up') : 0,
  };
}

async function preflight(
  ctx: Context,
  set: MachineSet,
  cluster: ClusterFacts,
  templates: Templates,
): Promise<string | undefined> {
  if (cluster.deleting) return 'the Cluster is being deleted';
  if (!cluster.controlPlaneRef) return undefined;
  const controlPlane = await find(ctx, cluster.controlPlaneRef, controlPlaneState);
  if (controlPlane.is === 'unreadable') return controlPlane.waiting.message;
  if (controlPlane.is === 'missing') return `${controlPlane.title} does not exist`;
  const skipped = [set, templates.bootstrap].flatMap((object) => skippedChecks(object?.metadata.annotations));
  return preflightFailure(set.spec.template.spec, controlPlane.it, { skipped, hasTopology: cluster.hasTopology });
}
