import {
  type Context,
  type Controller,
  defineController,
  parseSelector,
  type Random,
  Waiting,
  ApiError,
} from 'evenkeel';
import { machineSetProblems } from '../webhooks/problems.ts';
import { MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION, FINALIZER, LABEL, OWN_ANNOTATION } from '../../api/names.ts';
import { complete, type Completed, isControlledBy, adoptOrphans } from '../common/claiming.ts';
import { findCluster } from '../common/cluster-facts.ts';
import {
  isDeleting,
  conditionFalse,
  setConditions,
  setMachineConditions,
  conditionTrue,
} from '../common/conditions.ts';
import { dismiss } from '../common/dismissing.ts';
import { holdIfPaused, isPaused, needCluster, refusePart } from '../common/holding.ts';
import { controllerOf } from '../common/owners.ts';
import { groupVerdicts, countersOf, replicaOf } from '../common/replicas.ts';
import type { Settings } from '../common/settings.ts';
import { stepForEach, CONTINUE } from '../common/steps.ts';
import { keepTemplates, type Templates } from '../contract/templates.ts';
import { surplusOf } from './deletion-order.ts';
import { makeMachine, newName, propagate, sortOut, sparesOf } from './machines.ts';
import { planRemediation } from './remediation.ts';
import { type Situation, situationOf } from './situation.ts';
import { NO_TAINTS } from '../webhooks/unsupported.ts';
import { messageOf } from '../common/error-message.ts';

type ReadySet = Completed<MachineSet>;

/** The most that one run makes. Its writes bring the next, which sees whether more are still wanted. */
const BATCH = 20;
/** On a slow server it makes fewer, and so ends before its deadline. */
const BATCH_TIME = 15_000;

export function machineSetController({ labels, random }: Settings): Controller {
  return defineController({
    name: 'machineset',
    for: MachineSet,
    labels,
    finalizer: FINALIZER.machineSet,
    reconcile: (set, ctx) => reconcile(set, ctx, random),
    finalize,
  });
}

async function reconcile(given: MachineSet, ctx: Context<MachineSet>, random: Random): Promise<void> {
  const cluster = await needCluster(ctx, given, 'MachinesReady');
  if (isPaused(ctx, given, cluster)) return;
  await refusePart(ctx, given, cluster, 'MachinesReady', machineSetProblems(given));
  if (given.spec.template.spec.taints?.length) ctx.log.warn(NO_TAINTS);
  const set = await complete(ctx, given, cluster);
  const situation = await situationOf(ctx, set, cluster);
  const { templates, isSuperseded } = situation;

  await adoptOrphans(ctx, Machine, set);
  await confirmShortfall(ctx, set, situation);
  const machines = await machinesOf(ctx, set);
  const surplus = surplusOf(machines, set.spec.replicas, set.spec.deletion?.order);
  const leaving = new Set(surplus);
  const staying = machines.filter((machine) => !leaving.has(machine));
  const remedies = new Map(planRemediation(staying, situation).map((remedy) => [remedy.machine, remedy]));
  if (surplus.length > 0 || [...remedies.values()].some(({ deletes }) => deletes))
    await ctx.confirm({ kinds: [Machine] });
  report(ctx, set, machines, situation.obstacle);

  // One that has just become available may no longer be the right one to go.
  await stepForEach(ctx, surplus, ({ metadata: { name, resourceVersion } }) =>
    ctx.delete(Machine, name, { preconditions: { resourceVersion } }),
  );
  await stepForEach(ctx, staying, async (machine) => {
    const remedy = remedies.get(machine);
    if (remedy) await setMachineConditions(ctx, machine, { OwnerRemediated: remedy.verdict });
    await (remedy?.deletes ? ctx.delete(Machine, machine.metadata.name) : propagate(ctx, set, machine));
  });

  if (templates instanceof Waiting) {
    if (!isSuperseded) throw templates;
  } else {
    if (!controllerOf(set)) await ctx.step(CONTINUE, () => keepTemplates(ctx, templates, cluster));
    await ctx.step(CONTINUE, () =>
      grow(ctx, set, { machines, templates, shortfall: shortfallOf(set, machines.length, situation) }, random),
    );
  }
  ctx.throwIfStepFailed();
  ctx.report({ observedGeneration: set.metadata.generation });
}

