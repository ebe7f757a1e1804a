import { type Context, type Controller, defineController, type Environment, Waiting } from 'evenkeel';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, FINALIZER } from '../../api/names.ts';
import { minorsAhead } from '../../api/version.ts';
import { awaitedVersion } from '../../core/common/cluster-facts.ts';
import { conditionFalse, conditionUnknown, setConditions } from '../../core/common/conditions.ts';
import { failIfInvalid, isPaused } from '../../core/common/preconditions.ts';
import type { Settings } from '../../core/common/settings.ts';
import { showMissingKindOrPermission } from '../../core/contract/external.ts';
import { deprecatedControlPlaneStatus } from '../../core/deprecated/status.ts';
import { ownerName } from '../../provider/metadata.ts';
import { controlPlaneProblems, maxSurgeOf } from '../webhooks/control-plane.ts';
import { performAction, setConditionsOnMachines, storeRecord } from './actions.ts';
import { updateAddOns } from './add-ons.ts';
import { claimMachines, failOnImmutableChanges } from './adoption.ts';
import { finalize } from './deletion.ts';
import { EtcdAccess } from './etcd-access.ts';
import { etcdPollDelay } from './inspect-etcd.ts';
import { inspectControlPlane } from './inspect.ts';
import { deleteUnusedClones, noteExpiry, propagateToAll } from './machines.ts';
import { plan } from './plan.ts';
import { type Prerequisites, reconcilePrerequisites } from './prerequisites.ts';
import { parseRecord } from './remediation.ts';
import { type ControlPlaneScope, findOwnerCluster } from './scope.ts';
import { reportControlPlane } from './status.ts';

export function controlPlaneController(settings: Settings, world: Pick<Environment, 'fetch' | 'clock'>): Controller {
  const access = new EtcdAccess(world);
  return defineController({
    name: 'kubeadmcontrolplane',
    for: KubeadmControlPlane,
    deriveStatus: deprecatedControlPlaneStatus,
    labels: settings.labels,
    finalizer: FINALIZER.controlPlane,
    // A run keeps its worker while it calls an etcd member directly, and an unresponsive member takes seconds.
    concurrency: 100,
    timeout: '3m',
    reconcile: (controlPlane, ctx) =>
      ctx.step(showMissingKindOrPermission('Available'), () => reconcile(controlPlane, ctx, settings, access)),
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
    const owner = ownerName(given, 'Cluster');
    const message = owner ? `Cluster ${owner} does not exist` : 'no Cluster names it in spec.controlPlaneRef';
    const Available = owner ? conditionUnknown('InternalError', message) : conditionFalse('NotAvailable', message);
    setConditions(ctx, { Available });
    throw new Waiting(message, 'object');
  }
  failIfInvalid(ctx, 'Available', controlPlaneProblems(given));
  const controlPlane = await ctx.update(KubeadmControlPlane, given, ({ spec }) => void (spec.replicas ??= 1));
  const scope = { ctx, controlPlane, cluster, cryptography, random };

  const claimed = await claimMachines(scope);
  await failOnImmutableChanges(scope, claimed);
  const prerequisites = await reconcilePrerequisites(scope, claimed, access);
  const machines = await propagateToAll(scope, claimed);

  const { observed, next } = await assess(scope, machines, prerequisites);
  const { step } = next;
  if (step && step.is !== 'wait') await ctx.confirm();
  const { certificateProblem, blocker, template } = prerequisites;
  reportControlPlane(scope, observed, { certificateProblem, held: step?.is === 'wait' ? step.why : blocker });
  const delay = etcdPollDelay(observed.state, observed.machines, ctx.now());
  if (delay !== undefined) ctx.wakeAfter(delay);

  const seen = { ...observed, machines: await setConditionsOnMachines(scope, observed, next) };
  await storeRecord(scope, next);
  if (step && step.is !== 'wait') {
    // `explain` serves only to report the error as what holds the step up. The step has no condition of its own to set.
    const explain = (error: Error): undefined => {
      reportControlPlane(scope, seen, { certificateProblem, held: error.message });
    };
    await ctx.step({ explain }, () => performAction(scope, seen, step, next, prerequisites));
  }
  if (seen.isInitialized) await Promise.all(seen.machines.map((machine) => noteExpiry(scope, machine)));
  // Clean up and update the add-ons only when no Machine needs to change.
  if (!step && template) await deleteUnusedClones(scope, template);
  if (!step && seen.state.inspectionError === undefined && !cluster.deleting) await updateAddOns(scope);
  if (prerequisites.waiting) throw prerequisites.waiting;
  ctx.report({ observedGeneration: controlPlane.metadata.generation });
}

async function assess(scope: ControlPlaneScope, machines: readonly Machine[], prerequisites: Prerequisites) {
  const { ctx, controlPlane, cluster } = scope;
  const observed = await inspectControlPlane(scope, machines, prerequisites);
  const next = plan(observed.state, {
    replicas: controlPlane.spec.replicas ?? 1,
    maxSurge: maxSurgeOf(controlPlane),
    domains: cluster.domains,
    waitsForOtherHooks: minorsAhead(controlPlane.spec.version, 'v1.31.0') >= 0,
    limits: controlPlane.spec.remediation ?? {},
    remediationInProgress: parseRecord(controlPlane.metadata.annotations?.[ANNOTATION.remediationInProgress]),
    blocker:
      prerequisites.blocker ??
      skewOf(scope, machines) ??
      (machines.length > 0 ? awaitedVersion(cluster, controlPlane.spec.version) : undefined),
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
