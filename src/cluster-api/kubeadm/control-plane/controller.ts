import { ApiError, type Context, type Controller, defineController, type Environment, Waiting } from 'evenkeel';
import { controlPlaneProblems, maxSurgeOf, minorsAhead } from '../webhooks/control-plane.ts';
import { NO_TAINTS } from '../../core/webhooks/unsupported.ts';
import { KubeadmControlPlane } from '../../api/control-plane.ts';
import type { Machine } from '../../api/machine.ts';
import { ANNOTATION, FINALIZER } from '../../api/names.ts';
import { conditionFalse, setConditions, conditionUnknown } from '../../core/common/conditions.ts';
import { isPaused, refuse } from '../../core/common/holding.ts';
import type { Settings } from '../../core/common/settings.ts';
import { messageOf } from '../../core/common/error-message.ts';
import { explainObstacle } from '../../core/contract/provided.ts';
import { carryOut, stateOnMachines, storeRecord } from './act.ts';
import { updateAddOns } from './add-ons.ts';
import { finalize } from './deletion.ts';
import { EtcdAccess } from './etcd-access.ts';
import { type Groundwork, layGroundwork } from './groundwork.ts';
import { dropSpares, noteExpiry, propagate } from './machines.ts';
import { nextLook } from './pace.ts';
import { type Plan, plan } from './plan.ts';
import { parseRecord } from './remediation-record.ts';
import { claimMachines, refuseFixedChanges } from './roster.ts';
import { findHome, ownerOf, type Site } from './site.ts';
import { reportPlane } from './status.ts';
import { type Survey, survey } from './survey.ts';

export function controlPlaneController(settings: Settings, world: Pick<Environment, 'fetch' | 'clock'>): Controller {
  const access = new EtcdAccess(world, settings.cryptography);
  return defineController({
    name: 'kubeadmcontrolplane',
    for: KubeadmControlPlane,
    labels: settings.labels,
    finalizer: FINALIZER.controlPlane,
    // A run holds its worker while it asks a member directly, and a silent member takes seconds.
    concurrency: 100,
    timeout: '3m',
    reconcile: (plane, ctx) =>
      ctx.step(
        {
          condition: 'Available',
          successReason: false,
          explain: explainObstacle,
        },
        () => reconcile(plane, ctx, settings, access),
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
  const cluster = await findHome(ctx, given);
  if (isPaused(ctx, given, cluster)) return;
  if (!cluster) {
    const owner = ownerOf(given);
    const message = owner ? `Cluster ${owner} does not exist` : 'no Cluster names it in spec.controlPlaneRef';
    setConditions(ctx, {
      Available: owner ? conditionUnknown('InternalError', message) : conditionFalse('NotAvailable', message),
    });
    throw new Waiting(message, 'object');
  }
  refuse(ctx, 'Available', controlPlaneProblems(given));
  if (given.spec.machineTemplate.spec.taints?.length) ctx.log.warn(NO_TAINTS);
  const plane = await ctx.update(KubeadmControlPlane, given, ({ spec }) => void (spec.replicas ??= 1));
  const site = { ctx, plane, cluster };

  const claimed = await claimMachines(site);
  await refuseFixedChanges(site, claimed);
  const ground = await layGroundwork(site, claimed, { cryptography, access });
  const machines = await Promise.all(claimed.map((machine) => propagate(site, machine)));

  // A watch may lag, or have gone silent. So nothing is made, deleted or removed until the servers have been asked.
  const { seen: observed, next } = await assess(site, machines, ground);
  const { step } = next;
  if (step && step.is !== 'wait') await ctx.confirm();
  reportPlane(site, observed, { lacks: ground.lacks, held: step?.is === 'wait' ? step.why : ground.obstacle });
  const delay = nextLook(observed.board, observed.machines, ctx.now());
  if (delay !== undefined) ctx.wakeAfter(delay);

  const seen = { ...observed, machines: await stateOnMachines(site, observed, next) };
  await storeRecord(site, next);
  if (step && step.is !== 'wait') {
    await carryOut(site, seen, step, next, { ...ground, random }).catch((error: unknown) => {
      if (!ApiError.isStale(error)) reportPlane(site, seen, { lacks: ground.lacks, held: messageOf(error) });
      throw error;
    });
  }
  if (seen.isInitialized) await Promise.all(seen.machines.map((machine) => noteExpiry(site, machine)));
  if (!step) await tidy(site, seen, ground);
  if (ground.waiting) throw ground.waiting;
  ctx.report({ observedGeneration: plane.metadata.generation });
}

async function assess(
  site: Site,
  machines: readonly Machine[],
  { dial, obstacle }: Groundwork,
): Promise<{ seen: Survey; next: Plan }> {
  const { ctx, plane, cluster } = site;
  const seen = await survey(site, machines, { dial });
  const next = plan(seen.board, {
    replicas: plane.spec.replicas ?? 1,
    maxSurge: maxSurgeOf(plane),
    domains: cluster.domains,
    waitsForOtherHooks: minorsAhead(plane.spec.version, 'v1.31.0') >= 0,
    limits: plane.spec.remediation ?? {},
    underWay: parseRecord(plane.metadata.annotations?.[ANNOTATION.remediationInProgress]),
    obstacle: obstacle ?? skewOf(site, machines),
    now: ctx.now(),
    passed: (time) => ctx.passed(time),
  });
  return { seen, next };
}

/** Each change of the version may be allowed, and yet the second come before the rollout of the first has ended. */
function skewOf({ plane }: Site, machines: readonly Machine[]): string | undefined {
  const behind = machines.find(({ spec }) => minorsAhead(plane.spec.version, spec.version) > 1);
  return behind && `spec.version is over one minor version ahead of Machine ${behind.metadata.name}; go through each`;
}

/** What is done once the Machines are as they should be. */
async function tidy(site: Site, { board }: Survey, { template }: Groundwork): Promise<void> {
  if (template) await dropSpares(site, template);
  if (board.blindness === undefined && !site.cluster.deleting) await updateAddOns(site);
}
