import { ApiError, type Context, type Controller, defineController, type Environment } from 'evenkeel';
import { Pod, Service } from 'evenkeel/kinds';
import { type Scene, take } from './act.ts';
import { EtcdCluster } from './kind.ts';
import { clientService, peerService } from './manifests.ts';
import { ROLE } from './names.ts';
import { foreignOf, type Notice, pauseOf, skewOf, specProblem } from './obstacles.ts';
import { podFacts, readParts } from './parts.ts';
import { plan, type Step } from './plan.ts';
import { runningVersions, type Situation, situationOf } from './situation.ts';
import { conditionOf, noticeOf, report } from './status.ts';
import { dialler, survey } from './survey.ts';
import { readCredentials } from './tls.ts';
import { wishOf } from './wish.ts';

/** Readiness probes tell of trouble at once. This is for what they cannot see, such as a member added by hand. */
const AT_REST = '10m';

/** Since when a condition has had a status; now, if it has another. */
function since(cluster: EtcdCluster, type: string, status: string, ctx: Context<EtcdCluster>): number {
  const condition = conditionOf(cluster, type);
  return condition?.status === status ? Date.parse(condition.lastTransitionTime) : ctx.now();
}

/** etcd tells nobody of a change. So it is asked again: soon after the last news, and ever less often without any. */
function lookAgain({ reason, message }: Notice, { cluster, parts, ctx }: Scene): never {
  ctx.condition({ type: 'Ready', status: false, reason, message });
  const news = Math.max(since(cluster, 'Ready', 'False', ctx), ...parts.pods.map((pod) => pod.since));
  return ctx.wait(message, { retry: Math.min(Math.max(Math.round((ctx.now() - news) / 4), 1000), 60_000) });
}

/** They are kept also without a quorum, for members cannot find each other without theirs. */
async function keepServices({ cluster, parts, ctx }: Scene, situation: Situation, step: Step): Promise<void> {
  const isFounding = situation.is === 'founding';
  if (cluster.spec.paused || foreignOf(parts) || (isFounding && step.is === 'refrain')) return;
  await ctx.apply(Service, peerService(cluster));
  if (isFounding) return;
  const members = situation.is === 'quorum' ? situation.members : [];
  for (const { pod, isLearner } of members) {
    const role = isLearner ? 'learner' : 'voter';
    if (pod && !pod.isDeleting && pod.role !== role)
      await ctx.patch(Pod, pod.name, { metadata: { labels: { [ROLE]: role } } }, { select: podFacts });
  }
  // A Pod without the label may be a voter's, and clients must not lose it.
  const areLabelled = parts.pods.every(({ role }) => role !== undefined);
  await ctx.apply(Service, clientService(cluster, areLabelled));
}

/** Shows why Kubernetes refuses something, such as a Pod over its quota. The runtime paces the next try. */
async function reportingFailure<T>(ctx: Context<EtcdCluster>, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const isStale = error instanceof ApiError && error.reason === 'Conflict';
    if (error instanceof Error && !isStale && !ctx.signal.aborted)
      ctx.condition({ type: 'Ready', status: false, reason: 'RequestFailed', message: error.message });
    throw error;
  }
}

/** There is no finalizer: the cluster owns all that it has, and the garbage collector removes that. */
export function etcdClusters(environment: Environment): Controller {
  return defineController({
    name: 'etcd',
    for: EtcdCluster,
    async reconcile(cluster, ctx) {
      const wish = wishOf(cluster);
      const [parts, { tls, problem }] = await reportingFailure(ctx, () =>
        Promise.all([readParts(ctx), readCredentials(cluster, ctx)]),
      );
      const dial = dialler(cluster, environment, tls, ctx.signal);
      const situation = situationOf(cluster, {
        wish,
        parts,
        survey: await survey(cluster, parts.pods, dial, ctx.signal),
        availableSince: since(cluster, 'Available', 'True', ctx),
        passed: (time) => ctx.passed(time),
      });

      const obstacle =
        pauseOf(cluster) ??
        foreignOf(parts) ??
        specProblem(cluster, wish, parts) ??
        problem ??
        skewOf(runningVersions(cluster, situation), wish.version);
      const step: Step = obstacle ? { is: 'refrain', ...obstacle } : plan(situation, parts, wish);
      const notice = noticeOf(step);
      const scene = { cluster, wish, parts, dial, random: environment.random, ctx };
      report(scene, situation, step);
      ctx.condition({ type: 'Ready', status: step.is === 'rest', ...notice });

      await reportingFailure(ctx, () => keepServices(scene, situation, step));
      if (step.is === 'rest') return ctx.wakeAfter(AT_REST);
      if (step.is === 'refrain' || step.is === 'wait') return lookAgain(notice, scene);
      const refusal = await reportingFailure(ctx, () => take(step, scene));
      if (refusal) return lookAgain({ ...notice, message: `${notice.message}: ${refusal.message}` }, scene);
      // A change in etcd alone wakes nobody.
      ctx.wakeAfter(0);
    },
  });
}
