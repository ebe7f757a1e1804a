import { type Context, Waiting } from 'evenkeel';
import { amountOf, isAmount } from '../../api/amount.ts';
import { MachineDeployment, type MachineSet } from '../../api/machine-groups.ts';
import { skippedChecks } from '../../api/preflight-checks.ts';
import type { ClusterFacts } from '../common/cluster-facts.ts';
import { controllerNamed } from '../common/owners.ts';
import { revisionOf } from '../common/revisions.ts';
import { getExternal } from '../contract/external.ts';
import { controlPlaneFacts } from '../contract/roles.ts';
import { findTemplates, type Templates } from '../contract/templates.ts';
import { preflightFailure } from './preflight.ts';
import type { RemediationLimits } from './remediation.ts';

/** What a set needs from its templates, its deployment and the control plane. */
export interface ScalingInputs extends RemediationLimits {
  readonly templates: Templates | Waiting;
}

export async function readScalingInputs(ctx: Context, set: MachineSet, cluster: ClusterFacts): Promise<ScalingInputs> {
  const name = controllerNamed(set, 'MachineDeployment');
  const deployment =
    name === undefined ? undefined : await ctx.get(MachineDeployment, name, { select: remediationLimitsOf });
  const templates = await findTemplates(ctx, set.spec.template.spec);
  return {
    templates,
    isSuperseded: revisionOf(set) < (deployment?.revision ?? 0),
    // If the deployment is not in the cache yet, remediate nothing, since it may have a limit.
    maxInFlight: name === undefined ? Infinity : (deployment?.maxInFlight ?? 0),
    blocker: templates instanceof Waiting ? templates.message : await preflightChecks(ctx, set, cluster, templates),
  };
}

function remediationLimitsOf(deployment: MachineDeployment): { revision: number; maxInFlight: number } {
  const { replicas = 1, remediation: { maxInFlight = Infinity } = {} } = deployment.spec;
  return {
    revision: revisionOf(deployment),
    maxInFlight: isAmount(maxInFlight) ? amountOf(maxInFlight, replicas, 'up') : 0,
  };
}

async function preflightChecks(
  ctx: Context,
  set: MachineSet,
  cluster: ClusterFacts,
  templates: Templates,
): Promise<string | undefined> {
  if (cluster.deleting) return 'the Cluster is being deleted';
  if (!cluster.controlPlaneRef) return undefined;
  const controlPlane = await getExternal(ctx, cluster.controlPlaneRef, controlPlaneFacts);
  if (controlPlane.is === 'unreadable') return controlPlane.waiting.message;
  if (controlPlane.is === 'missing') return `${controlPlane.title} does not exist`;
  const skipped = [set, templates.bootstrap].flatMap((object) => skippedChecks(object?.metadata.annotations));
  return preflightFailure(set.spec.template.spec, controlPlane.view, { skipped, hasTopology: cluster.hasTopology });
}
