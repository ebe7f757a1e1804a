import { ApiError, type ClusterHandle, type Context, Waiting } from 'evenkeel';
import { DaemonSet, Namespace, Node, Pod, PodDisruptionBudget } from 'evenkeel/kinds';
import { drainSelectorProblems } from '../webhooks/problems.ts';
import { type Machine, MachineDrainRule } from '../../api/machine.ts';
import type { ClusterFacts } from '../common/cluster-facts.ts';
import { some } from '../common/merge.ts';
import { appliesTo, currentRound, podFacts, type PodFacts, type Treatment, treatmentOf } from './drain-plan.ts';
import type { NodeFacts } from './sighting.ts';

/** A Node that is being emptied. */
export interface Site {
  readonly ctx: Context;
  readonly workload: ClusterHandle;
  readonly cluster: ClusterFacts;
  readonly machine: Machine;
  readonly node: NodeFacts;
}

/** No event tells when an admission webhook changes its mind. */
const EVICTION_RETRY = '20s';

/** Its kubelet has stopped reporting, and so will never confirm that a Pod or a volume has gone. */
export function isUnreachable({ states }: NodeFacts): boolean {
  return states.Ready?.status === 'Unknown';
}

/** Cordons the Node and evicts the Pods that are next. It gives what is still in the way, and waits for nothing. */
export async function drain(site: Site): Promise<string | undefined> {
  const { ctx, workload, node } = site;
  if (!node.cordoned) await workload.patch(Node, node.name, { spec: { unschedulable: true } }, { select: () => null });
  const isGivenUp = ({ deletionTimestamp }: PodFacts): boolean =>
    isUnreachable(node) && deletionTimestamp !== undefined && ctx.passed(Date.parse(deletionTimestamp) + 1000);
  const isEvictable = ({ behavior, deletionTimestamp }: PodFacts & Treatment) =>
    behavior === 'Drain' && !deletionTimestamp;
  const round = currentRound((await podsOn(site)).filter((pod) => !isGivenUp(pod)));
  // Neither an eviction nor the end of the drain can be undone.
  if (round.length === 0 || round.some(isEvictable)) await ctx.confirm({ kinds: [Pod, MachineDrainRule] });
  if (round.length === 0) return undefined;

  const refusals = (await Promise.all(round.filter(isEvictable).map((pod) => evict(site, pod)))).flat();
  if (refusals.length > 0) ctx.wakeAfter(EVICTION_RETRY);
  return refusals.length > 0 ? some(refusals) : `waiting for ${some(round.map(titleOf))}`;
}

/** The Node's Pods, each with what the drain does with it. */
export async function podsOn(site: Site): Promise<(PodFacts & Treatment)[]> {
  const { workload, node } = site;
  const rules = await rulesFor(site);
  const needsNamespaces = rules.some(({ pods }) => pods?.some(({ namespaceSelector }) => namespaceSelector));
  const pods = await workload.list(Pod, {
    allNamespaces: true,
    fields: { 'spec.nodeName': node.name },
    select: podFacts,
  });
  return Promise.all(
    pods.map(async (pod) => {
      const { namespace, daemonSet } = pod;
      const hasDaemonSet = daemonSet !== undefined && (await workload.exists(DaemonSet, daemonSet, { namespace }));
      const namespaceLabels = needsNamespaces
        ? await workload.get(Namespace, namespace, { metadataOnly: true, select: ({ metadata }) => metadata.labels })
        : undefined;
      return { ...pod, ...treatmentOf(pod, { hasDaemonSet, namespaceLabels, rules }) };
    }),
  );
}

/** A rule with an invalid selector may be meant to spare a Pod, so it holds the drains that it could apply to. */
async function rulesFor({ ctx, machine, cluster }: Site): Promise<MachineDrainRule['spec'][]> {
  const labels = { machine: machine.metadata.labels, cluster: cluster.labels };
  const rules = (await ctx.list(MachineDrainRule)).filter((rule) => {
    checkSelectors(rule, 'machines');
    return appliesTo(rule.spec, labels);
  });
  for (const rule of rules) checkSelectors(rule, 'pods');
  return rules.map(({ spec }) => spec);
}

function checkSelectors(rule: MachineDrainRule, field: 'machines' | 'pods'): void {
  const [problem] = drainSelectorProblems(rule, field);
  if (problem) throw new Waiting(`MachineDrainRule ${rule.metadata.name} is invalid: ${problem}`, 'object');
}

/** Gives the server's refusal, if there is one. */
async function evict({ workload, node }: Site, pod: PodFacts): Promise<string[]> {
  const { name, namespace, uid } = pod;
  // A budget that comes to allow it runs this again.
  await workload.list(PodDisruptionBudget, {
    namespace,
    select: ({ status }) => [status?.disruptionsAllowed, status?.observedGeneration],
  });
  const deleteOptions = { preconditions: { uid }, gracePeriodSeconds: isUnreachable(node) ? 1 : undefined };
  try {
    await workload.create(Pod, { metadata: { name, namespace }, deleteOptions }, { subresource: 'eviction' });
    return [];
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error.code === 404 ? [] : [error.code === 429 ? `a disruption budget holds ${titleOf(pod)}` : error.message];
  }
}

function titleOf({ namespace, name }: PodFacts): string {
  return `Pod ${namespace}/${name}`;
}
