import { type Context, type Controller, defineController, parseSelector, type Random, Waiting } from 'evenkeel';
import { MachineSet } from '../../api/machine-groups.ts';
import { Machine } from '../../api/machine.ts';
import { ANNOTATION, FINALIZER, LABEL, makerPrefix } from '../../api/names.ts';
import { findCluster } from '../common/cluster-facts.ts';
import { conditionFalse, conditionTrue, setConditions } from '../common/conditions.ts';
import { setMachineConditions } from '../common/machine-conditions.ts';
import { adoptOrphans, type Completed, deleteChildrenAndWait, storeDefaults } from '../common/groups.ts';
import { controlledMachines, reuseOrDeleteClones } from '../common/machines.ts';
import { controllerOf, isControlledBy, isDeleting, titleOf } from '../common/metadata.ts';
import { checkPreconditions, waitWhilePaused } from '../common/preconditions.ts';
import { Propagation } from '../common/propagation.ts';
import { countersOf, groupConditions, replicaOf } from '../common/replicas.ts';
import type { Settings } from '../common/settings.ts';
import { CONTINUE, stepForEach } from '../common/steps.ts';
import { adoptTemplates, findTemplates, type Templates } from '../contract/templates.ts';
import { deprecatedSetStatus } from '../deprecated/status.ts';
import { machineSetProblems } from '../webhooks/problems.ts';
import { surplusOf } from './deletion-order.ts';
import { listClones, makeMachine, propagate } from './machines.ts';
import { preflightChecks } from './preflight.ts';
import { planRemediation, readLimits } from './remediation.ts';

type ReadySet = Completed<MachineSet>;

/** The most Machines that one run creates. Their creation wakes the key, and the next run continues. */
const BATCH = 20;
/** A run stops creating Machines after this long, so that it ends before its timeout on a slow server. */
const BATCH_TIME = 15_000;

export function machineSetController({ labels, random }: Settings): Controller {
  return defineController({
    name: 'machineset',
    for: MachineSet,
    deriveStatus: deprecatedSetStatus,
    labels,
    finalizer: FINALIZER.machineSet,
    reconcile: (set, ctx) => reconcile(set, ctx, random),
    finalize,
  });
}

async function reconcile(given: MachineSet, ctx: Context<MachineSet>, random: Random): Promise<void> {
  const cluster = await checkPreconditions(ctx, given, 'MachinesReady', machineSetProblems);
  if (!cluster) return;
  const set = await storeDefaults(ctx, given, cluster);
  const limits = await readLimits(ctx, set);
  const templates = await findTemplates(ctx, set.spec.template.spec);
  const blocker =
    templates instanceof Waiting ? templates.message : await preflightChecks(ctx, set, cluster, templates);

  await adoptOrphans(ctx, Machine, set);
  await confirmShortfall(ctx, set, blocker);
  // A Machine that no longer matches the selector still counts, or it would be replaced and left running.
  const machines = await controlledMachines(ctx, set);
  const surplus = surplusOf(machines, set.spec.replicas, set.spec.deletion?.order);
  const leaving = new Set(surplus);
  const staying = machines.filter((machine) => !leaving.has(machine));
  const remedies = new Map(planRemediation(staying, { ...limits, blocker }).map((it) => [it.machine, it]));
  if (surplus.length > 0 || [...remedies.values()].some(({ deletes }) => deletes))
    await ctx.confirm({ kinds: [Machine] });
  report(ctx, set, machines, blocker);

  // The precondition makes the run choose again if the Machine has changed, for example by becoming available.
  await stepForEach(ctx, surplus, ({ metadata: { name, resourceVersion } }) =>
    ctx.delete(Machine, name, { preconditions: { resourceVersion } }),
  );
  const propagation = new Propagation(ctx);
  await stepForEach(ctx, staying, async (machine) => {
    const decision = remedies.get(machine);
    if (decision) await setMachineConditions(ctx, machine, { OwnerRemediated: decision.condition });
    if (decision?.deletes) await ctx.delete(Machine, machine.metadata.name);
    else await propagation.to(titleOf(machine), () => propagate(ctx, set, machine));
  });
  propagation.report();

  if (templates instanceof Waiting) {
    if (!limits.isSuperseded) throw templates;
  } else {
    if (!controllerOf(set)) await ctx.step(CONTINUE, () => adoptTemplates(ctx, templates, cluster));
    await scaleUp(ctx, set, { machines, templates, shortfall: shortfallOf(set, machines.length, blocker) }, random);
  }
  ctx.throwIfStepFailed();
  ctx.report({ observedGeneration: set.metadata.generation });
}

