import { type Context, type Controller, defineController, parseSelector, type Random, Waiting } from 'evenkeel';
import { machineSetProblems } from '../webhooks/problems.ts';
import { NO_TAINTS } from '../webhooks/webhooks.ts';
import { MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION, FINALIZER, LABEL, OWN_ANNOTATION } from '../../api/names.ts';
import { claim, complete, type Completed, isControlledBy } from '../common/claiming.ts';
import { findCluster } from '../common/cluster-facts.ts';
import { isDeleting, conditionFalse, setConditions, setMachineConditions } from '../common/conditions.ts';
import { dismiss } from '../common/dismissing.ts';
import { holdIfPaused, isPaused, needCluster, refusePart } from '../common/holding.ts';
import { controllerOf } from '../common/owners.ts';
import { groupVerdicts, countersOf, replicaOf } from '../common/replicas.ts';
import type { Settings } from '../common/settings.ts';
import { isConflict, messageOf, Steps } from '../common/steps.ts';
import { keepTemplates, type Templates } from '../contract/templates.ts';
import { surplusOf } from './deletion-order.ts';
import { makeMachine, newName, propagate, sortOut, sparesOf } from './machines.ts';
import { planRemediation } from './remediation.ts';
import { type Situation, situationOf } from './situation.ts';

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

  let machines = await claim(ctx, Machine, set);
  if (needsFreshList(set, machines, situation)) machines = await claim(ctx, Machine, set, true);
  report(ctx, set, machines, situation.obstacle);

  const steps = new Steps();
  const surplus = surplusOf(machines, set.spec.replicas, set.spec.deletion?.order);
  const leaving = new Set(surplus);
  const staying = machines.filter((machine) => !leaving.has(machine));
  const remedies = new Map(planRemediation(staying, situation).map((remedy) => [remedy.machine, remedy]));
  // One that has just become available may no longer be the right one to go.
  await steps.each(surplus, ({ metadata: { name, resourceVersion } }) =>
    ctx.delete(Machine, name, { preconditions: { resourceVersion } }),
  );
  await steps.each(staying, async (machine) => {
    const remedy = remedies.get(machine);
    if (remedy) await setMachineConditions(ctx, machine, { OwnerRemediated: remedy.verdict });
    await (remedy?.deletes ? ctx.delete(Machine, machine.metadata.name) : propagate(ctx, set, machine));
  });

  if (templates instanceof Waiting) {
    if (!isSuperseded) steps.keep(templates);
  } else {
    if (!controllerOf(set)) await steps.run(() => keepTemplates(ctx, templates, cluster));
    await steps.run(() =>
      grow(ctx, set, { machines, templates, shortfall: shortfallOf(set, machines, situation) }, random),
    );
  }
  steps.end();
  ctx.report({ observedGeneration: set.metadata.generation });
}

async function finalize(set: MachineSet, ctx: Context<MachineSet>): Promise<'done'> {
  holdIfPaused(ctx, set, await findCluster(ctx, set.spec.clusterName));
  const owned = await ctx.list(Machine, { owned: true, labels: { [LABEL.clusterName]: set.spec.clusterName } });
  const machines = owned.filter((machine) => isControlledBy(machine, set));
  ctx.report(countersOf(machines.map(replicaOf)));
  setConditions(ctx, groupVerdicts(ctx, machines.map(replicaOf), 0));
  const steps = new Steps();
  await steps.each(machines.filter(isDeleting), (machine) => propagate(ctx, set, machine));
  await steps.run(() => dismiss(ctx, set, machines));
  steps.end();
  return 'done';
}

/** Those that are being deleted still count, so that a replacement never runs beside what it replaces. */
function shortfallOf(set: ReadySet, machines: readonly Machine[], { obstacle }: Situation): number {
  const mayMake = obstacle === undefined && set.metadata.annotations?.[ANNOTATION.disableMachineCreate] !== 'true';
  return mayMake ? Math.max(0, set.spec.replicas - machines.length) : 0;
}

/**
 * Whether it would act on a list that may lag. A run sees the Machines that this operator made; but one that came by a
 * move, and that the watch has yet to bring, would be made twice.
 */
function needsFreshList(set: ReadySet, machines: readonly Machine[], situation: Situation): boolean {
  const maker = set.metadata.annotations?.[OWN_ANNOTATION.madeBy];
  const wasMadeHere = maker !== undefined && maker === controllerOf(set)?.uid;
  return (
    (!wasMadeHere && shortfallOf(set, machines, situation) > 0) ||
    surplusOf(machines, set.spec.replicas).length > 0 ||
    planRemediation(machines, situation).some(({ deletes }) => deletes)
  );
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
    if (!isConflict(error)) report(ctx, set, all, messageOf(error));
    throw error;
  }
  if (shortfall > 0) report(ctx, set, all, undefined);
}

function report(
  ctx: Context<MachineSet>,
  { spec }: ReadySet,
  machines: readonly Machine[],
  obstacle: string | undefined,
): void {
  const replicas = machines.map(replicaOf);
  ctx.report({ ...countersOf(replicas), selector: parseSelector(spec.selector).text });
  setConditions(ctx, {
    ...groupVerdicts(ctx, replicas, spec.replicas, obstacle),
    Deleting: conditionFalse('NotDeleting'),
  });
}
