import { type Context, type Controller, defineController, type Draft } from 'evenkeel';
import { labelWithCluster } from '../webhooks/defaults.ts';
import { Machine } from '../../api/machine.ts';
import { FINALIZER, LABEL } from '../../api/names.ts';
import { type ClusterFacts, findCluster, workloadOf } from '../common/cluster-facts.ts';
import { isDeleting, conditionFalse } from '../common/conditions.ts';
import { holdIfPaused, isPaused, needCluster } from '../common/holding.ts';
import { mark } from '../common/node-marks.ts';
import { addOwner, asController, controllerOf, groupOf } from '../common/owners.ts';
import type { Settings } from '../common/settings.ts';
import { stepForEach, CONTINUE } from '../common/steps.ts';
import { adopt, adoptIfHeld, type Claim, find, type Provided, unlessTaken } from '../contract/provided.ts';
import { bootstrapConfig, infraMachine, type Role } from '../contract/roles.ts';
import { lineageOf } from './lineage.ts';
import { marksFor } from './marks.ts';
import { lookForNode } from './sighting.ts';
import { type Observed, reportMachine } from './status.ts';
import { tearDown } from './tear-down.ts';
import { NO_TAINTS } from '../webhooks/unsupported.ts';

const GROUP_LABELS = [LABEL.setName, LABEL.poolName, LABEL.controlPlaneName];

export function machineController({ labels }: Settings): Controller {
  return defineController({ name: 'machine', for: Machine, labels, finalizer: FINALIZER.machine, reconcile, finalize });
}

async function reconcile(given: Machine, ctx: Context<Machine>): Promise<void> {
  const cluster = await needCluster(ctx, given, 'Ready', { Available: conditionFalse('NotReady') });
  if (isPaused(ctx, given, cluster)) return;
  if (given.spec.taints?.length) ctx.log.warn(NO_TAINTS);

  const observed = await observe(ctx, given, cluster);
  const { machine, bootstrap, infrastructure, sighting, lineage } = observed;
  reportMachine(ctx, observed);

  await stepForEach(ctx, [bootstrap, infrastructure], (provided) => adopt(ctx, provided, claimOf(machine, cluster)));
  if (sighting.is === 'unseen') throw sighting.waiting;
  if (sighting.is === 'found') {
    const traits = { outdated: lineage?.superseded ?? false, interruptible: infrastructure.it?.interruptible ?? false };
    await ctx.step(CONTINUE, () =>
      mark(workloadOf(ctx, cluster.name), sighting.node, (marks) => marksFor(machine, traits, marks)),
    );
  }
  ctx.throwIfStepFailed();
  ctx.report({ observedGeneration: machine.metadata.generation });
}

async function finalize(machine: Machine, ctx: Context<Machine>): Promise<'done'> {
  const cluster = await findCluster(ctx, machine.spec.clusterName);
  holdIfPaused(ctx, machine, cluster);

  const observed = await observe(ctx, machine, cluster);
  reportMachine(ctx, observed);
  await stepForEach(ctx, [observed.bootstrap, observed.infrastructure], (it) =>
    adoptIfHeld(ctx, it, claimOf(machine, cluster)),
  );
  // Without its providerID, a Machine would seem to have no Node to drain.
  ctx.throwIfStepFailed();
  return tearDown(ctx, observed, cluster);
}

/** A MachineSet or a control plane holds a clone only until its Machine exists. */
function claimOf(machine: Machine, cluster: ClusterFacts | undefined): Claim {
  const plane = cluster?.controlPlaneRef;
  return {
    owner: asController(machine),
    cluster: machine.spec.clusterName,
    yields: (other) => other.kind === 'MachineSet' || (other.kind === plane?.kind && groupOf(other) === plane.apiGroup),
  };
}

/** A pool's provider may give a new host the name of one that has gone. The old host's Machine must not delete it. */
function unlessReplaced<T extends Role>(host: Provided<T>, machine: Machine): Provided<T> {
  const { uid, labels } = machine.metadata;
  const hasHadHost = labels?.[LABEL.poolName] !== undefined && Boolean(machine.spec.providerID);
  const isNew = hasHadHost && isDeleting(machine) && host.it && controllerOf(host.it.object)?.uid !== uid;
  return isNew ? { title: host.title, is: 'missing' } : host;
}

/** Reads what a Machine refers to, and copies into its spec what the providers have found out. */
async function observe(ctx: Context, given: Machine, cluster: ClusterFacts | undefined): Promise<Observed> {
  const {
    bootstrap: { configRef },
    infrastructureRef,
  } = given.spec;
  const claim = claimOf(given, cluster);
  const bootstrap = configRef && unlessTaken(await find(ctx, configRef, bootstrapConfig), claim);
  const infrastructure = unlessTaken(unlessReplaced(await find(ctx, infrastructureRef, infraMachine), given), claim);
  const isAlone = !controllerOf(given) && !GROUP_LABELS.some((label) => given.metadata.labels?.[label] !== undefined);
  const complete = (draft: Draft<Machine>): void => {
    labelWithCluster(draft);
    if (cluster && isAlone && !isDeleting(given)) addOwner(draft, cluster.owner);
    if (bootstrap?.it?.isDone) draft.spec.bootstrap.dataSecretName ??= bootstrap.it.secretName;
    if (infrastructure.it?.isDone) {
      draft.spec.providerID = infrastructure.it.providerID;
      draft.spec.failureDomain = infrastructure.it.chosenFailureDomain ?? draft.spec.failureDomain;
    }
  };
  const machine = (await ctx.step(CONTINUE, () => ctx.update(Machine, given, complete))) ?? given;
  const sighting = await lookForNode(ctx, machine, cluster);
  return { machine, bootstrap, infrastructure, sighting, lineage: await lineageOf(ctx, machine) };
}