async function finalize(set: MachineSet, ctx: Context<MachineSet>): Promise<'done'> {
  holdIfPaused(ctx, set, await findCluster(ctx, set.spec.clusterName));
  const owned = await ctx.list(Machine, { owned: true, labels: { [LABEL.clusterName]: set.spec.clusterName } });
  const machines = owned.filter((machine) => isControlledBy(machine, set));
  ctx.report(countersOf(machines.map(replicaOf)));
  setConditions(ctx, groupVerdicts(ctx, machines.map(replicaOf), 0));

  await stepForEach(ctx, machines.filter(isDeleting), (machine) => propagate(ctx, set, machine));
  return dismiss(ctx, set, machines);
}

/** The set's Machines. One that no longer matches the selector still counts, or it would be replaced and left running. */
async function machinesOf(ctx: Context, set: MachineSet): Promise<Machine[]> {
  const owned = await ctx.list(Machine, { owned: true });
  return owned.filter((machine) => isControlledBy(machine, set));
}

/** How many Machines to create. `count` includes deleting Machines, so a replacement never runs beside the old Machine. */
function shortfallOf(set: ReadySet, count: number, { obstacle }: Situation): number {
  const mayMake = obstacle === undefined && set.metadata.annotations?.[ANNOTATION.disableMachineCreate] !== 'true';
  return mayMake ? Math.max(0, set.spec.replicas - count) : 0;
}

/**
 * The cache has every Machine that this operator created. But a set that was moved or restored may have Machines that
 * the cache lacks, and those must not be created twice. Only their number is confirmed, since their status keeps changing.
 */
async function confirmShortfall(ctx: Context, set: ReadySet, situation: Situation): Promise<void> {
  const maker = set.metadata.annotations?.[OWN_ANNOTATION.madeBy];
  if (maker !== undefined && maker === controllerOf(set)?.uid) return;
  const own = await ctx.list(Machine, { labels: set.spec.selector, select: (it) => isControlledBy(it, set) });
  if (shortfallOf(set, own.filter(Boolean).length, situation) > 0) await ctx.confirm({ kinds: [Machine] });
}

/** Makes the Machines that are lacking, and reports what keeps it from that. */
async function grow(
  ctx: Context<MachineSet>,
  set: ReadySet,
  { machines, templates, shortfall }: { machines: readonly Machine[]; templates: Templates; shortfall: number },
  random: Random,
): Promise<void> {
  const all = [...machines];
  try {
    const spares = await sparesOf(ctx, set, templates, machines);
    const { names, fit } = await sortOut(ctx, spares, templates, shortfall);
    const until = ctx.now() + BATCH_TIME;
    for (let made = 0; made < Math.min(shortfall, BATCH) && ctx.now() < until; made++)
      all.push(await makeMachine(ctx, set, templates, names[made] ?? newName(set, random), fit));
  } catch (error) {
    if (!ApiError.isStale(error)) report(ctx, set, all, messageOf(error));
    throw error;
  }
  if (shortfall > 0) report(ctx, set, all, undefined);
}

function report(
  ctx: Context<MachineSet>,
  set: ReadySet,
  machines: readonly Machine[],
  obstacle: string | undefined,
): void {
  const { spec } = set;
  const replicas = machines.map(replicaOf);
  ctx.report({ ...countersOf(replicas), selector: parseSelector(spec.selector).text });
  setConditions(ctx, {
    ...groupVerdicts(ctx, replicas, spec.replicas, obstacle),
    Deleting: conditionFalse('NotDeleting'),
    // The MachineDeployment reads the cause from this condition.
    ScaleUpBlocked: obstacle === undefined ? conditionFalse('NotBlocked') : conditionTrue('Blocked', obstacle),
  });
}
