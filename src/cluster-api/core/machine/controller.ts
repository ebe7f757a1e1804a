import { type Context, type Controller, defineController, type Draft } from 'evenkeel';
import { Machine } from '../../api/machine.ts';
import { FINALIZER, LABEL } from '../../api/names.ts';
import { type ClusterFacts, findCluster, workloadOf } from '../common/cluster-facts.ts';
import { conditionFalse } from '../common/conditions.ts';
import { addOwner, asController, controllerOf, groupOf, isDeleting } from '../common/metadata.ts';
import { type NodeMetadata, updateNodeMetadata } from '../common/nodes.ts';
import { isPaused, needCluster, waitWhilePaused } from '../common/preconditions.ts';
import { revisionStatusOf } from '../common/revisions.ts';
import type { Settings } from '../common/settings.ts';
import { CONTINUE, stepForEach } from '../common/steps.ts';
import {
  adopt,
  adoptIfFinalized,
  type Claim,
  type ExternalObject,
  getExternal,
  unlessTaken,
} from '../contract/external.ts';
import { bootstrapConfig, infraMachine, type Role } from '../contract/roles.ts';
import { deprecatedMachineStatus } from '../deprecated/machine.ts';
import { labelWithCluster } from '../webhooks/defaults.ts';
import { tearDown } from './deletion.ts';
import { lookForNode } from './node-lookup.ts';
import { desiredNodeMetadata } from './node-metadata.ts';
import { type Observed, reportMachine } from './status.ts';

const GROUP_LABELS = [LABEL.setName, LABEL.poolName, LABEL.controlPlaneName];

export function machineController({ labels }: Settings): Controller {
  return defineController({
    name: 'machine',
    for: Machine,
    deriveStatus: deprecatedMachineStatus,
    labels,
    finalizer: FINALIZER.machine,
    reconcile,
    finalize,
  });
}

async function reconcile(given: Machine, ctx: Context<Machine>): Promise<void> {
  const cluster = await needCluster(ctx, given, 'Ready', { Available: conditionFalse('NotReady') });
  if (isPaused(ctx, given, cluster)) return;

  const observed = await observe(ctx, given, cluster);
  const { machine, bootstrap, infrastructure, nodeLookup } = observed;
  reportMachine(ctx, observed);

  await stepForEach(ctx, [bootstrap, infrastructure], (external) => adopt(ctx, external, claimOf(machine, cluster)));
  if (nodeLookup.is === 'unseen') throw nodeLookup.waiting;
  if (nodeLookup.is === 'found') {
    const change = (metadata: NodeMetadata) => desiredNodeMetadata(observed, metadata);
    await ctx.step(CONTINUE, () => updateNodeMetadata(workloadOf(ctx, cluster.name), nodeLookup.node, change));
  }
  ctx.throwIfStepFailed();
  ctx.report({ observedGeneration: machine.metadata.generation });
}

async function finalize(machine: Machine, ctx: Context<Machine>): Promise<'done'> {
  const cluster = await findCluster(ctx, machine.spec.clusterName);
  waitWhilePaused(ctx, machine, cluster);

  const observed = await observe(ctx, machine, cluster);
  reportMachine(ctx, observed);
  await stepForEach(ctx, [observed.bootstrap, observed.infrastructure], (it) =>
    adoptIfFinalized(ctx, it, claimOf(machine, cluster)),
  );
  // Stop if the providerID could not be stored. The Machine would seem to have no Node, and would skip its drain.
  ctx.throwIfStepFailed();
  return tearDown(ctx, observed, cluster);
}

/** A MachineSet or a control plane owns a clone only until the Machine adopts it. */
function claimOf(machine: Machine, cluster: ClusterFacts | undefined): Claim {
  const controlPlane = cluster?.controlPlaneRef;
  return {
    owner: asController(machine),
    cluster: machine.spec.clusterName,
    yields: (other) =>
      other.kind === 'MachineSet' || (other.kind === controlPlane?.kind && groupOf(other) === controlPlane.apiGroup),
  };
}

/** A pool's provider may give a new host the name of one that has gone. The old host's Machine must not delete it. */
function unlessReplaced<T extends Role>(host: ExternalObject<T>, machine: Machine): ExternalObject<T> {
  const { uid, labels } = machine.metadata;
  const hasHadHost = labels?.[LABEL.poolName] !== undefined && Boolean(machine.spec.providerID);
  const isNew = hasHadHost && isDeleting(machine) && host.view && controllerOf(host.view.object)?.uid !== uid;
  return isNew ? { title: host.title, is: 'missing' } : host;
}

/**
 * Reads the objects that a Machine refers to, and copies the providerID and the bootstrap Secret's name into its spec.
 */
async function observe(ctx: Context, given: Machine, cluster: ClusterFacts | undefined): Promise<Observed> {
  const { configRef } = given.spec.bootstrap;
  const claim = claimOf(given, cluster);
  const bootstrap = configRef && unlessTaken(await getExternal(ctx, configRef, bootstrapConfig), claim);
  const host = await getExternal(ctx, given.spec.infrastructureRef, infraMachine);
  const infrastructure = unlessTaken(unlessReplaced(host, given), claim);
  const isAlone = !controllerOf(given) && !GROUP_LABELS.some((label) => given.metadata.labels?.[label] !== undefined);
  const complete = (draft: Draft<Machine>): void => {
    labelWithCluster(draft);
    if (cluster && isAlone && !isDeleting(given)) addOwner(draft, cluster.owner);
    if (bootstrap?.view?.isDone) draft.spec.bootstrap.dataSecretName ??= bootstrap.view.secretName;
    if (infrastructure.view?.isDone) {
      draft.spec.providerID = infrastructure.view.providerID;
      draft.spec.failureDomain = infrastructure.view.chosenFailureDomain ?? draft.spec.failureDomain;
    }
  };
  const machine = (await ctx.step(CONTINUE, () => ctx.update(Machine, given, complete))) ?? given;
  const nodeLookup = await lookForNode(ctx, machine, cluster);
  return { machine, bootstrap, infrastructure, nodeLookup, revisionStatus: await revisionStatusOf(ctx, machine) };
}
