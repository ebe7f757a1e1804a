import { ApiError, type Context, type Controller, defineController, type Environment, Waiting } from 'evenkeel';
import { controlPlaneProblems, maxSurgeOf, minorsAhead } from '../webhooks/control-plane.ts';
import { NO_TAINTS } from '../../core/webhooks/unsupported.ts';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, FINALIZER } from '../../api/names.ts';
import { conditionFalse, setConditions, conditionUnknown } from '../../core/common/conditions.ts';
import { isPaused, failIfInvalid } from '../../core/common/preconditions.ts';
import type { Settings } from '../../core/common/settings.ts';
import { messageOf } from '../../core/common/error-message.ts';
import { explainMissingKindOrPermission } from '../../core/contract/external.ts';
import { performAction, setConditionsOnMachines, storeRecord } from './actions.ts';
import { updateAddOns } from './add-ons.ts';
import { finalize } from './deletion.ts';
import { EtcdAccess } from './etcd-access.ts';
import { type Prerequisites, reconcilePrerequisites } from './prerequisites.ts';
import { deleteUnusedClones, noteExpiry, propagate } from './machines.ts';
import { etcdPollDelay } from './etcd-polling.ts';
import { type Plan, plan } from './plan.ts';
import { parseRecord } from './remediation-record.ts';
import { claimMachines, failOnImmutableChanges } from './adoption.ts';
import { findOwnerCluster, ownerOf, type ControlPlaneScope } from './scope.ts';
import { reportControlPlane } from './status.ts';
import { type InspectionResult, inspectControlPlane } from './inspect.ts';

export function controlPlaneController(settings: Settings, world: Pick<Environment, 'fetch' | 'clock'>): Controller {
  const access = new EtcdAccess(world, settings.cryptography);
  return defineController({
    name: 'kubeadmcontrolplane',
    for: KubeadmControlPlane,
    labels: settings.labels,
    finalizer: FINALIZER.controlPlane,
    // A run keeps its worker while it calls an etcd member directly, and an unresponsive member takes seconds.
    concurrency: 100,
    timeout: '3m',
    reconcile: (controlPlane, ctx) =>
      ctx.step(
        {
          condition: 'Available',
          successReason: false,
          explain: explainMissingKindOrPermission,
        },
        () => reconcile(controlPlane, ctx, settings, access),
      ),
    finalize,
  });
}

async function reconcile(
  given: KubeadmControlPlane,
  ctx: Context<KubeadmControlPlane>,
  { cryptography, random }: Settings,
  access: EtcdAccess,
): Promise<void> {
  const cluster = await findOwnerCluster(ctx, given);
  if (isPaused(ctx, given, cluster)) return;
  if (!cluster) {
    const owner = ownerOf(given);
    const message = owner ? `Cluster ${owner} does not exist` : 'no Cluster names it in spec.controlPlaneRef';
    setConditions(ctx, {
      Available: owner ? conditionUnknown('InternalError', message) : conditionFalse('NotAvailable', message),
    });
    throw new Waiting(message, 'object');
  }
  failIfInvalid(ctx, 'Available', controlPlaneProblems(given));
  if (given.spec.machineTemplate.spec.taints?.length) ctx.log.warn(NO_TAINTS);
  const controlPlane = await ctx.update(KubeadmControlPlane, given, ({ spec }) => void (spec.replicas ??= 1));
  const scope = { ctx, controlPlane, cluster };

  const claimed = await claimMachines(scope);
  await failOnImmutableChanges(scope, claimed);
  const prerequisites = await reconcilePrerequisites(scope, claimed, { cryptography, access });
  const machines = await Promise.all(claimed.map((machine) => propagate(scope, machine)));

  const { observed, next } = await assess(scope, machines, prerequisites);
  const { step } = next;
  if (step && step.is !== 'wait') await ctx.confirm();
  reportControlPlane(scope, observed, {
    certificateProblem: prerequisites.certificateProblem,
    held: step?.is === 'wait' ? step.why : prerequisites.blocker,
  });
  const delay = etcdPollDelay(observed.state, observed.machines, ctx.now());
  if (delay !== undefined) ctx.wakeAfter(delay);

  const seen = { ...observed, machines: await setConditionsOnMachines(scope, observed, next) };
  await storeRecord(scope, next);
  if (step && step.is !== 'wait') {
    await performAction(scope, seen, step, next, { ...prerequisites, random }).catch((error: unknown) => {
      if (!ApiError.isStale(error))
        reportControlPlane(scope, seen, {
          certificateProblem: prerequisites.certificateProblem,
          held: messageOf(error),
        });
      throw error;
    });
  }
  if (seen.isInitialized) await Promise.all(seen.machines.map((machine) => noteExpiry(scope, machine)));
  if (!step) await cleanUpAndUpdateAddOns(scope, seen, prerequisites);
  if (prerequisites.waiting) throw prerequisites.waiting;
  ctx.report({ observedGeneration: controlPlane.metadata.generation });
}

async function assess(
  scope: ControlPlaneScope,
  machines: readonly Machine[],
  { dial, blocker }: Prerequisites,
): Promise<{ observed: InspectionResult; next: Plan }> {
  const { ctx, controlPlane, cluster } = scope;
  const observed = await inspectControlPlane(scope, machines, { dial });
  const next = plan(observed.state, {
    replicas: controlPlane.spec.replicas ?? 1,
    maxSurge: maxSurgeOf(controlPlane),
    domains: cluster.domains,
    waitsForOtherHooks: minorsAhead(controlPlane.spec.version, 'v1.31.0') >= 0,
    limits: controlPlane.spec.remediation ?? {},
    remediationInProgress: parseRecord(controlPlane.metadata.annotations?.[ANNOTATION.remediationInProgress]),
    blocker: blocker ?? skewOf(scope, machines),
    now: ctx.now(),
    passed: (time) => ctx.passed(time),
  });
  return { observed, next };
}

/**
 * Blocks a rollout that would skip a minor version. The webhook cannot, if two allowed edits come in quick succession.
 */
function skewOf({ controlPlane }: ControlPlaneScope, machines: readonly Machine[]): string | undefined {
  const behind = machines.find(({ spec }) => minorsAhead(controlPlane.spec.version, spec.version) > 1);
  return behind && `spec.version is over one minor version ahead of Machine ${behind.metadata.name}; go through each`;
}

/** Deletes unused clones and updates the add-ons. It runs only when no Machine needs to change. */
async function cleanUpAndUpdateAddOns(
  scope: ControlPlaneScope,
  { state }: InspectionResult,
  { template }: Prerequisites,
): Promise<void> {
  if (template) await deleteUnusedClones(scope, template);
  if (state.inspectionError === undefined && !scope.cluster.deleting) await updateAddOns(scope);
}