async function finalize(set: MachineSet, ctx: Context<MachineSet>): Promise<'done'> {
  waitWhilePaused(ctx, set, await findCluster(ctx, set.spec.clusterName));
  const machines = await controlledMachines(ctx, set, { [LABEL.clusterName]: set.spec.clusterName });
  ctx.report(countersOf(machines.map(replicaOf)));
  setConditions(ctx, groupConditions(ctx, machines.map(replicaOf), 0));

  await stepForEach(ctx, machines.filter(isDeleting), (machine) => propagate(ctx, set, machine));
  return deleteChildrenAndWait(ctx, set, machines);
}

/** How many Machines to create. `count` includes deleting Machines, so a replacement never runs beside the old Machine. */
function shortfallOf(set: ReadySet, count: number, blocker: string | undefined): number {
  const mayMake = blocker === undefined && set.metadata.annotations?.[ANNOTATION.disableMachineCreate] !== 'true';
  return mayMake ? Math.max(0, set.spec.replicas - count) : 0;
}

/**
 * The cache has every Machine that this operator created. But a set that was moved or restored may have Machines that
 * the cache lacks, and those must not be created twice. Only their number is confirmed, since their status keeps changing.
 */
async function confirmShortfall(ctx: Context, set: ReadySet, blocker: string | undefined): Promise<void> {
  const owner = controllerOf(set);
  if (owner && set.spec.selector.matchLabels?.[LABEL.templateHash]?.startsWith(makerPrefix(owner.uid))) return;
  const own = await ctx.list(Machine, { labels: set.spec.selector, select: (it) => isControlledBy(it, set) });
  if (shortfallOf(set, own.filter(Boolean).length, blocker) > 0) await ctx.confirm({ kinds: [Machine] });
}

/** Creates the missing Machines, and shows any error in the set's conditions. */
async function scaleUp(
  ctx: Context<MachineSet>,
  set: ReadySet,
  { machines, templates, shortfall }: { machines: readonly Machine[]; templates: Templates; shortfall: number },
  random: Random,
): Promise<void> {
  const all = [...machines];
  // `explain` serves only to report the error as the blocker. The step has no condition of its own to set.
  const explain = (error: Error): undefined => {
    report(ctx, set, all, error.message);
  };
  await ctx.step({ ...CONTINUE, explain }, async () => {
    const reusable = await reuseOrDeleteClones(ctx, await listClones(ctx, set, templates, machines), shortfall);
    const names = [...new Set(reusable.map(({ name }) => name))];
    const until = ctx.now() + BATCH_TIME;
    for (let made = 0; made < Math.min(shortfall, BATCH) && ctx.now() < until; made++) {
      const clones = reusable.filter(({ name }) => name === names[made]);
      all.push(await makeMachine(ctx, set, templates, clones, random));
    }
    if (shortfall > 0) report(ctx, set, all);
  });
}

function report(ctx: Context<MachineSet>, { spec }: ReadySet, machines: readonly Machine[], blocker?: string): void {
  const replicas = machines.map(replicaOf);
  ctx.report({ ...countersOf(replicas), selector: parseSelector(spec.selector).text });
  setConditions(ctx, {
    ...groupConditions(ctx, replicas, spec.replicas, blocker),
    Deleting: conditionFalse('NotDeleting'),
    // The MachineDeployment reads the cause from this condition.
    ScaleUpBlocked: blocker === undefined ? conditionFalse('NotBlocked') : conditionTrue('Blocked', blocker),
  });
}
