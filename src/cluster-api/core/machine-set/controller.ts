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
import { storeDefaults, type Completed, isControlledBy, adoptOrphans } from '../common/adoption.ts';
import { findCluster } from '../common/cluster-facts.ts';
import {
  isDeleting,
  conditionFalse,
  setConditions,
  setMachineConditions,
  conditionTrue,
} from '../common/conditions.ts';
import { deleteChildrenAndWait } from '../common/delete-children.ts';
import { waitWhilePaused, isPaused, needCluster, labelAndFailIfInvalid } from '../common/preconditions.ts';
import { controllerOf } from '../common/owners.ts';
import { groupConditions, countersOf, replicaOf } from '../common/replicas.ts';
import type { Settings } from '../common/settings.ts';
import { stepForEach, CONTINUE } from '../common/steps.ts';
import { adoptTemplates, type Templates } from '../contract/templates.ts';
import { surplusOf } from './deletion-order.ts';
import { makeMachine, newName, propagate, reuseOrDeleteClones, findUnusedClones } from './machines.ts';
import { planRemediation } from './remediation.ts';
import { type ScalingInputs, readScalingInputs } from './scaling-inputs.ts';
import { NO_TAINTS } from '../webhooks/unsupported.ts';
import { messageOf } from '../common/error-message.ts';

type ReadySet = Completed<MachineSet>;

/** The most Machines that one run creates. Their creation wakes the key, and the next run continues. */
const BATCH = 20;
/** A run stops creating Machines after this long, so that it ends before its timeout on a slow server. */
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
  await labelAndFailIfInvalid(ctx, given, cluster, 'MachinesReady', machineSetProblems(given));
  if (given.spec.template.spec.taints?.length) ctx.log.warn(NO_TAINTS);
  const set = await storeDefaults(ctx, given, cluster);
  const inputs = await readScalingInputs(ctx, set, cluster);
  const { templates, isSuperseded } = inputs;

  await adoptOrphans(ctx, Machine, set);
  await confirmShortfall(ctx, set, inputs);
  const machines = await machinesOf(ctx, set);
  const surplus = surplusOf(machines, set.spec.replicas, set.spec.deletion?.order);
  const leaving = new Set(surplus);
  const staying = machines.filter((machine) => !leaving.has(machine));
  const remedies = new Map(planRemediation(staying, inputs).map((decision) => [decision.machine, decision]));
  if (surplus.length > 0 || [...remedies.values()].some(({ deletes }) => deletes))
    await ctx.confirm({ kinds: [Machine] });
  report(ctx, set, machines, inputs.blocker);

  // The precondition makes the run choose again if the Machine has changed, for example by becoming available.
  await stepForEach(ctx, surplus, ({ metadata: { name, resourceVersion } }) =>
    ctx.delete(Machine, name, { preconditions: { resourceVersion } }),
  );
  await stepForEach(ctx, staying, async (machine) => {
    const decision = remedies.get(machine);
    if (decision) await setMachineConditions(ctx, machine, { OwnerRemediated: decision.condition });
    await (decision?.deletes ? ctx.delete(Machine, machine.metadata.name) : propagate(ctx, set, machine));
  });

  if (templates instanceof Waiting) {
    if (!isSuperseded) throw templates;
  } else {
    if (!controllerOf(set)) await ctx.step(CONTINUE, () => adoptTemplates(ctx, templates, cluster));
    await ctx.step(CONTINUE, () =>
      scaleUp(ctx, set, { machines, templates, shortfall: shortfallOf(set, machines.length, inputs) }, random),
    );
  }
  ctx.throwIfStepFailed();
  ctx.report({ observedGeneration: set.metadata.generation });
}

async function finalize(set: MachineSet, ctx: Context<MachineSet>): Promise<'done'> {
  waitWhilePaused(ctx, set, await findCluster(ctx, set.spec.clusterName));
  const owned = await ctx.list(Machine, { owned: true, labels: { [LABEL.clusterName]: set.spec.clusterName } });
  const machines = owned.filter((machine) => isControlledBy(machine, set));
  ctx.report(countersOf(machines.map(replicaOf)));
  setConditions(ctx, groupConditions(ctx, machines.map(replicaOf), 0));

  await stepForEach(ctx, machines.filter(isDeleting), (machine) => propagate(ctx, set, machine));
  return deleteChildrenAndWait(ctx, set, machines);
}

/** The set's Machines. One that no longer matches the selector still counts, or it would be replaced and left running. */
async function machinesOf(ctx: Context, set: MachineSet): Promise<Machine[]> {
  const owned = await ctx.list(Machine, { owned: true });
  return owned.filter((machine) => isControlledBy(machine, set));
}

/** How many Machines to create. `count` includes deleting Machines, so a replacement never runs beside the old Machine. */
function shortfallOf(set: ReadySet, count: number, { blocker }: ScalingInputs): number {
  const mayMake = blocker === undefined && set.metadata.annotations?.[ANNOTATION.disableMachineCreate] !== 'true';
  return mayMake ? Math.max(0, set.spec.replicas - count) : 0;
}

/**
 * The cache has every Machine that this operator created. But a set that was moved or restored may have Machines that
 * the cache lacks, and those must not be created twice. Only their number is confirmed, since their status keeps changing.
 */
async function confirmShortfall(ctx: Context, set: ReadySet, inputs: ScalingInputs): Promise<void> {
  const maker = set.metadata.annotations?.[OWN_ANNOTATION.madeBy];
  if (maker !== undefined && maker === controllerOf(set)?.uid) return;
  const own = await ctx.list(Machine, { labels: set.spec.selector, select: (it) => isControlledBy(it, set) });
  if (shortfallOf(set, own.filter(Boolean).length, inputs) > 0) await ctx.confirm({ kinds: [Machine] });
}

/** Creates the missing Machines, and shows any error in the set's conditions. */
async function scaleUp(
  ctx: Context<MachineSet>,
  set: ReadySet,
  { machines, templates, shortfall }: { machines: readonly Machine[]; templates: Templates; shortfall: number },
  random: Random,
): Promise<void> {
  const all = [...machines];
  try {
    const unusedClones = await findUnusedClones(ctx, set, templates, machines);
    const { names, fit } = await reuseOrDeleteClones(ctx, unusedClones, templates, shortfall);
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
  blocker: string | undefined,
): void {
  const { spec } = set;
  const replicas = machines.map(replicaOf);
  ctx.report({ ...countersOf(replicas), selector: parseSelector(spec.selector).text });
  setConditions(ctx, {
    ...groupConditions(ctx, replicas, spec.replicas, blocker),
    Deleting: conditionFalse('NotDeleting'),
    // The MachineDeployment reads the cause from this condition.
    ScaleUpBlocked: blocker === undefined ? conditionFalse('NotBlocked') : conditionTrue('Blocked', blocker),
  });
}
