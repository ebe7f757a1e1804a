import { type Context, type Controller, defineController, type Environment } from 'evenkeel';
import { Pod, Service } from 'evenkeel/kinds';
import { etcdAt } from '../etcd-client/index.ts';
import { listChildren, podFacts } from './children.ts';
import { type ClusterState, clusterStateOf, runningVersions } from './cluster-state.ts';
import { desiredStateOf } from './desired-state.ts';
import { type Dial, inspectEtcd } from './inspect-etcd.ts';
import { EtcdCluster } from './kind.ts';
import { clientService, peerService } from './manifests.ts';
import { hostOf, ROLE, urlOf } from './names.ts';
import { plan, type Step } from './plan.ts';
import { conditionOf, readyStateOf, report } from './status.ts';
import { performStep, type Scope } from './steps.ts';
import { readCredentials } from './tls.ts';
import { foreignMembersProblem, pausedState, type ReadyState, specProblem, versionSkewProblem } from './validation.ts';

/**
 * How often a healthy cluster is polled. Readiness probes wake the key on failures; polling finds the rest, such as a
 * member added by hand.
 */
const HEALTHY_POLL_INTERVAL = '10m';
const CALL_TIMEOUT = 5000;

/** Shows in the Ready condition why Kubernetes rejects a request, such as a Pod that exceeds its quota. */
const SHOW_FAILURE = { condition: 'Ready', reason: 'RequestFailed', successReason: false } as const;

/** Since when a condition has had a status; now, if it has another. */
function since(cluster: EtcdCluster, type: string, status: string, ctx: Context<EtcdCluster>): number {
  const condition = conditionOf(cluster, type);
  return condition?.status === status ? Date.parse(condition.lastTransitionTime) : ctx.now();
}

/**
 * Parks the key, and polls etcd again, because its membership cannot be watched. The delay grows with the time since
 * the last change.
 */
function pollAgain({ reason, message }: ReadyState, { cluster, children, ctx }: Scope): never {
  ctx.condition({ type: 'Ready', status: false, reason, message });
  const news = Math.max(since(cluster, 'Ready', 'False', ctx), ...children.pods.map((pod) => pod.since));
  return ctx.wait(message, { retry: Math.min(Math.max(Math.round((ctx.now() - news) / 4), 1000), 60_000) });
}

/**
 * Applies the Services and the role labels. This is done without a quorum too, because members need the peer Service to
 * find each other.
 */
async function reconcileServices({ cluster, children, ctx }: Scope, clusterState: ClusterState, step: Step) {
  const isBootstrapping = clusterState.is === 'bootstrapping';
  if (cluster.spec.paused || foreignMembersProblem(children) || (isBootstrapping && step.is === 'blocked')) return;
  await ctx.apply(Service, peerService(cluster));
  if (isBootstrapping) return;
  const members = clusterState.is === 'quorum' ? clusterState.members : [];
  for (const { pod, isLearner } of members) {
    const role = isLearner ? 'learner' : 'voter';
    if (pod && !pod.isDeleting && pod.role !== role)
      await ctx.patch(Pod, pod.name, { metadata: { labels: { [ROLE]: role } } }, { select: podFacts });
  }
  // A Pod without the label may be a voter's, and clients must not lose it.
  const areLabelled = children.pods.every(({ role }) => role !== undefined);
  await ctx.apply(Service, clientService(cluster, areLabelled));
}

/**
 * The controller of EtcdClusters. It has no finalizer: a cluster owns all its objects, and the garbage collector
 * deletes them.
 */
export function etcdClusters({ fetch, clock, random }: Environment): Controller {
  return defineController({
    name: 'etcd',
    for: EtcdCluster,
    async reconcile(cluster, ctx) {
      const desired = desiredStateOf(cluster);
      const [children, { tls, problem }] = await ctx.step(SHOW_FAILURE, () =>
        Promise.all([listChildren(ctx), readCredentials(cluster, ctx)]),
      );
      const options = { fetch, clock, tls, signal: ctx.signal, timeout: CALL_TIMEOUT };
      const dial: Dial = (pod) => etcdAt(urlOf(hostOf(cluster, pod.name), 'client', pod.security.client), options);
      const clusterState = clusterStateOf({
        cluster,
        desired,
        children,
        inspection: await inspectEtcd(cluster, children.pods, dial, ctx.signal),
        availableSince: since(cluster, 'Available', 'True', ctx),
        passed: (time) => ctx.passed(time),
      });

      const blocker =
        pausedState(cluster) ??
        foreignMembersProblem(children) ??
        specProblem(cluster, desired, children) ??
        problem ??
        versionSkewProblem(runningVersions(cluster, clusterState), desired.version);
      const step: Step = blocker ? { is: 'blocked', ...blocker } : plan(clusterState, children, desired);
      const readyState = readyStateOf(step);
      const scope = { cluster, desired, children, dial, random, ctx };
      report(scope, clusterState, step);
      ctx.condition({ type: 'Ready', status: step.is === 'none', ...readyState });

      await ctx.step(SHOW_FAILURE, () => reconcileServices(scope, clusterState, step));
      if (step.is === 'none') return ctx.wakeAfter(HEALTHY_POLL_INTERVAL);
      if (step.is === 'blocked' || step.is === 'wait') return pollAgain(readyState, scope);
      const refusal = await ctx.step(SHOW_FAILURE, () => performStep(step, scope));
      if (refusal) return pollAgain({ ...readyState, message: `${readyState.message}: ${refusal.message}` }, scope);
      // A membership change causes no Kubernetes event, so ask for the next run.
      ctx.wakeAfter(0);
    },
  });
}
